"""The Go files of one module in a checkout, and the packages of Kubernetes that they import."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...core.go import syntax


def go_files(folder: Path) -> Iterator[Path]:
    """Yield the Go files of the module in a folder, whatever their build constraints, as `go mod tidy` sees them."""
    for parent, folders, names in os.walk(folder):
        seen = (name for name in folders if name not in ("vendor", "testdata") and not name.startswith((".", "_")))
        folders[:] = sorted(name for name in seen if not Path(parent, name, "go.mod").exists())
        files = (Path(parent, name) for name in sorted(names) if name.endswith(".go") and name[0] not in "._")
        yield from (file for file in files if not file.is_symlink())


def imports_by_file(folder: Path) -> dict[Path, list[str]]:
    """Return the imports from k8s.io of each file of a module that has any."""
    sources = ((file, file.read_bytes()) for file in go_files(folder))
    return {
        file: [path for _, path, _ in syntax.imports(syntax.parse(source)) if path.startswith("k8s.io/")]
        for file, source in sources
        if b'"k8s.io/' in source
    }
