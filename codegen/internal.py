"""What other kfork packages need from `codegen` beside its public API. These names may change in any release.

- `CopySync(here, paths, write=..., settings=...).run()` syncs or checks the declared copies.
- `review_copies(root, settings, modules, progress)` reports undeclared copies, and upstream changes that copies lack.
- `ConstraintCheck` and `verify` are the other two checks, which can also be given their settings.
"""

from .constraints.check import ConstraintCheck
from .copies.review import review_copies
from .copies.sync import CopySync
from .verify.run import verify

__all__ = ["ConstraintCheck", "CopySync", "review_copies", "verify"]
