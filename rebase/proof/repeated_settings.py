"""Settings that a merged file has twice, because both sides added one at different places. Only one of them counts."""

import re
from collections import Counter
from collections.abc import Iterator

from ...core.file_kinds import ending
from .blocks import Block, outline
from .lines import Lines, delta

_MAPPING_ENDINGS = (".yaml", ".json")
_SETTINGS_ENDINGS = (".toml", ".ini", ".cfg", ".conf", ".properties", ".env")
_SCRIPT_ENDINGS = ("", ".sh")
# The key of a mapping, the name of a list's entry, or a flag in a list of arguments.
_MAPPING_KEY = re.compile(rb"""["']?([\w./-]+)["']?:(?:\s|$)|(- name: )["']?([\w./-]+)["']?$|- ["']?(--[\w-]+)=""")
_SETTING = re.compile(rb"([\w.-]+) *=")
# With more words after its value, a variable holds for one command only. A value that names it builds on the last.
_VARIABLE = re.compile(rb"""(?:export |ENV |ARG )?([A-Z][A-Z_\d]+)(?!.*\b\1\b)(?:=(?:\S*|".*"|'.*')$| *[:?]=| +=)""")


def repeated_settings(path: str, base: Lines, upstream: Lines, fork: Lines, result: Lines) -> list[bytes]:
    """Return the lines of the result that set one thing twice in a block, if both sides have added that setting."""
    pattern = _pattern(path)
    if pattern is None:
        return []
    added = ([line for line, count in delta(base, side).items() if count > 0] for side in (upstream, fork))
    ours, theirs = ({_key(pattern, line.strip()) for line in lines} for lines in added)
    keys = (ours & theirs) - {b""}
    repeats = list(_repeats(pattern, keys, result))
    if not repeats:
        return []
    before, by_upstream, by_fork = (_surplus(list(_repeats(pattern, keys, one))) for one in (base, upstream, fork))
    new = _surplus(repeats) - ((by_upstream + by_fork - before) | by_upstream | by_fork)
    return [block.heading for key, blocks in repeats if key in new for block in blocks]


def _pattern(path: str) -> re.Pattern[bytes] | None:
    kind = ending(path)
    if kind in _MAPPING_ENDINGS:
        return _MAPPING_KEY
    return _SETTING if kind in _SETTINGS_ENDINGS else _VARIABLE if kind in _SCRIPT_ENDINGS else None


def _key(pattern: re.Pattern[bytes], line: bytes) -> bytes:
    found = pattern.match(line)
    return b"".join(found.groups(b"")) if found else b""


def _repeats(pattern: re.Pattern[bytes], keys: set[bytes], lines: Lines) -> Iterator[tuple[bytes, list[Block]]]:
    """Yield each of some keys that a block has more than once, with the items that set it."""
    for block in outline(tuple(lines)).descendants() if keys else ():
        by_key: dict[bytes, list[Block]] = {}
        for item in block.items:
            if (key := _key(pattern, item.heading)) in keys:
                by_key.setdefault(key, []).append(item)
        for key, items in by_key.items():
            # Setting a variable to one value twice does no harm, but a parser may reject any key that it meets again.
            is_harmless = pattern is _VARIABLE and len({item.heading for item in items}) == 1
            if len(items) > 1 and not is_harmless:
                yield key, items


def _surplus(repeats: list[tuple[bytes, list[Block]]]) -> Counter[bytes]:
    return Counter(key for key, blocks in repeats for _ in blocks[1:])
