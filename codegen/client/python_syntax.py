"""Turning arbitrary text from a schema into valid Python: identifiers, string literals and docstrings."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

# The alternatives are a plural acronym, as in podIPs; any other acronym; and an ordinary word or a number.
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+")


class UniqueNames:
    """The identifiers of one Python scope. None is given out twice, and none is a keyword or one of `reserved`."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._reserved = {*reserved, *keyword.kwlist}
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        """Return an unused name: `wanted`, with an underscore if that is reserved, or with a number if it is taken."""
        name = f"{wanted}_" if wanted in self._reserved else wanted
        # Numbered names follow their style: x_y_2, but WidgetSpec2.
        stem = wanted.rstrip("_") + ("_" if wanted.islower() else "")
        number = 2
        while name in self._taken:
            name = f"{stem}{number}"
            number += 1
        self._taken.add(name)
        return name


def snake_case(text: str) -> str:
    """Convert any text to an ASCII identifier in snake case, such as pod_ips for podIPs, and n1st for 1st."""
    ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "_".join(_WORD.findall(ascii_text)).lower() or "field"
    return f"n{name}" if name[0].isdigit() else name


def pascal_case(name: str) -> str:
    """Convert a name in snake case to the style of a class's name."""
    return "".join(word.capitalize() for word in name.split("_"))


def nullable(hint: str) -> str:
    """Return a type hint that also allows None."""
    return hint if hint == "typing.Any" else f"{hint} | None"


def string_literal(text: str) -> str:
    """Return a literal, in double quotes, whose value is `text`."""
    return '"' + _escape(text).replace('"', '\\"') + '"'


def docstring(text: str, indent: int) -> str:
    """Return a docstring that holds `text`. All its lines but the first are indented by `indent` spaces."""
    margin = " " * indent
    escaped = _escape(text.replace("\r\n", "\n").strip(), keep="\n")
    lines = [(margin + line).rstrip() for line in escaped.split("\n")]
    # Only a quote before another, or at the end, could close the string.
    body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(lines).lstrip())
    if len(lines) > 1:
        return f'"""{body}\n{margin}"""'
    return f'"""{body}"""'


def _escape(text: str, keep: str = "") -> str:
    """Escape backslashes, and the unprintable characters that are not in `keep`."""
    return "".join(
        character if character.isprintable() or character in keep else character.encode("unicode_escape").decode()
        for character in text.replace("\\", "\\\\")
    )
