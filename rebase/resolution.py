"""Checking what a person did in the work tree before the rebase goes on."""

import re
from collections import Counter

from ..core.errors import Refusal
from ..core.git import Repository, Worktree
from .model import Patch, listing, short

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?\r?$|^={7}\r?$", re.MULTILINE)


def has_new_markers(content: bytes, sides: list[bytes]) -> bool:
    """Test data and Markdown headings can look like markers, so only those that neither side had count."""
    known = sum((Counter(_MARKER.findall(side)) for side in sides), Counter[bytes]())
    return bool(Counter(_MARKER.findall(content)) - known)


def head_on(repo: Repository, worktree: Worktree, tip: str) -> str:
    """The work tree's HEAD, which may be ahead of the rebase by commits made by hand."""
    head = worktree.head()
    if not repo.history.is_ancestor(tip, head):
        raise Refusal(
            f"HEAD in {worktree.path} no longer builds on the patches replayed so far",
            f"Run `git reset --soft {short(tip)}` there, then `kfork rebase continue`.",
        )
    return head


def resolved_tree(repo: Repository, worktree: Worktree, patch: Patch, tip: str) -> str:
    """The staged tree, if it is a whole resolution."""
    theirs = repo.objects.commit(patch.commit).tree
    files = worktree.snapshot(leave_out=worktree.untracked())
    if marked := _files_with_markers(repo, files, tip, theirs):
        raise Refusal(
            f"conflict markers are left in {listing(marked)}",
            f"Edit and `git add` those files in {worktree.path}, then run `kfork rebase continue`.",
        )
    for paths, problem in (
        (worktree.unmerged(), "not marked as resolved"),
        (worktree.unstaged(), "changed but not staged"),
    ):
        if paths:
            raise Refusal(
                f"{problem}: {listing(paths)}",
                f"Run `git add` or `git rm` on each in {worktree.path}, then `kfork rebase continue`.",
            )
    return worktree.staged_tree()


def _files_with_markers(repo: Repository, tree: str, tip: str, theirs: str) -> list[str]:
    marked: list[str] = []
    for path, (ours, new) in repo.diffs.between(tip, tree).items():
        if new is None or not new.is_file or not _MARKER.search(content := repo.objects.read(new.id)):
            continue
        sides = (ours, repo.objects.entry(theirs, path))
        if has_new_markers(content, [repo.objects.read(side.id) for side in sides if side and side.is_file]):
            marked.append(path)
    return marked
