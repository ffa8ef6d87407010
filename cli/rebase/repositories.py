"""The status of the repositories that are rebased together, as text and as JSON."""

import os
from collections.abc import Iterator, Sequence

from ...core.notes import Note
from ...core.text import listing
from ...project import RepositoryStatus, StalePin
from ..output import Line, Styled

_STYLES = {"current": "green", "stale": "yellow", "unknown": "bold red"}


def rows(statuses: Sequence[RepositoryStatus]) -> list[dict[str, object]]:
    """Return a JSON object for each repository."""
    return [
        {**status._asdict(), "path": os.path.relpath(status.path), "stale": [_pin_row(pin) for pin in status.stale]}
        for status in statuses
    ]


def lines(statuses: Sequence[RepositoryStatus]) -> Iterator[Line]:
    """Yield a numbered list of the repositories with their stale pins, or nothing if there are none."""
    if not statuses:
        return
    yield ""
    yield [Styled("Repositories, in the order in which to update them", "bold")]
    width = max(len(status.name) for status in statuses)
    for number, status in enumerate(statuses, 1):
        state = Styled(f"{status.state:<9}", _STYLES[status.state])
        yield [f"  {number}. {status.name:<{width}}  ", state, "; ".join(_facts(status))]
        yield from _stale_pins(status)


def _pin_row(pin: StalePin) -> dict[str, object]:
    return {**pin._asdict(), "why": str(pin.why)}


def _facts(status: RepositoryStatus) -> Iterator[str]:
    if status.problem:
        yield status.problem
    if status.kubernetes:
        yield f"Kubernetes {status.kubernetes}"
    if status.needs:
        yield f"after {', '.join(status.needs)}"
    if status.rebasing:
        yield "a rebase is in progress"


def _stale_pins(status: RepositoryStatus) -> Iterator[Line]:
    """Yield one line for all the pins that are stale for the same reason."""
    by_reason: dict[Note, list[str]] = {}
    for pin in status.stale:
        by_reason.setdefault(pin.why, []).append(f"{pin.file} pins {pin.module} {pin.version}")
    for reason, pins in by_reason.items():
        yield f"       {listing(pins, 1)}: {reason}"
