"""The work tree in which people resolve conflicts and regeneration runs. The user's own checkout is never used."""

from itertools import count
from os import W_OK, access
from pathlib import Path

from ...core.errors import KforkError
from ...core.files import is_occupied
from ...core.git import Repository, Worktree
from ...core.text import listing, short
from .state import State, Store


def require_free(path: Path) -> None:
    if is_occupied(path):
        raise KforkError(f"--worktree: {path} exists and is not an empty folder", "Name a new or empty folder.")


class Workspace:
    def __init__(self, repo: Repository, store: Store, state: State) -> None:
        self._repo = repo
        self._store = store
        self._state = state

    def existing(self) -> Worktree | None:
        return Worktree.open(self._repo, Path(self._state.worktree)) if self._state.worktree else None

    def check_out(self, commit: str, *, by_way_of: str | None = None) -> Worktree:
        """Put the work tree at `commit`, having set aside whatever a person left in the way.

        `by_way_of` is a tree that git will write next. Files that a regeneration step left untracked go too.
        """
        worktree = self.existing()
        kept = None
        if worktree is None:
            worktree = self._create(commit)
        else:
            kept = self._set_aside(worktree)
        if by_way_of:
            worktree.force(commit, tree=by_way_of)
        worktree.force(commit)
        if self._state.bystanders is not None:
            worktree.delete(set(worktree.untracked()) - set(self._state.bystanders))
        if kept:
            saved, paths = kept
            if lost := sorted(self._repo.diffs.between(saved, worktree.snapshot()).keys() & paths):
                self._state.notes.append(f"Unfinished changes to {listing(lost)} are kept in commit {short(saved)}.")
        self._state.accounted_tree = self._repo.objects.commit(commit).tree
        return worktree

    def check_out_for_commands(self, commit: str) -> Worktree:
        """From here on, untracked files that appear are a command's, and are cleared away at each checkout."""
        worktree = self.check_out(commit)
        if self._state.bystanders is None:
            self._state.bystanders = tuple(worktree.untracked())
            self._store.save(self._state)
        return worktree

    def _create(self, commit: str) -> Worktree:
        state = self._state
        path = Path(state.worktree) if state.worktree else None
        # A folder that holds files and is not this work tree has become somebody else's.
        if path is None or not _is_vacant(path):
            path = self._free_place()
            state.worktree = str(path)
            self._store.save(state)
        return Worktree.create(self._repo, path, commit)

    def _free_place(self) -> Path:
        if choice := self._state.worktree_choice:
            require_free(Path(choice))
            return Path(choice)
        # Beside the repository, so that go.mod replacements such as ../client-go still resolve.
        home = self._repo.root or self._repo.common_dir
        job = (self._state.plan.backport_to or "rebase").replace("/", "-")
        first = home.with_name(f"{home.name.removesuffix('.git')}-{job}")
        if not access(home.parent, W_OK):
            first = self._store.folder / "worktree"
        places = (first.with_name(first.name + (f"-{number}" if number > 1 else "")) for number in count(1))
        return next(place for place in places if not place.exists() and not place.is_symlink())

    def _set_aside(self, worktree: Worktree) -> tuple[str, set[str]] | None:
        """Commit the files that differ from what is accounted for. Returns that commit and their paths."""
        head, files = worktree.head(), worktree.snapshot()
        changes = self._repo.diffs.between(self._state.accounted_tree or head, files)
        paths = {path for path, change in changes.items() if change.new}
        return (self._keep(files, head), paths) if paths else None

    def _keep(self, tree: str, *parents: str) -> str:
        commit = self._repo.objects.scaffold(tree, *dict.fromkeys(parents), message=b"Work that kfork set aside\n")
        # The message that names this commit dies with a killed run.
        with (self._store.folder / "set-aside.log").open("a", encoding="utf-8", errors="surrogateescape") as log:
            log.write(f"{commit} {self._state.to}\n")
        return commit

    def give_up(self, caller: Path) -> None:
        """Before an abort: keep all that the work tree holds, so that it can be deleted."""
        worktree = self.existing()
        if worktree is None:
            self._disown()
            return
        saved = self._keep(worktree.snapshot(), self._state.tip, worktree.head())
        self._state.notes.append(f"The work so far is kept in commit {short(saved)} until git prunes it.")
        if any(path.endswith("/") for path in worktree.untracked()):
            self._leave(worktree, "it holds another repository")
        elif caller.is_relative_to(worktree.path.resolve()):
            self._state.notes.append(f"{worktree.path} is deleted; change back to your own checkout.")

    def retire(self, caller: Path) -> None:
        """Before finishing: leave the work tree to the user if deleting it would lose something."""
        if self.existing() is None:
            self._disown()
            return
        worktree = self.check_out(self._state.tip)
        if untracked := worktree.untracked():
            self._leave(worktree, f"it holds untracked files: {listing(untracked)}")
        elif caller.is_relative_to(worktree.path.resolve()):
            self._leave(worktree, "you are in it")

    def _leave(self, worktree: Worktree, why: str) -> None:
        self._state.notes.append(
            f"The work tree {worktree.path} stays, as {why}. `git worktree remove --force` deletes it."
        )
        self._state.worktree = None

    def _disown(self) -> None:
        """A folder that is not this rebase's work tree must not be deleted, unless it is a half-made one."""
        path = Path(self._state.worktree) if self._state.worktree else None
        if path and not _is_vacant(path):
            self._state.worktree = None

    def remove(self) -> None:
        if self._state.worktree:
            Worktree.remove(self._repo, Path(self._state.worktree))


def _is_vacant(path: Path) -> bool:
    """Missing, empty, or holding only the link that `git worktree add` writes first."""
    return not path.exists() or (path.is_dir() and all(c.name == ".git" and c.is_file() for c in path.iterdir()))
