"""Which constraint lines of a Go file count, and whether a build takes the file, by the rules of the go command."""

import codecs
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from . import lines
from .expression import And, BadConstraintError, Expression, evaluate, join, parse, parse_legacy
from .lines import Line

_UNIX = "aix android darwin dragonfly freebsd hurd illumos ios linux netbsd openbsd solaris"
_SYSTEMS = frozenset(f"{_UNIX} js nacl plan9 wasip1 windows zos".split())
_ARCHITECTURES = frozenset(
    """386 amd64 amd64p32 arm arm64 arm64be armbe loong64 mips mips64 mips64le mips64p32 mips64p32le mipsle ppc ppc64
    ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm""".split()  # noqa: SIM905
)
_ALSO = {"android": "linux", "illumos": "solaris", "ios": "darwin"}


@dataclass(frozen=True)
class Header:
    """All that comes before the package clause."""

    lines: list[Line]
    # Where the first line with code starts.
    end: int
    # The constraint lines outside block comments, and those of them that Go obeys.
    constraints: list[Line]
    obeyed: list[Line]

    @cached_property
    def expression(self) -> Expression | None:
        """Raises BadConstraintError where Go refuses the file."""
        return combined(self.obeyed)


def combined(constraints: Iterable[Line]) -> Expression | None:
    found = [line.constraint for line in constraints if line.constraint]
    modern = [text for is_modern, text in found if is_modern]
    if modern[1:]:
        raise BadConstraintError("there is more than one //go:build line")
    if modern:
        return parse(modern[0])
    return join(And, (parse_legacy(text) for _, text in found)) if found else None


def source_start(data: bytes) -> int:
    return len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0


def read_header(data: bytes) -> Header:
    seen: list[Line] = []
    constraints: list[Line] = []
    # `// +build` counts only above a blank line that has nothing but line comments before it.
    legacy_end, only_line_comments, in_block, end = 0, True, False, len(data)
    for line in lines.split(data, source_start(data), len(data)):
        if not line.text and only_line_comments:
            legacy_end = line.start
        only_line_comments = only_line_comments and line.text[:2] in ("", "//")
        if not in_block and line.constraint:
            constraints.append(line)
        in_block, has_code = skip_comments(line.text, in_block)
        if has_code:
            end = line.start
            break
        seen.append(line)
    modern = [line for line in constraints if line.text.startswith("//go:")]
    return Header(seen, end, constraints, modern or [line for line in constraints if line.start < legacy_end])


def skip_comments(text: str, in_block: bool) -> tuple[bool, bool]:
    """Whether a block comment is open after this line, and whether code comes before that."""
    while text:
        if in_block:
            _, closed, text = text.partition("*/")
            in_block, text = not closed, text.lstrip()
        elif text.startswith("/*"):
            in_block, text = True, text[2:]
        else:
            return False, not text.startswith("//")
    return in_block, False


@dataclass(frozen=True)
class Build:
    """A target and its tags. Every release tag, such as go1.21, is taken to be set."""

    system: str
    architecture: str
    tags: frozenset[str] = frozenset()

    @staticmethod
    def usual(*tags: str) -> "Build":
        return Build(os.environ.get("GOOS") or "linux", os.environ.get("GOARCH") or "amd64", frozenset(("cgo", *tags)))

    def is_set(self, tag: str) -> bool:
        return (
            tag in self.tags
            or tag in (self.system, self.architecture, "gc", _ALSO.get(self.system))
            or (tag == "unix" and self.system in _UNIX.split())
            or (tag.startswith("go1.") and tag[4:].isdigit())
        )

    def takes(self, name: str, constraint: Expression | None) -> bool:
        if name.startswith(("_", ".")) or not all(map(self.is_set, _tags_in_name(name))):
            return False
        return constraint is None or evaluate(constraint, self.is_set)


def _tags_in_name(name: str) -> list[str]:
    words = name.partition(".")[0].split("_")[1:]
    words = words[:-1] if words[-1:] == ["test"] else words
    if len(words) > 1 and words[-2] in _SYSTEMS and words[-1] in _ARCHITECTURES:
        return words[-2:]
    return [word for word in words[-1:] if word in _SYSTEMS or word in _ARCHITECTURES]
