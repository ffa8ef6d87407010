"""The report as Markdown for a pull request, and as a page that needs no other file."""

from collections import Counter
from pathlib import Path

from ...core.formats import markdown
from ...core.formats.templates import environment
from ...core.text import short
from .model import Concern, Dossier

# GitHub refuses a longer description.
_MAX_CHARACTERS = 65_000
_TITLES: dict[Concern, str] = {
    "unfinished": "Not finished",
    "lost": "Lost changes",
    "undone": "Upstream's lines taken out",
    "by-hand": "Resolved by hand",
    "changed": "Changed",
    "skipped": "Left out on request",
    "automatic": "Resolved automatically",
    "same-function": "Clean picks in functions that upstream changed",
    "note": "Notes",
}


def as_markdown(dossier: Dossier) -> str:
    """Range-diffs give way, the longest first, until it fits a pull request."""
    sizes = sorted({len(row.range_diff or "") for row in dossier.patches} | {0}, reverse=True)
    texts = (_render("report.md.j2", dossier, longest_diff=size) for size in sizes)
    return next(
        (text for text in texts if len(text) <= _MAX_CHARACTERS), _render("report.md.j2", dossier, longest_diff=0)
    )


def as_html(dossier: Dossier) -> str:
    return _render("report.html.j2", dossier)


def _render(template: str, dossier: Dossier, **more: object) -> str:
    templates = environment(Path(__file__).parent / "templates", autoescape=".html" in template)
    groups = [
        (key, title, [item for item in dossier.attention if item.concern == key]) for key, title in _TITLES.items()
    ]
    text = templates.get_template(template).render(
        report=dossier,
        groups=[group for group in groups if group[2]],
        subjects={row.commit: row.subject for row in dossier.patches},
        counts=Counter(row.fate for row in dossier.patches).most_common(),
        short=short,
        md=markdown,
        **more,
    )
    # File names need not be UTF-8.
    return text.encode(errors="backslashreplace").decode()
