"""Linked worktrees that kfork creates and owns."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from . import messages
from .objects import Entry
from .process import Git
from .repository import Repository

# Personal ignore lists must not keep generated files out of a commit, or a person's files out of a snapshot.
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-per-directory=.gitignore")


class Worktree:
    """A linked worktree of kfork's own. Its methods overwrite files, so never open a user's checkout with it."""

    def __init__(self, repo: Repository, path: Path, git_dir: Path) -> None:
        self.path = path
        self._repo = repo
        self._git_dir = git_dir
        location = {"GIT_DIR": git_dir, "GIT_WORK_TREE": path, "GIT_INDEX_FILE": git_dir / "index"}
        self._git = Git(path, {name: str(value) for name, value in location.items()})

    @classmethod
    def open(cls, repo: Repository, path: Path) -> "Worktree | None":
        """Open the worktree at `path`, or return None if that is not a usable linked worktree of this repository."""
        query = ("rev-parse", "--absolute-git-dir", "--verify", "--quiet", "HEAD^{commit}")
        found = repo.git.attempt(*query, env={"GIT_DIR": str(path / ".git")})
        git_dir = Path(os.fsdecode(found.stdout).removesuffix("\n").rpartition("\n")[0])
        is_linked = not found.code and git_dir.resolve().parent == (repo.common_dir / "worktrees").resolve()
        return cls(repo, path, git_dir) if is_linked else None

    @classmethod
    def create(cls, repo: Repository, path: Path, commit: str) -> "Worktree":
        """Register a worktree with no files yet, replacing the remains of an attempt that was killed."""
        if path.is_dir() and [child.name for child in path.iterdir()] == [".git"] and (path / ".git").is_file():
            (path / ".git").unlink()
        repo.git.run("worktree", "add", "--force", "--force", "--no-checkout", "--detach", str(path), commit)
        worktree = cls.open(repo, path)
        if worktree is None:
            raise messages.WORKTREE_NOT_CREATED(path=path)
        return worktree

    @staticmethod
    def remove(repo: Repository, path: Path) -> None:
        """Delete the folder and git's record of it. This is safe to repeat."""
        # The caller may be inside the folder.
        git = Git(repo.common_dir, {"GIT_DIR": str(repo.common_dir)})
        if path.exists():
            shutil.rmtree(path)
        git.attempt("worktree", "remove", "--force", "--force", str(path))

    def head(self) -> str:
        """Return the id of the checked-out commit."""
        return self._git.text("rev-parse", "HEAD")

    def reached_by(self, action: str) -> set[str]:
        """Return the commits to which git has moved HEAD while GIT_REFLOG_ACTION was `action`."""
        entries = self._git.records(
            "log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", "HEAD", "--"
        )
        return {commit for commit, _, how in (entry.partition(" ") for entry in entries) if how.startswith(action)}

    def unmerged(self) -> list[str]:
        """Return the paths whose conflicts are not marked as resolved."""
        return sorted({row.partition("\t")[2] for row in self._git.records("ls-files", "-z", "--unmerged")})

    def unstaged(self) -> list[str]:
        """Return the tracked paths whose files differ from the index."""
        options = ("--no-renames", "--no-ext-diff", "--no-relative", "--ignore-submodules=all")
        return self._git.records("-c", "diff.autoRefreshIndex=true", "diff", "-z", "--name-only", *options)

    def untracked(self) -> list[str]:
        """Return the untracked paths that no .gitignore covers. That of a nested repository ends in a slash."""
        return self._git.records(*_UNTRACKED)

    def ignored(self, glob: str, *, tracked: bool) -> list[str]:
        """Return the tracked or else the untracked paths that a .gitignore covers, of those that match a glob."""
        options = ("--cached" if tracked else "--others", "--ignored", "--exclude-per-directory=.gitignore")
        return self._git.records("--no-literal-pathspecs", "ls-files", "-z", *options, "--", f":(glob){glob}")

    def staged_tree(self) -> str:
        """Write the index as a tree, and return its id."""
        return self._git.text("write-tree")

    def snapshot(self, leave_out: Collection[str] = (), *, ignored: Collection[str] = ()) -> str:
        """Write the files on disk as a tree. The index does not change.

        The untracked files in `leave_out` are left out, and so are all ignored files but those in `ignored`.
        """
        return self._tree_on_disk({*self.untracked(), *ignored} - set(leave_out))

    def tracked_snapshot(self) -> str:
        """Write the tracked files on disk as a tree. The index does not change."""
        return self._tree_on_disk(())

    def _tree_on_disk(self, added: Collection[str]) -> str:
        """Write the tracked files and the untracked files `added` as a tree, through a copy of the index."""
        index = self._repo.scratch / "index"
        index.unlink(missing_ok=True)
        if (self._git_dir / "index").exists():
            # Git compares the index's own time with each file's to catch edits made within one clock tick.
            shutil.copy2(self._git_dir / "index", index)
        env = {"GIT_INDEX_FILE": str(index)}
        # A submodule that is not checked out can't be staged from disk, so one in conflict gets a side of its own.
        rows = (row.partition("\t") for row in self._git.records("ls-files", "-z", "--unmerged"))
        submodules = [f"{info[:-1]}0\t{path}" for info, _, path in rows if info.startswith("160000")]
        self._update_index(env, submodules, "--index-info")
        self._update_index(env, [path for path in added if not path.endswith("/")], "--add", "--replace", "--stdin")
        self._git.run("-c", "core.safecrlf=false", "add", "--update", env=env)
        return self._git.text("write-tree", env=env)

    def _update_index(self, env: Mapping[str, str], records: list[str], *options: str) -> None:
        if records:
            stdin = b"".join(os.fsencode(record) + b"\0" for record in records)
            self._git.run("-c", "core.safecrlf=false", "update-index", "-z", *options, stdin=stdin, env=env)

    def force(self, commit: str, *, tree: str | None = None) -> None:
        """Detach HEAD at `commit`, and overwrite the index and files with its tree or the given one."""
        # Only a git that was killed along with kfork leaves these.
        for name in ("index", "HEAD", "CHERRY_PICK_HEAD", "MERGE_MSG", "MERGE_RR", "AUTO_MERGE"):
            (self._git_dir / f"{name}.lock").unlink(missing_ok=True)
        self._git.run("read-tree", "--reset", "-u", tree or commit)
        self.move_head(commit)
        self._git.run("cherry-pick", "--quit")

    def move_head(self, commit: str) -> None:
        """Detach HEAD at `commit`, and leave the index and the files as they are."""
        self._git.run("update-ref", "--no-deref", "-m", "kfork", "HEAD", commit)

    def delete(self, paths: Iterable[str]) -> None:
        """Delete untracked files. A nested repository stays, since no snapshot holds its content."""
        for path in paths:
            if not path.endswith("/"):
                (self.path / path).unlink(missing_ok=True)

    def start_pick(self, commit: str, *, afresh: bool = False) -> None:
        """Leave a cherry-pick in progress, as git does on a conflict, so that git's own tools work on it.

        The markers show the base too, in the user's own style if that does. With `afresh`, git's rerere forgets how
        these conflicts were resolved.
        """
        style = "zdiff3" if self._git.text("config", "merge.conflictStyle", ok=(0, 1)) == "zdiff3" else "diff3"
        settings = ["-c", f"merge.conflictStyle={style}", *(["-c", "rerere.enabled=false"] if afresh else [])]
        self._git.run(*settings, "cherry-pick", "--no-commit", "--strategy=ort", commit, ok=(0, 1))
        if afresh:
            self._git.attempt("rerere", "forget", "--", ".")
            self._git.attempt("rerere")
        self._git.run("update-ref", "--no-deref", "CHERRY_PICK_HEAD", commit)

    def stage(self, files: Mapping[str, Entry | None]) -> None:
        """Put these files in the index and on disk, in place of whatever is there. None deletes a file."""
        null_id = "0" * len(self._repo.objects.empty_tree)
        rows: list[str] = []
        for path, entry in files.items():
            # Mode 0 removes the path's entries, which clears all the stages of a conflict.
            rows.append(f"0 {null_id}\t{path}\0")
            if entry:
                rows.append(f"{entry.mode} {entry.id}\t{path}\0")
        self._git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(rows)))
        self.delete(path for path, entry in files.items() if entry is None and not (self.path / path).is_dir())
        present = "".join(f"{path}\0" for path, entry in files.items() if entry)
        self._git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=os.fsencode(present))

    def write_files(self, tree: str, paths: Collection[str]) -> None:
        """Put these files of a tree on disk without staging them. Git refuses a path that leaves the worktree."""
        env = {"GIT_INDEX_FILE": str(self._repo.scratch / "files-index")}
        self._git.run("read-tree", tree, env=env)
        names = os.fsencode("".join(f"{path}\0" for path in paths))
        self._git.run("checkout-index", "--force", "-z", "--stdin", stdin=names, env=env)

    def is_picking(self) -> bool:
        """Return whether a cherry-pick is in progress."""
        return not self._git.attempt("rev-parse", "--verify", "--quiet", "CHERRY_PICK_HEAD").code

    def record_resolution(self) -> None:
        """Let git's rerere record the resolution, if the user has switched it on."""
        self._git.attempt("rerere")
