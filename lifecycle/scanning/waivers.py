"""Finding the waiver with which a project has accepted a finding, in a comment or in kfork.toml."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...core.config import Waiver
from ...core.globs import matches_glob

MARKER = "kfork:waive"
_WAIVER_COMMENT = re.compile(rf"(?:#|//|/\*)\s*{MARKER}\b[ \t:]*(?P<reason>.*?)[ \t]*(?:(?:\*/|-?#\}}).*)?\r?$")
_COMMENT_LINE = re.compile(r"\s*(?:#|//|/\*|\{\{-? */\*|\{#)")


class Subject(NamedTuple):
    """What a finding is about: an API, or a setting with a name."""

    api_version: str | None = None
    kind: str | None = None
    name: str | None = None


def inline_reason(lines: Sequence[str], line: int) -> str | None:
    """Return the reason in a waiver comment on a line, counted from 1, or alone on the line above it.

    The result is empty if the comment gives no reason, and None if there is no such comment.
    """
    own = lines[line - 1 : line]
    above = [text for text in lines[max(line - 2, 0) : line - 1] if _COMMENT_LINE.match(text)]
    for text in (*own, *above):
        if MARKER in text and (comment := _WAIVER_COMMENT.search(text)):
            return comment["reason"]
    return None


def configured_reason(waivers: Sequence[Waiver], path: str, subject: Subject) -> str | None:
    """Return the reason of the first waiver that matches a finding. `path` starts at the project's root."""
    for waiver in waivers:
        wanted = (waiver.api_version, waiver.kind, waiver.name)
        matches_path = waiver.path is None or matches_glob(path, waiver.path)
        if matches_path and all(value in (None, actual) for value, actual in zip(wanted, subject, strict=True)):
            return waiver.reason
    return None
