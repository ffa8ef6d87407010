"""A bump's result as text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...bump import BrokenApi, BumpResult, JointResult, RepositoryRun
from ...bump.internal import Sections, describe, pin_groups, verdict
from ...core.text import count, listing, short
from ..output import Line, Styled
from ..paths import from_here
from . import rebase_text
from .proof_results import proof_lines
from .stop_text import next_step

_MAX_GROUPS = 15
_MAX_PLACES = 3
# A longer list of what is new is only counted.
_MAX_NEWS = 2
_STYLES = {
    "error": "bold red",
    "warning": "yellow",
    "note": "dim",
    "finished": "green",
    "pending": "dim",
    "planned": "dim",
}


def lines(result: BumpResult | JointResult, here: Path, *, show_all: bool = False) -> Iterator[Line]:
    """Yield the whole result: the steps, the pins, what is left, and what to do next."""
    if isinstance(result, JointResult):
        yield from _joint_lines(result, here, show_all)
        return
    run, branch = result.run, result.run.plan.branch.name
    if run.status != "aborted":
        old = f"{result.old_release} " if result.old_release else ""
        yield from (
            [Styled(f"{branch}: Kubernetes {old}to {result.release}", "bold")],
            "",
            *rebase_text.step_lines(run),
            "",
        )
        yield from _pin_lines(result, here, show_all)
        yield from _left_lines(result, here, show_all)
        yield from proof_lines(run, here, (), show_all=show_all)
    for note in run.notes:
        yield [Styled("note: ", "yellow"), note]
    if run.status == "aborted":
        yield f"Aborted the bump to {result.release}. {branch} is untouched."
    elif run.status == "planned":
        yield f"A real run makes {run.to or 'the branch that --to names'}. Its later steps and its build may find more."
    else:
        yield verdict(result)
        yield from (f"The report is {path}, and .html beside it." for path in result.reports[:1])
        if run.status == "finished":
            yield [Styled(f"Made {run.to} at {short(run.tip or '')}.", "bold green"), f" {branch} is untouched."]
        yield from next_step(run, here, ())


def _pin_lines(result: BumpResult, here: Path, show_all: bool) -> Iterator[Line]:
    groups = pin_groups(result.pins)
    for pin in groups if show_all else groups[:_MAX_GROUPS]:
        names = listing(pin.names, len(pin.names) if show_all else 2)
        change = f"{pin.old} -> {pin.new}" if pin.old and pin.new else f"added at {pin.new}" if pin.new else "removed"
        verb = "replace " if pin.kind == "replace" else ""
        yield [f"  {from_here(pin.path, result.run.root, here)}: {verb}{names} ", Styled(change, "cyan")]
    yield from _more(groups, show_all)


def _left_lines(result: BumpResult, here: Path, show_all: bool) -> Iterator[Line]:
    root = result.run.root
    sections = Sections.of(replace(each, path=from_here(each.path, root, here)) for each in result.findings)
    listed = [*sections.left, *(sections.remarks if show_all else ())]
    yield from (
        f"  {listing(group.places, 1) + ': ' if group.places != ['.'] else ''}{group.message}"
        for group in sections.done[: None if show_all else _MAX_GROUPS]
    )
    yield from _more(sections.done, show_all)
    if result.broken or listed:
        yield from ("", [Styled("Left for a person", "bold")])
    for api in result.broken if show_all else result.broken[:_MAX_GROUPS]:
        yield from _api_lines(api, root, here, show_all)
    yield from _more(result.broken, show_all)
    for group in listed if show_all else listed[:_MAX_GROUPS]:
        places = listing(group.places, len(group.places) if show_all else _MAX_PLACES)
        yield [
            "  ",
            Styled("" if places == "." else f"{places}: ", "bold"),
            Styled(group.severity, _STYLES[group.severity]),
            f": {group.message}",
        ]
        yield from (f"    {part.places[0]}: {part.message}" for part in (group.parts if show_all else ()))
    yield from _more(listed, show_all)
    if result.news:
        yield from ("", [Styled("New in this release", "bold")])
    for heading, names in result.news.items():
        yield f"  {heading}: {', '.join(names) if show_all or len(names) <= _MAX_NEWS else len(names)}"
    yield ""


def _api_lines(api: BrokenApi, root: Path | None, here: Path, show_all: bool) -> Iterator[Line]:
    yield ["  ", Styled(f"{api.name} {describe(api)}".strip(), "bold red")]
    for sign, text, style in (("-", api.old, "red"), ("+", api.new, "green")):
        yield from (
            ["    ", Styled(f"{sign} {line.expandtabs(4)}", style)] for line in (text.split("\n") if text else ())
        )
    for error in api.errors if show_all else api.errors[:_MAX_PLACES]:
        place = from_here(error.path, root, here) + (f":{error.line}" if error.line else "")
        first, *rest = error.message.split("\n")
        yield f"    {place}: {first}"
        # The declarations say more than Go's own account of them.
        yield from (f"      {line.strip()}" for line in (() if api.old else rest))
    if len(api.errors) > _MAX_PLACES and not show_all:
        yield f"    and {len(api.errors) - _MAX_PLACES} more"


def _more(items: Sequence[object], show_all: bool) -> Iterator[Line]:
    if len(items) > _MAX_GROUPS and not show_all:
        yield f"  and {len(items) - _MAX_GROUPS} more (--all lists them)"


def _joint_lines(result: JointResult, here: Path, show_all: bool) -> Iterator[Line]:
    """Yield the details of each repository that is planned or has stopped, and then a line for each."""
    for run in result.repositories:
        if run.result and (show_all or run.status != "finished"):
            yield [Styled(f"== {run.name}", "bold")]
            own = run.result
            yield from (
                lines(own, here, show_all=show_all)
                if isinstance(own, BumpResult)
                else rebase_text.lines(own, here, show_all=show_all)
            )
            yield ""
    yield [Styled(f"Kubernetes {result.release} on {result.to or 'a new branch'}, in dependency order", "bold")]
    width = max(len(run.name) for run in result.repositories)
    for number, run in enumerate(result.repositories, 1):
        status = Styled(f"{run.status:<14}", _STYLES.get(run.status, "bold red"))
        yield [f"  {number}. {run.name:<{width}}  {run.operation:<7}", status, _facts(run)]
        # The modules of one repository pin the same commit.
        for pin in {pin.version: pin for pin in reversed(run.unpublished)}.values():
            fact = (
                f"was merged as {short(pin.published)}, which is the one to pin" if pin.published else "is not pushed"
            )
            yield f"       {pin.path} pins {pin.repository} at {pin.version}, which {fact}"
    if any(run.unpublished for run in result.repositories):
        yield "Push them in this order. If a merge gives a commit another id, pull it and bump again to pin that."
    if result.status != "finished" and {"planned", "aborted"}.isdisjoint(run.status for run in result.repositories):
        yield "`kfork bump continue`, run here, goes on with the rest."


def _facts(run: RepositoryRun) -> str:
    result = run.result
    if not isinstance(result, BumpResult):
        return short(result.tip or "") if result and run.status == "finished" else ""
    left = len(result.broken) + len(Sections.of(result.findings).left)
    tip = short(result.run.tip or "") if run.status == "finished" else ""
    return f"{tip}  {count(left, 'thing')} left; `kfork bump report` there lists them".strip() if left else tip
