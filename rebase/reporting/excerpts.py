"""Cutting out the few lines of code that the report shows with an item."""

from collections.abc import Sequence
from difflib import unified_diff
from textwrap import dedent

from ...core.git import Change, Repository
from . import messages

_MAX_LINES = 12
_CONTEXT_LINES = 3
_TAB_SIZE = 4


def excerpt(lines: Sequence[str], max_lines: int = _MAX_LINES, *, already_cut: int = 0) -> str | None:
    """Join the first lines and count the others. Return None if there are none."""
    cut = max(len(lines) - max_lines, 0) + already_cut
    return "\n".join([*lines[:max_lines], *([str(messages.LINES_CUT(lines=cut))] if cut else [])]) or None


def lines_of(repo: Repository, commit: str, path: str) -> list[str]:
    """Return the lines of a file, of which a missing file has none."""
    text = repo.objects.read_file(commit, path).decode(errors="replace")
    return text.removesuffix("\n").split("\n") if text else []


def around(lines: Sequence[str], line: int) -> str:
    """Return a line, counted from 1, among its neighbours. They are numbered, and it is marked with a >."""
    first = max(line - _CONTEXT_LINES, 1)
    shown = _dedented(lines[first - 1 : line + _CONTEXT_LINES])
    width = len(str(first + len(shown) - 1))
    rows = (f"{'>' if number == line else ' '} {number:{width}}  {text}" for number, text in enumerate(shown, first))
    return "\n".join(row.rstrip() for row in rows)


def function_diff(name: str, before: str, after: str) -> str:
    """Return the changes to a function's source under its name, with a line of context."""
    _, _, _, *lines = unified_diff(before.split("\n"), after.split("\n") if after else [], n=1, lineterm="")
    lines = [" …" if line.startswith("@@") else line for line in lines]
    signed = [
        f"{line[0]} {text}".rstrip() for line, text in zip(lines, _dedented([own[1:] for own in lines]), strict=True)
    ]
    return f"@@ {name}\n{excerpt(signed)}"


def changed_lines(repo: Repository, change: Change | None) -> list[str]:
    """Return the lines that a change to a file removes and adds, each after its sign."""
    old, new = (side.id if side and side.is_file else None for side in change or (None, None))
    if old and new:
        runs = [(hunk.removed, hunk.added) for hunk in repo.diffs.blob_hunks(old, new)]
    else:
        runs = [tuple(repo.objects.read(blob).splitlines() if blob else [] for blob in (old, new))]
    signed = (sign + line for run in runs for sign, lines in zip((b"-", b"+"), run, strict=True) for line in lines)
    return [line.decode(errors="replace") for line in signed]


def _dedented(lines: Sequence[str]) -> list[str]:
    return dedent("\n".join(line.rstrip().expandtabs(_TAB_SIZE) for line in lines)).split("\n")
