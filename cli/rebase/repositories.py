"""Writing the standing of the repositories that are rebased together."""

import os
from collections.abc import Iterator, Sequence

from ...project.repositories import Standing
from ..output import Line, Styled

_STYLES = {"current": "green", "stale": "yellow", "unknown": "bold red"}


def rows(standings: Sequence[Standing]) -> list[dict[str, object]]:
    return [
        {**row._asdict(), "path": os.path.relpath(row.path), "stale": [pin._asdict() for pin in row.stale]}
        for row in standings
    ]


def lines(standings: Sequence[Standing]) -> Iterator[Line]:
    if standings:
        yield ""
        yield [Styled("Repositories, in the order in which to update them", "bold")]
    width = max((len(row.name) for row in standings), default=0)
    for number, row in enumerate(standings, 1):
        facts = (
            row.problem,
            row.kubernetes and f"Kubernetes {row.kubernetes}",
            f"after {', '.join(row.needs)}" if row.needs else None,
            row.rebasing and "a rebase is in progress",
        )
        state = Styled(f"{row.state:<9}", _STYLES[row.state])
        yield [f"  {number}. {row.name:<{width}}  ", state, "; ".join(fact for fact in facts if fact)]
        causes: dict[str, list[str]] = {}
        for pin in row.stale:
            causes.setdefault(pin.why, []).append(f"{pin.file} pins {pin.module} {pin.version}")
        for why, pins in causes.items():
            yield f"       {pins[0]}{f' and {len(pins) - 1} more' if pins[1:] else ''}: {why}"
