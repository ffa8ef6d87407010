"""The worktree in which people resolve conflicts and commands run. The user's own checkout is never used."""

import os
from collections.abc import Collection
from itertools import count
from pathlib import Path
from posixpath import join
from typing import NamedTuple

from ...core.files import is_occupied
from ...core.git import Repository, Worktree
from ...core.go import derived
from ...core.notes import Note
from . import messages
from .state import State
from .store import StateStore

_VENDORED = "**/vendor/**"


def require_free(path: Path) -> None:
    """Raise an error unless a worktree can be made at the path that the user chose."""
    if is_occupied(path):
        raise messages.WORKTREE_OCCUPIED(path=path)


class _SavedWork(NamedTuple):
    """A commit that holds a person's unfinished changes, and the files that they changed."""

    commit: str
    paths: set[str]


class WorktreeManager:
    """Makes, resets and removes an operation's worktree, and never overwrites a person's work without saving it."""

    def __init__(self, repo: Repository, store: StateStore, state: State, caller: Path) -> None:
        """`caller` is the folder in which the user ran the command, which may be inside the worktree."""
        self._repo = repo
        self._store = store
        self._state = state
        self._caller = caller.resolve()

    def existing(self) -> Worktree | None:
        """Return the worktree, or None if it is not made yet or was deleted."""
        return Worktree.open(self._repo, Path(self._state.worktree)) if self._state.worktree else None

    def check_out(self, commit: str, *, by_way_of: str | None = None) -> Worktree:
        """Put the worktree at `commit`, making it if need be, after saving whatever a person left in it.

        `by_way_of` is a tree that git will write next. It is checked out first, which clears untracked files out of
        its way. Untracked files that a command left are deleted too.
        """
        state = self._state
        worktree = self.existing()
        saved = self._save_unaccounted(worktree) if worktree else None
        worktree = worktree or self._create(commit)
        if by_way_of:
            worktree.force(commit, tree=by_way_of)
        worktree.force(commit)
        if state.kept_untracked is not None:
            worktree.delete({*worktree.untracked(), *self._ignored_but_wanted(worktree)} - set(state.kept_untracked))
        if saved:
            overwritten = self._repo.diffs.between(saved.commit, self._snapshot(worktree)).keys() & saved.paths
            if overwritten:
                state.notes.append(messages.CHANGES_SET_ASIDE(paths=sorted(overwritten), commit=saved.commit))
        state.accounted_tree = self._repo.objects.commit(commit).tree
        return worktree

    def check_out_for_commands(self, commit: str) -> Worktree:
        """Check out a commit to run commands on. From now on, new untracked files count as the commands' output."""
        worktree = self.check_out(commit)
        if self._state.kept_untracked is None:
            untracked = [*worktree.untracked(), *self._ignored_but_wanted(worktree)]
            # What a person vendored and did not add would never be committed, even after a step vendored it too.
            kept = tuple(path for path in untracked if not self._is_vendored_by_go(commit, path))
            self._state.kept_untracked = kept
            self._store.save(self._state)
            if len(kept) < len(untracked):
                self.check_out(commit)
        return worktree

    def snapshot_output(self, worktree: Worktree) -> str:
        """Return a tree of the files as a command left them, without a person's untracked files."""
        return self._snapshot(worktree, leave_out=self._state.kept_untracked or ())

    def edited_since_failure(self, worktree: Worktree) -> list[str]:
        """Return the files that a person has changed, and not committed, since a step failed."""
        files, head = self.snapshot_output(worktree), worktree.head()
        uncommitted = self._repo.diffs.between(head, files)
        return [
            path for path in self._repo.diffs.between(self._state.accounted_tree or head, files) if path in uncommitted
        ]

    def save_work_at_stop(self) -> str | None:
        """Save the commits and the edits that a person has made at the present stop, if any. Return the commit."""
        state, worktree = self._state, self.existing()
        if worktree is None:
            return None
        head, files = worktree.head(), self.snapshot_output(worktree)
        if head == state.tip and files == (state.accounted_tree or self._repo.objects.tree_id(head)):
            return None
        state.accounted_tree = files
        return self._save(files, head)

    def prepare_to_abort(self) -> None:
        """Save all that the worktree holds, so that it can be deleted."""
        worktree = self.existing()
        if worktree is None:
            self._disown_if_occupied()
            return
        saved = self._save(self._snapshot(worktree), self._state.tip, worktree.head())
        self._state.notes.append(messages.WORK_SAVED(commit=saved))
        # No commit can hold the content of a nested repository.
        if any(path.endswith("/") for path in worktree.untracked()):
            self._leave_to_user(worktree, messages.HOLDS_REPOSITORY())
        elif self._holds_caller(worktree):
            self._state.notes.append(messages.CALLER_FOLDER_DELETED(worktree=worktree.path))

    def prepare_to_finish(self) -> None:
        """Put the worktree at the result, and leave it to the user if deleting it would lose something."""
        if self.existing() is None:
            self._disown_if_occupied()
            return
        worktree = self.check_out(self._state.tip)
        if untracked := worktree.untracked():
            self._leave_to_user(worktree, messages.HOLDS_UNTRACKED(paths=untracked))
        elif self._holds_caller(worktree):
            self._leave_to_user(worktree, messages.HOLDS_CALLER())

    def remove(self) -> None:
        """Delete the worktree, unless it was left to the user. One of the `prepare` methods must have run."""
        if self._state.worktree:
            Worktree.remove(self._repo, Path(self._state.worktree))

    def _snapshot(self, worktree: Worktree, leave_out: Collection[str] = ()) -> str:
        return worktree.snapshot(leave_out, ignored=self._ignored_but_wanted(worktree))

    def _ignored_but_wanted(self, worktree: Worktree) -> list[str]:
        """Return the untracked files that a .gitignore covers, and that the fork commits all the same."""
        return [*self._ignored_but_vendored(worktree), *self._ignored_but_generated(worktree)]

    def _ignored_but_generated(self, worktree: Worktree) -> list[str]:
        """Return the untracked, ignored files that the old branch has from a patch with a drop tag."""
        state, file = self._state, self._repo.objects.file
        dropped = [patch.commit for patch in state.done if patch.reason in ("tagged", "regenerated")]
        self._repo.diffs.load(dropped)
        written = {path for commit in dropped for path in self._repo.diffs.of(commit) if not derived.is_derived(path)}
        ignored = worktree.ignored("**", tracked=False) if written else ()
        return [path for path in ignored if path in written and file(state.plan.branch.commit, path)]

    def _ignored_but_vendored(self, worktree: Worktree) -> list[str]:
        """Return the untracked, ignored files of each `vendor` that is committed against an ignore rule."""
        ignored = worktree.ignored(_VENDORED, tracked=False)
        if not ignored:
            return []
        # The fork may commit the folder in a patch that is dropped, for a step to make it again.
        folders = {join(derived.module_folder(path), "vendor") for path in ignored}
        in_old_tip = set(self._repo.objects.paths(self._state.plan.branch.commit, *folders)).intersection(ignored)
        forced = {derived.module_folder(path) for path in (*worktree.ignored(_VENDORED, tracked=True), *in_old_tip)}
        return [path for path in ignored if derived.module_folder(path) in forced]

    def _is_vendored_by_go(self, commit: str, path: str) -> bool:
        folder = derived.vendoring_folder(path)
        return folder is not None and derived.is_go_vendor(self._repo, commit, folder)

    def _create(self, commit: str) -> Worktree:
        state = self._state
        path = Path(state.worktree) if state.worktree else None
        # A folder that holds files and is not this worktree has become somebody else's.
        if path is None or not _is_vacant(path):
            path = self._choose_path()
            state.worktree = str(path)
            self._store.save(state)
        return Worktree.create(self._repo, path, commit)

    def _choose_path(self) -> Path:
        if chosen := self._state.options.worktree:
            require_free(Path(chosen))
            return Path(chosen)
        # It goes beside the repository, so that go.mod replacements such as ../client-go still resolve.
        home = self._repo.root or self._repo.common_dir
        suffix = self._state.operation.worktree_suffix.replace("/", "-")
        path = home.with_name(f"{home.name.removesuffix('.git')}-{suffix}")
        if not os.access(home.parent, os.W_OK):
            path = self._store.kfork_folder / "worktree"
        numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
        return next(other for other in numbered if not os.path.lexists(other)) if os.path.lexists(path) else path

    def _save_unaccounted(self, worktree: Worktree) -> _SavedWork | None:
        """Save the worktree in a commit if any file differs from what kfork last saw there."""
        head = worktree.head()
        files = self._snapshot(worktree)
        changes = self._repo.diffs.between(self._state.accounted_tree or head, files)
        paths = {path for path, change in changes.items() if change.new}
        return _SavedWork(self._save(files, head), paths) if paths else None

    def _save(self, tree: str, *parents: str) -> str:
        """Write a commit that is on no branch, and return its id."""
        commit = self._repo.objects.scaffold(tree, *dict.fromkeys(parents), message=b"Work that kfork set aside\n")
        # The note that names this commit would be lost if the run were killed.
        with (self._store.kfork_folder / "set-aside.log").open("a", encoding="utf-8", errors="surrogateescape") as log:
            log.write(f"{commit} {self._state.options.to}\n")
        return commit

    def _holds_caller(self, worktree: Worktree) -> bool:
        return self._caller.is_relative_to(worktree.path.resolve())

    def _leave_to_user(self, worktree: Worktree, reason: Note) -> None:
        self._state.notes.append(messages.WORKTREE_STAYS(worktree=worktree.path, reason=reason))
        self._state.worktree = None

    def _disown_if_occupied(self) -> None:
        """Forget the worktree's path if something else is there now, so that it is not deleted."""
        if self._state.worktree and not _is_vacant(Path(self._state.worktree)):
            self._state.worktree = None


def _is_vacant(path: Path) -> bool:
    """Return whether a folder is missing, is empty, or holds only the link that `git worktree add` writes first."""
    if not path.exists():
        return True
    return path.is_dir() and all(child.name == ".git" and child.is_file() for child in path.iterdir())
