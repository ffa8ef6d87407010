"""The expected tree: the fork's whole change, merged onto the new base by git alone.

Where git reports a conflict, the tree has upstream's side, and what the fork did there is kept beside it. The result is
still expected to make that change.
"""

from collections.abc import Iterator, Set
from typing import NamedTuple

from ...core.git import Changes, Entry, Region, Repository, Stages
from ...core.go.derived import is_derived
from .claim import Claim
from .empty_files import revived_empty_files
from .lines import LineReader, Lines, is_source, properties, split


class Clash(NamedTuple):
    """One place at which the fork and upstream both changed a file, with its lines in each version."""

    base: Lines
    upstream: Lines
    fork: Lines


class Expected(NamedTuple):
    """What the result should be."""

    tree: str
    # The conflicts, by path. Those of a file that was not merged line by line are in `whole_files` instead.
    clashes: dict[str, list[Clash]]
    whole_files: dict[str, list[Stages]]
    # The paths that the fork changes.
    changed: set[str]
    # The trees before and after each change that was merged, in order.
    merged: list[tuple[str, str]]


def expected_tree(repo: Repository, claim: Claim, left_out: Set[str]) -> Expected:
    """Merge the change that the patches make onto the new base. People chose to drop the patches `left_out`."""
    tree = repo.objects.commit(claim.plan.onto.commit).tree
    expected = Expected(tree, {}, {}, set(), _fork_changes(repo, claim))
    for before, after in expected.merged:
        changes = repo.diffs.between(before, after)
        expected.changed.update(changes)
        if unwanted := _dropped_vendoring(repo, claim, changes, left_out):
            after = repo.objects.edit_tree(after, unwanted)
        merge = repo.merges.plain(before, tree, after)
        edits: dict[str, Entry | None] = dict.fromkeys(revived_empty_files(repo, changes, before, tree, after))
        for path, own_name in merge.own_names.items():
            stages = merge.conflicts[path]
            if path != own_name:
                # The file clashes with a folder, so the tree can't have it.
                edits[path] = None
                expected.clashes.setdefault(own_name, []).append(_moved_aside(repo, own_name, stages))
            elif regions := regions_of(repo, path, stages):
                edits[path] = _with_upstreams_side(repo, regions, stages)
                expected.clashes.setdefault(path, []).extend(_clashes(path, regions, stages))
            elif any(stages):
                edits[path] = stages.ours
                expected.whole_files.setdefault(path, []).append(stages)
        tree = repo.objects.edit_tree(merge.tree, edits) if edits else merge.tree
    return expected._replace(tree=tree)


def clashes_of(repo: Repository, path: str, stages: Stages) -> list[Clash]:
    """Return the conflicts of a file. One that is not merged line by line is a single conflict."""
    if regions := regions_of(repo, path, stages):
        return list(_clashes(path, regions, stages))
    return [Clash(*(LineReader(repo).of(path, side) for side in stages))]


def _fork_changes(repo: Repository, claim: Claim) -> list[tuple[str, str]]:
    """Return the trees before and after each change that is to be merged, in order.

    A fork is one change. Of single commits, each run that was made one on top of the other is one, except that a
    dropped commit stands alone: if the target has a commit already, a later one that reverts it has work to do. Those
    that the plan itself drops are no change to make, since a backport proves their presence before it plans.
    """
    objects, plan = repo.objects, claim.plan
    if plan.fork:
        return [(_shared_tree(repo, claim), objects.commit(plan.branch.commit).tree)]
    changes: list[tuple[str, str]] = []
    may_extend = False
    for planned, patch in zip(plan.patches, claim.patches, strict=True):
        if planned.action == "drop":
            may_extend = False
            continue
        commit = objects.commit(patch.commit)
        before = objects.parent_tree(commit)
        if may_extend and patch.action != "drop" and changes[-1][1] == before:
            before, _ = changes.pop()
        changes.append((before, commit.tree))
        may_extend = patch.action != "drop"
    return changes


def _shared_tree(repo: Repository, claim: Claim) -> str:
    """Return the fork point's tree, with the branches that both the fork and upstream have merged since.

    Git does the same where two commits have several merge bases. A base that conflicts is left out.
    """
    plan, history, objects = claim.plan, repo.history, repo.objects
    tree = objects.commit(plan.fork_point).tree
    # The commits of such a branch are among the patches, as upstream's.
    if not any(patch.reason == "upstream" for patch in plan.patches):
        return tree
    for other in history.merge_bases(plan.branch.commit, plan.onto.commit):
        bases = history.merge_bases(plan.fork_point, other) if other != plan.fork_point else []
        if bases and other not in bases:
            merge = repo.merges.plain(objects.commit(bases[0]).tree, tree, objects.commit(other).tree)
            tree = tree if merge.conflicts else merge.tree
    return tree


def _dropped_vendoring(repo: Repository, claim: Claim, changes: Changes, left_out: Set[str]) -> dict[str, Entry | None]:
    """Return the old version of each derived file that only the patches `left_out` have changed.

    Merging thousands of vendored files, only to strike out every line again, would take longer than the rebase.
    """
    written = {(path, new) for patch in left_out for path, (_, new) in repo.diffs.of(patch).items() if is_derived(path)}
    others = (patch.commit for patch in claim.live_patches if written and patch.commit not in left_out)
    wanted = {path for patch in others for path in repo.diffs.of(patch)}
    return {path: old for path, (old, new) in changes.items() if (path, new) in written and path not in wanted}


def regions_of(repo: Repository, path: str, stages: Stages) -> list[bytes | Region] | None:
    """Merge a conflicted file line by line, or return None if it is to be compared as a whole."""
    # Each merge takes a process, and `vendor` may have thousands of conflicts that nothing will look into.
    if not is_source(path):
        return None
    if not (stages.ours and stages.theirs and all(side is None or side.is_file for side in stages)):
        return None
    base, ours, theirs = (repo.objects.read(side.id) if side else b"" for side in stages)
    return None if b"\0" in base + ours + theirs else repo.merges.regions(base, ours, theirs)


def _with_upstreams_side(repo: Repository, regions: list[bytes | Region], stages: Stages) -> Entry:
    assert stages.ours is not None
    text = b"".join(region.ours if isinstance(region, Region) else region for region in regions)
    return Entry(stages.ours.mode, repo.objects.write("blob", text))


def _clashes(path: str, regions: list[bytes | Region], stages: Stages) -> Iterator[Clash]:
    """Yield the conflicts of a file that was merged line by line. Its properties count as one."""
    yield Clash(*map(properties, stages))
    yield from (Clash(*(split(path, text) for text in region)) for region in regions if isinstance(region, Region))


def _moved_aside(repo: Repository, path: str, stages: Stages) -> Clash:
    """Return a clash that expects a file of either side, although the tree lacks it."""
    return Clash((), (), LineReader(repo).of(path, stages.theirs or stages.ours))
