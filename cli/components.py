"""Rendering how the gates, flags, admission plugins and configuration of two releases differ."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .output import Line, Styled

if TYPE_CHECKING:
    from ..lifecycle import ComponentChanges

_WIDTH = 118


def changes_lines(changes: "ComponentChanges") -> Iterator[Line]:
    """Yield a heading and the names for each kind of change, and then what is not known."""
    for heading, names in changes.by_heading().items():
        yield ""
        yield [Styled(f"{heading} ({len(names)})", "bold")]
        # A name with spaces would be hard to tell from its neighbours, so it gets a line of its own.
        has_spaces = any(" " in name for name in names)
        rows = names if has_spaces else textwrap.wrap(", ".join(names), _WIDTH, break_on_hyphens=False)
        yield from (f"  {row}" for row in rows)
    for sentence in changes.unknown:
        yield ""
        yield [Styled(sentence, "yellow")]


def changes_fields(changes: "ComponentChanges") -> dict[str, object]:
    """Return the fields that a JSON document has for the changes."""
    lists = {"gates": changes.gates, "flags": changes.flags, "plugins": changes.plugins, "configs": changes.configs}
    rows = {name: [change._asdict() for change in found] for name, found in lists.items()}
    return {**rows, "unknown": list(changes.unknown)}
