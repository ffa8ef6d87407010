"""The checks of `kfork patches check` that need the repository."""

from ...core.git import Repository
from ..model import Ref
from . import messages, series_file
from .folder import FileProblem, PatchFolder
from .importing import import_patches
from .manifest import FILE_NAME
from .own_files import own_paths


def check_series(repo: Repository, series: PatchFolder, base: Ref, branch: Ref | None) -> list[FileProblem]:
    """Check that a complete folder is as it was exported, applies on `base`, and gives the tree of `branch`."""
    problems = [FileProblem("patch-edited", file, messages.FILE_EDITED()) for file in series.edited_files()]
    commits, failure, remarks = import_patches(repo, series.patches, base.commit, fuzzy=bool(series.series_file))
    if failure:
        note = messages.FILE_FAILS(base=base.name, reason=failure.error)
        return [*problems, FileProblem("patch-fails", failure.file, note), *remarks]

    tree = repo.objects.commit(commits[-1]).tree
    manifest = series.manifest
    # An edit or another base would already explain a different tree.
    if not problems and manifest and manifest.base.commit == base.commit and manifest.tree != tree:
        problems.append(FileProblem("tree-differs", FILE_NAME, messages.TREE_DIFFERS()))
    if branch:
        own = own_paths(repo, series, (tree, branch.commit))
        changed = repo.diffs.between(tree, branch.commit)
        differing = [path for path in changed if path not in own and not _is_in_series(repo, series, path)]
        if differing:
            note = messages.EXPORT_STALE(branch=branch.name, paths=differing)
            problems.append(FileProblem("export-stale", series.patches[-1].name, note))
    return [*problems, *remarks]


def _is_in_series(repo: Repository, series: PatchFolder, path: str) -> bool:
    """Return whether a path of the repository is one of the folder's own files, which a branch may have committed."""
    if repo.root is None or not (repo.root / path).is_relative_to(series.path.resolve()):
        return False
    name = (repo.root / path).relative_to(series.path.resolve()).as_posix()
    if series.series_file:
        return name in (series_file.FILE_NAME, *series.series_file.patches, *series.series_file.commented_out)
    return any(name == patch.name for patch in series.patches)
