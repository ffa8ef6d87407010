"""A git repository: where it is, its names and settings, and the objects through which to work on it."""

import os
import re
import tempfile
import time
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

from . import messages, partial_clones
from .diffs import Diffs
from .history import History
from .mailbox import Mailbox
from .merges import Merges
from .objects import Objects
from .patching import Patching
from .process import Git
from .refs import Refs
from .remotes import Remote

_PLAIN_NAME = re.compile(r"\w[\w./+-]*")


class Repository:
    """The repository that holds a folder.

    Use it in a `with` block, because it keeps git processes and a scratch folder open. Its attributes `objects`,
    `refs`, `diffs`, `history`, `merges`, `patching` and `mailbox` group the operations by subject.
    """

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise messages.NOT_A_FOLDER(folder=folder)
        probe = Git(folder)
        probe.require_supported_version()
        git_dir, common_dir, top = _locate(probe, folder)
        # The top of the worktree that holds the folder, or None in a bare repository.
        self.root = Path(top) if top else None
        # The git folder that all worktrees of the repository share.
        self.common_dir = Path(common_dir)
        # Whether the folder is in a linked worktree, rather than in the main one.
        self.is_linked = Path(git_dir).resolve() != self.common_dir.resolve()
        # Commands run outside the caller's folder, so a relative GIT_DIR must be replaced.
        location = {"GIT_DIR": git_dir} | ({"GIT_WORK_TREE": top} if top else {})
        self.git = Git(self.root or Path(git_dir), location)
        self._scratch = tempfile.TemporaryDirectory(prefix="kfork-")
        self.scratch = Path(self._scratch.name)
        self.objects = Objects(self.git, self.scratch)
        self.history = History(self.git)
        self.refs = Refs(self.git)
        self.diffs = Diffs(self.git, self.objects)
        self._read_boundary()
        self.merges = Merges(self.git, self.objects, self.diffs, self.scratch)
        self.patching = Patching(self.git, self.scratch)
        self.mailbox = Mailbox(self.git, self.scratch)
        # The answer holds the time, so it lasts for one second.
        self._identity_at = lru_cache(1)(self._ask_identity)
        self._is_malformed = cache(self._fails_format_check)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.merges.close()
        self.diffs.close()
        self.history.close()
        self.objects.close()
        self._scratch.cleanup()

    def require_full_history(self) -> None:
        """Raise an error if this is a shallow clone."""
        if self.is_shallow():
            raise messages.SHALLOW_CLONE()

    def is_shallow(self) -> bool:
        """Return whether the clone lacks part of its history."""
        return bool(self.objects.boundary)

    def _read_boundary(self) -> None:
        listing = self.common_dir / "shallow"
        self.objects.set_boundary(listing.read_text(encoding="ascii").split() if listing.exists() else ())
        self.history.forget()
        self.diffs.forget()

    def fetch_full_history(self, remotes: Iterable[str]) -> None:
        """If this is a shallow clone, fetch the rest of its history, from as many of the remotes as that takes."""
        for name in dict.fromkeys(remotes):
            if self.is_shallow():
                self.remote(name).fetch((), unshallow=True)
                self._read_boundary()
        self.require_full_history()

    @property
    def is_partial(self) -> bool:
        """Whether this is a partial clone, such as one made with `--filter=blob:none`."""
        return partial_clones.is_partial(self.common_dir)

    def fetch_files(self, *selections: tuple[Sequence[str], Collection[str]]) -> None:
        """Fetch at once what a partial clone lacks of some paths. Each selection is revisions and their paths."""
        partial_clones.fetch_files(self.git, selections)

    def remote(self, name: str) -> Remote:
        """Return another repository, by the name of a remote or by its URL."""
        return Remote(self.git, name)

    def find(self, name: str) -> str | None:
        """Return the id of the commit that a name stands for, or None if there is none."""
        # Anything fancier, such as `@{upstream}`, can be a fatal error, which would end the process that stays running.
        if _PLAIN_NAME.fullmatch(name):
            return self.objects.find_commit(name)
        found = self.git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return None if found.code or found.stdout.startswith(b"^") else found.stdout.decode().strip()

    def resolve(self, name: str, role: str) -> str:
        """Return the id of the commit that the user named, or raise an error if the name is unknown or ambiguous.

        `role` tells the user where the name came from, such as "--onto".
        """
        commit = self.find(name)
        if commit is None:
            raise messages.UNKNOWN_REVISION(role=role, name=name)
        tag = self.find(f"refs/tags/{name}")
        branch = self.find(f"refs/heads/{name}")
        if tag and branch and tag != branch:
            raise messages.AMBIGUOUS_REVISION(role=role, name=name)
        return commit

    def current_branch(self) -> str | None:
        """Return the name of the checked-out branch, or None if HEAD is detached."""
        return self.git.text("symbolic-ref", "--quiet", "--short", "HEAD", ok=(0, 1)) or None

    def require_branch_name(self, name: str, role: str) -> None:
        """Raise an error unless a branch may have this name."""
        if name.startswith("-") or name in ("HEAD", "@") or self._is_malformed(f"refs/heads/{name}"):
            raise messages.INVALID_BRANCH_NAME(role=role, name=name)

    def require_free_branch(self, name: str, role: str) -> None:
        """Raise an error unless a new branch of this name can be made."""
        self.require_branch_name(name, role)
        for other in self.refs.below("refs/heads"):
            if other == name:
                raise messages.BRANCH_EXISTS(role=role, name=name)
            # Git keeps refs as files, so one can't be the folder of another.
            if other.startswith(name + "/") or name.startswith(other + "/"):
                raise messages.BRANCH_NAME_CLASH(role=role, name=name, other=other)

    def require_movable_branch(self, name: str, commit: str) -> None:
        """Raise a refusal unless a branch is at this commit, and no worktree has it checked out."""
        if self.find(f"refs/heads/{name}") != commit:
            raise messages.BRANCH_CHANGED(name=name, commit=commit)
        if worktree := self.git.text("for-each-ref", "--format=%(worktreepath)", f"refs/heads/{name}"):
            raise messages.BRANCH_CHECKED_OUT(name=name, worktree=worktree)

    def _fails_format_check(self, ref: str) -> bool:
        return self.git.attempt("check-ref-format", ref).code != 0

    def remotes(self) -> list[str]:
        """Return the names of the remotes."""
        return self.git.text("remote").split()

    def has_branch(self, name: str) -> bool:
        """Return whether a branch of this name exists here, or is known from any remote."""
        places = ("heads", *(f"remotes/{remote}" for remote in self.remotes()))
        return any(self.find(f"refs/{place}/{name}") for place in places)

    def remote_url(self, remote: str) -> str:
        """Return a remote's URL as it is configured, before any `insteadOf`. It is empty for an unknown remote."""
        return self.git.text("config", "--get", f"remote.{remote}.url", ok=(0, 1))

    def push(self, remote: str, branch: str) -> None:
        """Push a branch to the branch of the same name, never by force."""
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        self.git.run("push", *options, "--", remote, f"refs/heads/{branch}:refs/heads/{branch}")

    def flags(self, *keys: str) -> list[bool]:
        """Return boolean settings of git's configuration. One that is not set is false."""
        pattern = f"^({'|'.join(re.escape(key.lower()) for key in keys)})$"
        rows = self.git.text("config", "--type=bool", "--get-regexp", pattern, ok=(0, 1)).splitlines()
        # Of a repeated key, the last counts.
        values = dict(row.split(" ") for row in rows)
        return [values.get(key.lower()) == "true" for key in keys]

    def identity(self) -> bytes:
        """Return the committer line for a commit made now: name, address, time and zone."""
        return self._identity_at(int(time.time()))

    def _ask_identity(self, _second: int) -> bytes:
        found = self.git.attempt("var", "GIT_COMMITTER_IDENT")
        if found.code:
            raise messages.NO_COMMITTER()
        return found.stdout.removesuffix(b"\n")


def _locate(probe: Git, folder: Path) -> tuple[str, str, str]:
    """Return the git folder, the one that all worktrees share, and the top of the worktree, which may be empty."""
    queries = ("--absolute-git-dir", "--git-common-dir", "--show-toplevel")
    # Outside a worktree, git answers the first two and then fails.
    found = probe.attempt("rev-parse", "--path-format=absolute", *queries)
    lines = os.fsdecode(found.stdout).split("\n")[:-1]
    if not lines:
        raise messages.NOT_A_REPOSITORY(folder=folder, reason=found.stderr.decode(errors="replace").strip())
    if len(lines) > len(queries):
        # A path has a line feed in it.
        lines = [probe.text("rev-parse", "--path-format=absolute", query, ok=(0, 128)) for query in queries]
    git_dir, common_dir, *top = lines
    return git_dir, common_dir, "".join(top)
