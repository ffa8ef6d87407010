"""The notes as Markdown. A template is sandboxed, and whatever it prints is escaped unless it is marked as Markdown."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from jinja2 import TemplateSyntaxError
from markupsafe import Markup

from ...core.errors import KforkError
from ...core.files import read_text
from ...core.formats import markdown
from ...core.formats.templates import environment
from ...core.limits import MAX_SETTINGS_BYTES
from .model import SECTIONS, Note, Notes

BUILT_IN = Path(__file__).with_name("notes.md.j2")
_CODE = re.compile(r"(?<![`\\])(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)|(<)(?!https?://[^\s<>]+>)", re.DOTALL)
_ACRONYMS = ("api", "cli", "aws", "gcp", "ui")


def as_markdown(notes: Notes, template: Path | None = None) -> str:
    path = template or BUILT_IN
    usual = [note for note in notes.notes if not note.action_required]
    sections = {title: _items(notes, (note for note in usual if note.section == title)) for title in SECTIONS}
    variables = msgspec.structs.asdict(notes) | {
        "urgent": _items(notes, (note for note in notes.notes if note.action_required)),
        "sections": {Markup(title): items for title, items in sections.items() if items},
    }
    try:
        source = read_text(path, MAX_SETTINGS_BYTES)
    except OSError as error:
        raise KforkError(f"cannot read the template {path}: {error.strerror}", "Check its path.") from error
    try:
        return environment(BUILT_IN.parent, autoescape=True, finalize=_escaped).from_string(source).render(variables)
    except Exception as error:
        line = f":{error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise KforkError(f"{path}{line}: {error}", "Correct the template; see docs/release.md.") from error


def _escaped(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup(markdown.text(str(value), link_numbers=True))


def _items(notes: Notes, some: Iterable[Note]) -> list[Markup]:
    """The content of a list item for each text, with all the pull requests that have it."""
    alike: dict[str, list[Note]] = {}
    for note in some:
        alike.setdefault(_text(note), []).append(note)
    items: list[Markup] = []
    for text, group in alike.items():
        credits = "; ".join(_credit(notes, note) for note in group)
        sigs = list(dict.fromkeys(_sig(sig) for note in group for sig in note.sigs))
        named = " and ".join(filter(None, (", ".join(sigs[:-1]), *sigs[-1:])))
        gap = "\n" if text.endswith(("```", "~~~")) else " "
        item = f"{text}{gap}({credits})" + (f" [SIG {markdown.text(named)}]" if sigs else "")
        items.append(Markup(re.sub(r"\n(?=.)", "\n  ", item)))
    return items


def _text(note: Note) -> str:
    if note.text_from == "title":
        return markdown.text(note.text, link_numbers=True)
    # Raw HTML, such as a comment left open, could hide the notes after it.
    text = _CODE.sub(lambda found: "&lt;" if found[2] else found[0], note.text)
    return text if "\n" in text else text.removeprefix("- ").removeprefix("* ")


def _credit(notes: Notes, note: Note) -> str:
    number = f"[#{note.pr}]({notes.url}/pull/{note.pr})" if notes.url else f"#{note.pr}"
    is_login = notes.source == "github" and re.fullmatch(r"[\w-]+", note.author)
    return f"{number}, {f'@{note.author}' if is_login else markdown.text(note.author)}"


def _sig(name: str) -> str:
    return " ".join(word.upper() if word in _ACRONYMS else word.capitalize() for word in name.split("-"))
