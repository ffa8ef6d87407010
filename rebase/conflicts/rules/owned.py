"""A file that the fork owns outright is the fork's, whatever upstream does to it."""

from collections.abc import Iterator
from posixpath import basename, dirname

from ....core.globs import matches_glob
from ....core.notes import NoteTemplate
from ..resolver import Decision, Pick, Resolved

NAME: str = "owned"

KEPT = NoteTemplate("owned-kept", "kept as the fork has it, without upstream's changes")

_OWNERS_FILES = ("OWNERS", "OWNERS_ALIASES")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Take the patch's version of each owned file that it changes, whether or not git saw a conflict."""
    objects = pick.repo.objects
    for path, (_, wanted) in pick.changes.items() if pick.plan.fork else ():
        if not (wanted and _is_owned(pick, path)) or path in pick.declined or pick.is_altered(path):
            continue
        # If upstream moved the file or removed its folder, it would be left behind where it has no effect.
        if path not in pick.merge.conflicts and not objects.file(pick.merge.tree, path):
            continue
        if dirname(path) and not objects.entry(pick.ours, dirname(path)):
            continue
        if path in pick.merge.conflicts or objects.file(pick.merge.tree, path) != wanted:
            fork_only = objects.file(pick.plan.fork_point, path) == objects.file(pick.plan.onto.commit, path)
            # A patch that was written beside another one lacks that one's lines.
            if not fork_only and _follows_the_last_change(pick, path):
                yield Resolved(path, wanted, KEPT())


def _is_owned(pick: Pick, path: str) -> bool:
    if pick.settings.owned is not None:
        return any(matches_glob(path, glob) for glob in pick.settings.owned)
    if basename(path) not in _OWNERS_FILES or "vendor" in path.split("/"):
        return False
    old, new = (_entries(pick, tree, path) for tree in (pick.plan.fork_point, pick.plan.branch.commit))
    return len(old & new) * 2 < len(old) and bool(new - old)


def _entries(pick: Pick, tree: str, path: str) -> set[bytes]:
    """Return the list items of an OWNERS file, which are mostly people."""
    lines = (line.partition(b"#")[0].strip() for line in pick.repo.objects.read_file(tree, path).splitlines())
    return {line[1:].strip() for line in lines if line.startswith(b"-")}


def _follows_the_last_change(pick: Pick, path: str) -> bool:
    """Return whether the patch was written on top of the last carried patch that changed the file."""
    carried = (pick.repo.diffs.of(patch.commit) for patch in reversed(pick.done) if patch.action != "drop")
    last = next((changes[path] for changes in carried if path in changes), None)
    return last is None or last.new == pick.changes[path].old
