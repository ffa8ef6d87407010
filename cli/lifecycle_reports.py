"""`lifecycle served` and `lifecycle diff`, as text and as JSON."""

from collections.abc import Iterator, Sequence

from ..lifecycle.commands import Difference
from ..lifecycle.model import Kind, Release
from ..lifecycle.release import release_name
from ..lifecycle.target import Target
from . import output
from .output import Format, Line, Styled


def served(target: Target, style: Format) -> None:
    release = target.release
    if style is Format.JSON:
        output.result_json(_head(release) | {"kinds": [_row(kind, target) for kind in release.served]})
        return
    defaults = sum(kind.serving == "default" for kind in release.served)
    summary = f"{_title(release)}: {defaults} kinds by default, and {len(release.served) - defaults} with flags."
    output.result([*_table(release.served, target, ""), summary])


def difference(found: Difference, target: Target, style: Format) -> None:
    sections = {
        "removed": found.removed,
        "deprecated": found.deprecated,
        "switched": found.switched,
        "added": found.added,
    }
    if style is Format.JSON:
        rows = {name: [_row(kind, target) for kind in kinds] for name, kinds in sections.items()}
        output.result_json({"old": _head(found.old), "new": _head(found.new), **rows})
        return
    lines: list[Line] = [f"From {_title(found.old)}", f"to {_title(found.new)}"]
    for name, kinds in sections.items():
        heading = "Switched on or off by default" if name == "switched" else name.capitalize()
        lines += ["", [Styled(f"{heading} ({len(kinds)})", "bold")], *_table(kinds, target, "  ")] if kinds else []
    output.result(lines if any(sections.values()) else [*lines, "No API differs."])


def _head(release: Release) -> dict[str, object]:
    return {"version": release_name(release.minor), "source": release.source, "origin": release.origin}


def _title(release: Release) -> str:
    return f"{release_name(release.minor)}, {release.source} from {release.origin}"


def _replacement(kind: Kind, target: Target) -> Kind | None:
    return target.replacement(kind.key) if target.judge(kind.key) or kind.removed else None


def _row(kind: Kind, target: Target) -> dict[str, object]:
    replacement = _replacement(kind, target)
    return {
        "apiVersion": kind.api_version,
        "kind": kind.kind,
        "resource": kind.resource,
        "default": kind.serving == "default",
        "needs": None if kind.serving == "default" else kind.serving,
        "deprecated": kind.deprecated and release_name(kind.deprecated),
        "removal": kind.removed and release_name(kind.removed),
        "replacement": replacement and {"apiVersion": replacement.api_version, "kind": replacement.kind},
    }


def _table(kinds: Sequence[Kind], target: Target, indent: str) -> Iterator[Line]:
    versions, names = max((len(k.api_version) for k in kinds), default=0), max((len(k.kind) for k in kinds), default=0)
    for kind in kinds:
        replacement = _replacement(kind, target)
        gone = (verdict := target.judge(kind.key)) is not None and verdict.severity == "error"
        remarks = (
            kind.serving != "default" and f"need{'ed' if gone else 's'} {kind.serving}",
            not gone and kind.deprecated and f"deprecated from {release_name(kind.deprecated)}",
            not gone and kind.removed and f"due to go in {release_name(kind.removed)}",
            replacement and f"use {replacement.api_version if replacement.kind == kind.kind else replacement.key}",
        )
        said = ", ".join(remark for remark in remarks if isinstance(remark, str))
        yield f"{indent}{kind.api_version:<{versions}}  {kind.kind:<{names}}  {said}".rstrip()
