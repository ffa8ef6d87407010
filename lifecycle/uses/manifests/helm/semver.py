"""Helm's `semverCompare`. Its ranges are those of Masterminds/semver, which differ from npm's and from Python's."""

import re

Release = tuple[int, int, int]

_NUMBERS = r"v?([0-9]+|[xX*])(?:\.([0-9]+|[xX*]))?(?:\.([0-9]+|[xX*]))?(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?"
_TERM = re.compile(rf"\s*(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*{_NUMBERS}(?:\s*,|\s+|$)")
_HYPHEN_RANGE = re.compile(r"([^\s,|]+)\s+-\s+([^\s,|]+)")
_RELEASE = re.compile(r"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?(?:\+[0-9A-Za-z.-]+)?")


def satisfies(version: str, constraint: str, *, any_patch: bool = False) -> bool | None:
    """Return whether a version is in a range, or None if either is not valid or the version is a prerelease.

    With `any_patch` the version stands for every patch release of its minor one, and None also says that they differ.
    """
    found = _RELEASE.fullmatch(version)
    alternatives = [_terms(part) for part in _HYPHEN_RANGE.sub(r">=\1,<=\2", constraint).split("||")]
    if not found or not all(alternatives):
        return None
    major, minor, patch = (int(number or 0) for number in found.groups())
    patches = {patch}
    if any_patch:
        # The answer can change only at a number that the range names.
        patches = {0, 1, *(int(number) + step for number in re.findall(r"[0-9]+", constraint) for step in (0, 1))}
    answers = {
        any(all(_meets((major, minor, each), term) for term in terms) for terms in alternatives) for each in patches
    }
    return answers.pop() if len(answers) == 1 else None


def _terms(text: str) -> list[re.Match[str]]:
    """Return the comparisons that must all hold, or none if the text has anything else."""
    terms = list(_TERM.finditer(text))
    # Helm is erratic where an operator comes before a wildcard alone.
    if any(term[1] and not term[2].isdigit() for term in terms):
        return []
    return terms if "".join(term[0] for term in terms).strip() == text.strip() else []


def _meets(release: Release, term: re.Match[str]) -> bool:
    operator, *written, prerelease = term.groups()
    given: list[int] = []
    for number in written:
        if not number or not number.isdigit():
            break
        given.append(int(number))
    lowest = (*given, 0, 0, 0)[:3]

    def shares(count: int) -> bool:
        return list(release[: min(count, len(given))]) == given[:count]

    # A release comes after each of its prereleases, and so equals none of them.
    is_within = shares(3) and not (prerelease and len(given) == 3)
    match operator:
        case "" | "=":
            return is_within
        case "!=":
            return not is_within or (bool(prerelease) and len(given) == 2)
        case ">":
            return release >= lowest and not is_within
        case "<":
            return release < lowest
        case ">=" | "=>":
            return release >= lowest
        case "<=" | "=<":
            return release < lowest or is_within
        case "^":
            return release >= lowest and shares(next((at + 1 for at, number in enumerate(given) if number), 3))
        case _:
            return release >= lowest and (shares(2) or given == [0, 0, 0])
