"""The picks and drops that kfork.toml forces."""

from collections.abc import Sequence

from ...core.config import Override
from ...core.errors import KforkError
from ...core.text import listing, short
from ..model import Patch


def match_overrides(overrides: Sequence[Override], patches: list[Patch]) -> tuple[dict[str, Override], list[str]]:
    """The override of each patch that has one, and a note on each override that fits no patch."""
    matched: dict[str, Override] = {}
    notes: list[str] = []
    for override in overrides:
        if override.commit:
            name = override.commit
            found = [patch for patch in patches if patch.commit.startswith(name.lower())]
        else:
            name = (override.subject or "").strip()
            # Old copies share their subject with the live patch.
            found = [patch for patch in patches if patch.subject.strip() == name and patch.reason != "superseded"]
        if not found:
            notes.append(f"The override for `{name}` in kfork.toml fits no patch of this series.")
        elif len(found) > 1:
            raise KforkError(
                f"kfork.toml: the override for `{name}` fits {listing([short(patch.commit) for patch in found])}",
                "Name the one that you mean by its full id in `commit`.",
            )
        elif matched.setdefault(found[0].commit, override).action != override.action:
            raise KforkError(
                f"kfork.toml: overrides both pick and drop {short(found[0].commit)}", "Remove one of the two."
            )
    return matched, notes
