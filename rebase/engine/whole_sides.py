"""Resolutions that take a file whole from one side, as `git checkout --ours` and `--theirs` do.

People often mean only the conflicts by that, but it also discards what git had merged of the other side.
"""

from ...core.git import Entry, Repository, Stages
from ..model import Patch


def taken_whole(repo: Repository, patch: Patch, tip: str, resolved: str) -> list[str]:
    """Return the conflicted files of a patch on `tip` in which the tree `resolved` discards changes in that way."""
    objects, commit = repo.objects, repo.objects.commit(patch.commit)
    sides = (objects.parent_tree(commit), objects.tree_id(tip), commit.tree)
    stages = {path: Stages(*(objects.file(side, path) for side in sides)) for path in patch.conflicts}
    if any(not (one.base or (one.ours and one.theirs)) for one in stages.values()):
        # One side has renamed a file, so only git's merge knows its three versions.
        stages = {path: one for path, one in repo.merges.plain(*sides).conflicts.items() if path in stages}
    return [path for path, one in stages.items() if _discards_more(repo, one, objects.file(resolved, path))]


def _discards_more(repo: Repository, stages: Stages, chosen: Entry | None) -> bool:
    """Return whether a file is one side's, and differs from the merge with that side of each conflict."""
    files = [one for one in stages if one and one.is_file]
    if chosen is None or len(files) < len(stages) or chosen not in (stages.ours, stages.theirs):
        return False
    regions = repo.merges.regions(*(repo.objects.read(one.id) for one in files)) or []
    is_ours = chosen == stages.ours
    parts = (part if isinstance(part, bytes) else part.ours if is_ours else part.theirs for part in regions)
    return bool(regions) and b"".join(parts) != repo.objects.read(chosen.id)
