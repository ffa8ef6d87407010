"""Checking that git had enough to go by when it chose the files and the lines for a patch's changes."""

from collections.abc import Iterator
from itertools import groupby, islice, takewhile
from operator import attrgetter
from pathlib import PurePosixPath
from posixpath import dirname

from ...core.git import ApplyError, Entry, Repository
from ...core.go.derived import is_derived
from ...core.notes import Note
from ..proof import (
    LineReader,
    Lines,
    faults_of_merge,
    hunks,
    inexact_hunks,
    is_module_file,
    left_behind,
    repeated_settings,
)
from . import messages
from .folder import PatchFile
from .mail import BareChange

_CONTEXT_LINES = 3


def check_paths(repo: Repository, patch: PatchFile, tree: str) -> None:
    """Raise ApplyError if what git would take off a patch's paths as a prefix may be a folder of the tree."""
    for folder in patch.doubts.folders:
        if folder != "." and repo.objects.entry(tree, folder) and not repo.objects.file(tree, folder):
            raise ApplyError(str(messages.PREFIX_UNCLEAR(folder=folder)))


def check_new_paths(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> None:
    """Raise ApplyError if git took a folder off the path of a new file, and no other file shows that it is a prefix."""
    folders = [folder for folder in patch.doubts.folders if folder != "."]
    changes = repo.diffs.between(tree, new_tree) if folders else {}
    added = [path for path, change in changes.items() if not change.old]
    is_shown = len(folders) == 1 and len(added) < len(changes)
    if not is_shown and any(path.partition("/")[0] not in folders for path in added):
        raise ApplyError(str(messages.PREFIX_UNCLEAR(folder=folders[0])))


def merged_tree(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> tuple[str, Note | None]:
    """Return a patch's merge with the files that it was made for, and a note if it is inexact. Or raise ApplyError.

    By its context alone, as in `new_tree`, a hunk whose own place has changed may go to one that looks alike.
    """
    if patch.options.zero_context or not (originals := _originals(repo, patch, tree)):
        return new_tree, None
    objects = repo.objects
    base = objects.edit_tree(tree, originals)
    try:
        made = repo.patching.apply(patch.mail.diff, base, patch.options)
    except ApplyError:
        # Somebody has edited the diff to fit newer files, and left its `index` lines.
        return new_tree, None
    merge = repo.merges.plain(base, tree, made)
    if merge.conflicts:
        raise ApplyError(str(messages.PLACE_CHANGED()))
    wrong = {fault.path for fault in faults_of_merge(repo, base, tree, made, merge.tree)}
    # Which other files the patch's author had is not known, so any of them may be where a file's code has gone.
    edits = {
        path: change for path, change in repo.diffs.between(base, made).items() if path in originals and change.new
    }
    reader = LineReader(repo)
    wrong.update(path for path, *_ in left_behind(repo, reader, edits, objects.empty_tree, tree, merge.tree))
    if wrong:
        raise ApplyError(str(messages.MERGED_WRONGLY(paths=sorted(wrong))))
    versions = {path: [reader.at(one, path) for one in (base, made, tree, merge.tree)] for path in edits}
    inexact = [path for path, lines in versions.items() if any(inexact_hunks(path, *lines))]
    return merge.tree, messages.APPLIED_INEXACTLY(paths=inexact) if inexact else None


def _originals(repo: Repository, patch: PatchFile, tree: str) -> dict[str, Entry | None]:
    """Return the files that a patch was made for, where a tree has other versions and the repository has those."""
    lines = patch.doubts.index_lines
    # Of several diffs of one file, the first to be applied names the version that it starts from.
    starts = (
        [(one.new_path, one.new) for one in lines]
        if patch.options.reverse
        else [(one.old_path, one.old) for one in reversed(lines)]
    )
    return {
        path: Entry(file.mode, blob)
        for path, name in dict(starts).items()
        if (file := repo.objects.file(tree, path)) and not file.id.startswith(name)
        if (blob := repo.objects.find_blob(name))
    }


def check_lines(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> list[str]:
    """Raise ApplyError if a hunk went by its line number in a file that is not the one that it was made for.

    Return the files in which a hunk went by its line number, and of which that is not known.
    """
    changes = list(_placed_by_number(repo, patch, tree))
    confirmed = {change.path for change in changes if _matches_index_line(repo, patch, change, (tree, new_tree))}
    unconfirmed = [change for change in changes if change.path not in confirmed]
    if differing := [change.path for change in unconfirmed if change.blobs]:
        raise ApplyError(str(messages.PLACE_UNKNOWN(paths=differing)))
    return [change.path for change in unconfirmed]


def doubts_without_base(repo: Repository, patch: PatchFile, base: str, tree: str, new_tree: str) -> Iterator[Note]:
    """Yield what speaks against a patch that led from `tree` to `new_tree`, in a series that is put on `base`."""
    changes, reader = repo.diffs.between(tree, new_tree), LineReader(repo)
    # The repository has the very files that these were made for.
    known = {line.new_path for line in patch.doubts.index_lines if repo.objects.find_blob(line.old)}
    edits = {
        path: [reader.of(path, side) for side in change]
        for path, change in changes.items()
        if all(change) and not (is_derived(path) or is_module_file(path) or path in known)
    }
    if paths := [path for path, (old, new) in edits.items() if _sets_again(path, old, new)]:
        yield messages.SETS_AGAIN(paths=paths)
    if paths := [path for path, (old, new) in edits.items() if _fits_twice(old, new)]:
        yield messages.FITS_TWICE(paths=paths)
    added_to = {dirname(path) for path, change in changes.items() if not (change.old or is_derived(path))}
    new = {next(_new_folders(repo, tree, folder), None) for folder in added_to}
    had = (one for one in filter(None, new) if repo.history.first_parents_changing([one], base, 1))
    if folders := sorted(had):
        yield messages.FOLDER_IS_GONE(folders=folders)


def _sets_again(path: str, old: Lines, new: Lines) -> bool:
    added = [line for hunk in hunks(old, new) for line in new[hunk.new.start : hunk.new.stop]]
    return bool(repeated_settings(path, (), old, added, new))


def _fits_twice(old: Lines, new: Lines) -> bool:
    """Return whether a change has a hunk whose usual context is in more than one place of its file."""
    text = b"\n".join((b"", *old, b""))
    # Git anchors a hunk with less context at that end of the file.
    spans = (
        hunk.old
        for hunk in hunks(old, new)
        if _CONTEXT_LINES < hunk.old.start <= hunk.old.stop <= len(old) - _CONTEXT_LINES
    )
    places = (b"\n".join((b"", *old[span.start - _CONTEXT_LINES : span.stop + _CONTEXT_LINES], b"")) for span in spans)
    return any(text.find(place) != text.rfind(place) for place in places)


def _new_folders(repo: Repository, tree: str, folder: str) -> Iterator[str]:
    """Yield those of a folder and its parents that a tree lacks, the outermost first."""
    path = PurePosixPath(folder)
    return (
        str(one) for one in (*reversed(path.parents[:-1]), path) if folder and not repo.objects.entry(tree, str(one))
    )


def check_blocks(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> None:
    """Raise ApplyError if a hunk passed over the block that its header names, and which has most of its lines.

    Git does not read those names, and takes the nearest place at which the context fits.
    """
    for path, own in groupby(patch.doubts.headed_hunks, key=attrgetter("path")):
        old, new = (repo.objects.read_file(side, path).split(b"\n") for side in (tree, new_tree))
        for hunk in own:
            blocks = list(_blocks_named(old, hunk.heading))
            lines = {*hunk.context, *(hunk.added if patch.options.reverse else hunk.removed)} - {b""}
            is_alike = any(2 * len(lines.intersection(block)) > len(lines) for block in blocks)
            if is_alike and blocks == list(_blocks_named(new, hunk.heading)):
                heading = hunk.heading.decode(errors="replace")
                raise ApplyError(str(messages.PLACE_IN_ANOTHER_BLOCK(heading=heading, path=path)))


def _blocks_named(lines: list[bytes], heading: bytes) -> Iterator[list[bytes]]:
    """Yield the indented and blank lines below each line that starts with a heading."""
    for at, line in enumerate(lines):
        if line.startswith(heading):
            yield list(takewhile(lambda below: not below[:1].strip(), islice(lines, at + 1, None)))


def _placed_by_number(repo: Repository, patch: PatchFile, tree: str) -> Iterator[BareChange]:
    """Yield each change with a hunk that removes no lines, or lines that its file does not have just once."""
    for change in patch.doubts.bare_changes:
        text = b"\n" + repo.objects.read_file(tree, change.path).removesuffix(b"\n") + b"\n"
        removals = (added if patch.options.reverse else removed for removed, added in change.hunks)
        if not all(lines and 0 <= text.find(b"\n" + lines) == text.rfind(b"\n" + lines) for lines in removals):
            yield change


def _matches_index_line(repo: Repository, patch: PatchFile, change: BareChange, trees: tuple[str, str]) -> bool:
    """Return whether a file starts or ends as its `index` line says. A renamed file is in only one of the trees."""
    blobs = (change.blobs or ())[:: -1 if patch.options.reverse else 1]
    files = (repo.objects.file(tree, change.path) for tree in trees)
    return any(file and file.id.startswith(blob) for file, blob in zip(files, blobs, strict=False))
