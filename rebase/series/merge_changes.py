"""Finding what merge commits changed by hand, which picking the patches alone would lose.

The series is replayed on its own base. Whatever then differs from the fork's real tree is in no patch.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ...core.git import Commit, Draft, Entry, Repository
from ...core.notes import Note
from . import messages

# By this title, the patch is known again in an exported series.
MERGE_CHANGES_TITLE = "changes made in merge commits"


class MergeChanges(NamedTuple):
    """The changes that the fork's tree has and its patches lack."""

    # A synthetic commit with those that can be carried like a patch. None if there are none.
    commit: Commit | None
    # Notes that name the files whose changes cannot be carried.
    notes: list[Note]
    # The patches that came out empty in the replay.
    adding_nothing: set[str]


def find_merge_changes(
    repo: Repository, fork_point: str, live: Iterable[Commit], branch: str, onto: str, tag_prefix: str
) -> MergeChanges:
    """Replay the live patches on the fork point, and return how the tree of `branch` differs from the result."""
    tree = repo.objects.commit(fork_point).tree
    conflicted: set[str] = set()
    adding_nothing: set[str] = set()
    for commit in live:
        merge = repo.merges.pick(commit, tree)
        if merge.tree == tree and not merge.conflicts:
            adding_nothing.add(commit.id)
        conflicted |= merge.conflicts.keys()
        tree = repo.merges.take_side(merge, "theirs")
    tip = repo.objects.commit(branch)
    differences = repo.diffs.between(tree, tip.tree) if tree != tip.tree else {}

    # Where the replay had a conflict, an earlier merge had one too. The difference there is only that between a
    # person's resolution and the arbitrary one above. It makes sense as a patch only if the rebase resolves the
    # conflict in the same way, as the rule `fork-only` does in a file that upstream has not changed.
    file = repo.objects.file
    conflicted = {path for path in conflicted & differences.keys() if file(fork_point, path) != file(onto, path)}
    notes: list[Note] = []
    if resolved_by_hand := sorted(conflicted):
        notes.append(
            messages.EARLIER_MERGES_RESOLVED_BY_HAND(paths=resolved_by_hand, fork_point=fork_point, tip=branch)
        )
    edits = {path: change.new for path, change in differences.items() if path not in conflicted}
    return MergeChanges(_synthetic_commit(repo, tree, edits, tip, tag_prefix) if edits else None, notes, adding_nothing)


def _synthetic_commit(
    repo: Repository, tree: str, edits: dict[str, Entry | None], tip: Commit, tag_prefix: str
) -> Commit:
    """Write a commit that makes the edits to a tree. It has the tip's author and dates, so its id is reproducible."""
    message = (
        f"{tag_prefix}: <carry>: {MERGE_CHANGES_TITLE}\n\n"
        f"The fork had these changes at {tip.id},\nand none of its patches held them.\n"
    )
    draft = Draft(
        tree=repo.objects.edit_tree(tree, edits),
        parents=(repo.objects.scaffold(tree),),
        author=tip.author,
        committer=tip.committer,
        message=message.encode(),
        encoding=tip.encoding,
    )
    return repo.objects.commit(repo.objects.write_commit(draft))
