"""Reading how a package on disk declares a name."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from tree_sitter import Node

from ...core.go import syntax
from ...core.go.declarations import member_names, top_level


class Declaration(NamedTuple):
    """A declaration without its comments, and a function's without its body."""

    text: str
    # What it says, whatever its layout and whatever its file calls the imported packages.
    tokens: tuple[str, ...]


class Package:
    """The package in a folder, without its tests. A file is parsed only if it spells a name that is asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._declared: dict[Path, dict[str, Declaration]] = {}

    @cached_property
    def _sources(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in sorted(self.folder.glob("*.go")) if not file.stem.endswith("_test")}

    @property
    def exists(self) -> bool:
        """Whether the folder has any Go code."""
        return bool(self._sources)

    @cached_property
    def name(self) -> str:
        """The name in its package clauses. A file that `go run` is given may be in `main` beside it."""
        roots = map(syntax.parse, self._sources.values())
        clauses = (node for root in roots for node in root.named_children if node.type == "package_clause")
        return next((name for node in clauses if (name := syntax.text(syntax.parts(node)[0])) != "main"), "main")

    def exported(self) -> list[str]:
        """Return the names that others may use, the longest first, since those are the least likely to be shared."""
        names = {name for source in self._sources.values() for name, _ in top_level(syntax.parse(source))}
        return sorted(
            (name for name in names if name[0].isupper() and "." not in name), key=lambda name: (-len(name), name)
        )

    def find(self, symbol: str) -> Declaration | None:
        """Return the declaration of `Name`, or of the method or field `Type.Name`."""
        for file, source in self._sources.items():
            if all(part.encode() in source for part in symbol.split(".")):
                if file not in self._declared:
                    self._declared[file] = dict(_declarations(syntax.parse(source)))
                if found := self._declared[file].get(symbol):
                    return found
        return None


def _declarations(root: Node) -> Iterator[tuple[str, Declaration]]:
    for name, identifier in top_level(root):
        if (node := identifier.parent) is None:
            continue
        keyword = {"type_spec": "type ", "type_alias": "type ", "const_spec": "const ", "var_spec": "var "}
        yield name, _written(node, keyword.get(node.type, ""))
        held = syntax.field(node, "type") if node.type == "type_spec" else None
        if held and held.type in ("struct_type", "interface_type"):
            body = syntax.parts(held)[0] if held.type == "struct_type" else held
            for member in syntax.parts(body):
                yield from ((f"{name}.{own}", _written(member, "")) for own in member_names(member))


def _written(node: Node, keyword: str) -> Declaration:
    source = node.text or b""
    body = syntax.field(node, "body") if node.type.endswith("_declaration") else None
    end = body.start_byte if body else node.end_byte
    tokens = [token for token in syntax.tokens(node) if token.end_byte <= end]
    text = source[: end - node.start_byte]
    for comment in reversed([token for token in tokens if token.type == "comment"]):
        text = text[: comment.start_byte - node.start_byte] + text[comment.end_byte - node.start_byte :]
    first, *rest = (line.rstrip() for line in text.decode(errors="replace").split("\n") if line.strip())
    shown = "\n".join([keyword + first, *dedent("\n".join(rest)).split("\n")]) if rest else keyword + first
    words = (token for token in tokens if token.type not in ("comment", "package_identifier", ".", ","))
    return Declaration(shown, tuple(map(syntax.text, words)))
