"""The expansion files of kinds that are gone. Generators write those once, for people to fill in."""

from collections.abc import Iterable
from pathlib import Path

from ..core.go import syntax


def orphaned_expansions(root: Path, removed: Iterable[str]) -> list[str]:
    """Return the expansion files that belong to removed generated files."""
    paths = (f"{path.removesuffix('.go')}_expansion.go" for path in removed if path.endswith(".go"))
    return [path for path in paths if (root / path).is_file()]


def is_unfilled(source: bytes) -> bool:
    """Return whether a Go file declares nothing but empty interfaces."""
    root = syntax.parse(source)
    types = (syntax.field(spec, "type") for spec in syntax.specs(root, "type_declaration", "type_spec"))
    only_types = all(node.type in ("package_clause", "type_declaration") for node in syntax.parts(root))
    return only_types and all(node and node.type == "interface_type" and not syntax.parts(node) for node in types)
