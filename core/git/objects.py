"""Reading and writing git objects. Nothing here touches a ref, an index or a worktree."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from . import messages
from .batch import REQUESTS_AT_ONCE, BatchProcess
from .commits import Commit, Draft, person
from .prefetch import Prefetcher
from .process import Git

SCAFFOLD_MESSAGE = b"kfork scaffold\n"

_LIST = ("ls-tree", "-r", "-z", "--name-only", "--full-tree")
_FOLDER = "40000"
_CACHED_TREES = 4096
# Git 2.39 leaves each file open that it writes with --literally, and a process may be allowed only 256.
_WRITES_PER_PROCESS = 200
_NOBODY = b"kfork <kfork@invalid> 1000000000 +0000"


class Entry(NamedTuple):
    """An entry of a tree: its mode in octal, and the id of its object."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file, and not a symlink, a submodule or a folder."""
        return self.mode.startswith("100")


class _Object(NamedTuple):
    """An object as `cat-file --batch` gives it."""

    id: str
    kind: bytes
    data: bytes


class Objects:
    """A repository's object store, reached through git processes that stay running.

    A `treeish` is the full id of a tree or of a commit.
    """

    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        # hash-object can stay running only if it reads each object from a file.
        self._input_file = (scratch / "object").open("wb")
        self._reader = BatchProcess(git, "cat-file", "--batch")
        # --literally keeps author lines that old tools wrote and that today's git would refuse to make.
        self._writers = {
            kind: BatchProcess(git, "hash-object", "-w", "-t", kind, "--literally", "--no-filters", "--stdin-paths")
            for kind in ("blob", "tree", "commit")
        }
        self._written = dict.fromkeys(self._writers, 0)
        self._commits: dict[str, Commit] = {}
        # Paths share their folders, so most trees that are read at all are read again soon.
        self._read_tree = lru_cache(_CACHED_TREES)(self._parse_tree)
        self._tree_of = lru_cache(_CACHED_TREES)(self._resolve_tree)
        self._prefetcher = Prefetcher(git)
        self._listing = lru_cache(1)(partial(self._prefetcher.run, *_LIST))
        # The commits at which a shallow clone's history is cut. As for git, they have no parents.
        self.boundary: frozenset[str] = frozenset()

    def set_boundary(self, commits: Iterable[str]) -> None:
        """Take note of where the history is cut now."""
        self.boundary = frozenset(commits)
        self._commits.clear()

    def close(self) -> None:
        """End the git processes."""
        for process in (self._reader, *self._writers.values()):
            process.close()
        self._prefetcher.close()
        self._input_file.close()

    def read(self, name: str) -> bytes:
        """Return an object's content, or raise an error if the repository lacks it."""
        return self._fetch(name).data

    def read_many(self, names: Iterable[str]) -> Iterator[bytes]:
        """Yield the contents of objects. That is quicker than `read` for each, as git need not wait between them."""
        left = iter(names)
        while batch := list(islice(left, REQUESTS_AT_ONCE)):
            self._reader.send("\n".join(batch).encode())
            # All are read before any error is raised, so that no answer is left for a later request.
            answers = [self._answer() for _ in batch]
            for name, answer in zip(batch, answers, strict=True):
                if answer is None:
                    raise messages.OBJECT_MISSING(name=name)
                yield answer.data

    def tree_id(self, treeish: str) -> str:
        """Return the id of a tree, or of a commit's tree."""
        known = self._commits.get(treeish)
        return known.tree if known else self._tree_of(treeish)

    def find_commit(self, name: str) -> str | None:
        """Return the id of the commit that a name stands for now, or None. The name must be one line."""
        found = self._ask(f"{name}^{{commit}}")
        return found.id if found else None

    def find_blob(self, abbreviation: str) -> str | None:
        """Return the full id of the blob whose id starts so, or None unless there is exactly one."""
        found = self._ask(f"{abbreviation}^{{blob}}")
        return found.id if found else None

    def _fetch(self, name: str) -> _Object:
        if found := self._ask(name):
            return found
        raise messages.OBJECT_MISSING(name=name)

    def _ask(self, name: str) -> _Object | None:
        self._reader.send(os.fsencode(name))
        return self._answer()

    def _answer(self) -> _Object | None:
        """Read git's answer to the oldest open request. None says that there is no such object."""
        header = self._reader.read_until(b"\n").split()
        if not header[-1].isdigit():
            # The header ends in "missing" rather than in a size.
            return None
        return _Object(header[0].decode(), header[1], self._reader.read(int(header[2]) + 1)[:-1])

    def write(self, kind: str, data: bytes) -> str:
        """Store a blob, a tree or a commit, and return its id."""
        # Overwriting in place is several times cheaper than making or emptying a file.
        self._input_file.seek(0)
        self._input_file.write(data)
        self._input_file.truncate()
        self._written[kind] += 1
        if self._written[kind] % _WRITES_PER_PROCESS == 0:
            self._writers[kind].close()
        return self._writers[kind].request(os.fsencode(self._input_file.name)).decode()

    def commit(self, commit_id: str) -> Commit:
        """Return the commit with this full id."""
        if commit_id not in self._commits:
            self._remember(commit_id, self.read(commit_id))
        return self._commits[commit_id]

    def commits(self, ids: Sequence[str]) -> list[Commit]:
        """Return the commits with these full ids."""
        unread = [commit_id for commit_id in ids if commit_id not in self._commits]
        for commit_id, data in zip(unread, self.read_many(unread), strict=True):
            self._remember(commit_id, data)
        return [self._commits[commit_id] for commit_id in ids]

    def _remember(self, commit_id: str, data: bytes) -> None:
        commit = self._with_conversion(Commit.parse(commit_id, data))
        self._commits[commit_id] = replace(commit, parents=()) if commit_id in self.boundary else commit

    def is_signed(self, commit_id: str) -> bool:
        """Return whether a commit has a signature. It is not verified."""
        return b"\ngpgsig" in self.read(commit_id).partition(b"\n\n")[0]

    def _with_conversion(self, commit: Commit) -> Commit:
        """Have git convert a commit's text to UTF-8, if Python does not know its encoding. Git's iconv knows more."""
        # Git would cut a text short at a NUL.
        if commit.encoding in (None, commit.codec) or b"\0" in commit.author + commit.message:
            return commit
        options = ("--no-walk", "--no-commit-header", "--encoding=UTF-8", "--format=%an <%ae>%x00%B%x00")
        name, message, _ = self._git.run("rev-list", *options, commit.id, "--").split(b"\0")
        stored_name = person(commit.author)
        author = name + commit.author.removeprefix(stored_name)
        return replace(commit, converted={stored_name: name, commit.author: author, commit.message: message})

    @cached_property
    def empty_tree(self) -> str:
        """The id of the tree with no entries."""
        return self.write("tree", b"")

    @cached_property
    def empty_blob(self) -> str:
        """The id of the content of an empty file."""
        return self.write("blob", b"")

    def parent_tree(self, commit: Commit) -> str:
        """Return the tree of a commit's first parent, or the empty tree for a root commit."""
        return self.commit(commit.parents[0]).tree if commit.parents else self.empty_tree

    def write_commit(self, draft: Draft, *, sign: bool = False) -> str:
        """Store a commit and return its id. With `sign`, git signs it with the user's key."""
        return self._write_signed(draft) if sign else self.write("commit", draft.serialise())

    def scaffold(self, tree: str, *parents: str, message: bytes = SCAFFOLD_MESSAGE) -> str:
        """Wrap a tree in a throwaway commit, for git commands that take only commits. It needs no identity."""
        draft = Draft(tree=tree, parents=parents, author=_NOBODY, committer=_NOBODY, message=message)
        return self.write_commit(draft)

    def _write_signed(self, draft: Draft) -> str:
        """Store a commit through `commit-tree`, which can sign it."""
        env: dict[str, str] = {}
        for role, identity in (("AUTHOR", draft.author), ("COMMITTER", draft.committer)):
            name, _, address = os.fsdecode(person(identity)).rpartition("<")
            env[f"GIT_{role}_NAME"] = name.strip()
            env[f"GIT_{role}_EMAIL"] = address.removesuffix(">")
            env[f"GIT_{role}_DATE"] = "@" + os.fsdecode(identity.removeprefix(person(identity))).strip()
        # commit-tree rewrites bytes that are not valid UTF-8, unless another encoding is declared.
        default_encoding = "UTF-8" if draft.text.encode() == draft.message else "ISO-8859-1"
        encoding = draft.encoding or default_encoding
        parents = [word for parent in draft.parents for word in ("-p", parent)]
        command = ("-c", f"i18n.commitEncoding={encoding}", "commit-tree", "-S", *parents, draft.tree)
        return self._git.text(*command, stdin=draft.message, env=env)

    def entry(self, treeish: str, path: str) -> Entry | None:
        """Return the entry at a path, or None if there is none."""
        found: Entry | None = Entry(_FOLDER, treeish)
        for name in path.split("/"):
            if found is None or found.mode != _FOLDER:
                return None
            found = self._read_tree(found.id).get(name)
        return found

    def file(self, treeish: str, path: str) -> Entry | None:
        """Return the entry at a path, or None if there is none or it is a folder."""
        found = self.entry(treeish, path)
        return None if found is None or found.mode == _FOLDER else found

    def files_in(self, treeish: str, folder: str) -> dict[str, Entry]:
        """Return the regular files directly in a folder, by path. The root is the empty path."""
        return {path: entry for path, entry in self.entries_in(treeish, folder).items() if entry.is_file}

    def entries_in(self, treeish: str, folder: str) -> dict[str, Entry]:
        """Return all that is directly in a folder, by path."""
        found = self.entry(treeish, folder) if folder else Entry(_FOLDER, treeish)
        entries = self._read_tree(found.id) if found and found.mode == _FOLDER else dict[str, Entry]()
        return {posixpath.join(folder, name): entry for name, entry in entries.items()}

    def read_file(self, treeish: str, path: str) -> bytes:
        """Return the content of a regular file, or empty bytes if there is no such file."""
        found = self.entry(treeish, path)
        return self.read(found.id) if found and found.is_file else b""

    def peek(self, treeish: str, path: str) -> bytes:
        """Read a file in one request, where `read_file` makes one for each folder. A symlink gives its target."""
        # Such a path can't be sent as one line.
        if "\n" in path or path.endswith("\r"):
            return self.read_file(treeish, path)
        found = self._ask(f"{treeish}:{path}")
        return found.data if found and found.kind == b"blob" else b""

    def paths(self, treeish: str, *folders: str) -> list[str]:
        """List every path that is not a folder, or only those below `folders`."""
        return self._git.records(*_LIST, treeish, "--", *folders)

    def prefetch_paths(self, treeish: str) -> None:
        """Start listing a tree for `paths_ending`, which takes a while if it is large."""
        self._prefetcher.start(*_LIST, treeish)

    def paths_ending(self, treeish: str, ending: str) -> list[str]:
        """List the files whose paths have an ending. Searching is much faster than splitting a long listing."""
        listing = self._listing(treeish)
        ends = (found.end() for found in re.finditer(re.escape(os.fsencode(ending)) + rb"(?=\0)", listing))
        return [os.fsdecode(listing[listing.rfind(b"\0", 0, end) + 1 : end]) for end in ends]

    def edit_tree(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """Store a copy of `tree` in which each path of `edits` is set, or removed for None, and return its id."""
        entries = dict(self._read_tree(tree))
        edits_by_folder: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                edits_by_folder[name][rest] = entry
            elif entry:
                entries[name] = entry
            else:
                entries.pop(name, None)
        for name, inner in edits_by_folder.items():
            old = entries.get(name)
            folder = old.id if old and old.mode == _FOLDER else None
            edited = self.edit_tree(folder or self.empty_tree, inner)
            if edited != self.empty_tree:
                entries[name] = Entry(_FOLDER, edited)
            elif folder:
                del entries[name]
        return self._write_tree(entries)

    def _write_tree(self, entries: Mapping[str, Entry]) -> str:
        def sort_key(name: str) -> bytes:
            # Git sorts a folder as if its name ended in a slash.
            return os.fsencode(f"{name}/" if entries[name].mode == _FOLDER else name)

        rows = ((name, entries[name]) for name in sorted(entries, key=sort_key))
        return self.write(
            "tree", b"".join(os.fsencode(f"{entry.mode} {name}\0") + bytes.fromhex(entry.id) for name, entry in rows)
        )

    def _resolve_tree(self, name: str) -> str:
        return self._fetch(f"{name}^{{tree}}").id

    def _parse_tree(self, treeish: str) -> Mapping[str, Entry]:
        """Return the entries directly in a tree, by name."""
        data = self.read(f"{treeish}^{{tree}}")
        id_size = len(treeish) // 2
        entries: dict[str, Entry] = {}
        at = 0
        while at < len(data):
            end = data.index(b"\0", at)
            mode, _, name = os.fsdecode(data[at:end]).partition(" ")
            at = end + 1 + id_size
            entries[name] = Entry(mode.lstrip("0"), data[end + 1 : at].hex())
        return entries
