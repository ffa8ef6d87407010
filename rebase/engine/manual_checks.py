"""Checking what a person did in the worktree before the operation goes on."""

import re
from collections import Counter

from ...core.git import Repository, Worktree
from ..model import Patch
from . import messages
from .context import Context

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?\r?$|^={7}\r?$", re.MULTILINE)
# What git adds to the name of a file that clashes with a folder.
_STAND_IN = re.compile(r"~(?:HEAD|[0-9a-f]{7,} \(.*\))$")


def checked_head(context: Context, worktree: Worktree) -> str:
    """Return the worktree's HEAD, which must be the operation's tip or a person's commits on top of that."""
    state = context.state
    head = worktree.head()
    if not context.repo.history.is_ancestor(state.tip, head):
        raise messages.HEAD_DIVERGED(worktree=worktree.path, tip=state.tip, command=state.operation.command)
    return head


def checked_resolution(context: Context, worktree: Worktree, patch: Patch) -> str:
    """Return the staged tree, or refuse if it is not a whole resolution of the patch's conflicts."""
    repo = context.repo
    tip = context.state.tip
    where = {"worktree": worktree.path, "command": context.state.operation.command}
    if marked := _files_with_markers(repo, worktree.tracked_snapshot(), tip, context.tree_of(patch.commit)):
        raise messages.MARKERS_LEFT(paths=marked, **where)
    if unmerged := worktree.unmerged():
        raise messages.UNMERGED_FILES(paths=unmerged, **where)
    if unstaged := worktree.unstaged():
        raise messages.UNSTAGED_FILES(paths=unstaged, **where)
    if forgotten := sorted(set(worktree.untracked()) & repo.diffs.of(patch.commit).keys()):
        raise messages.PATCH_FILES_UNTRACKED(paths=forgotten, **where)
    tree = worktree.staged_tree()
    changes = repo.diffs.between(tip, tree)
    if stand_ins := [path for path, change in changes.items() if change.new and _STAND_IN.search(path)]:
        raise messages.STAND_IN_STAGED(paths=stand_ins, **where)
    return tree


def take_commits(context: Context) -> None:
    """Make a person's commits the new tip, at a stop after the replay.

    Uncommitted changes are refused, because only the person can say what their commit is to be called.
    """
    state = context.state
    worktree = context.worktrees.existing()
    if worktree is None:
        return
    head = checked_head(context, worktree)
    if changed := sorted(context.repo.diffs.between(head, worktree.tracked_snapshot())):
        raise messages.UNCOMMITTED_FILES(paths=changed, worktree=worktree.path)
    state.tip = head
    state.accounted_tree = context.tree_of(head)
    state.kept_untracked = None


def require_no_commits(context: Context) -> None:
    """Refuse to skip if a person has made commits in the worktree, which skipping would leave behind."""
    state = context.state
    worktree = context.worktrees.existing()
    if worktree and worktree.head() != state.tip:
        raise messages.SKIP_WOULD_LOSE_COMMITS(worktree=worktree.path, tip=state.tip, command=state.operation.command)


def _files_with_markers(repo: Repository, tree: str, ours: str, theirs: str) -> list[str]:
    """Return the files of `tree` that have conflict markers.

    Test data and Markdown headings can look like markers, so only those that neither side had count.
    """
    marked: list[str] = []
    for path, (old, new) in repo.diffs.between(ours, tree).items():
        markers = Counter(_MARKER.findall(repo.objects.read(new.id))) if new and new.is_file else None
        if not markers:
            continue
        for side in (old, repo.objects.entry(theirs, path)):
            if side and side.is_file:
                markers -= Counter(_MARKER.findall(repo.objects.read(side.id)))
        if markers:
            marked.append(path)
    return marked
