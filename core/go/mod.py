"""Parsing go.mod and go.work, and ordering Go's versions.

Directives keep their comments and line numbers, so that a file can be edited in place, with no Go installed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from . import messages

PSEUDO_VERSION = re.compile(r"[.-](?P<stamp>(?P<time>\d{14})-(?P<commit>[0-9a-f]{12}))(?:\+incompatible)?$")
_TOKEN = re.compile(r'\s*(//.*|"(?:\\.|[^"\\])*"|`[^`]*`|=>|[()\[\],]|(?:(?!//|=>)[^\s()\[\],"`])+)')
_MODULE_VERSION = re.compile(r"v(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\w.-]+))?(?:\+[\w.-]+)?")
_GO_VERSION = re.compile(r"(?:go)?(\d+)\.(\d+)(?:\.(\d+)|(alpha|beta|rc)(\d+))?")

# What a directive is about: its verb, and the module or setting that it names.
Key = tuple[str, ...]
# A sort key for versions. Each part is a rank, a number and a word, so that numbers and words can be compared.
Order = tuple[tuple[int, int, str], ...]


class GoModError(ValueError):
    """The text is not a valid go.mod or go.work."""


class Directive(NamedTuple):
    """One statement of a go.mod, such as one requirement, whether or not it is in a block."""

    verb: str
    words: tuple[str, ...]
    # Its line as written, without the verb and the comment.
    spelling: str
    comment: str
    # The comment lines directly above it.
    above: tuple[str, ...]
    # Lines count from 0.
    line: int
    # The line that opens its block, if it is in one.
    block: int | None

    @property
    def key(self) -> Key:
        """What the directive is about. A file has one directive for each key."""
        if self.verb in ("module", "go", "toolchain"):
            return (self.verb,)
        if self.verb in ("require", "godebug"):
            return self.verb, self.words[0].partition("=")[0]
        if self.verb == "replace":
            return self.verb, *self.words[: self.words.index("=>")]
        return self.verb, *self.words

    @property
    def is_indirect(self) -> bool:
        """Whether it is marked `// indirect`."""
        return re.match(r"//\s*indirect(;|\s*$)", self.comment) is not None


class Module(NamedTuple):
    """A module at a version, or a local folder that stands in for one."""

    path: str
    # None for a folder.
    version: str | None


@dataclass(frozen=True)
class GoMod:
    """A parsed go.mod or go.work."""

    lines: list[str]
    directives: list[Directive]
    # The closing line of each block, by its opening line.
    blocks: dict[int, int]

    def of(self, verb: str) -> Iterator[Directive]:
        """Yield the directives with this verb."""
        return (directive for directive in self.directives if directive.verb == verb)

    @property
    def module(self) -> str | None:
        """The path of the module that the file declares, if any."""
        return next((directive.words[0] for directive in self.of("module")), None)

    @cached_property
    def requires(self) -> dict[str, str]:
        """The required version of each module, before `replace`."""
        return {directive.words[0]: directive.words[1] for directive in self.of("require")}

    @property
    def folders(self) -> list[str]:
        """The local folders that it takes modules from, as written."""
        replacements = (_replacement(directive) for directive in self.of("replace"))
        return [*(new.path for new in replacements if new.version is None), *(use.words[0] for use in self.of("use"))]

    def provider_of(self, import_path: str) -> str | None:
        """Return the module that has a package, going by its path: this one, a required one, or None."""
        modules = (self.module or "", *self.requires)
        return max((name for name in modules if f"{import_path}/".startswith(f"{name}/")), key=len, default=None)

    def effective(self, path: str) -> Module:
        """Return what a required module resolves to, after `replace`."""
        version = self.requires[path]
        return self._targets.get((path, version)) or self._targets.get((path,)) or Module(path, version)

    @cached_property
    def _targets(self) -> dict[Key, Module]:
        return {directive.key[1:]: _replacement(directive) for directive in self.of("replace")}


def _replacement(replace: Directive) -> Module:
    """Return the right-hand side of a `replace`."""
    path, *version = replace.words[replace.words.index("=>") + 1 :]
    return Module(path, version[0] if version else None)


def parse(data: bytes) -> GoMod:
    """Parse a go.mod or go.work, or raise GoModError."""
    lines = data.decode(errors="surrogateescape").removeprefix("\ufeff").split("\n")
    directives: list[Directive] = []
    blocks: dict[int, int] = {}
    above: list[str] = []
    block: int | None = None
    verb = ""
    for number, line in enumerate(lines):
        tokens, comment = _tokens(line, number)
        if not tokens:
            above = [*above, comment] if comment else []
            continue
        if block is not None and tokens == [")"]:
            blocks[block] = number
            block = None
        elif block is None and tokens[1:] == ["("]:
            block = number
            verb = tokens[0]
        elif tokens[1:] != ["(", ")"]:
            spelling = line.strip().removesuffix(comment).strip()
            if block is None:
                verb = tokens.pop(0)
                spelling = spelling.removeprefix(verb).strip()
            words = tuple(token.strip('"`') for token in tokens)
            if not _is_well_formed(verb, words):
                raise GoModError(messages.INVALID_DIRECTIVE(line=number + 1, verb=verb))
            directives.append(Directive(verb, words, spelling, comment, tuple(above), number, block))
        above = []
    if block is not None:
        raise GoModError(messages.UNCLOSED_BLOCK(line=block + 1))
    return GoMod(lines, directives, blocks)


def _is_well_formed(verb: str, words: tuple[str, ...]) -> bool:
    if verb == "require":
        return len(words) == 2
    if verb == "replace":
        return "=>" in words[1:-1]
    return bool(words)


def _tokens(line: str, number: int) -> tuple[list[str], str]:
    """Split a line into its tokens and its comment."""
    tokens: list[str] = []
    line = line.rstrip()
    at = 0
    while at < len(line):
        found = _TOKEN.match(line, at)
        if found is None:
            raise GoModError(messages.UNCLOSED_QUOTE(line=number + 1))
        tokens.append(found[1])
        at = found.end()
    return (tokens[:-1], tokens[-1]) if tokens and tokens[-1].startswith("//") else (tokens, "")


def order(version: str) -> Order | None:
    """Return a sort key for a module's version or for Go's own, or None for anything else, such as a branch name."""
    if found := _MODULE_VERSION.fullmatch(version):
        numbers = tuple((0, int(number or 0), "") for number in found.groups()[:3])
        # A release comes after its prereleases, in which numbers come before words.
        if found[4] is None:
            return (*numbers, (2, 0, ""))
        return (*numbers, *((0, int(part), "") if part.isdigit() else (1, 0, part) for part in found[4].split(".")))
    if found := _GO_VERSION.fullmatch(version):
        # 1.21 < 1.21rc1 < 1.21.0, but before that release, 1.20rc1 < 1.20 = 1.20.0.
        major, minor, patch, prerelease, prerelease_number = found.groups()
        if patch or (not prerelease and (int(major), int(minor)) < (1, 21)):
            stage = (2, int(patch or 0), "")
        elif prerelease:
            stage = (1, 0, prerelease)
        else:
            stage = (0, 0, "")
        return (0, int(major), ""), (0, int(minor), ""), stage, (0, int(prerelease_number or 0), "")
    return None
