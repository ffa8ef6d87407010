"""Reading refs, and moving them in transactions."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from .process import Git


class RefUpdate(NamedTuple):
    """One change in a transaction. An id of None means that the ref does not exist."""

    # The full name, such as refs/heads/main.
    name: str
    # The id that the ref must have now.
    old: str | None
    new: str | None


class Refs:
    """The refs of a repository."""

    def __init__(self, git: Git) -> None:
        self._git = git

    def below(self, prefix: str) -> dict[str, str]:
        """Return the id of each ref below a prefix such as refs/heads, by the rest of its name."""
        rows = self._git.text("for-each-ref", "--format=%(objectname) %(refname)", f"{prefix}/").split("\n")
        fields = (row.partition(" ") for row in rows if row)
        return {name.removeprefix(f"{prefix}/"): target for target, _, name in fields}

    def update(self, updates: Iterable[RefUpdate], reason: str) -> None:
        """Make all the updates, or none if any ref is not at its expected old id. `reason` goes into the reflogs."""
        instructions = "".join(_instruction(update) for update in updates if update.old != update.new)
        if instructions:
            self._git.run("update-ref", "-m", reason, "--stdin", stdin=os.fsencode(instructions))


def _instruction(update: RefUpdate) -> str:
    """Spell an update as a line for `git update-ref --stdin`."""
    if update.old is None:
        return f"create {update.name} {update.new}\n"
    if update.new is None:
        return f"delete {update.name} {update.old}\n"
    return f"update {update.name} {update.new} {update.old}\n"
