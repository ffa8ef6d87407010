"""Checking what a person did in the work tree before the rebase goes on."""

import re
from collections import Counter
from collections.abc import Iterator, Set

from ...core.errors import Refusal
from ...core.git import Repository, Worktree
from ...core.text import listing, short
from ..model import Patch
from .state import State

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?\r?$|^={7}\r?$", re.MULTILINE)
_STAND_IN = re.compile(r"~(?:HEAD|[0-9a-f]{7,} \(.*\))$")


def has_new_markers(content: bytes, sides: list[bytes]) -> bool:
    """Test data and Markdown headings can look like markers, so only those that neither side had count."""
    known = sum((Counter(_MARKER.findall(side)) for side in sides), Counter[bytes]())
    return bool(Counter(_MARKER.findall(content)) - known)


def head_on(repo: Repository, worktree: Worktree, state: State) -> str:
    """The work tree's HEAD, which may be ahead of the rebase by commits made by hand."""
    head, tip = worktree.head(), state.tip
    if not repo.history.is_ancestor(tip, head):
        raise Refusal(
            f"HEAD in {worktree.path} no longer builds on the patches replayed so far",
            f"Run `git reset --soft {short(tip)}` there, then {state.how_to()}.",
        )
    return head


def resolved_tree(repo: Repository, worktree: Worktree, patch: Patch, state: State) -> str:
    """The staged tree, if it is a whole resolution."""
    tip, theirs = state.tip, repo.objects.commit(patch.commit).tree
    files = worktree.tracked_snapshot()
    if marked := _files_with_markers(repo, files, tip, theirs):
        raise Refusal(
            f"conflict markers are left in {listing(marked)}",
            f"Edit and `git add` those files in {worktree.path}, then run {state.how_to()}.",
        )
    for paths, problem in (
        (worktree.unmerged(), "not marked as resolved"),
        (worktree.unstaged(), "changed but not staged"),
    ):
        if paths:
            raise Refusal(
                f"{problem}: {listing(paths)}",
                f"Run `git add` or `git rm` on each in {worktree.path}, then {state.how_to()}.",
            )
    if forgotten := sorted(set(worktree.untracked()) & repo.diffs.of(patch.commit).keys()):
        raise Refusal(
            f"files of the patch are not staged: {listing(forgotten)}",
            f"Run `git add` on each in {worktree.path}, or delete it, then {state.how_to()}.",
        )
    tree = worktree.staged_tree()
    if stand_ins := [
        path for path, change in repo.diffs.between(tip, tree).items() if change.new and _STAND_IN.search(path)
    ]:
        raise Refusal(
            f"git's stand-in for a file that clashed with a folder is staged: {listing(stand_ins)}",
            f"Run `git mv` or `git rm` on it in {worktree.path}, then {state.how_to()}.",
        )
    return tree


def omissions(worktree: Worktree, expected: Set[str], changed: Set[str]) -> Iterator[str]:
    """Notes on what a resolution leaves out, which its author may not have meant."""
    if missing := sorted(expected - changed):
        yield f"Its resolution keeps none of its changes to {listing(missing)}."
    if untracked := worktree.untracked():
        yield f"Untracked files are not part of its resolution: {listing(untracked)}."


def _files_with_markers(repo: Repository, tree: str, tip: str, theirs: str) -> list[str]:
    marked: list[str] = []
    for path, (ours, new) in repo.diffs.between(tip, tree).items():
        if new is None or not new.is_file or not _MARKER.search(content := repo.objects.read(new.id)):
            continue
        sides = (ours, repo.objects.entry(theirs, path))
        if has_new_markers(content, [repo.objects.read(side.id) for side in sides if side and side.is_file]):
            marked.append(path)
    return marked
