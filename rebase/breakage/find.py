"""Choosing the lines in which to look for breaks by syntax. Nothing is parsed unless the fork has added Go code."""

from collections.abc import Sequence, Set

from ...core.git import Repository
from ...core.go.derived import is_go_source
from ..model import Break, Patch, Plan, deferred_paths


def find_breaks(
    repo: Repository, plan: Plan, patches: Sequence[Patch], tree: str, *, skipped: Set[str] = frozenset()
) -> tuple[Break, ...]:
    """Return what the fork's lines in `tree` refer to in vain, or declare again, and did not on the old branch.

    `tree` may be a forecast. The files in which a patch still conflicts are not looked at, nor the `skipped`.
    """
    if plan.fork is None:
        return ()
    conflicted = {path for patch in patches for path in patch.conflicts}
    rows = added_rows(repo, plan, tree)
    rows = {path: own for path, own in rows.items() if path not in conflicted and path not in skipped}
    if not rows:
        return ()
    # tree-sitter is loaded only by a rebase that needs it.
    from .by_syntax import SyntaxCheck

    unsettled = conflicted.union(deferred_paths(patches, "generator"))
    check = SyntaxCheck(repo, plan, patches, tree, unsettled)
    return tuple(found for path in sorted(rows) for found in check.breaks_in(path, rows[path]))


def added_rows(repo: Repository, plan: Plan, tree: str) -> dict[str, set[int]]:
    """Return the lines of Go code that a tree has beyond the new base, by path. They count from 0."""
    changes = repo.diffs.between(plan.onto.commit, tree)
    changes = {path: change for path, change in changes.items() if change.new and is_go_source(path)}
    found: dict[str, set[int]] = {}
    for path, hunks in repo.diffs.hunks(plan.onto.commit, tree, changes).items():
        lines = (pair for hunk in hunks for pair in zip(hunk.new, hunk.added, strict=True))
        if rows := {row for row, line in lines if line.strip() and not line.lstrip().startswith(b"//")}:
            found[path] = rows
    return found
