"""Keeping an operation's state on disk, with the lock that keeps a second run out.

The state is saved before each step that can't simply be run again, so any later run knows what is left to do.
"""

import fcntl
import time
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from functools import cached_property

from msgspec.structs import replace

from ...core.files import write_atomically
from ...core.git import Entry, RefUpdate, Repository
from . import messages, state_file
from .operation import Slot
from .phases import Phase, may_follow
from .state import State

# `status` holds the lock for an instant, so a run tries a few times before it gives up.
_LOCK_TRIES = 10
_SECONDS_BETWEEN_TRIES = 0.02


class StateStore:
    """The files and refs of one slot. Only the holder of the lock may change them."""

    def __init__(self, repo: Repository, slot: Slot) -> None:
        self._repo = repo
        self._slot = slot
        # What all slots share.
        self.kfork_folder = repo.common_dir / "kfork"
        self._folder = self.kfork_folder / slot.folder
        self._current = self._folder / "rebase.json"
        self._last = self._folder / "last-rebase.json"
        self._lock = self._folder / "lock"

    @contextmanager
    def locked(self) -> Generator[None]:
        """Hold the slot's lock. The kernel releases it when the process dies, so it is never stale."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._lock.open("w") as file:
            for _ in range(_LOCK_TRIES):
                if _try_lock(file.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(_SECONDS_BETWEEN_TRIES)
            else:
                raise messages.LOCKED(operation=self._slot.name)
            # A git that was killed along with kfork leaves its own lock files.
            for stale in (self._repo.common_dir / self._slot.refs).glob("*.lock"):
                stale.unlink()
            yield

    def is_running(self) -> bool:
        """Return whether another process holds the lock."""
        if not self._lock.exists():
            return False
        with self._lock.open() as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)

    def load(self) -> State | None:
        """Return the state of the operation in progress, if there is one."""
        return state_file.read(self._current, self._slot.name)

    def load_last(self) -> State | None:
        """Return the state of the last operation that finished, if there is one."""
        return state_file.read(self._last, self._slot.name)

    def transition(self, state: State, phase: Phase) -> None:
        """Move an operation to its next phase, and save it. Nothing else changes a phase."""
        if not may_follow(state.phase, phase):
            raise ValueError(f"{type(phase).__name__} can't follow {type(state.phase).__name__}")
        state.phase = phase
        self.save(state)

    def save(self, state: State) -> None:
        """Write the state, and pin the objects that it names so that `git gc` keeps them."""
        write_atomically(self._current, state_file.encode(state))
        needed = {
            "tip": state.tip,
            "branch": state.plan.branch.commit,
            "merge-changes": state.plan.merge_changes,
            "files": state.accounted_tree,
            "assumed": state.outlook.assumed if state.outlook else None,
            "forecast": state.outlook.final if state.outlook else None,
            "vendor-edits": self._tree_of_edits(state),
            "journal": self._commit_of_journal(state),
            **{f"skip-{name}": commit for name, commit in state.unpublished_skips.items()},
        }
        self._set_pins({name: target for name, target in needed.items() if target}, (), "kfork: save the state")

    def _tree_of_edits(self, state: State) -> str | None:
        """Return a tree that holds both sides of each hand edit, since no commit need hold a module's own file."""
        objects = self._repo.objects
        blobs = {blob for edit in state.vendor_edits for blob in (edit.original, edit.edited) if blob}
        files = {blob: Entry("100644", blob) for blob in blobs}
        return objects.edit_tree(objects.empty_tree, files) if files else None

    def _commit_of_journal(self, state: State) -> str | None:
        """Return a commit that descends from all that the journal names, if it names any."""
        objects = self._repo.objects
        earlier = (work.commit for work in state.earlier_work)
        commits = sorted({*state.journal.commits(), *earlier}) if state.journal else []
        return objects.scaffold(objects.empty_tree, *commits) if commits else None

    def updates_to_keep_journal(self, state: State) -> list[RefUpdate]:
        """Return the updates that keep what a finished operation needs to be undone, in place of the last one's.

        Most need nothing but the two branches and their records.
        """
        if state.journal is None:
            return []
        name, objects = f"{self._slot.refs}-last", self._repo.objects
        records = {answer.record for answer in state.journal.answers}
        on_branches = (f"^{state.tip}", f"^{state.plan.branch.commit}")
        named = set(replace(state.journal, earlier_tips=[]).commits()) - records
        needed = sorted(named.intersection(self._repo.history.commits(*named, *on_branches))) if named else []
        needed += filter(None, [state.plan.merge_changes, *(work.commit for work in state.earlier_work)])
        return [
            RefUpdate(name, self._repo.find(name), objects.scaffold(objects.empty_tree, *needed) if needed else None)
        ]

    def unpin(self, together_with: Iterable[RefUpdate], reason: str) -> None:
        """Delete the pins, in one transaction with the updates that make them unnecessary."""
        self._set_pins({}, together_with, reason)

    def archive(self) -> None:
        """Free the slot, and keep the finished operation's state for its report."""
        self._current.replace(self._last)

    def discard(self) -> None:
        """Free the slot, and keep nothing."""
        self._current.unlink()

    @cached_property
    def _pins(self) -> dict[str, str]:
        """The slot's refs. They are read once, since nobody else moves them while the lock is held."""
        return self._repo.refs.below(self._slot.refs)

    def _set_pins(self, pins: dict[str, str], others: Iterable[RefUpdate], reason: str) -> None:
        names = sorted(self._pins.keys() | pins.keys())
        updates = [RefUpdate(f"{self._slot.refs}/{name}", self._pins.get(name), pins.get(name)) for name in names]
        self._repo.refs.update([*updates, *others], reason)
        self._pins = pins


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
