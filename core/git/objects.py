"""Reading and writing objects. Nothing here touches a ref, an index or a work tree."""

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import KforkError
from .commits import Commit, Draft, person
from .process import Conversation, Git

_FOLDER = "40000"
_NOBODY = b"kfork <kfork@invalid> 1000000000 +0000"


class Entry(NamedTuple):
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        """Not a symlink, a submodule or a folder."""
        return self.mode.startswith("100")


class Objects:
    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._inbox = (scratch / "object").open("wb")
        self._reader = Conversation(git, "cat-file", "--batch")
        # --literally keeps author lines that old tools wrote and that today's git would refuse to make.
        self._writers = {
            kind: Conversation(git, "hash-object", "-w", "-t", kind, "--literally", "--no-filters", "--stdin-paths")
            for kind in ("blob", "tree", "commit")
        }
        self._commits: dict[str, Commit] = {}

    def close(self) -> None:
        for conversation in (self._reader, *self._writers.values()):
            conversation.close()
        self._inbox.close()

    def read(self, name: str) -> bytes:
        header = self._reader.ask(name.encode()).split()
        if len(header) != 3:
            raise KforkError(f"the repository lacks the object {name}", "Fetch it again, or run `git fsck`.")
        return self._reader.read(int(header[2]) + 1)[:-1]

    def write(self, kind: str, data: bytes) -> str:
        # Overwriting in place is several times cheaper than making or emptying a file.
        self._inbox.seek(0)
        self._inbox.write(data)
        self._inbox.truncate()
        return self._writers[kind].ask(os.fsencode(self._inbox.name)).decode()

    def commit(self, commit_id: str) -> Commit:
        if commit_id not in self._commits:
            self._commits[commit_id] = Commit.parse(commit_id, self.read(commit_id))
        return self._commits[commit_id]

    @cached_property
    def empty_tree(self) -> str:
        return self.write("tree", b"")

    def parent_tree(self, commit: Commit) -> str:
        return self.commit(commit.parents[0]).tree if commit.parents else self.empty_tree

    def write_commit(self, draft: Draft, *, sign: bool = False) -> str:
        return self._write_signed(draft) if sign else self.write("commit", draft.serialise())

    def scaffold(self, tree: str, *parents: str, message: bytes = b"kfork scaffold\n") -> str:
        """A commit for a tree that git wants as a commit. It needs no identity and joins no branch."""
        draft = Draft(tree=tree, parents=parents, author=_NOBODY, committer=_NOBODY, message=message)
        return self.write_commit(draft)

    def _write_signed(self, draft: Draft) -> str:
        env: dict[str, str] = {}
        for role, identity in (("AUTHOR", draft.author), ("COMMITTER", draft.committer)):
            name, _, address = os.fsdecode(person(identity)).rpartition("<")
            env[f"GIT_{role}_NAME"] = name.strip()
            env[f"GIT_{role}_EMAIL"] = address.removesuffix(">")
            env[f"GIT_{role}_DATE"] = "@" + os.fsdecode(identity.removeprefix(person(identity))).strip()
        # Undeclared, commit-tree would rewrite bytes that are not UTF-8.
        encoding = draft.encoding or ("UTF-8" if draft.text.encode() == draft.message else "ISO-8859-1")
        parents = [word for parent in draft.parents for word in ("-p", parent)]
        command = ("-c", f"i18n.commitEncoding={encoding}", "commit-tree", "-S", *parents, draft.tree)
        return self._git.text(*command, stdin=draft.message, env=env)

    def entry(self, treeish: str, path: str) -> Entry | None:
        found: Entry | None = Entry(_FOLDER, treeish)
        for name in path.split("/"):
            if found is None or found.mode != _FOLDER:
                return None
            found = self._list(found.id).get(name)
        return found

    def file(self, treeish: str, path: str) -> Entry | None:
        """Like `entry`, but a folder counts as nothing."""
        found = self.entry(treeish, path)
        return None if found is None or found.mode == _FOLDER else found

    def read_file(self, treeish: str, path: str) -> bytes:
        """Empty if there is no such file."""
        found = self.entry(treeish, path)
        return self.read(found.id) if found and found.is_file else b""

    def peek(self, treeish: str, path: str) -> bytes:
        """Like `read_file`, in one request rather than one for each folder. A symlink gives its target."""
        if "\n" in path or path.endswith("\r"):
            return self.read_file(treeish, path)
        header = self._reader.ask(os.fsencode(f"{treeish}:{path}")).split()
        data = self._reader.read(int(header[2]) + 1)[:-1] if header[-1].isdigit() else b""
        return data if header[1] == b"blob" else b""

    def paths(self, treeish: str, *folders: str) -> list[str]:
        """Every path that is not a folder, or those below `folders`."""
        return self._git.records("ls-tree", "-r", "-z", "--name-only", "--full-tree", treeish, "--", *folders)

    def edit_tree(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """A copy of `tree` in which each path of `edits` is set, or removed for None."""
        entries = self._list(tree)
        deeper: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                deeper[name][rest] = entry
            elif entry:
                entries[name] = entry
            else:
                entries.pop(name, None)
        for name, inner in deeper.items():
            old = entries.get(name)
            folder = old.id if old and old.mode == _FOLDER else None
            edited = self.edit_tree(folder or self.empty_tree, inner)
            if edited != self.empty_tree:
                entries[name] = Entry(_FOLDER, edited)
            elif folder:
                del entries[name]
        # Git sorts a folder as if its name ended in a slash.
        rows = sorted(entries.items(), key=lambda row: os.fsencode(row[0] + "/" * (row[1].mode == _FOLDER)))
        return self.write(
            "tree", b"".join(os.fsencode(f"{entry.mode} {name}\0") + bytes.fromhex(entry.id) for name, entry in rows)
        )

    def _list(self, treeish: str) -> dict[str, Entry]:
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
