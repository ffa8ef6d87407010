"""Rendering the report as Markdown for a pull request, and as an HTML page that needs no other file."""

from pathlib import Path

from ...core.files import write_atomically
from ...core.formats import markdown
from ...core.text import count, listing, short
from ..results import BumpResult
from . import layout

_TEMPLATES = Path(__file__).parent / "templates"
# GitHub refuses a longer description of a pull request.
_MAX_MARKDOWN_CHARACTERS = 65_000


def report_as_markdown(result: BumpResult) -> str:
    """Render the report as Markdown. Long lists are cut until it fits in a pull request."""
    text = ""
    for max_items in (200, 40, 10, 3):
        text = _render("report.md.j2", result, max_items=max_items)
        if len(text) <= _MAX_MARKDOWN_CHARACTERS:
            break
    return text


def report_as_html(result: BumpResult) -> str:
    """Render the whole report as a self-contained HTML page."""
    return _render("report.html.j2", result, autoescape=True)


def write_reports(result: BumpResult, folder: Path) -> tuple[Path, ...]:
    """Write bump-report.md and bump-report.html into a folder, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    reports = {folder / "bump-report.md": report_as_markdown, folder / "bump-report.html": report_as_html}
    for path, render in reports.items():
        write_atomically(path, render(result).encode())
    return tuple(reports)


def _render(template: str, result: BumpResult, *, autoescape: bool = False, **variables: object) -> str:
    from ...core.formats.templates import environment

    text = (
        environment(_TEMPLATES, autoescape=autoescape)
        .get_template(template)
        .render(
            result=result,
            run=result.run,
            sections=layout.Sections.of(result.findings),
            pins=layout.pin_groups(result.pins),
            verdict=layout.verdict(result),
            describe=layout.describe,
            pieces=layout.pieces,
            count=count,
            listing=listing,
            short=short,
            md=markdown,
            **variables,
        )
    )
    # Escape the bytes of file names that are not UTF-8, so that the text can be written anywhere.
    return text.encode(errors="backslashreplace").decode()
