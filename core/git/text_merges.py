"""Three-way merges of texts, which conflict exactly where a cherry-pick of the same file does.

`git merge-file` won't do for that. It aligns lines by another algorithm than git's merge of trees, and git 2.39 has no
option to change it. Where one side reorders blocks that look alike, it can put the other's change into the wrong block
and see no conflict. So each text becomes the only file of a tree, and the trees are merged.
"""

import re
import tempfile
from contextlib import ExitStack
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from .merge_tree import MergeTree
from .objects import Entry, Objects
from .process import Git

_FILE = "text"
# So long that no file's own content is taken for a conflict marker.
_MARKER_SIZE = 173
_LONG_MARKER = re.compile(rb"^[<|=>]{%d}(?: [^\r\n]*)?(?=\r?\n)" % _MARKER_SIZE, re.MULTILINE)
_MARKER_LINE = re.compile(_LONG_MARKER.pattern + rb"\r?\n", re.MULTILINE)
_SHORT_MARKERS = {b"<": b"<<<<<<< HEAD", b"|": b"||||||| base", b"=": b"=======", b">": b">>>>>>> patch"}
# Git takes a file for binary if it has a NUL within this many bytes.
_SNIFFED_BYTES = 8000


class Region(NamedTuple):
    """The three versions of the lines of one conflict."""

    base: bytes
    ours: bytes
    theirs: bytes


class TextMerges:
    """Merges texts in a throwaway repository, where none of the user's attributes or merge drivers apply."""

    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._scratch = scratch
        self._running = ExitStack()
        # Callers often ask two things about one merge.
        self._marked = lru_cache(1)(self._merge)

    def close(self) -> None:
        """End the git processes."""
        self._running.close()

    def regions(self, base: bytes, ours: bytes, theirs: bytes) -> list[bytes | Region] | None:
        """Return the clean runs of lines and the conflicts, in order. Binary files give None."""
        marked = self._marked(base, ours, theirs)
        if marked is None:
            return None
        first, *parts = _MARKER_LINE.split(marked)
        regions: list[bytes | Region] = [first]
        for at in range(0, len(parts), 4):
            our_text, base_text, their_text, following = parts[at : at + 4]
            regions += [Region(base_text, our_text, their_text), following]
        return regions

    def with_markers(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        """Return the merged text with all three sides of each conflict. It is empty for binary files."""
        return _LONG_MARKER.sub(lambda found: _SHORT_MARKERS[found[0][:1]], self._marked(base, ours, theirs) or b"")

    def take_side(self, *texts: bytes, side: Literal["ours", "theirs"]) -> bytes | None:
        """Merge the base's, our and their text, with each conflict taken from one side. Binary files give None."""
        regions = self.regions(*texts)
        if regions is None:
            return None
        parts: list[bytes] = [getattr(part, side) if isinstance(part, Region) else part for part in regions]
        own: bytes = getattr(Region(*texts), side)
        if len(parts) > 1 and not parts[-1] and not own.endswith(b"\n"):
            # Git has ended the side's last line, to put a marker below it.
            last_line = parts[-2].removesuffix(b"\n")
            parts[-2] = last_line if own.endswith(last_line) else last_line.removesuffix(b"\r")
        return b"".join(parts)

    def _merge(self, *texts: bytes) -> bytes | None:
        """Return the merged text with long markers, or None if a version is binary."""
        if any(b"\0" in text[:_SNIFFED_BYTES] for text in texts):
            return None
        objects, merge_tree = self._repository
        files = (Entry("100644", objects.write("blob", text)) for text in texts)
        base, ours, theirs = (objects.edit_tree(objects.empty_tree, {_FILE: file}) for file in files)
        root = objects.scaffold(base)
        merge = merge_tree.merge(objects.scaffold(ours, root), objects.scaffold(theirs, root))
        marked = objects.peek(merge.tree, _FILE)
        # A file that is too large for git to merge conflicts without markers.
        return None if merge.conflicts and not _LONG_MARKER.search(marked) else marked

    @cached_property
    def _repository(self) -> tuple[Objects, MergeTree]:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        git_dir = folder / ".git"
        places = {
            "GIT_WORK_TREE": folder,
            "GIT_DIR": git_dir,
            "GIT_COMMON_DIR": git_dir,
            "GIT_INDEX_FILE": git_dir / "index",
            "GIT_OBJECT_DIRECTORY": git_dir / "objects",
        }
        git = self._git.elsewhere(folder, {name: str(path) for name, path in places.items()})
        (git_dir / "info").mkdir(parents=True)
        git.run("init", "--quiet", "--template=")
        # This file outranks the user's and the system's attributes.
        (git_dir / "info" / "attributes").write_text(f"* merge conflict-marker-size={_MARKER_SIZE}\n")
        objects = Objects(git, folder)
        merge_tree = MergeTree(git, objects, ("merge.conflictStyle=diff3", "merge.renormalize=false"))
        self._running.callback(objects.close)
        self._running.callback(merge_tree.close)
        return objects, merge_tree
