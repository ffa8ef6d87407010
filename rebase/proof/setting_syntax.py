"""What one line of a configuration file, a script, a Makefile or a Dockerfile sets."""

import re
from collections.abc import Callable
from posixpath import basename
from typing import NamedTuple

from ...core.file_kinds import ending

# The key of a mapping, the name of a list's entry, or a flag in a list of arguments.
_MAPPING_KEY = re.compile(
    rb"""(?:"([^"]+)" *:|'?([\w./-]+)'?:(?:\s|$))|(- name: )["']?([\w./-]+)["']?$|- ["']?(--[\w-]+)(?:=|["']?$)"""
)
# These flags merge their pairs when they repeat. Nothing in the syntax tells them from flags that take one value.
_MAP_FLAG = re.compile(rb"""- ["']?(--(?:feature-gates|runtime-config|node-labels|set|[\w-]+-arg)=)([^"']+)""")
_SECTION_KEY = re.compile(rb"([\w.-]+) *[=:]")
_QUOTED = re.compile(rb""""(?:\\.|[^"\\])*"|'[^']*'|\$\([^()]*\)""")
# With a command after its value, a variable holds for that command only.
_SHELL_VARIABLES = re.compile(rb"(?:(?:export|readonly) +)?((?:[A-Z][A-Z_\d]+\+?=\S* *)+)$")
_MAKE_VARIABLE = re.compile(rb"(?:(?:export|override) +)*([\w.-]+) *([:?+!]?)=(.*)")
_MAKE_TARGET = re.compile(rb"(\w[\w./-]*:)(?![:=])")
_DOCKER_VARIABLES = re.compile(rb"(?:ENV|ARG) +(?:(\w+) +[^=]*$|(.*))")
_ASSIGNED = re.compile(rb"(?<!\S)(\w+)(\+?)=")


class Setting(NamedTuple):
    """A key, a variable or a target that a line sets."""

    key: bytes
    # Whether it keeps the earlier value, as `+=` does.
    builds_on: bool = False
    # Whether a parser may reject the key if it comes again, even with the same value.
    is_unique: bool = False
    # Whether it sets something only if lines are indented below it, as a target with a recipe does.
    needs_body: bool = False


# Takes a line without its indentation and its comment.
Syntax = Callable[[bytes], list[Setting]]


def syntax_of(path: str) -> Syntax | None:
    """Return the reader of a file's lines, if files of its kind hold settings."""
    name = basename(path).lower()
    match ending(path):
        case ".yaml" | ".json":
            return _in_mapping
        case ".toml" | ".ini" | ".cfg" | ".conf" | ".properties" | ".env":
            return _in_section
        case "" if "makefile" in name or ".mk" in name:
            return _in_makefile
        case "" if "dockerfile" in name or "containerfile" in name:
            return _in_dockerfile
        case "" | ".sh":
            return _in_script
        case _:
            return None


def _in_mapping(line: bytes) -> list[Setting]:
    if found := _MAP_FLAG.match(line):
        return [Setting(found[1] + pair.partition(b"=")[0].strip()) for pair in found[2].split(b",")]
    found = _MAPPING_KEY.match(line)
    return [Setting(b"".join(found.groups(b"")), is_unique=not line.startswith(b"- "))] if found else []


def _in_section(line: bytes) -> list[Setting]:
    found = _SECTION_KEY.match(line)
    return [Setting(found[1], is_unique=True)] if found else []


def _in_makefile(line: bytes) -> list[Setting]:
    if found := _MAKE_VARIABLE.match(line):
        return [Setting(found[1], builds_on=found[2] == b"+" or _uses(found[3], found[1]))]
    found = _MAKE_TARGET.match(line)
    return [Setting(found[1], is_unique=True, needs_body=True)] if found else []


def _in_dockerfile(line: bytes) -> list[Setting]:
    found = _DOCKER_VARIABLES.match(_QUOTED.sub(b"_", line))
    return _assignments(line, found[2] or found[1] + b"=") if found and any(found.groups()) else []


def _in_script(line: bytes) -> list[Setting]:
    found = _SHELL_VARIABLES.match(_QUOTED.sub(b"_", line))
    return _assignments(line, found[1]) if found else []


def _assignments(line: bytes, words: bytes) -> list[Setting]:
    return [Setting(name, builds_on=bool(plus) or _uses(line, name)) for name, plus in _ASSIGNED.findall(words)]


def _uses(value: bytes, name: bytes) -> bool:
    return re.search(rb"\$[({]?%b\b" % re.escape(name), value) is not None
