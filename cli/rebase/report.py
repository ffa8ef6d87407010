"""Writing `rebase report`."""

import sys
from pathlib import Path

import msgspec

from ... import lifecycle
from ...core.files import write_atomically
from ...rebase.reporting.gather import gather
from ...rebase.reporting.render import as_html, as_markdown
from .. import output


def _removed_apis(old: str, new: str) -> list[str]:
    if old.split(".")[:2] == new.split(".")[:2]:
        return []
    return [f"{kind.api_version} {kind.kind}" for kind in lifecycle.diff(old, new).removed]


def write_report(here: Path, series: tuple[str, str] | None, style: str, out: Path | None) -> None:
    dossier = gather(here, series, removed_apis=_removed_apis)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for name, render in (("rebase-report.md", as_markdown), ("rebase-report.html", as_html)):
            write_atomically(out / name, render(dossier).encode())
            output.messages([f"Wrote {out / name}"])
    if style == "json":
        output.result_json(msgspec.to_builtins(dossier))
    elif style == "html":
        sys.stdout.buffer.write(as_html(dossier).encode())
    elif not out:
        output.result(as_markdown(dossier).splitlines())
