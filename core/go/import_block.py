"""Taking the import declaration out of a Go file, and putting another in its place."""

from typing import NamedTuple

from tree_sitter import Node

from . import package_names
from . import syntax as gosyntax

# It stands where the imports were. It is valid Go, so that the rest of the file can still be parsed.
PLACEHOLDER = b'import "kfork/placeholder"'


class ImportSpec(NamedTuple):
    """One import with its comments, or else comments that stand above no import."""

    # Empty if there are only comments.
    path: str
    # The name that is written before the path. Empty if there is none.
    alias: str
    # The comment lines above it, and then its own line, without indentation.
    lines: tuple[bytes, ...]

    @property
    def key(self) -> object:
        """What identifies it in another version of the file. An import stays the same when its comments change."""
        return (self.path, self.alias) if self.path else self.lines

    @property
    def sort_key(self) -> tuple[str, str]:
        """The order in which gofmt sorts a group."""
        return self.path, self.alias

    @property
    def likely_name(self) -> str:
        """The name by which the file most likely refers to the package."""
        return self.alias or package_names.likely_name(self.path)

    @property
    def possible_names(self) -> set[str]:
        """All the names by which the file may refer to the package."""
        return {self.alias} if self.alias else package_names.possible_names(self.path)


class SplitFile(NamedTuple):
    """A Go file, split into its imports and the rest."""

    # The text with PLACEHOLDER for its import declaration.
    rest: bytes
    # The imports, in the groups that blank lines separate.
    groups: list[list[ImportSpec]]

    @property
    def imports(self) -> dict[object, ImportSpec]:
        """The imports of all groups, by their key."""
        return {spec.key: spec for group in self.groups for spec in group}


def split_imports(source: bytes) -> SplitFile | None:
    """Split a Go file into its imports and the rest, or return None if they could not be put back safely.

    That is so if the file has a syntax error, a carriage return or several import declarations, if it uses cgo, or if
    its imports and their comments are not laid out one to a line.
    """
    root = gosyntax.parse(source)
    declarations = [node for node in root.named_children if node.type == "import_declaration"]
    package_clause = next((node for node in root.named_children if node.type == "package_clause"), None)
    if root.has_error or package_clause is None or len(declarations) > 1 or b"\r" in source:
        return None
    if not declarations:
        # The placeholder goes where gofmt would put a declaration, so that it lines up with other versions of the file.
        clause_end = source.find(b"\n", package_clause.end_byte)
        if clause_end < 0:
            return None
        return SplitFile(source[:clause_end] + b"\n\n" + PLACEHOLDER + source[clause_end:], [])
    declaration = declarations[0]
    content = declaration.named_children[0]
    groups = _read_groups(content.named_children if content.type == "import_spec_list" else [content])
    if groups is None:
        return None
    return SplitFile(source[: declaration.start_byte] + PLACEHOLDER + source[declaration.end_byte :], groups)


def join_imports(rest: bytes, groups: list[list[ImportSpec]]) -> bytes:
    """Return `rest` with a declaration of these imports in place of its PLACEHOLDER. Empty groups are left out."""
    paragraphs = [b"".join(b"\t" + line + b"\n" for spec in group for line in spec.lines) for group in groups if group]
    if not paragraphs:
        return rest.replace(b"\n\n" + PLACEHOLDER, b"").replace(PLACEHOLDER, b"")
    return rest.replace(PLACEHOLDER, b"import (\n" + b"\n".join(paragraphs) + b")")


def _read_groups(nodes: list[Node]) -> list[list[ImportSpec]] | None:
    """Group the imports and comments of a declaration. Return None for cgo, or unless each has a line of its own."""
    groups: list[list[ImportSpec]] = []
    previous_row: int | None = None
    for node in nodes:
        text = node.text or b""
        row = node.start_point.row
        if b"\n" in text:
            return None
        if row == previous_row:
            if node.type != "comment":
                return None
            # The comment ends the previous line.
            previous = groups[-1].pop()
            *above, line = previous.lines
            groups[-1].append(previous._replace(lines=(*above, line + b" " + text)))
            continue
        if previous_row is None or row > previous_row + 1:
            groups.append([])
        previous_row = row
        group = groups[-1]
        literal = gosyntax.field(node, "path")
        path = gosyntax.string_value(literal) if literal else ""
        if path == "C":
            # With cgo, the comment above the import is C code.
            return None
        # Comments are held as an entry without a path, until the line below them takes them over.
        comments = group.pop().lines if group and not group[-1].path else ()
        group.append(ImportSpec(path, gosyntax.text(gosyntax.field(node, "name")), (*comments, text)))
    return groups
