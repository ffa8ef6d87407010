"""A branch as a straight line of commits on its base, which ends in the branch's own tree."""

from collections.abc import Callable
from dataclasses import replace

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ...core.text import listing, short
from ..series.find import find_series
from ..series.subject_tags import TagReader


def straighten(repo: Repository, base: str, branch: str, settings: RebaseSettings, notes: list[str]) -> list[Commit]:
    objects, tip = repo.objects, repo.objects.commit(branch)
    repo.merges.take_attributes(base, repo.diffs.between(base, branch))
    series = find_series(repo, base, branch, base, TagReader(settings))
    if old_copies := len(series.patches) - len(series.live):
        notes.append(f"Left out, as merges replaced them: {old_copies} old copies of patches.")
    line = [objects.commit(base)]
    for commit in series.live:
        merge = repo.merges.pick(commit, line[-1].tree)
        if merge.conflicts:
            notes.append(f"{short(commit.id)} was merged by hand in {listing(merge.paths)}; its file has its own side.")
        tree = repo.merges.settle(merge, "theirs")
        line.append(objects.commit(objects.write_commit(replace(commit, tree=tree, parents=(line[-1].id,)))))
    if changed := list(repo.diffs.between(line[-1].tree, tip.tree)):
        notes.append(f"A last patch holds what merge commits changed in {listing(changed)}.")
        message = f"{settings.tag_prefix}: <carry>: changes made in merge commits\n".encode()
        line.append(objects.commit(objects.write_commit(replace(tip, parents=(line[-1].id,), message=message))))
    return line[1:]


def without(repo: Repository, series: list[Commit], base: str, is_own: Callable[[str], bool]) -> list[Commit]:
    """Less the changes to the export's own files, for a fork that commits them on its branch."""
    objects, line = repo.objects, [repo.objects.commit(base)]
    paths = {path for commit in series for path in repo.diffs.of(commit.id) if is_own(path)}
    undo = {path: objects.file(base, path) for path in paths}
    for commit in series if undo else ():
        tree = objects.edit_tree(commit.tree, undo)
        if tree != line[-1].tree or not repo.diffs.of(commit.id):
            line.append(objects.commit(objects.write_commit(replace(commit, tree=tree, parents=(line[-1].id,)))))
    return line[1:] if undo else series
