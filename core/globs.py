"""Matching paths against the globs of kfork.toml and of the command line.

pathspec does the matching. It reads gitignore patterns, so each glob is first rewritten to make up for what differs:
a glob is always anchored at the root, `**` crosses folders even inside a name, and no character escapes another.
"""

import re
import warnings
from contextlib import suppress
from functools import cache

# A last component that no real path has. It is added to both the pattern and the path, because a gitignore pattern
# can't otherwise say "this path, but nothing below it", and would lose its trailing spaces.
_END = "/\0"


def matches_glob(path: str, glob: str, *, whole: bool = False) -> bool:
    """Return whether a glob matches a path, or a folder above it. With `whole`, only the path itself counts.

    Both are relative to the project's root. `*`, `?` and `[a-z]` match within one name, and `**` across folders.
    Brackets also match themselves, since file names such as `[id].go` exist.
    """
    return _compile(glob, whole).match(path + _END) is not None


@cache
def _compile(glob: str, whole: bool) -> re.Pattern[str]:
    """Return a regular expression for the paths that match, each followed by `_END`."""
    glob = glob.removeprefix("./").strip("/")
    if not re.search(r"[*?\[]", glob):
        # Most globs are plain paths, which are not worth loading pathspec for.
        return re.compile(re.escape(glob) + (_END if whole else "/"))
    ending = _END if whole else f"/**{_END}"
    patterns = [pattern + ending for pattern in _gitignore_patterns(glob)]
    literal = [_translate(pattern.replace("[", r"\[")) for pattern in patterns]
    if "[" in glob:
        # Brackets that are no valid set, such as [z-a], match only themselves. Python warns about some odd sets.
        with suppress(re.error), warnings.catch_warnings(action="ignore"):
            return _any_of([*literal, *map(_translate, patterns)])
    return _any_of(literal)


def _gitignore_patterns(glob: str) -> list[str]:
    """Return anchored gitignore patterns that together match what the glob does.

    There, `**` must be a whole component. One inside a name becomes two patterns: one that stays in the folder, and
    one that goes below it.
    """
    patterns = ["/"]
    for part in re.split(r"(\*\*/|\*\*|\*)", glob.replace("\\", "\\\\")):
        patterns = [longer for pattern in patterns for longer in _extend(pattern, part)]
    return patterns


def _extend(pattern: str, part: str) -> list[str]:
    """Return the ways to continue a gitignore pattern with the next part of a glob."""
    is_new_name = pattern.endswith("/")
    # Two stars in a row would make a `**`.
    with_star = pattern.removesuffix("*") + "*"
    if part == "**/":
        return [f"{pattern}**/"] if is_new_name else [pattern, f"{with_star}/**/"]
    if part == "**":
        return [f"{pattern}**/*"] if is_new_name else [with_star, f"{with_star}/**/*"]
    return [with_star if part == "*" else pattern + part]


def _translate(pattern: str) -> str | None:
    """Return pathspec's regular expression for a gitignore pattern, or None if a bracket is not closed."""
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    regex, _ = GitIgnoreBasicPattern.pattern_to_regex(pattern)
    # pathspec lets a negated set, such as [!a], match a slash.
    return re.sub(r"\[\^(?!/)", "(?!/)[^", regex) if regex else None


def _any_of(regexes: list[str | None]) -> re.Pattern[str]:
    # A name may hold a line feed.
    return re.compile("|".join(regex for regex in regexes if regex), re.DOTALL)
