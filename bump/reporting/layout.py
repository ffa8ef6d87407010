"""Arranging a bump's result for a reader. The terminal and both formats of the report show the same groups."""

from collections.abc import Iterable
from typing import NamedTuple

from ...core.findings import Finding
from ...core.go.mod import order
from ..model import BrokenApi, Pin
from ..results import BumpResult
from . import messages

_SEVERITIES = ("error", "warning", "note")
# The notes that tell of something which a step did, or left alone on purpose.
_DONE = ("module-left", "package-moved", "copy-synced", "constraints-fixed", "generated", "orphan-removed")


class FindingGroup(NamedTuple):
    """Findings with the same message, or the upstream changes that one copy lacks."""

    severity: str
    message: str
    places: list[str]
    # Those changes, each at its line.
    parts: tuple["FindingGroup", ...] = ()


class PinGroup(NamedTuple):
    """Pins of one file that moved between the same two versions."""

    path: str
    kind: str
    names: list[str]
    old: str | None
    new: str | None


def finding_groups(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Group findings by their message, the most severe first."""
    groups: dict[tuple[str, str], FindingGroup] = {}
    missed: dict[str, list[Finding]] = {}
    for each in sorted(findings, key=lambda each: _SEVERITIES.index(each.severity)):
        if each.rule == "copy-change-missed":
            missed.setdefault(each.path, []).append(each)
        else:
            group = groups.setdefault((each.severity, each.message), FindingGroup(each.severity, each.message, []))
            group.places.append(_place(each))
    return [*groups.values(), *(_copy_group(path, changes) for path, changes in missed.items())]


def _place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def _copy_group(path: str, changes: list[Finding]) -> FindingGroup:
    versions = sorted({str(each.details["version"]) for each in changes}, key=lambda version: order(version) or ())
    note = messages.COPY_LACKS(changes=len(changes), module=changes[0].details["module"], versions=versions)
    parts = tuple(FindingGroup(each.severity, each.message, [_place(each)]) for each in changes)
    return FindingGroup(changes[0].severity, str(note), [path], parts)


def pieces(message: str) -> list[tuple[bool, str]]:
    """Split a message at its backticks. Each piece comes with whether it is code."""
    parts = message.split("`")
    return [(at % 2 == 1, part) for at, part in enumerate(parts)] if len(parts) % 2 else [(False, message)]


def pin_groups(pins: Iterable[Pin]) -> list[PinGroup]:
    """Group the pins that moved alike. A fork's staging modules are shown by the fork's root."""
    groups: dict[tuple[str | None, ...], PinGroup] = {}
    for pin in pins:
        old, new = (side and side.replace(f"/staging/src/{pin.name}@", "@") for side in (pin.old, pin.new))
        groups.setdefault((pin.path, pin.kind, old, new), PinGroup(pin.path, pin.kind, [], old, new)).names.append(
            pin.name
        )
    return list(groups.values())


def describe(api: BrokenApi) -> str:
    """Say what became of a symbol or a package, in words that follow its name."""
    if api.moved_to:
        return str((messages.MOVED if api.symbol else messages.MAY_HAVE_MOVED)(packages=api.moved_to))
    return str(
        {"changed": messages.CHANGED, "dependency": messages.DEPENDENCY, "unknown": messages.UNKNOWN}.get(
            api.change, messages.REMOVED
        )()
    )


def verdict(result: BumpResult) -> str:
    """Say in one sentence whether the result builds."""
    if result.broken:
        return str(messages.BROKEN(errors=sum(len(api.errors) for api in result.broken), causes=len(result.broken)))
    if untidy := [each.path for each in result.findings if each.rule == "not-tidy"]:
        return str(messages.UNTIDY(paths=untidy))
    if not result.run.built:
        return str(messages.NOT_BUILT())
    errors = sum(each.severity == "error" for each in result.findings)
    return str(messages.BUILDS_WITH_ERRORS(errors=errors) if errors else messages.BUILDS())


class Sections(NamedTuple):
    """A bump's findings, by what a reader is to do with them."""

    left: list[FindingGroup]
    done: list[FindingGroup]
    remarks: list[FindingGroup]

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> "Sections":
        """Sort findings into the sections."""
        found = list(findings)
        notes = [each for each in found if each.severity == "note"]
        return cls(
            finding_groups(each for each in found if each.severity != "note"),
            finding_groups(each for each in notes if each.rule in _DONE),
            finding_groups(each for each in notes if each.rule not in _DONE),
        )
