"""The regeneration steps that need no configuration: tidying the Go modules whose conflicts were deferred."""

from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath

from ...core.config import RebaseSettings, RegenerationStep
from ...core.git import Repository
from ...core.globs import matches_glob
from ...core.go import derived
from ...core.go import mod as gomod
from ..model import TIDY_STEP, Patch, deferred_paths


def tidy_steps(
    repo: Repository, tree: str, patches: Sequence[Patch], settings: RebaseSettings
) -> list[RegenerationStep]:
    """Return the steps that tidy the modules of `tree` after these patches, in the order in which to run them.

    Each module has a step of its own, so that one which can't be tidied holds up no other.
    """
    folders = {derived.module_folder(path) for path in _untidy_files(repo, patches, settings)}
    if not folders:
        return []
    local_needs = dict(_module_files(repo, tree))
    # A module that takes another from its folder inherits that one's requirements, so it needs tidying too.
    while more := {dirname(path) for path, needs in local_needs.items() if needs & folders} - folders:
        folders |= more
    untidy = {path: needs for path, needs in local_needs.items() if dirname(path) in folders}
    return [_step(repo, tree, path) for path in _dependencies_first(untidy)]


def _untidy_files(repo: Repository, patches: Sequence[Patch], settings: RebaseSettings) -> set[str]:
    """Return the files deferred to tidying, and those that an earlier rebase's tidying changed.

    Files that a configured step makes are left to that step.
    """
    paths = set(deferred_paths(patches, "tidying"))
    for patch in patches:
        if patch.reason == "regenerated" and f": {TIDY_STEP}" in patch.subject:
            paths |= repo.diffs.of(patch.commit).keys()
    return {path for path in paths if not any(matches_glob(path, glob) for glob in settings.outputs)}


def _step(repo: Repository, tree: str, module_file: str) -> RegenerationStep:
    """Return the step that tidies one go.mod or go.work, and vendors again if that has a `vendor`."""
    folder = dirname(module_file)
    has_vendor = derived.is_go_vendor(repo, tree, folder)
    if basename(module_file) == "go.work":
        commands = ['export GOWORK="$PWD/go.work"', "go work use"]
        if has_vendor:
            commands.append("go work vendor")
        place = module_file
    else:
        commands = ["export GOWORK=off", "go mod tidy"]
        if has_vendor and not _is_workspace_vendor(repo, tree, folder):
            commands.append("go mod vendor")
        place = folder
    # The name becomes a commit's subject, which must be one line.
    place = " ".join(place.split())
    return RegenerationStep(f"{TIDY_STEP} in {place}" if place else TIDY_STEP, " && ".join(commands), folder or ".")


def _is_workspace_vendor(repo: Repository, tree: str, folder: str) -> bool:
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
