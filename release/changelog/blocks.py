"""Reading a pull request's `release-note` blocks and labels, by Kubernetes' conventions."""

import re
from collections.abc import Iterator
from textwrap import dedent

_OPENING = re.compile(r"[ \t]*(`{3,}|~{3,})[ \t]*([^`\s]*)(.*)")
_NONE = re.compile(r"""\W*(?:none|n/?a|/release-note-none)\W*""", re.IGNORECASE)
_ACTION = re.compile(r"^[\[*_]*action[ -]required[\]*_]*[:\s-]*(?:[*_]{2}\s+)?", re.IGNORECASE)


def note_blocks(body: str | None) -> list[str]:
    """Empty ones too. One in a comment or in another block, as templates have for an example, is none."""
    return [text for language, text in _fenced(body or "") if language.lower() in ("release-note", "release-notes")]


def _fenced(body: str) -> Iterator[tuple[str, str]]:
    lines = iter(re.split(r"\r\n|\r|\n", body))
    for line in lines:
        if opening := _OPENING.fullmatch(line):
            fence, language, rest = opening.groups()
            inside, line = list[str](), rest
            # People also close a block at the end of its last line, or not at all.
            while not (line.rstrip().endswith(fence) and _is_closing(line, fence, inside)):
                inside.append(line)
                line = next(lines, None)
                if line is None:
                    break
            last = (line or "").rstrip().rstrip(fence[0])
            yield language, dedent("\n".join((*inside, last))).strip()
        elif line.rfind("<!--") > line.rfind("-->") and "`" not in line:
            next((line for line in lines if "-->" in line), None)


def _is_closing(line: str, fence: str, inside: list[str]) -> bool:
    """A fence with a language inside a note opens an example, which the next bare one closes."""
    marks = [other.strip() for other in inside[1:] if other.strip().startswith(fence)]
    return len(marks) % 2 == 0 and (line.strip().strip(fence[0]) == "" or fence not in line.rstrip().rstrip(fence[0]))


def says_none(text: str) -> bool:
    return _NONE.fullmatch(text) is not None


def without_action_prefix(text: str) -> tuple[str, bool]:
    stripped = _ACTION.sub("", text)
    return stripped or text, stripped != text
