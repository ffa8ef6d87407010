"""Old copies that survive a real merge.

Some forks pick their series onto the new tag and then merge the old branch in for real, so every earlier copy of each
patch stays in history. What is called replaced here is checked afterwards against the fork's tree (see merge_changes).
"""

from ...core.git import Commit, Repository, signed_lines
from ...core.text import short
from .graph import Graph
from .subject_tags import TagReader


def replaced_copies(repo: Repository, graph: Graph, live: set[str], reader: TagReader) -> dict[str, str]:
    """The commits that a newer pick of the series replaces, each with the evidence."""
    replaced: dict[str, str] = {}

    def patches(ours: str, theirs: str) -> list[Commit]:
        commits = (graph.commits[commit] for commit in graph.only_in(ours, theirs))
        return [c for c in commits if len(c.parents) < 2 and c.id in live and c.id not in replaced]

    for merge in graph.merges():
        if merge.id not in live or len(merge.parents) != 2:
            continue
        old, fresh = sorted(merge.parents, key=graph.is_on_base)
        if graph.is_on_base(fresh) and not graph.is_on_base(old):
            replaced |= _replaced_by(repo, merge, fresh, patches(fresh, old), patches(old, fresh), reader)
    return replaced


def _replaced_by(
    repo: Repository, merge: Commit, fresh_tip: str, fresh: list[Commit], old: list[Commit], reader: TagReader
) -> dict[str, str]:
    """`fresh` and `old` are the two sides of `merge`, newest first."""
    picks = {reader.read(commit.subject).title: commit for commit in fresh}
    copy_of = {commit.id: picks.get(reader.read(commit.subject).title) for commit in old}
    if not any(copy_of.values()):
        return {}
    repo.diffs.load(commit.id for commit in old)
    gained = _Gain(repo, merge, fresh_tip)
    replaced: dict[str, str] = {}
    needed_paths: set[str] = set()
    for commit in old:
        paths = repo.diffs.of(commit.id).keys()
        copy = copy_of[commit.id]
        if copy and copy.author == commit.author:
            replaced[commit.id] = f"picked again as {short(copy.id)}"
        elif gained.owes_to(commit) or (not copy and needed_paths & paths):
            needed_paths |= paths
        else:
            replaced[commit.id] = f"merge {short(merge.id)} replaced it with a newer pick of the series"
    return replaced


class _Gain:
    """What a merge holds beyond its freshly picked side."""

    def __init__(self, repo: Repository, merge: Commit, fresh_tip: str) -> None:
        self._repo = repo
        changes = repo.diffs.between(fresh_tip, merge.id)
        hunks = repo.diffs.hunks(fresh_tip, merge.id, changes)
        self._lines = {path: signed_lines(hunks[path]) for path in changes}
        old_tip = next(parent for parent in merge.parents if parent != fresh_tip)
        renames = repo.diffs.renames(old_tip, merge.id)
        self._lines |= {old: self._lines[new] for old, new in renames.items() if new in changes}

    def owes_to(self, commit: Commit) -> bool:
        """Whether most of the commit's files show in the gain. A lesser remainder travels as a merge change."""
        changes = self._repo.diffs.of(commit.id)
        shared = {path: change for path, change in changes.items() if path in self._lines}
        hunks = self._repo.diffs.hunks(self._repo.objects.parent_tree(commit), commit.tree, shared)
        # Without lines to compare, as in a binary file, the path alone must count.
        showing = [path for path in shared if not hunks[path] or signed_lines(hunks[path]) & self._lines[path]]
        return bool(showing) and 2 * len(showing) >= len(changes)
