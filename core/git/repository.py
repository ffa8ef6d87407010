"""A repository: where it is, its refs and its settings."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from ..errors import KforkError
from .diffs import Diffs
from .history import History
from .merges import Merges
from .objects import Objects
from .patching import Patching
from .process import Git


class Repository:
    """Use it in a `with` block: it keeps git processes and a scratch folder."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise KforkError(f"{folder} is not a folder", "Name a folder inside the fork's repository.")
        probe = Git(folder)
        probe.require_supported_version()
        found = probe.attempt("rev-parse", "--absolute-git-dir")
        if found.code:
            raise KforkError(
                f"cannot open a repository in {folder}: {found.stderr.decode(errors='replace').strip()}",
                "Run kfork inside the fork's repository, or name it with -C.",
            )
        git_dir = os.fsdecode(found.stdout).removesuffix("\n")
        top = probe.text("rev-parse", "--show-toplevel", ok=(0, 128))
        self.root = Path(top) if top else None
        # Shared by all work trees of the repository.
        self.common_dir = Path(probe.text("rev-parse", "--path-format=absolute", "--git-common-dir"))
        # Commands run outside the caller's folder, so a relative GIT_DIR must be replaced.
        location = {"GIT_DIR": git_dir} | ({"GIT_WORK_TREE": top} if top else {})
        self.git = Git(self.root or Path(git_dir), location)
        self._scratch = tempfile.TemporaryDirectory(prefix="kfork-")
        self.scratch = Path(self._scratch.name)
        self.objects = Objects(self.git, self.scratch)
        self.diffs = Diffs(self.git)
        self.history = History(self.git)
        self.merges = Merges(self.git, self.objects, self.scratch)
        self.patching = Patching(self.git, self.scratch)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.merges.close()
        self.objects.close()
        self._scratch.cleanup()

    def require_full_history(self) -> None:
        if self.git.text("rev-parse", "--is-shallow-repository") == "true":
            raise KforkError(
                "this is a shallow clone, so the history that tells patches from upstream's commits is missing",
                "Run `git fetch --unshallow`. In GitHub Actions, check out with `fetch-depth: 0`.",
            )

    def find(self, name: str) -> str | None:
        """The commit that a name stands for, if any."""
        found = self.git.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return None if found.code or found.stdout.startswith(b"^") else found.stdout.decode().strip()

    def resolve(self, name: str, role: str) -> str:
        commit = self.find(name)
        if commit is None:
            raise KforkError(
                f"{role}: `{name}` names no commit in this repository",
                "Check the spelling. For an upstream tag, run `git fetch --tags` on upstream's remote first.",
            )
        tag, branch = self.find(f"refs/tags/{name}"), self.find(f"refs/heads/{name}")
        if tag and branch and tag != branch:
            raise KforkError(
                f"{role}: `{name}` is both a tag and a branch", f"Write refs/tags/{name} or refs/heads/{name}."
            )
        return commit

    def current_branch(self) -> str | None:
        return self.git.text("symbolic-ref", "--quiet", "--short", "HEAD", ok=(0, 1)) or None

    def require_free_branch(self, name: str, role: str) -> None:
        ref = f"refs/heads/{name}"
        if name.startswith("-") or name in ("HEAD", "@") or self.git.attempt("check-ref-format", ref).code:
            raise KforkError(f"{role}: `{name}` is not a valid branch name", "Choose a name that `git branch` takes.")
        for other in self.git.text("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n"):
            if other == name:
                raise KforkError(
                    f"{role}: the branch `{name}` already exists, and kfork never moves a branch",
                    "Choose another name, or delete that branch first.",
                )
            if other.startswith(name + "/") or name.startswith(other + "/"):
                raise KforkError(f"{role}: `{name}` clashes with the branch `{other}`", "Choose another name.")

    def create_branch(self, name: str, commit: str, why: str) -> None:
        self.git.run("update-ref", "-m", why, f"refs/heads/{name}", commit, "")

    def refs(self, prefix: str) -> dict[str, str]:
        """The refs below a prefix, by the rest of their names."""
        rows = self.git.text("for-each-ref", "--format=%(objectname) %(refname)", prefix).splitlines()
        return {name.removeprefix(f"{prefix}/"): target for target, _, name in (row.partition(" ") for row in rows)}

    def set_refs(self, refs: Mapping[str, str | None]) -> None:
        """Set, or for None delete, refs that belong to kfork."""
        orders = [f"update {ref} {commit}\n" if commit else f"delete {ref}\n" for ref, commit in refs.items()]
        self.git.run("update-ref", "--stdin", stdin="".join(orders).encode())

    def remotes(self) -> list[str]:
        return self.git.text("remote").split()

    def has_branch(self, name: str) -> bool:
        """Here, or on any remote."""
        places = ("heads", *(f"remotes/{remote}" for remote in self.remotes()))
        return any(self.find(f"refs/{place}/{name}") for place in places)

    def remote_url(self, remote: str) -> str:
        """As configured, before any `insteadOf`. Empty if there is no such remote."""
        return self.git.text("config", "--get", f"remote.{remote}.url", ok=(0, 1))

    def push(self, remote: str, branch: str) -> None:
        """Never by force."""
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        self.git.run("push", *options, "--", remote, f"refs/heads/{branch}:refs/heads/{branch}")

    def flag(self, key: str) -> bool:
        return self.git.text("config", "--type=bool", "--get", key, ok=(0, 1)) == "true"

    def identity(self) -> bytes:
        """The committer line for a commit made now."""
        found = self.git.attempt("var", "GIT_COMMITTER_IDENT")
        if found.code:
            raise KforkError("git does not know who is committing", "Set user.name and user.email with `git config`.")
        return found.stdout.removesuffix(b"\n")
