"""Fitting a selection to a branch, so that its commits take back only what the branch copied from them.

One commit may take back what an earlier one tried, where the branch has the same lines. If it has them as a copy, they
must go, and picking one by one does that. If they are its own, they must stay, and picking the net change does that.
Content can't tell the two apart, so where no message does either, the lines are disputed and a person must say.
"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import reduce
from io import BytesIO
from typing import Literal, NamedTuple

from ...core.git import Commit, Entry, Repository, signed_lines
from . import messages
from .presence import Claims, Verdict, judge_picks
from .selection import Selection, Whole
from .take_backs import Branch, TakenBack, is_telling, opposite

_Source = Literal["copy", "own", "unknown"]
_Found = list[tuple[TakenBack, _Source]]


class DisputedLines(NamedTuple):
    """Lines of a file that the picks take back, and that the target may have as a change of its own."""

    path: str
    # The target's commit that brought them, or its tip if none did.
    commit: str
    subject: str
    # What the picks would do: each line behind a - if it goes, or a + if it comes back.
    lines: tuple[str, ...]


class Answers(NamedTuple):
    """What a person says about commits of the targets, by their ids."""

    own: Set[str] = frozenset()
    copies: Set[str] = frozenset()


class Fitted(NamedTuple):
    """A selection as it is to be picked for one branch."""

    selection: Selection
    # The verdict on each pick that changes anything, by its id.
    verdicts: Mapping[str, Verdict]
    # The files that a pick has the net change of, or leaves to a later pick that has, by its id.
    gathered: Mapping[str, tuple[str, ...]]
    # While there are any, the picks are not to be trusted.
    disputed: tuple[DisputedLines, ...]


def judge_selection(repo: Repository, selection: Selection, tip: str, answers: Answers | None = None) -> Fitted:
    """Fit a selection to the branch at `tip`, and judge its picks."""
    return _Fitting(repo, selection, tip, answers or Answers()).result()


class _Fitting:
    """The picks of a selection while they are being fitted: first each pull request or merge, then each file."""

    def __init__(self, repo: Repository, selection: Selection, tip: str, answers: Answers) -> None:
        self._repo = repo
        self._selection = selection
        self._tip = tip
        self._answers = answers
        self._branch = Branch(repo, tip)
        self._claims = Claims(repo, selection, tip)
        self._judged = selection.picks
        self._verdicts = judge_picks(repo, selection, tip)
        self._kept: dict[str, tuple[str, ...]] = {}
        self._gathered: dict[str, tuple[str, ...]] = {}
        self._disputed: dict[tuple[str, str], list[bytes]] = {}

    def result(self) -> Fitted:
        """Fit the picks, and return them with their verdicts."""
        for whole in self._selection.wholes:
            self._fit_whole(whole)
        self._judge()
        self._fit_files()
        self._judge()
        # A net change may be empty, and then git has nothing to judge.
        kept = {net: self._verdicts.get(net, Verdict())._replace(taken_back=paths) for net, paths in self._kept.items()}
        disputed = (
            DisputedLines(path, commit, self._repo.objects.commit(commit).subject, _as_diff(lines))
            for (path, commit), lines in self._disputed.items()
        )
        return Fitted(self._selection, self._verdicts | kept, self._gathered, tuple(disputed))

    def _judge(self) -> None:
        if self._judged != self._selection.picks:
            self._judged, self._verdicts = self._selection.picks, judge_picks(self._repo, self._selection, self._tip)

    def _fit_whole(self, whole: Whole) -> None:
        """Take a pull request or a merge as one commit if all that it takes back is the branch's own."""
        ids = [pick.id for pick in self._selection.picks]
        start = ids.index(whole.commits[0]) if whole.commits[0] in ids else 0
        stop = start + len(whole.commits)
        if tuple(ids[start:stop]) != whole.commits:
            return
        picks = self._selection.picks[start:stop]
        net = self._net_of_whole(whole.net, picks)
        taken_back = self._branch.taken_back(self._selection.picks[:start], picks, net, list(self._files(picks)))
        found: _Found = [(one, self._source(one, picks, net)) for one in taken_back]
        if found and all(source == "own" for _, source in found):
            self._selection = _with_net(self._selection, start, stop, net)
            self._kept[net.id] = tuple(dict.fromkeys(self._path(one.names) for one, _ in found))
        else:
            self._settle(range(start, stop), net, found)

    def _fit_files(self) -> None:
        """Settle each file that several picks change. Files that have the same picks are tried together."""
        by_picks: dict[tuple[int, ...], list[tuple[str, ...]]] = {}
        for names, places in self._files(self._selection.picks).items():
            by_picks.setdefault(places, []).append(names)
        for places, files in by_picks.items():
            picks = [self._selection.picks[at] for at in places]
            net, guessed = _net_of(self._repo, picks)
            found: _Found = [
                (one, self._source(one, picks)) for one in self._branch.taken_back((), picks, net, files, guessed)
            ]
            # Where the branch has only other lines than the picks', it is for their conflict to ask a person.
            at_stake = {one.names for one, source in found if source == "own" or (one.writers and source != "copy")}
            found = [(one, source) for one, source in found if one.writers or one.names in at_stake]
            if paths := {self._path(one.names) for one, source in found if source == "own" and guessed & {*one.names}}:
                raise messages.CANNOT_KEEP(paths=sorted(paths))
            self._settle(places, net, found)

    def _is_present(self, pick: Commit) -> bool:
        return pick.id not in self._verdicts or self._verdicts[pick.id].is_present

    def _files(self, picks: Sequence[Commit]) -> dict[tuple[str, ...], tuple[int, ...]]:
        """Return the files that several picks change, of which any has something to bring, with the places of those."""
        if len(picks) < 2 or all(map(self._is_present, picks)):
            return {}
        files = self._branch.files(picks).items()
        return {names: places for names, places in files if not all(self._is_present(picks[at]) for at in places)}

    def _source(self, taken: TakenBack, picks: Sequence[Commit], whole: Commit | None = None) -> _Source:
        """Return why the branch has a line. `whole` is the net change of the picks, if they were merged as one."""
        origin = self._origin(taken)
        if origin in self._answers.own or origin in self._answers.copies:
            return "own" if origin in self._answers.own else "copy"
        if any(copy in taken.origins for pick in taken.writers or picks for copy in self._claims.to(pick)):
            return "copy"
        # What a pull request only tried was never on its base branch, so only a copy of more of it is a suspect.
        if whole and not (taken.writers and taken.origins and self._has_part(origin, whole)):
            return "own"
        return "unknown"

    def _origin(self, taken: TakenBack) -> str:
        return taken.origins[-1] if taken.origins else self._tip

    def _has_part(self, commit_id: str, net: Commit) -> bool:
        """Return whether a commit of the branch makes any of the edits of a net change."""
        branch, commit = self._branch, self._repo.objects.commit(commit_id)
        paths = branch.paths(commit) & branch.paths(net)
        shared = (branch.changed_lines(commit, [path]) & branch.changed_lines(net, [path]) for path in paths)
        return any(is_telling(line) for lines in shared for line in lines)

    def _settle(self, places: Sequence[int], net: Commit, found: _Found) -> None:
        """Note the disputed lines, and give each file in which the branch has lines of its own its net change."""
        disputed: dict[tuple[str, str], list[bytes]] = {}
        for one, source in found:
            if source == "unknown":
                disputed.setdefault((self._path(one.names), self._origin(one)), []).append(one.line)
        self._disputed |= disputed
        for names in dict.fromkeys(one.names for one, _ in found):
            own = {one.line for one, source in found if one.names == names and source == "own"}
            copies = [one for one, source in found if one.names == names and source != "own"]
            if own:
                self._gather(places, self._with_copies(net, names, {one.line for one in copies}, own), names)
                continue
            for writer in dict.fromkeys(one.writers[0].id for one in copies if one.writers):
                self._start_from_copies(writer, names, {one.line for one in copies})

    def _start_from_copies(self, pick_id: str, names: Sequence[str], copied: Set[bytes]) -> None:
        """Let a pick of which the branch has a part start from that part, as far as later picks take it back.

        Git must confirm that the result is the same. The net change, which the proof expects, then takes it back too.
        """
        objects, picks = self._repo.objects, list(self._selection.picks)
        at = next(at for at, pick in enumerate(picks) if pick.id == pick_id)
        pick, parent = picks[at], objects.parent_tree(picks[at])
        if self._is_present(pick) or self._verdicts[pick.id].follows:
            return
        name = next((name for name in names if objects.file(parent, name)), self._path(names))
        entry, on_tip = objects.file(parent, name), objects.file(self._tip, self._path(names))
        *hunks, _ = self._branch.hunks(parent, pick.tree, names)
        if not (entry and on_tip and hunks) and on_tip == self._branch.entry(pick.tree, names):
            entry = on_tip
        elif entry and on_tip and hunks:
            old, now = objects.read(entry.id), objects.read(on_tip.id)
            lines = BytesIO(old).readlines()
            for hunk in (hunk for hunk in reversed(hunks) if signed_lines([hunk]) & copied):
                edited = [*lines[: hunk.old.start], *(line + b"\n" for line in hunk.added), *lines[hunk.old.stop :]]
                if self._repo.merges.merge_cleanly(old, now, b"".join(edited)) == now:
                    lines = edited
            entry = Entry(entry.mode, objects.write("blob", b"".join(lines)))
        if (tree := objects.edit_tree(parent, {name: entry})) not in (parent, pick.tree):
            picks[at] = replace(pick, parents=(objects.scaffold(tree, *pick.parents),))
            if self._branch.after(picks) == self._branch.after(self._selection.picks):
                self._selection = self._selection._replace(picks=picks)

    def _with_copies(self, net: Commit, names: Sequence[str], copied: Set[bytes], own: Set[bytes]) -> Commit:
        """Return a net change that starts from a file with the `copied` lines of the branch, and so takes those back.

        Where these are mixed with other lines of the branch, the file is like neither side, so git sees a conflict.
        """
        objects, parent = self._repo.objects, self._repo.objects.parent_tree(net)
        if not copied:
            return net
        name = next((name for name in names if objects.file(parent, name)), self._path(names))
        old, on_tip = objects.file(parent, name), objects.file(self._tip, self._path(names))
        lines = BytesIO(objects.read_file(parent, name)).readlines()
        *hunks, facts = self._branch.hunks(parent, self._tip, names)
        for hunk in reversed(hunks):
            signed = signed_lines([hunk])
            if signed & copied:
                stay = [line for line in hunk.removed if is_telling(line) and b"-" + line not in copied]
                come = [line for line in hunk.added if not is_telling(line) or b"+" + line in copied]
                # The branch has these both ways, and this place may be either.
                both = [line[1:] for line in sorted(signed & copied & own)]
                lines[hunk.old.start : hunk.old.stop] = [line + b"\n" for line in (*stay, *come, *both)]
        entry = on_tip if signed_lines([facts]) & copied else old or on_tip
        if entry and hunks:
            entry = Entry(entry.mode, objects.write("blob", b"".join(lines)))
        return replace(net, parents=(objects.scaffold(objects.edit_tree(parent, {name: entry})),))

    def _gather(self, places: Sequence[int], net: Commit, names: Sequence[str]) -> None:
        """Take a file's changes out of some picks, and give its net change to the last that had any."""
        objects, picks = self._repo.objects, list(self._selection.picks)
        changing = [at for at in places if self._branch.paths(picks[at]) & set(names)]

        def with_file(tree: str, source: str) -> str:
            return objects.edit_tree(tree, {name: objects.file(source, name) for name in names})

        for at in changing:
            pick, parent = picks[at], objects.parent_tree(picks[at])
            if at == changing[-1]:
                before = objects.scaffold(with_file(parent, objects.parent_tree(net)), *pick.parents)
                picks[at] = replace(pick, parents=(before,), tree=with_file(pick.tree, net.tree))
            else:
                picks[at] = replace(pick, tree=with_file(pick.tree, parent))
            self._gathered[pick.id] = tuple(dict.fromkeys((*self._gathered.get(pick.id, ()), self._path(names))))
        self._selection = self._selection._replace(picks=picks)

    def _path(self, names: Sequence[str]) -> str:
        """Return the name that a file has on the branch."""
        return next((name for name in names if self._repo.objects.file(self._tip, name)), names[0])

    def _net_of_whole(self, net: Commit, picks: Sequence[Commit]) -> Commit:
        """Return the net change of some picks, without the paths that were taken out of them."""
        repo = self._repo
        if self._selection.trimmed.isdisjoint(pick.id for pick in picks):
            return net
        kept, parent = {path for pick in picks for path in self._branch.paths(pick)}, repo.objects.parent_tree(net)
        edits = {path: new for path, (_, new) in repo.diffs.between(parent, net.tree).items() if path in kept}
        return replace(net, tree=repo.objects.edit_tree(parent, edits))


def _as_diff(lines: Sequence[bytes]) -> tuple[str, ...]:
    """Return the lines of a diff that undoes some signed lines, with the removed ones first."""
    undoing = sorted(map(opposite, lines), key=lambda line: line.startswith(b"+"))
    return tuple(line.decode(errors="replace").removesuffix("\r") for line in undoing)


def _net_of(repo: Repository, picks: Sequence[Commit]) -> tuple[Commit, set[str]]:
    """Return the change of some picks as one commit, and the paths in which that is only a guess.

    It is without what came between the picks, and with those that were made beside the last, as on another branch.
    """
    objects, merges, last = repo.objects, repo.merges, picks[-1]
    guessed: set[str] = set()

    def applied(before: str, after: str, tree: str) -> str:
        merge = merges.pick(objects.commit(objects.scaffold(after)), tree, before)
        guessed.update(merge.paths)
        return merges.take_side(merge, "theirs")

    end = last.tree
    for pick in picks[:-1]:
        if not repo.history.is_ancestor(pick.id, last.id):
            end = applied(objects.parent_tree(pick), pick.tree, end)
    start = reduce(lambda tree, pick: applied(pick.tree, objects.parent_tree(pick), tree), reversed(picks), end)
    # The net change is exact only where the picks themselves lead from its start to its end.
    replayed = reduce(lambda tree, pick: applied(objects.parent_tree(pick), pick.tree, tree), picks, start)
    guessed.update(repo.diffs.between(replayed, end))
    return replace(last, parents=(objects.scaffold(start),), tree=end), guessed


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
