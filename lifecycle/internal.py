"""What other kfork packages need from `lifecycle` beside its public API. These names may change in any release.

- `load_target(version, source)` gives a `TargetRelease`. Its `unserved_kinds()` lists what it does not serve, and why.
- `await check_cluster(client, target)` finds the live objects that depend on those kinds.
- `removal_notice(api_version, kind)` says whether an API is removed, or due to be, in the newest known release.
"""

from .commands import target as load_target
from .live import check_cluster
from .target import Target as TargetRelease
from .target import removal_notice

__all__ = ["TargetRelease", "check_cluster", "load_target", "removal_notice"]
