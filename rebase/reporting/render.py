"""Rendering the report as Markdown for a pull request, and as an HTML page that needs no other file."""

from collections import Counter
from pathlib import Path
from typing import get_args

from ...core.formats import markdown
from ...core.text import short
from .model import AttentionItem, Concern, ReviewReport

_TEMPLATES = Path(__file__).parent / "templates"
# GitHub refuses a longer description of a pull request.
_MAX_MARKDOWN_CHARACTERS = 65_000


def report_as_markdown(report: ReviewReport) -> str:
    """Render the report as Markdown. Range-diffs are left out, longest first, until it fits in a pull request."""
    lengths = {len(patch.range_diff) for patch in report.patches if patch.range_diff}
    for max_length in sorted(lengths, reverse=True):
        text = _render("report.md.j2", report, max_diff_length=max_length)
        if len(text) <= _MAX_MARKDOWN_CHARACTERS:
            return text
    return _render("report.md.j2", report, max_diff_length=0)


def report_as_html(report: ReviewReport) -> str:
    """Render the report as a self-contained HTML page."""
    return _render("report.html.j2", report, autoescape=True)


def _render(template: str, report: ReviewReport, *, autoescape: bool = False, **variables: object) -> str:
    from ...core.formats.templates import environment

    by_concern: dict[Concern, list[AttentionItem]] = {concern: [] for concern in get_args(Concern)}
    for item in report.attention:
        by_concern[item.concern].append(item)
    templates = environment(_TEMPLATES, autoescape=autoescape)
    text = templates.get_template(template).render(
        report=report,
        attention=[(concern, items) for concern, items in by_concern.items() if items],
        subjects={patch.commit: patch.subject for patch in report.patches},
        fate_counts=Counter(patch.fate for patch in report.patches).most_common(),
        short=short,
        md=markdown,
        **variables,
    )
    # Escape the bytes of file names that are not UTF-8, so that the text can be written anywhere.
    return text.encode(errors="backslashreplace").decode()
