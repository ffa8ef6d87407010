"""Comparing the commits of a selection with git's pick of their net change.

The two differ where one commit takes back what an earlier one tried, and the target has a change of its own in that
place. Picked one by one, the commits remove the target's change. Their net change leaves it alone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce

from ...core.git import Commit, Repository, signed_lines
from ...core.notes import Note
from . import messages
from .presence import Claims, Verdict, judge_picks
from .selection import Selection


def judge_selection(repo: Repository, selection: Selection, tip: str) -> tuple[Selection, dict[str, Verdict]]:
    """Return the selection as it is to be picked for a branch, and the verdict on each of its picks.

    A pull request or a merge is taken as one commit if its own commits would do more to the branch than it does,
    unless they only take back what the branch copied from them.
    """
    verdicts = judge_picks(repo, selection, tip)
    fitted, replay = selection, _Replay(repo, tip)
    claims = Claims(repo, selection, tip)
    kept: dict[str, tuple[str, ...]] = {}
    for whole in selection.wholes:
        ids = [pick.id for pick in fitted.picks]
        start = ids.index(whole.commits[0]) if whole.commits[0] in ids else 0
        stop = start + len(whole.commits)
        is_present = all(verdicts[commit].is_present for commit in whole.commits if commit in verdicts)
        if is_present or tuple(ids[start:stop]) != whole.commits:
            continue
        picks = fitted.picks[start:stop]
        net = _net_change(repo, whole.net, picks, selection)
        paths = replay.disagreeing(fitted.picks[:start], picks, net) if _reworked_paths(repo, picks) else []
        if paths and not _was_copied(repo, claims, replay, fitted.picks[:start], picks, net):
            fitted = _with_net(fitted, start, stop, net)
            kept[net.id] = tuple(paths)
    if kept:
        verdicts = judge_picks(repo, fitted, tip)
        # A net change may be empty, and then git has nothing to judge.
        verdicts |= {net: verdicts.get(net, Verdict())._replace(taken_back=paths) for net, paths in kept.items()}
    return fitted, verdicts


def _was_copied(
    repo: Repository,
    claims: Claims,
    replay: "_Replay",
    earlier: Sequence[Commit],
    picks: Sequence[Commit],
    net: Commit,
) -> bool:
    """Return whether lines that the picks take back came to the branch with a commit that says it is a copy of one."""
    taken_back = replay.lines_taken_back(earlier, picks, net)
    for copy in map(repo.objects.commit, dict.fromkeys(copy for pick in picks for copy in claims.to(pick))):
        before, after = (
            _Replay(repo, tree).lines_taken_back(earlier, picks, net)
            for tree in (repo.objects.parent_tree(copy), copy.tree)
        )
        if taken_back & (after - before):
            return True
    return False


def taken_back_notes(repo: Repository, picks: Sequence[Commit], tip: str) -> Iterator[Note]:
    """Name the files in which commits that were made one on top of the other do more than their net change."""
    replay = _Replay(repo, tip)
    for start, stop in _runs(repo, picks):
        run = picks[start:stop]
        if _reworked_paths(repo, run) and (paths := replay.disagreeing(picks[:start], run, _net_of_run(repo, run))):
            yield messages.TAKES_BACK(first=run[0].id, last=run[-1].id, paths=paths)


def _runs(repo: Repository, picks: Sequence[Commit]) -> list[tuple[int, int]]:
    """Return the start and stop of each run of picks whose last was made on top of all the others."""
    runs: list[tuple[int, int]] = []
    stop = len(picks)
    for start in reversed(range(len(picks))):
        goes_on = start > 0 and (
            _rests_on(repo, picks[start], picks[start - 1])
            or repo.history.is_ancestor(picks[start - 1].id, picks[stop - 1].id)
        )
        if not goes_on:
            runs.insert(0, (start, stop))
            stop = start
    return runs


def _net_of_run(repo: Repository, run: Sequence[Commit]) -> Commit:
    """Return a run's change as one commit, without what came between its picks, as from a merge of another branch."""
    objects, merges, tree = repo.objects, repo.merges, run[-1].tree
    for pick in reversed(run):
        before = objects.parent_tree(pick)
        if tree != pick.tree:
            before = merges.take_side(merges.pick(objects.commit(objects.scaffold(before)), tree, pick.tree), "theirs")
        tree = before
    return replace(run[-1], parents=(objects.scaffold(tree),))


def _rests_on(repo: Repository, later: Commit, earlier: Commit) -> bool:
    """Return whether a pick was made right on top of another, or on the merge that brought the other in."""
    return repo.objects.parent_tree(later) == earlier.tree


def _net_change(repo: Repository, net: Commit, picks: Sequence[Commit], selection: Selection) -> Commit:
    """Return the net change of some picks, without the paths that were taken out of them."""
    if selection.trimmed.isdisjoint(pick.id for pick in picks):
        return net
    kept, parent = {path for pick in picks for path in _paths(repo, pick)}, repo.objects.parent_tree(net)
    edits = {path: new for path, (_, new) in repo.diffs.between(parent, net.tree).items() if path in kept}
    return replace(net, tree=repo.objects.edit_tree(parent, edits))


def _with_net(selection: Selection, start: int, stop: int, net: Commit) -> Selection:
    """Return a selection with one commit in place of a run of its picks."""
    picks, first = selection.picks, selection.picks[start].id
    is_trimmed = not selection.trimmed.isdisjoint(pick.id for pick in picks[start:stop])
    return selection._replace(
        picks=[*picks[:start], net, *picks[stop:]],
        trimmed=selection.trimmed | {net.id} if is_trimmed else selection.trimmed,
        pull_of={**selection.pull_of, net.id: selection.pull_of[first]}
        if first in selection.pull_of
        else selection.pull_of,
        as_one=selection.as_one | {net.id},
    )


def _paths(repo: Repository, pick: Commit) -> set[str]:
    return set(repo.diffs.between(repo.objects.parent_tree(pick), pick.tree))


def _reworked_paths(repo: Repository, picks: Sequence[Commit]) -> list[str]:
    """Return the paths that several picks change. Only there can one take back what another did."""
    changes = Counter(path for pick in picks for path in _paths(repo, pick)) if len(picks) > 1 else Counter[str]()
    return [path for path, count in changes.items() if count > 1]


class _Replay:
    """Picks commits onto a branch's tree, each winning its conflicts. No pick is made twice."""

    def __init__(self, repo: Repository, tip: str) -> None:
        self._repo = repo
        self._tree = repo.objects.tree_id(tip)
        self._pick = cache(self._picked)

    def disagreeing(self, earlier: Sequence[Commit], picks: Sequence[Commit], net: Commit) -> list[str]:
        """Return the files that some picks leave otherwise than their net change does, after the `earlier` ones."""
        return sorted(self._repo.diffs.between(*self._results(earlier, picks, net)))

    def lines_taken_back(self, earlier: Sequence[Commit], picks: Sequence[Commit], net: Commit) -> set[bytes]:
        """Return the signed lines by which those files differ. A file that differs otherwise gives its path."""
        diffs, trees = self._repo.diffs, self._results(earlier, picks, net)
        changes = diffs.between(*trees)
        hunks = diffs.hunks(*trees, changes)
        return {line for path in changes for line in signed_lines(hunks[path]) or [ascii(path).encode()]}

    def _results(self, earlier: Sequence[Commit], picks: Sequence[Commit], net: Commit) -> tuple[str, str]:
        tree = reduce(self._pick, earlier, self._tree)
        return reduce(self._pick, picks, tree), self._pick(tree, net)

    def _picked(self, tree: str, pick: Commit) -> str:
        objects, merges = self._repo.objects, self._repo.merges
        # A pick's tree or parents may differ from those of the commit with its id.
        return merges.take_side(merges.pick(objects.commit(objects.write_commit(pick)), tree), "theirs")
