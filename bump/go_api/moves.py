"""Rewriting the imports of a package that only moved. The type check then confirms each."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from ...core.files import Edit, apply_edits, write_atomically
from ...core.go import syntax
from ...core.go.import_block import join_imports, split_imports
from .declarations import Package
from .dependencies import Change
from .sources import imports_by_file

_API_VERSION = re.compile(r"v\d+(?:(?:alpha|beta)\d+)?")


class Move(NamedTuple):
    """An import that was rewritten."""

    file: Path
    old: str
    new: str


def follow_moves(folder: Path, change: Change) -> list[Move]:
    """Rewrite each import, in the module in `folder`, of a package that is gone and has one plain successor."""
    moves: list[Move] = []
    for file, imports in imports_by_file(folder).items():
        gone = {path: old for path in imports if not change.new.package(path) and (old := change.old.package(path))}
        if not gone:
            continue
        source = file.read_bytes()
        root = syntax.parse(source)
        edits: list[Edit] = []
        for _, path, spec in (each for each in syntax.imports(root) if each[1] in gone):
            alias, literal = syntax.text(syntax.field(spec, "name")), syntax.field(spec, "path")
            successor = _successor(path, gone[path], set(_used_names(root, alias or gone[path].name)), change)
            if literal and successor:
                edits.append(Edit(literal.start_byte, literal.end_byte, f'"{successor}"'.encode()))
                moves.append(Move(file, path, successor))
        if edits:
            write_atomically(file, _with_sorted_imports(apply_edits(source, edits)))
    return moves


def _used_names(root: Node, package: str) -> Iterator[str]:
    for node in syntax.walk(root):
        if node.type in ("selector_expression", "qualified_type") and syntax.text(syntax.parts(node)[0]) == package:
            yield syntax.text(syntax.parts(node)[-1])


def _successor(path: str, old: Package, names: set[str], change: Change) -> str | None:
    """Return the one package that has newly come to declare all of some names, just as the old one did."""
    if not names:
        return None
    declared = {name: old.find(name) for name in names}

    def is_alike(candidate: str) -> bool:
        new = change.new.package(candidate)
        pairs = ((declaration, new and new.find(name)) for name, declaration in declared.items())
        # In a package of another name, they are more likely namesakes.
        is_same_name = new is not None and new.name == old.name
        return is_same_name and all(before and after and before.tokens == after.tokens for before, after in pairs)

    # The next version of an API has the same names, but talks to the server differently. That is a person's choice.
    candidates = (each for each in change.new_homes(max(names, key=len)) if _versions_in(each) == _versions_in(path))
    found = list(filter(is_alike, candidates))
    return found[0] if len(found) == 1 else None


def _versions_in(path: str) -> list[str]:
    return [part for part in path.split("/") if _API_VERSION.fullmatch(part)]


def _with_sorted_imports(source: bytes) -> bytes:
    """Sort each group of imports as gofmt does, where they are laid out plainly enough."""
    split = split_imports(source)
    if split is None or len(split.imports) == 1:
        return source
    return join_imports(split.rest, [sorted(group, key=lambda spec: spec.sort_key) for group in split.groups])
