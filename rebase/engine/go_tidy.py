"""The regeneration steps that need no configuration: tidying the Go modules whose conflicts were put off."""

from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath

from ...core.config import RebaseSettings, RegenerationStep
from ...core.git import Entry, Repository
from ...core.go import derived
from ...core.go import mod as gomod
from ...core.sources import fits_glob
from ..model import TIDY_STEP as TIDY
from ..model import Patch


def untidy_files(repo: Repository, patches: Sequence[Patch], settings: RebaseSettings) -> set[str]:
    """What was put off, and what an earlier rebase's tidying changed, less what a configured step makes."""
    paths = {done.path for patch in patches for done in patch.automatic if done.rule in ("go-mod", "go-sum", "vendor")}
    for patch in patches:
        if patch.reason == "regenerated" and f": {TIDY}" in patch.subject:
            paths |= repo.diffs.of(patch.commit).keys()
    return {path for path in paths if not any(fits_glob(path, glob) for glob in settings.outputs)}


def tidy_steps(repo: Repository, tree: str, paths: set[str]) -> Iterator[RegenerationStep]:
    """One for each module, so that one which can't be tidied holds up no other."""
    needs = dict(_module_files(repo, tree)) if paths else {}
    folders = set(map(derived.module_folder, paths))
    # A module that takes another from its folder inherits that one's requirements.
    while more := {dirname(path) for path, others in needs.items() if others & folders} - folders:
        folders |= more
    for path in _in_order({path: others for path, others in needs.items() if dirname(path) in folders}):
        folder = dirname(path)
        vendors = derived.is_go_vendor(repo, tree, folder)
        if basename(path) == "go.work":
            command = 'export GOWORK="$PWD/go.work" && go work use' + " && go work vendor" * vendors
        else:
            for_workspace = vendors and _vendors_workspace(repo, tree, folder)
            command = "export GOWORK=off && go mod tidy" + " && go mod vendor" * (vendors and not for_workspace)
        place = " ".join(path.split()) if basename(path) == "go.work" else " ".join(folder.split())
        yield RegenerationStep(f"{TIDY} in {place}" if place else TIDY, command, folder or ".")


def _vendors_workspace(repo: Repository, tree: str, folder: str) -> bool:
    return repo.objects.read_file(tree, join(folder, derived.VENDOR_LIST)).startswith(b"## workspace")


def _module_files(repo: Repository, tree: str) -> Iterator[tuple[str, set[str]]]:
    """Each go.mod and go.work, with the folders that it takes modules from."""
    for path in repo.objects.paths(tree):
        if basename(path) in derived.MODULE_FILES and derived.vendoring_folder(path) is None:
            try:
                folders = gomod.parse(repo.objects.read_file(tree, path)).folders
            except gomod.GoModError:
                folders = []
            places = {normpath(join(dirname(path), folder)) for folder in folders}
            # Test data is often wrong on purpose, so it is tidied only for a conflict of its own.
            yield path, set() if "testdata" in path.split("/") else {"" if place == "." else place for place in places}


def _in_order(needs: dict[str, set[str]]) -> list[str]:
    """Those that others take from come first, and workspaces last."""
    order: list[str] = []
    seen: set[str] = set()

    def visit(path: str) -> None:
        if path in needs and path not in seen:
            seen.add(path)
            for folder in sorted(needs[path]):
                visit(join(folder, "go.mod"))
            order.append(path)

    for path in sorted(needs, key=lambda path: (basename(path), path)):
        visit(path)
    return order


def overwritten_edits(repo: Repository, patches: Sequence[Patch], before: str, after: str) -> dict[str, Entry | None]:
    """Vendored files from which vendoring took a patch's hand edit, each as it was."""
    changed = repo.diffs.between(before, after)
    kept: dict[str, Entry | None] = {}
    for patch in (patch for patch in patches if patch.action != "drop"):
        changes = repo.diffs.of(patch.commit)
        for path in changes.keys() & changed.keys():
            folder = derived.vendoring_folder(path)
            is_by_hand = folder is not None and derived.is_hand_edit(repo, changes, path)
            if is_by_hand and has_change(repo, patch, path, before) and not has_change(repo, patch, path, after):
                kept[path] = changed[path].old
    return kept


def has_change(repo: Repository, patch: Patch, path: str, tree: str) -> bool:
    """Whether a file of `tree` has the lines that a patch adds to it, and not those that the patch takes away."""
    change = repo.diffs.of(patch.commit).get(path)
    if change is None:
        return False
    old, new = (
        set(repo.objects.read(side.id).split(b"\n")) if side and side.is_file else set[bytes]() for side in change
    )
    now = set(repo.objects.read_file(tree, path).split(b"\n"))
    return new - old <= now and not (old - new) & now and (old != new or repo.objects.entry(tree, path) == change.new)
