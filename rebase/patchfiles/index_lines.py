"""Checking that each file which starts as its diff's `index` line says also ends so."""

from collections.abc import Iterable

from ...core.git import ApplyError, Entry, Repository
from ...core.notes import Note
from . import messages
from .folder import PatchFile
from .mail import IndexLine

_SUBMODULE_MODE = "160000"


def check(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> Note | None:
    """Return a note on the files that come out otherwise, or raise ApplyError if that shows the patch to be cut short.

    Any other difference may be meant, since people edit a diff and leave its `index` lines as they are.
    """
    lines, file = patch.doubts.index_lines, repo.objects.file
    if not lines:
        return None
    if patch.options.reverse:
        lines = tuple(IndexLine(line.new_path, line.old_path, line.new, line.old) for line in reversed(lines))
    elif patch.doubts.ends_in_addition and _has_extra_line_feed(repo, file(new_tree, lines[-1].new_path), lines[-1]):
        raise ApplyError(str(messages.LAST_LINE_CUT_OFF(path=lines[-1].new_path)))
    differing = [
        line.new_path
        for line in _joined(lines)
        if line.new.strip("0") and _is_blob(file(tree, line.old_path), line.old)
        if not _is_blob(file(new_tree, line.new_path), line.new)
    ]
    return messages.RESULT_DIFFERS(paths=differing) if differing else None


def _joined(lines: Iterable[IndexLine]) -> list[IndexLine]:
    """Return one line for each file that a diff changes once, or several times with no step missing."""
    by_path: dict[str, IndexLine | None] = {}
    for line in lines:
        if line.new_path not in by_path:
            by_path[line.new_path] = line
        elif earlier := by_path[line.new_path]:
            follows = earlier.new.startswith(line.old) or line.old.startswith(earlier.new)
            by_path[line.new_path] = earlier._replace(new=line.new) if follows else None
    return [line for line in by_path.values() if line]


def _is_blob(entry: Entry | None, blob: str) -> bool:
    return entry.id.startswith(blob) if entry else not blob.strip("0")


def _has_extra_line_feed(repo: Repository, entry: Entry | None, line: IndexLine) -> bool:
    """Return whether a file or a symlink would be as its `index` line says, but for its last line feed."""
    if entry is None or entry.mode == _SUBMODULE_MODE or _is_blob(entry, line.new):
        return False
    return repo.objects.write("blob", repo.objects.read(entry.id).removesuffix(b"\n")).startswith(line.new)
