"""go.mod and go.work as directives, each with its place in the text, and Go's order of versions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

_TOKEN = re.compile(r'\s*(//.*|"(?:\\.|[^"\\])*"|`[^`]*`|=>|[()\[\],]|(?:(?!//|=>)[^\s()\[\],"`])+)')
_MODULE_VERSION = re.compile(r"v(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-([\w.-]+))?(?:\+[\w.-]+)?")
_GO_VERSION = re.compile(r"(?:go)?(\d+)\.(\d+)(?:\.(\d+)|(alpha|beta|rc)(\d+))?")

Key = tuple[str, ...]
Order = tuple[tuple[int, int, str], ...]


class GoModError(ValueError):
    """The text is no go.mod."""


class Directive(NamedTuple):
    verb: str
    words: tuple[str, ...]
    # Its line as written, less the verb and the comment.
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
        """What it is about. A file says one thing for each key."""
        if self.verb in ("module", "go", "toolchain"):
            return (self.verb,)
        if self.verb in ("require", "godebug"):
            return self.verb, self.words[0].partition("=")[0]
        return self.verb, *(self.words[: self.words.index("=>")] if self.verb == "replace" else self.words)

    @property
    def is_indirect(self) -> bool:
        return re.match(r"//\s*indirect(;|\s*$)", self.comment) is not None


class Module(NamedTuple):
    path: str
    # None for a folder.
    version: str | None


@dataclass(frozen=True)
class GoMod:
    lines: list[str]
    directives: list[Directive]
    # The closing line of each block, by its opening line.
    blocks: dict[int, int]

    def of(self, verb: str) -> Iterator[Directive]:
        return (directive for directive in self.directives if directive.verb == verb)

    @property
    def module(self) -> str | None:
        return next((directive.words[0] for directive in self.of("module")), None)

    @property
    def requires(self) -> dict[str, str]:
        return {directive.words[0]: directive.words[1] for directive in self.of("require")}

    @property
    def folders(self) -> list[str]:
        """The folders that it takes modules from, as written."""
        replacements = (_target(directive) for directive in self.of("replace"))
        return [*(new.path for new in replacements if new.version is None), *(use.words[0] for use in self.of("use"))]

    def effective(self, path: str) -> Module:
        """What a required module really is, after `replace`."""
        version = self.requires[path]
        targets = {directive.key[1:]: _target(directive) for directive in self.of("replace")}
        return targets.get((path, version)) or targets.get((path,)) or Module(path, version)


def _target(replace: Directive) -> Module:
    path, *version = replace.words[replace.words.index("=>") + 1 :]
    return Module(path, version[0] if version else None)


def parse(data: bytes) -> GoMod:
    lines = data.decode(errors="surrogateescape").removeprefix("\ufeff").split("\n")
    directives: list[Directive] = []
    blocks: dict[int, int] = {}
    above: list[str] = []
    block, verb = None, ""
    for number, line in enumerate(lines):
        tokens, comment = _tokens(line, number)
        if not tokens:
            above = [*above, comment] if comment else []
            continue
        if block is not None and tokens == [")"]:
            blocks[block], block = number, None
        elif block is None and tokens[1:] == ["("]:
            block, verb = number, tokens[0]
        elif tokens[1:] != ["(", ")"]:
            spelling = line.strip().removesuffix(comment).strip()
            if block is None:
                verb = tokens.pop(0)
                spelling = spelling.removeprefix(verb).strip()
            words = tuple(token.strip('"`') for token in tokens)
            if not words or (verb == "require" and len(words) != 2) or (verb == "replace" and "=>" not in words[1:-1]):
                raise GoModError(f"line {number + 1} is not a valid `{verb}`")
            directives.append(Directive(verb, words, spelling, comment, tuple(above), number, block))
        above = []
    if block is not None:
        raise GoModError(f"the block of line {block + 1} is not closed")
    return GoMod(lines, directives, blocks)


def _tokens(line: str, number: int) -> tuple[list[str], str]:
    tokens: list[str] = []
    line, at = line.rstrip(), 0
    while at < len(line):
        found = _TOKEN.match(line, at)
        if found is None:
            raise GoModError(f"line {number + 1} has an open quote")
        tokens.append(found[1])
        at = found.end()
    return (tokens[:-1], tokens[-1]) if tokens and tokens[-1].startswith("//") else (tokens, "")


def order(version: str) -> Order | None:
    """A sort key for a module's version or for Go's own. None for a branch name or the like."""
    if found := _MODULE_VERSION.fullmatch(version):
        numbers = tuple((0, int(number or 0), "") for number in found.groups()[:3])
        if found[4] is None:
            return (*numbers, (2, 0, ""))
        return (*numbers, *((0, int(part), "") if part.isdigit() else (1, 0, part) for part in found[4].split(".")))
    if found := _GO_VERSION.fullmatch(version):
        # 1.21 < 1.21rc1 < 1.21.0
        stage = (2, int(found[3]), "") if found[3] else (1, 0, found[4]) if found[4] else (0, 0, "")
        return (0, int(found[1]), ""), (0, int(found[2]), ""), stage, (0, int(found[5] or 0), "")
    return None
