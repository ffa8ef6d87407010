"""Formatting values for people to read: commit ids, lists, counts, and the templates of messages."""

import shlex
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any


def short(commit: str) -> str:
    """Abbreviate a commit id."""
    return commit[:10]


def listing(items: Sequence[str], max_items: int = 5) -> str:
    """Join items with commas, naming only the first `max_items` and counting the rest."""
    more = f" and {len(items) - max_items} more" if len(items) > max_items else ""
    return ", ".join(items[:max_items]) + more


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "2 files"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def fill(template: str, fields: Mapping[str, object]) -> str:
    """Fill in a `str.format` template, which may also use these format specs.

    | Spec             | Gives                                                  |
    |------------------|--------------------------------------------------------|
    | `{commit:short}` | An abbreviated commit id, or a `listing` of several.   |
    | `{paths:list}`   | The first few items, and the number of the others.     |
    | `{paths:all}`    | Every item, joined with commas.                        |
    | `{n:count file}` | A number and a noun, in the singular or in the plural. |
    | `{path:quoted}`  | The value as one word of a shell command.              |
    """
    return _FORMATTER.vformat(template, (), fields)


class _Formatter(Formatter):
    """`str.format` with the extra specs that `fill` lists."""

    def format_field(self, value: Any, format_spec: str) -> str:
        """Format one field of a template."""
        match format_spec.partition(" "):
            case ("short", _, _):
                return short(value) if isinstance(value, str) else listing([short(commit) for commit in value])
            case ("list", _, _):
                return listing([str(item) for item in value])
            case ("all", _, _):
                return ", ".join(str(item) for item in value)
            case ("count", _, noun):
                return count(value, noun)
            case ("quoted", _, _):
                return shlex.quote(str(value))
            case _:
                return format(value, format_spec)


_FORMATTER = _Formatter()
