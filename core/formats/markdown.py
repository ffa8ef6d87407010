"""Putting users' text into GitHub's Markdown, where it must stay text."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]|~$]|^[-+=#]")
# A zero-width space keeps a name or a number from notifying someone, or from linking to the wrong repository.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})


def text(words: str, *, link_numbers: bool = False) -> str:
    """On one line. With `link_numbers`, #123 still becomes a link."""
    line = " ".join(words.split())
    line = line if link_numbers else re.sub(r"#(?=\d)", "#\0", line.replace("\0", ""))
    line = re.sub(r"^(\d+)([.)])", "\\1\1\\2", line.replace("\1", ""))
    return _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES).replace("\0", "&#8203;").replace("\1", "\\")


def code(words: str) -> str:
    line = " ".join(words.split("\n"))
    ticks = "`" * (_most_ticks(line) + 1)
    gap = " " * ("`" in line)
    return f"{ticks}{gap}{line}{gap}{ticks}"


def block(lines: str, language: str = "") -> str:
    fence = "`" * max(3, _most_ticks(lines) + 1)
    return f"{fence}{language}\n{lines}\n{fence}"


def _most_ticks(words: str) -> int:
    return max(map(len, re.findall("`+", words)), default=0)
