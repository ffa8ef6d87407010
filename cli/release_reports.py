"""Writing a branch's readiness."""

import typer

from ..core.text import count
from ..release.readiness import Readiness
from . import output
from .output import Format, Styled

_STYLES = dict.fromkeys(("conflict", "failed", "open", "missing", "unknown"), "bold red") | {"waived": "yellow"}


def readiness(found: Readiness, style: Format) -> None:
    name = found.branch.name
    if style is Format.JSON:
        items = [item._asdict() for item in found.items]
        fields = {"branch": name, "commit": found.branch.commit, "ready": found.ready}
        output.result_json({**fields, "items": items, "notes": found.notes})
    else:
        for item in sorted(found.items, key=lambda item: item.blocks):
            title = item.id if item.title in ("", item.id) else f"{item.id} {item.title}"
            why = f"{item.waiver} ({item.detail})" if item.waiver else item.detail
            state = Styled(f"  {item.state:<8}", _STYLES.get(item.state, "green"))
            output.result([[state, f"{item.kind:<9}{title}"], [Styled(f"{'':19}{item.source}: {why}", "dim")]])
        output.result([Styled("note: ", "yellow"), note] for note in found.notes)
        blocking = count(sum(item.blocks for item in found.items), "item")
        output.result([f"{name} is ready to tag." if found.ready else f"{name} is not ready: {blocking} to settle."])
    if not found.ready:
        raise typer.Exit(output.PERSON_MUST_ACT)
