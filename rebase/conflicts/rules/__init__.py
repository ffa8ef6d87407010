"""The conflict rules, one in each module, with its wording. docs/resolving.md describes them for users."""

from ..resolver import Resolver
from . import (
    deleted,
    fork_only,
    generated,
    go_import_repair,
    go_imports,
    go_lines,
    go_mod,
    go_sum,
    moved_folder,
    owned,
    recorded,
    vendor,
)

# Each rule sees only the conflicts that those before it have left.
RULES: tuple[Resolver, ...] = (
    # First, because only git's own merge says which files were merged line by line.
    go_import_repair,
    deleted,
    vendor,
    go_mod,
    # After go_mod, because it looks at the merged go.mod.
    go_sum,
    generated,
    go_imports,
    recorded.Early(),
    moved_folder,
    fork_only,
    owned,
    go_lines,
    # Last, because a person is only ever asked about what the other rules leave.
    recorded,
)
