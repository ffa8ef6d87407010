"""Carrying the commits that a person made in an earlier attempt, and accounting for those that no longer apply."""

from collections.abc import Iterator, Sequence

from ...core.git import Commit, Repository, signed_lines
from ..proof import Difference, wrongly_merged
from . import folding, messages
from .context import Context
from .journal import Answer

_MAX_LINES = 200


def copy(context: Context, commit: str, tip: str, base: str | None = None) -> str | None:
    """Put a commit on `tip`, and return the new tip, or None at a conflict. `base` is a tree to merge from."""
    own = context.repo.objects.commit(commit)
    if own.parents[:1] == (tip,) and base is None:
        return commit
    merge = context.repo.merges.pick(own, context.tree_of(tip), base)
    if merge.conflicts:
        return None
    is_there_already = merge.tree == context.tree_of(tip) and own.tree != context.repo.objects.parent_tree(own)
    return tip if is_there_already else context.committer.commit_again(own, merge.tree, tip)


def carry(context: Context, commits: Sequence[str], tip: str) -> str:
    """Put those of the commits that apply on `tip`, and return the new tip. The others are left to the proof."""
    state = context.state
    assert state.journal is not None
    for commit in commits:
        copied = copy(context, commit, tip)
        if copied and not wrong_paths(context, commit, tip, context.tree_of(copied)):
            tip = copied
        else:
            state.journal.misfits.append(commit)
            state.notes.append(messages.OWN_COMMIT_MISFITS(commit=commit, subject=_subject(context, commit)))
            state.proof = None
    return tip


def still_wanted(context: Context, answer: Answer, commits: Sequence[str]) -> list[str]:
    """Return an answer's commits without those that are patches now, or are fixups of a patch that the fork gave up."""
    state = context.state
    given_up = [patch for patch in state.plan.patches if patch.reason == "reverted" or patch.is_unwanted]
    carried = [patch for patch in state.plan.patches if patch.action != "drop"]
    wanted: list[str] = []
    for commit in map(context.repo.objects.commit, _not_landed(context, answer, commits)):
        if any(folding.is_fixup_of(commit, patch) for patch in given_up) and not any(
            folding.is_fixup_of(commit, patch) for patch in carried
        ):
            note = messages.OWN_FIXUP_DROPPED(commit=commit.id, subject=commit.subject)
            context.keep(commit.id)
            state.notes += [] if note in state.notes else [note]
        else:
            wanted.append(commit.id)
    return wanted


def _not_landed(context: Context, answer: Answer, commits: Sequence[str]) -> list[str]:
    """Return those of an answer's commits of which the fork has not gained a copy since. The others are patches now."""
    repo, plan = context.repo, context.state.plan
    if answer.fork == plan.branch.commit or not commits:
        return list(commits)
    gained = repo.history.commits(plan.branch.commit, f"^{answer.fork}", f"^{plan.onto.commit}")
    patches = {patch.commit for patch in plan.patches}.intersection(gained)
    return [commit for commit in commits if not any(is_copy(repo, commit, patch) for patch in patches)]


def is_copy(repo: Repository, commit: str, other: str) -> bool:
    """Return whether two commits have the same author and date, and change the same lines."""

    def lines(one: Commit) -> set[bytes]:
        hunks = repo.diffs.hunks(repo.objects.parent_tree(one), one.tree, repo.diffs.of(one.id))
        return signed_lines(hunk for own in hunks.values() for hunk in own)

    first, second = map(repo.objects.commit, (commit, other))
    if first.author != second.author:
        return False
    changed = lines(first)
    return changed == lines(second) and (bool(changed) or first.subject == second.subject)


def missing_changes(context: Context) -> Iterator[Difference]:
    """Yield a difference for each file of a commit that was not carried, unless a person has seen to that file."""
    repo, journal = context.repo, context.state.journal
    if journal is None or not journal.misfits:
        return
    tree = context.tree_of(context.state.tip)
    for commit in map(repo.objects.commit, journal.misfits):
        fixes = (fix for answer in journal.given if commit.id in answer.mends for fix in answer.commits)
        mended = {path for fix in fixes for path in repo.diffs.of(fix)}
        merge = repo.merges.pick(commit, tree)
        changes = repo.diffs.of(commit.id)
        hunks = repo.diffs.hunks(repo.objects.parent_tree(commit), commit.tree, changes)
        wrong = () if merge.conflicts else wrong_paths(context, commit.id, context.state.tip, merge.tree)
        for path in sorted({*merge.paths, *repo.diffs.between(tree, merge.tree), *wrong} - mended):
            # In a difference, a - marks what is missing, and so what the commit adds.
            lines = [
                ("-" if line.startswith(b"+") else "+") + line[1:].decode(errors="replace").rstrip("\r\n")
                for line in sorted(signed_lines(hunks.get(path, ())))
            ]
            yield Difference(path, "own-commit", tuple(lines[:_MAX_LINES]), len(lines[_MAX_LINES:]))


def wrong_paths(context: Context, commit: str, tip: str, result: str) -> set[str]:
    """Return the files in which git's clean pick of a commit on `tip`, which gives the tree `result`, is wrong."""
    repo = context.repo
    return wrongly_merged(repo, context.state.settings, repo.objects.commit(commit), tip, result)


def _subject(context: Context, commit: str) -> str:
    return context.repo.objects.commit(commit).subject
