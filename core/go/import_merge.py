"""Merging a Go file's imports as a set. The rest of the file must merge by itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from . import syntax as gosyntax

_PLACEHOLDER = b'import "kfork/placeholder"'


class _Import(NamedTuple):
    # Empty for comments that stand above no import.
    path: str
    # As written: empty if it has none.
    name: str
    # Its line, and the comments above it.
    lines: tuple[bytes, ...]

    @property
    def key(self) -> object:
        return (self.path, self.name) if self.path else self.lines

    @property
    def local_name(self) -> str:
        """Guessed as goimports does: rand for math/rand/v2, yaml for yaml.v3, and cmp for go-cmp."""
        last = re.sub(r"/v\d+$" if self._is_major else "$", "", self.path).rpartition("/")[2]
        return self.name or re.split(r"\W", last.removeprefix("go-"))[0]

    @property
    def names(self) -> set[str]:
        """A last part such as v2 may be a module's major version, or the name of an API's package."""
        return {self.local_name, self.name or self.path.rpartition("/")[2].partition(".")[0]}

    @property
    def _is_major(self) -> bool:
        return not self.path.endswith(("/v0", "/v1"))


class _File(NamedTuple):
    # The text with a placeholder for its imports.
    rest: bytes
    groups: list[list[_Import]]

    @property
    def imports(self) -> dict[object, _Import]:
        return {entry.key: entry for group in self.groups for entry in group}


def merge_go_file(
    base: bytes, ours: bytes, theirs: bytes, merge_text: Callable[[bytes, bytes, bytes], bytes | None]
) -> bytes | None:
    """None if the file needs a person."""
    old, upstream, patch = map(_read, (base, ours, theirs))
    if not (old and upstream and patch):
        return None
    rest = merge_text(old.rest, upstream.rest, patch.rest)
    if rest is None or rest.count(_PLACEHOLDER) != 1:
        return None
    wanted = _wanted(old, upstream, patch, rest)
    return None if wanted is None else _render(rest, wanted, upstream, patch)


def mend_go_file(base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> bytes | None:
    """A merge by lines can double an import, or lack one, without a conflict. None if this one does not."""
    old, upstream, patch, result = map(_read, (base, ours, theirs, merged))
    if not (old and upstream and patch and result):
        return None
    wanted = _wanted(old, upstream, patch, result.rest)
    found = sorted(entry[:2] for group in result.groups for entry in group if entry.path)
    if wanted is None or found == sorted(entry[:2] for entry in wanted.values() if entry.path):
        return None
    return _render(result.rest, wanted, upstream, patch)


def _render(rest: bytes, wanted: dict[object, _Import], upstream: _File, patch: _File) -> bytes:
    groups = [[wanted[entry.key] for entry in group if entry.key in wanted] for group in upstream.groups]
    for group in patch.groups:
        _place([wanted[e.key] for e in group if e.key in wanted and e.key not in upstream.imports], group, groups)
    block = b"\n".join(b"".join(b"\t" + line + b"\n" for e in group for line in e.lines) for group in groups if group)
    return rest.replace(_PLACEHOLDER, b"import (\n" + block + b")" if block else b"import ()")


def _wanted(base: _File, ours: _File, theirs: _File, rest: bytes) -> dict[object, _Import] | None:
    old, upstream, patch = base.imports, ours.imports, theirs.imports
    wanted: dict[object, _Import] = {}
    removed: list[_Import] = []
    for key, either in (upstream | patch).items():
        was, mine, other = old.get(key), upstream.get(key), patch.get(key)
        if was not in (mine, other) and mine != other:
            return None
        if merged := (other if mine == was else mine):
            wanted[key] = merged
        else:
            removed.append(either)
    # One side took an import out with its last use, and the other added a use.
    if removed:
        before, now = (Counter(_qualifiers(gosyntax.parse(text))) for text in (base.rest, rest))
        provided = {name for entry in wanted.values() for name in entry.names}
        for entry in removed:
            uses = Counter(_qualifiers(gosyntax.parse((ours if entry.key in upstream else theirs).rest)))
            if any(now[name] and uses[name] > before[name] for name in entry.names - provided):
                wanted[entry.key] = entry
    only_ours = [entry for key, entry in wanted.items() if key not in patch and entry.path]
    only_theirs = [entry for key, entry in wanted.items() if key not in upstream and entry.path]
    clash = any(
        mine.path == other.path or (mine.local_name == other.local_name and mine.name not in ("_", "."))
        for mine in only_ours
        for other in only_theirs
    )
    return None if clash else wanted


def _place(new: list[_Import], beside: list[_Import], groups: list[list[_Import]]) -> None:
    """Each joins the group that has most of its old neighbours, where gofmt would sort it."""
    neighbours = {entry.key for entry in beside}

    def kinship(group: list[_Import]) -> tuple[int, int]:
        hosts = {entry.path.partition("/")[0] if "." in entry.path else "" for entry in group}
        is_alike = all((entry.path.partition("/")[0] if "." in entry.path else "") in hosts for entry in new)
        return sum(entry.key in neighbours for entry in group), is_alike

    home = max(groups, key=kinship, default=None)
    if home is None or not any(kinship(home)):
        groups.append(new)
        return
    for entry in new:
        later = (n for n, other in enumerate(home) if entry.path and (not other.path or other[:2] > entry[:2]))
        home.insert(next(later, len(home)), entry)


def _qualifiers(root: Node) -> Iterator[str]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type in ("selector_expression", "qualified_type"):
            yield gosyntax.text(node.named_children[0])
        stack += node.named_children


def _read(source: bytes) -> _File | None:
    root = gosyntax.parse(source)
    found = [node for node in root.named_children if node.type == "import_declaration"]
    clause = next((node for node in root.named_children if node.type == "package_clause"), None)
    if root.has_error or clause is None or len(found) > 1 or b"\r" in source:
        return None
    if not found:
        end = source.find(b"\n", clause.end_byte) + 1
        return _File(source[:end] + b"\n" + _PLACEHOLDER + b"\n" + source[end:], []) if end else None
    inner = found[0].named_children[0]
    groups = _groups(inner.named_children if inner.type == "import_spec_list" else [inner])
    rest = source[: found[0].start_byte] + _PLACEHOLDER + source[found[0].end_byte :]
    return None if groups is None else _File(rest, groups)


def _groups(nodes: list[Node]) -> list[list[_Import]] | None:
    groups: list[list[_Import]] = []
    row = -2
    for node in nodes:
        text, is_comment = node.text or b"", node.type == "comment"
        if b"\n" in text or (node.start_point.row == row and not is_comment):
            return None
        if node.start_point.row > row + 1:
            groups.append([])
        group = groups[-1]
        if node.start_point.row == row:
            group[-1] = group[-1]._replace(lines=(*group[-1].lines[:-1], group[-1].lines[-1] + b" " + text))
            continue
        above = group.pop().lines if group and not group[-1].path else ()
        literal = gosyntax.field(node, "path")
        path = gosyntax.string_value(literal) if literal else ""
        if path == "C":
            # The comment above it is code.
            return None
        group.append(_Import(path, gosyntax.text(gosyntax.field(node, "name")), (*above, text)))
        row = node.start_point.row
    return groups


repair_imports = mend_go_file
