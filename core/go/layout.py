"""The Go modules and workspaces of a tree, and which takes which from its folder."""

from collections.abc import Iterable, Iterator
from posixpath import basename, dirname, join, normpath

from ..git import Repository
from . import derived
from . import mod as gomod


def tidying_order(repo: Repository, tree: str, changed: Iterable[str]) -> list[str]:
    """Return each go.mod and go.work to tidy after the modules in the folders `changed` have changed, in order."""
    folders = set(changed)
    local_needs = dict(_module_files(repo, tree))
    # A module that takes another from its folder inherits that one's requirements, so it needs tidying too.
    while more := {dirname(path) for path, needs in local_needs.items() if needs & folders} - folders:
        folders |= more
    return _dependencies_first({path: needs for path, needs in local_needs.items() if dirname(path) in folders})


def is_workspace_vendor(repo: Repository, tree: str, folder: str) -> bool:
    """Return whether `go work vendor` made the folder's `vendor`, rather than `go mod vendor`."""
    return repo.objects.read_file(tree, join(folder, derived.VENDOR_LIST)).startswith(b"## workspace")


def _module_files(repo: Repository, tree: str) -> Iterator[tuple[str, set[str]]]:
    """Yield each go.mod and go.work outside `vendor`, with the folders that it takes modules from."""
    for path in repo.objects.paths(tree):
        if basename(path) not in derived.MODULE_FILES or derived.vendoring_folder(path) is not None:
            continue
        try:
            folders = gomod.parse(repo.objects.read_file(tree, path)).folders
        except gomod.GoModError:
            folders = []
        if "testdata" in path.split("/"):
            # Test data is often wrong on purpose, so it is tidied only for a conflict of its own.
            folders = []
        places = {normpath(join(dirname(path), folder)) for folder in folders}
        yield path, {"" if place == "." else place for place in places}


def _dependencies_first(local_needs: dict[str, set[str]]) -> list[str]:
    """Order module files so that each comes after those that it takes from, as far as cycles allow.

    Workspaces come last.
    """
    if len(local_needs) < 2:
        return list(local_needs)
    # It is slow to load, and most repositories have one module.
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    paths = sorted(local_needs, key=lambda path: (basename(path), path))
    graph.add_nodes_from(paths)
    for path, folders in local_needs.items():
        needed = (join(folder, "go.mod") for folder in sorted(folders))
        graph.add_edges_from((path, other) for other in needed if other in local_needs)
    return list(networkx.dfs_postorder_nodes(graph))
