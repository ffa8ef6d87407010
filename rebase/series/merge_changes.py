"""What merge commits changed by hand, which picking the patches alone would lose.

The series is replayed on its own base. Whatever then differs from the fork's real tree is in no patch.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ...core.git import Commit, Draft, Repository
from ...core.text import listing, short


class MergeChanges(NamedTuple):
    # A made-up commit with the differences that can be carried like a patch.
    commit: Commit | None
    notes: list[str]


def find_merge_changes(
    repo: Repository, fork_point: str, live: Iterable[Commit], branch: str, tag_prefix: str
) -> MergeChanges:
    tree = repo.objects.commit(fork_point).tree
    resolved_by_hand: set[str] = set()
    for commit in live:
        merge = repo.merges.pick(commit, tree)
        resolved_by_hand |= merge.conflicts.keys()
        tree = repo.merges.settle(merge, "theirs")
    tip = repo.objects.commit(branch)
    missing = repo.diffs.between(tree, tip.tree) if tree != tip.tree else {}

    notes: list[str] = []
    if unsure := sorted(missing.keys() & resolved_by_hand):
        notes.append(
            f"Earlier merges resolved conflicts by hand in {listing(unsure, len(unsure))}. No patch holds those edits: "
            f"compare the result with `git diff {short(fork_point)} {short(branch)} -- FILE`."
        )
    carried = {path: change.new for path, change in missing.items() if path not in resolved_by_hand}
    if not carried:
        return MergeChanges(None, notes)
    message = (
        f"{tag_prefix}: <carry>: changes made in merge commits\n\n"
        f"The fork had these changes at {tip.id},\nand none of its patches held them.\n"
    )
    draft = Draft(
        tree=repo.objects.edit_tree(tree, carried),
        parents=(repo.objects.scaffold(tree),),
        author=tip.author,
        committer=tip.committer,
        message=message.encode(),
        encoding=tip.encoding,
    )
    return MergeChanges(repo.objects.commit(repo.objects.write_commit(draft)), notes)
