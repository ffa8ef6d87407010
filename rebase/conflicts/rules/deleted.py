"""A file that the patch deletes and upstream changed stays deleted, unless its code has moved elsewhere."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import PurePosixPath
from posixpath import basename, dirname

from ....core.comments import is_comment
from ....core.git import Entry, Stages
from ....core.go import derived
from ....core.notes import NoteTemplate
from ..resolver import Decision, Declined, Pick, Resolved

NAME: str = "deleted"

KEPT_DELETED = NoteTemplate("kept-deleted", "kept deleted, though upstream changed it")
CHANGE_FOLLOWS_COPY = NoteTemplate("deleted-change-follows-copy", "given upstream's change to its original, {path}")
CODE_MOVED = NoteTemplate("deleted-code-moved", "It moves lines of {path}, which upstream changed, into {destination}.")
NAME_REUSED = NoteTemplate(
    "deleted-name-reused", "Upstream has the file that it deletes as {successor}, and {path} may be another."
)
NEW_FILES_STAY = NoteTemplate(
    "new-files-in-removed-folder", "It removes {folders:list}, where upstream's new files stay: {paths:list}."
)

# A line this long is unlikely to be written twice by chance.
_RARE_LENGTH = 20
_BOILERPLATE = (b"package ", b"import ", b'"')


def resolve(pick: Pick) -> Iterator[Decision]:
    """Resolve modify/delete conflicts as deleted, and name upstream's new files in a folder that the patch removes."""
    if not pick.merge.conflicts:
        return
    removed = _removed_folders(pick)
    deleted = {
        path: stages
        for path, stages in pick.files()
        if stages.base and stages.ours and not stages.theirs and (pick.deletes(path) or path.startswith(removed))
    }
    # What a person wrote at a stop is not upstream's to give up.
    deleted = {path: stages for path, stages in deleted.items() if not _has_persons_lines(pick, path)}
    copies = _earlier_copies(pick, deleted)
    gainers = cache(partial(_files_by_gained_line, pick))
    for path, stages in deleted.items():
        if destination := _find_destination(pick, path, stages, gainers):
            yield Declined(path, CODE_MOVED(path=path, destination=destination))
        elif successor := _renamed_upstream(pick, path, stages):
            yield Declined(path, NAME_REUSED(path=path, successor=successor))
        elif path in copies:
            yield from _change_the_copy(pick, path, stages, copies[path])
        else:
            yield Resolved(path, None, KEPT_DELETED())
    if removed:
        staying = set(pick.repo.objects.paths(pick.merge.tree, *removed)) - pick.merge.conflicts.keys()
        if staying:
            yield NEW_FILES_STAY(folders=removed, paths=sorted(staying))


def _has_persons_lines(pick: Pick, path: str) -> bool:
    """Return whether a person has changed a file at an earlier stop, other than by resolving its conflicts."""
    if any(path in (patch.also_by_hand or ()) for patch in pick.done):
        return True
    plan, file = pick.plan, pick.repo.objects.file
    is_untouched_upstream = plan.fork is not None and file(plan.fork_point, path) == file(plan.onto.commit, path)
    return is_untouched_upstream and not derived.is_derived(path) and pick.was_edited_by_hand(path)


def _renamed_upstream(pick: Pick, path: str, stages: Stages) -> str | None:
    """Return a file of the same folder that upstream gave a deleted file's content. Git sees no rename in that."""
    objects = pick.repo.objects
    if derived.is_derived(path) or not pick.deletes(path) or (stages.base and stages.base.id == objects.empty_blob):
        return None
    before = objects.files_in(objects.parent_tree(pick.commit), dirname(path))
    now = objects.files_in(pick.merge.tree, dirname(path))
    return next((name for name, file in now.items() if file == stages.base and before.get(name) != file), None)


def _earlier_copies(pick: Pick, deleted: Mapping[str, Stages]) -> dict[str, str]:
    """Return the copy that an earlier patch made of each deleted file, if git takes the two for a rename."""
    originals = {path: stages.base for path, stages in deleted.items() if not derived.is_derived(path)}
    if pick.plan.fork is None or not originals:
        return {}
    repo, tree = pick.repo, pick.commit.tree
    added = (path for path, change in repo.diffs.between(pick.plan.fork_point, tree).items() if change.old is None)
    before_copying = repo.objects.edit_tree(tree, dict.fromkeys(added) | originals)
    return repo.diffs.renames(before_copying, tree, skipped_folder="vendor")


def _change_the_copy(pick: Pick, path: str, stages: Stages, copy: str) -> Iterator[Decision]:
    """Merge upstream's change to a deleted file into its copy, as git would have if one patch had moved it."""
    objects = pick.repo.objects
    entry = objects.file(pick.merge.tree, copy)
    merged = None
    if entry and entry.is_file and copy not in pick.merge.conflicts:
        base, ours, _ = pick.read(stages)
        merged = pick.repo.merges.merge_cleanly(base, ours, objects.read(entry.id))
    if entry is None or merged is None:
        yield Declined(path, CODE_MOVED(path=path, destination=copy))
        return
    yield Resolved(path, None, KEPT_DELETED())
    yield Resolved(copy, Entry(entry.mode, objects.write("blob", merged)), CHANGE_FOLLOWS_COPY(path=path))


def _removed_folders(pick: Pick) -> tuple[str, ...]:
    """Return the highest folders that the patch removes altogether, each with a closing slash."""
    deleted = [path for path, change in pick.changes.items() if change.new is None]
    parents = {str(folder) for path in deleted for folder in PurePosixPath(path).parents[:-1]}
    removed = {folder for folder in parents if not pick.repo.objects.entry(pick.commit.tree, folder)}
    return tuple(sorted(f"{folder}/" for folder in removed if dirname(folder) not in removed))


def _find_destination(
    pick: Pick, path: str, stages: Stages, gainers: Callable[[], dict[bytes, list[str]]]
) -> str | None:
    """Return the file into which the patch moves a deleted file's code, since upstream's change may be needed there.

    That is one which gains a line that upstream changed, or the most of the deleted file's lines, if at least half
    of those are moved at all.
    """
    if derived.is_derived(path) or basename(path) in derived.MODULE_FILES:
        return None
    base = _significant_lines(pick, stages.base)
    changed_upstream = {line for line in base - _significant_lines(pick, stages.ours) if len(line) >= _RARE_LENGTH}
    moved = {line: gainers()[line] for line in base & gainers().keys()}
    if with_change := [other for line in changed_upstream for other in moved.get(line, ())]:
        return min(with_change)
    if len(moved) * 2 >= max(len(base), 1):
        counts = Counter(other for others in moved.values() for other in others)
        return max(sorted(counts), key=counts.__getitem__)
    return None


def _files_by_gained_line(pick: Pick) -> dict[bytes, list[str]]:
    """Return, for each significant line that the patch adds to any file, the files that gain it."""
    gainers: dict[bytes, list[str]] = {}
    for path, (old, new) in pick.changes.items():
        if new and not derived.is_derived(path):
            for line in _significant_lines(pick, new) - _significant_lines(pick, old):
                gainers.setdefault(line, []).append(path)
    return gainers


def _significant_lines(pick: Pick, file: Entry | None) -> set[bytes]:
    """Return a file's lines without indentation, comments, imports and lone punctuation."""
    lines = pick.repo.objects.read(file.id).split(b"\n") if file and file.is_file else []
    return {
        line
        for line in map(bytes.strip, lines)
        if len(line) > 3 and not (line.startswith(_BOILERPLATE) or is_comment(line))
    }
