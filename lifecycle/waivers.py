"""Findings that the project has accepted, each with a reason."""

import re
from collections.abc import Sequence

from ..core.config import Waiver
from ..core.sources import fits_glob

MARK = "kfork:waive"
_INLINE = re.compile(rf"(?:#|//|/\*)\s*{MARK}\b[ \t:]*(.*?)[ \t]*(?:\*/.*)?\r?$")
_ONLY_A_COMMENT = re.compile(r"\s*(?:#|//|/\*|\{\{-? */\*)")


def inline_reason(lines: Sequence[str], line: int) -> str | None:
    """From a comment on the line, or alone on the line above. Empty if the comment gives no reason."""
    above = [text for text in lines[max(line - 2, 0) : line - 1] if _ONLY_A_COMMENT.match(text)]
    marked = (text for text in (*lines[line - 1 : line], *above) if MARK in text)
    return next((found[1] for text in marked if (found := _INLINE.search(text))), None)


def configured_reason(waivers: Sequence[Waiver], path: str, api_version: str | None, kind: str | None) -> str | None:
    for waiver in waivers:
        fits_path = waiver.path is None or fits_glob(path, waiver.path)
        if fits_path and waiver.api_version in (None, api_version) and waiver.kind in (None, kind):
            return waiver.reason
    return None
