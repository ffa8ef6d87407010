"""The regeneration steps that need no configuration: tidying the Go modules that git could not merge."""

from collections.abc import Sequence
from posixpath import basename, dirname, join

from ...core.config import RebaseSettings, RegenerationStep
from ...core.git import Repository
from ...core.globs import matches_glob
from ...core.go import derived, layout, vendor_merge
from ..model import TIDY_STEP, Patch, deferred_paths


def tidy_steps(
    repo: Repository, onto: str, tree: str, patches: Sequence[Patch], settings: RebaseSettings
) -> list[RegenerationStep]:
    """Return the steps that tidy the modules of `tree` after these patches on `onto`, in the order to run them.

    Each module has a step of its own, so that one which can't be tidied holds up no other.
    """
    paths = _untidy_files(repo, patches)
    paths.update(_inconsistent_lists(repo, onto, tree, patches, {*map(derived.module_folder, paths)}))
    # Files that a configured step makes are left to that step.
    own = (path for path in paths if not any(matches_glob(path, glob) for glob in settings.outputs))
    folders = {*map(derived.module_folder, own)}
    if not folders:
        return []
    return [_step(repo, tree, path) for path in layout.tidying_order(repo, tree, folders)]


def _untidy_files(repo: Repository, patches: Sequence[Patch]) -> set[str]:
    """Return the files deferred to tidying, and those that an earlier rebase's tidying changed."""
    paths = set(deferred_paths(patches, "tidying"))
    for patch in patches:
        if patch.reason == "regenerated" and f": {TIDY_STEP}" in patch.subject:
            paths |= repo.diffs.of(patch.commit).keys()
    return paths


def _inconsistent_lists(
    repo: Repository, onto: str, tree: str, patches: Sequence[Patch], untidy: set[str]
) -> list[str]:
    """Return the modules.txt of each cleanly merged `vendor` that Go would not write, outside the folders `untidy`."""
    carried = [patch.commit for patch in patches if patch.action != "drop"]
    repo.diffs.load(carried)
    # A patch that changes only a go.mod or a local module can outdate any `vendor`.
    lists = repo.objects.paths_ending(onto, derived.VENDOR_LIST) if carried else ()
    writers: dict[str, list[str]] = {derived.module_folder(path): [] for path in lists if "testdata/" not in path}
    for commit in carried:
        for path in repo.diffs.of(commit):
            if path.endswith(derived.VENDOR_LIST):
                writers.setdefault(derived.module_folder(path), []).append(commit)
    return [
        join(folder, derived.VENDOR_LIST)
        for folder, commits in writers.items()
        if folder not in untidy and derived.is_go_vendor(repo, tree, folder)
        if (commits and vendor_merge.is_inconsistent(repo, folder, tree, [onto, *commits]))
        or vendor_merge.lags_behind_module(repo, folder, tree, [onto, carried[-1]])
        or vendor_merge.has_stale_copy(repo, folder, tree, [onto, carried[-1]])
    ]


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
        if has_vendor and not layout.is_workspace_vendor(repo, tree, folder):
            commands.append("go mod vendor")
        place = folder
    # The name becomes a commit's subject, which must be one line.
    place = " ".join(place.split())
    return RegenerationStep(f"{TIDY_STEP} in {place}" if place else TIDY_STEP, " && ".join(commands), folder or ".")
