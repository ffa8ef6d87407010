"""Adding an import to a Go file, and removing those that a part of the file does not use."""

from pathlib import PurePosixPath

from tree_sitter import Node

from ...core.files import Edit, apply_edits
from ...core.go import syntax
from ...core.go.import_block import ImportSpec, join_imports, split_imports
from .go_tree import local_names, package_clause, selected_names


def add_import(source: bytes, path: str, alias: str, *, apart: bool) -> bytes:
    """Add an import to the group with the most similar path or, with `apart`, in a declaration of its own."""
    line = f'{alias} "{path}"'.lstrip().encode()
    file = None if apart else split_imports(source)
    if file is None:
        clause = package_clause(syntax.parse(source))
        line_end = source.find(b"\n", clause.end_byte) if clause else -1
        return source if line_end < 0 else source[:line_end] + b"\n\nimport " + line + source[line_end:]

    folders = {PurePosixPath(path), *PurePosixPath(path).parents}

    def shared_folders(group: list[ImportSpec]) -> int:
        return max(len(folders.intersection(PurePosixPath(spec.path).parents[:-1])) for spec in group)

    groups = [*file.groups, []]
    group = max((group for group in file.groups if shared_folders(group)), key=shared_folders, default=groups[-1])
    group.insert(sum(spec.path < path for spec in group), ImportSpec(path, alias, (line,)))
    return join_imports(file.rest, groups)


def prune_imports(part: bytes, whole: Node) -> bytes:
    """Remove from a part of the file `whole` the imports that only the rest of it uses.

    An import whose name was guessed wrongly seems unused in the whole file too, and so it stays.
    """
    root = syntax.parse(part)
    used_before, used = selected_names(whole).keys(), selected_names(root).keys()
    unused = {
        path: spec
        for _, path, spec in syntax.imports(root)
        if local_names(spec, path) & used_before and not local_names(spec, path) & used
    }
    if not unused:
        return part
    if file := split_imports(part):
        return join_imports(file.rest, [[spec for spec in group if spec.path not in unused] for group in file.groups])
    nodes = (
        spec.parent if spec.parent and spec.parent.type == "import_declaration" else spec for spec in unused.values()
    )
    return apply_edits(part, (Edit(node.start_byte, node.end_byte, b"") for node in nodes))
