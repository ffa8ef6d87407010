"""Finding the old copies of patches that a real merge has left in a fork's history.

Some forks pick their series onto the new tag and then merge the old branch for real, not with `-s ours`:

    v1 --- A --- B --- C ---.       the old side
     |                       M
    v2 --- A' --- B' -------'       the new side

A and B are superseded by their copies. C has no copy, so the tree of M decides. If M has C's changes, C reached the
fork through the merge and is still live. Otherwise that rebase left it out, and it is superseded too.

The old side also holds the copies of every earlier rebase, and patches that the new side has since squashed or
rewritten. Of a patch's copies at most one stays live, and a commit that left no line in M stays only if a later one
does not apply without it.

A wrong guess here loses nothing, because `merge_changes` compares the live patches with the fork's tree afterwards.
"""

from ...core.git import Commit, Repository, signed_lines
from ...core.notes import Note
from . import messages
from .graph import CommitGraph
from .subject_tags import TagReader


def find_replaced_copies(repo: Repository, graph: CommitGraph, live: set[str], reader: TagReader) -> dict[str, Note]:
    """Return the evidence for each commit among `live` that a newer pick of the series has replaced."""
    replaced: dict[str, Note] = {}

    def live_patches(side: str, other_side: str) -> list[Commit]:
        commits = (graph.commits[commit] for commit in graph.only_in(side, other_side) if commit in live)
        return [commit for commit in commits if len(commit.parents) < 2 and commit.id not in replaced]

    for merge in graph.merges():
        if merge.id not in live or len(merge.parents) != 2:
            continue
        # Only the merge of a rebase has one side on the old base and one that is not. They come in either order.
        old_tip, new_tip = merge.parents
        if graph.is_on_old_base(old_tip) == graph.is_on_old_base(new_tip):
            continue
        if graph.is_on_old_base(old_tip):
            old_tip, new_tip = new_tip, old_tip
        old_side = live_patches(old_tip, new_tip)
        copies = _copies_by_title(old_side, live_patches(new_tip, old_tip), reader)
        # Without a single copy, the series was not picked again. The fork merged upstream, or an old pull request.
        if copies:
            replaced |= _replaced_in_merge(repo, _MergeGain(repo, merge, old_tip, new_tip), old_side, copies)
    return replaced


def _copies_by_title(old_side: list[Commit], new_side: list[Commit], reader: TagReader) -> dict[str, Commit]:
    """Map each old commit's id to the new commit with the same title, if there is one. Their tags may differ."""
    new_by_title = {reader.read(commit.subject).title: commit for commit in new_side}
    old_titles = {commit.id: reader.read(commit.subject).title for commit in old_side}
    return {commit: new_by_title[title] for commit, title in old_titles.items() if title in new_by_title}


def _replaced_in_merge(
    repo: Repository, gain: "_MergeGain", old_side: list[Commit], copies: dict[str, Commit]
) -> dict[str, Note]:
    """Return the evidence for each commit of a merge's old side, given newest first, that is no longer live."""
    repo.diffs.load(commit.id for commit in old_side)
    replaced: dict[str, Note] = {}
    live: set[str] = set()
    # The commits that may have been overwritten by a live one, which then builds on them.
    groundwork: list[str] = []
    live_paths: set[str] = set()
    newest_copies: dict[tuple[bytes, str], str] = {}
    for commit in old_side:
        paths = repo.diffs.of(commit.id).keys()
        copy = copies.get(commit.id)
        # A cherry-pick keeps the author and the author's date, so this tells a copy from a mere repeat of the title.
        identity = commit.author, commit.subject
        if copy and copy.author == commit.author:
            replaced[commit.id] = messages.PICKED_AGAIN(copy=copy.id)
        elif identity in newest_copies:
            replaced[commit.id] = messages.PICKED_AGAIN(copy=newest_copies[identity])
        elif gain.includes(commit):
            live.add(commit.id)
            live_paths |= paths
            newest_copies[identity] = commit.id
        else:
            replaced[commit.id] = messages.REPLACED_BY_MERGE(merge=gain.merge.id)
            if copy is None and live_paths & paths:
                groundwork.append(commit.id)
                live_paths |= paths
    for commit in _needed_groundwork(repo, gain.new_tip, old_side, live, groundwork):
        del replaced[commit]
    return replaced


def _needed_groundwork(
    repo: Repository, new_tip: str, old_side: list[Commit], live: set[str], groundwork: list[str]
) -> list[str]:
    """Return the fewest of the newest commits of `groundwork` with which the `live` ones apply on the new side."""

    def applies(commits: set[str]) -> bool:
        tree = repo.objects.commit(new_tip).tree
        for commit in reversed(old_side):
            if commit.id in commits:
                merge = repo.merges.pick(commit, tree)
                if merge.conflicts:
                    return False
                tree = merge.tree
        return True

    choices = (groundwork[:count] for count in range(len(groundwork) + 1)) if groundwork else ()
    return next((choice for choice in choices if applies({*live, *choice})), list[str]())


class _MergeGain:
    """What a merge has beyond its new side, and so took from its old side."""

    def __init__(self, repo: Repository, merge: Commit, old_tip: str, new_tip: str) -> None:
        self._repo = repo
        self.merge = merge
        self.new_tip = new_tip
        changes = repo.diffs.between(new_tip, merge.id)
        hunks = repo.diffs.hunks(new_tip, merge.id, changes)
        self._lines = {path: signed_lines(hunks[path]) for path in changes}
        # The old side's commits know a file that has since moved by its old name.
        renames = repo.diffs.renames(old_tip, merge.id)
        self._lines |= {old: self._lines[new] for old, new in renames.items() if new in changes}

    def includes(self, commit: Commit) -> bool:
        """Return whether the merge took a changed line from at least half of the commit's files.

        If it took less, that remainder is carried with the other changes that were made in merge commits.
        """
        changes = self._repo.diffs.of(commit.id)
        shared = {path: change for path, change in changes.items() if path in self._lines}
        hunks = self._repo.diffs.hunks(self._repo.objects.parent_tree(commit), commit.tree, shared)
        # Without lines to compare, as in a binary file, the path alone must count.
        taken = [path for path in shared if not hunks[path] or signed_lines(hunks[path]) & self._lines[path]]
        return bool(taken) and len(taken) >= len(changes) / 2
