"""Tracing a type error to the declaration of another module that changed."""

import difflib
import re
from collections.abc import Iterator

from ..model import BrokenApi
from .dependencies import Change
from .type_errors import TypeProblem

# A longer declaration is cut down to the lines that differ.
_MAX_WHOLE_LINES = 6


def cause_of(problem: TypeProblem, change: Change) -> BrokenApi:
    """Return the change behind an error, without the error. Of several, one that its message names is preferred."""
    named = set(re.findall(r"\w+", problem.message))
    causes = list(_changed_symbols(problem, change, named))
    return next(
        (each for each in causes if each.symbol.rpartition(".")[2] in named), causes[0] if causes else BrokenApi()
    )


def _changed_symbols(problem: TypeProblem, change: Change, named: set[str]) -> Iterator[BrokenApi]:
    for path, symbol in problem.symbols:
        before = change.old.package(path)
        after = change.new.package(path) if before else None
        if before is None or (after and after.folder == before.folder):
            continue
        if not symbol:
            if after is None:
                yield BrokenApi(package=path, change="removed", moved_to=_namesakes(path, change))
            continue
        old, new = before.find(symbol), after and after.find(symbol)
        if old is None or (new and new.tokens == old.tokens):
            continue
        if new is None:
            homes = () if "." in symbol else tuple(change.new_homes(symbol))
            yield BrokenApi(
                package=path, symbol=symbol, change="moved" if homes else "removed", old=_cut(old.text), moved_to=homes
            )
            continue
        old_text, new_text = _differing(old.text, new.text)
        # A large type changes in most releases, so it is the cause only if the error is about what changed.
        members = {word for word in {*old.tokens} ^ {*new.tokens} if word[0].isupper()}
        is_struct = "struct" in old.tokens[:2] and "struct" in new.tokens[:2]
        if not old.text.startswith("type ") or members & named or (symbol in named and not is_struct):
            yield BrokenApi(package=path, symbol=symbol, change="changed", old=old_text, new=new_text)


def _namesakes(path: str, change: Change) -> tuple[str, ...]:
    """Return the packages that have come to declare some of a removed package's names."""
    package = change.old.package(path)
    names = package.exported()[:3] if package else []
    homes = [set(change.new_homes(name)) for name in names]
    return tuple(sorted(set[str]().union(*homes), key=lambda home: (-sum(home in each for each in homes), home))[:3])


def _cut(text: str) -> str:
    lines = text.split("\n")
    return text if len(lines) <= _MAX_WHOLE_LINES else "\n".join([*lines[: _MAX_WHOLE_LINES - 2], "\t…", lines[-1]])


def _differing(old: str, new: str) -> tuple[str, str]:
    """Return two declarations, each cut down to its ends and the lines that the other lacks if either is long."""
    sides = old.split("\n"), new.split("\n")
    if max(map(len, sides)) <= _MAX_WHOLE_LINES:
        return old, new
    before, after = ([" ".join(line.split()) for line in lines] for lines in sides)
    matcher = difflib.SequenceMatcher(None, before, after)
    shown: tuple[list[str], list[str]] = ([], [])
    for tag, *bounds in matcher.get_opcodes():
        for lines, start, stop, kept in zip(sides, bounds[::2], bounds[1::2], shown, strict=True):
            for at in range(start, stop):
                if tag != "equal" or at in (0, len(lines) - 1):
                    kept.append(lines[at])
                elif kept[-1:] != ["\t…"]:
                    kept.append("\t…")
    return "\n".join(shown[0]), "\n".join(shown[1])
