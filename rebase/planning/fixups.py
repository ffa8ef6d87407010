"""Planning to fold each fixup into the patch that it corrects, its target.

A fixup is folded only if its target is certain, and if moving it there leaves the fork's files the same.
"""

from typing import NamedTuple

from msgspec.structs import replace

from ...core.git import Repository
from ..model import Patch
from ..series.commit_messages import split_commit_id, unquote
from ..series.subject_tags import Tag, TagReader
from . import messages


class _FixupTarget(NamedTuple):
    """The patch that a fixup corrects."""

    patch: Patch
    # True if the fixup's subject names it, and False if it was deduced from the files that the fixup edits.
    is_named: bool


def fold_fixups(repo: Repository, patches: list[Patch], tags: dict[str, Tag]) -> list[Patch]:
    """Return the patches with each fixup that can be folded made a squash, and moved to just after its target.

    `tags` has the tag of each patch that is part of the fork's tree. No other patch can be a target.
    """
    ordered: list[Patch] = []
    for patch in patches:
        if patch.action == "pick" and not patch.forced and tags[patch.commit].kind == "fixup":
            position, planned = _plan_fixup(repo, patch, ordered, tags)
            ordered.insert(position, planned)
        else:
            ordered.append(patch)
    return ordered


def amended_drops(repo: Repository, patches: list[Patch], tags: dict[str, Tag], reader: TagReader) -> dict[str, Tag]:
    """Return the tag that each patch which is tagged as a drop gets from the last `amend!` that rewords it."""
    amended: dict[str, Tag] = {}
    for at, patch in enumerate(patches):
        if tags[patch.commit].verb != "amend":
            continue
        targets = _named_patches(tags[patch.commit], patches[:at], tags)
        _, _, message = repo.objects.commit(patch.commit).text.partition("\n\n")
        if len(targets) == 1 and tags[targets[0].commit].kind == "drop" and message.strip():
            amended[targets[0].commit] = reader.read(message.strip().partition("\n")[0])
    return amended


def _plan_fixup(repo: Repository, fixup: Patch, earlier: list[Patch], tags: dict[str, Tag]) -> tuple[int, Patch]:
    """Return the position among the earlier patches at which a fixup belongs, and the fixup with its action."""
    end = len(earlier)
    found = _find_target(repo, fixup, [patch for patch in earlier if patch.commit in tags], tags)
    if found is None:
        return end, fixup.noted(messages.FIXUP_TARGET_UNCERTAIN())
    target = found.patch
    # These drops were somebody's choice, which also covers a fixup that says that it belongs to the patch.
    if found.is_named and target.is_unwanted:
        # Its notes so far are about a patch that is carried.
        return end, fixup.without_notes().dropped(target.reason, messages.DROPPED_WITH_TARGET(target=target.commit))
    if target.action == "drop":
        return end, fixup.noted(messages.FIXUP_TARGET_DROPPED(target=target.commit))
    # It goes after the fixups that the target already has.
    position = 1 + max(index for index, patch in enumerate(earlier) if target.commit in (patch.commit, patch.into))
    if not _can_move_before(repo, fixup, [patch for patch in earlier[position:] if patch.commit in tags]):
        return end, fixup.noted(messages.FIXUP_NEEDS_LATER_PATCHES(target=target.commit))
    template = messages.FOLDED_BY_NAME if found.is_named else messages.FOLDED_BY_FILES
    return position, replace(fixup, action="squash", into=target.commit).with_evidence(template(target=target.commit))


def _find_target(repo: Repository, fixup: Patch, earlier: list[Patch], tags: dict[str, Tag]) -> _FixupTarget | None:
    """Find the one patch that a fixup corrects. Return None if there is none, or more than one."""
    tag = tags[fixup.commit]
    candidates = _named_patches(tag, earlier, tags)
    is_named = bool(candidates)
    # A fixup in git's own spelling always names its target, so if that is missing, no other patch is meant.
    if not is_named and tag.verb is None:
        candidates = _patches_with_same_files(repo, fixup, earlier)
        # A backport is dropped one day, and would take the fork's own change with it.
        if any(tags[patch.commit].kind == "backport" for patch in candidates):
            return None
    # A candidate that is itself folded stands for its own target.
    commits = {patch.into or patch.commit for patch in candidates}
    if len(commits) != 1:
        return None
    return _FixupTarget(next(patch for patch in earlier if patch.commit in commits), is_named)


def _named_patches(fixup: Tag, earlier: list[Patch], tags: dict[str, Tag]) -> list[Patch]:
    """Return the patches that a fixup's tag names, by the most exact kind of name that matches any."""
    commit_id, after_id = split_commit_id(fixup.title)
    # After a rebase the id is stale, and only the subject that follows it still matches.
    names = {unquote(fixup.title), unquote(after_id)} - {""}

    by_id = [patch for patch in earlier if commit_id and patch.commit.startswith(commit_id)]
    by_subject = [patch for patch in earlier if unquote(patch.subject) in names]
    # Another fixup of the same target has the same title, but is not what this one names.
    non_fixups = [patch for patch in earlier if tags[patch.commit].kind != "fixup"]
    by_title = [patch for patch in non_fixups if unquote(tags[patch.commit].title) in names]
    by_pull_request = [patch for patch in earlier if fixup.prs and tags[patch.commit].prs == fixup.prs]
    # Git's own fixups may name just the start of a subject.
    by_prefix = [patch for patch in earlier if fixup.verb and unquote(patch.subject).startswith(tuple(names))]
    return by_id or by_subject or by_title or by_pull_request or by_prefix


def _patches_with_same_files(repo: Repository, fixup: Patch, earlier: list[Patch]) -> list[Patch]:
    """Return the patches that changed a file that the fixup edits, or none if it edits a file that no patch changed."""
    edited = {path for path, change in repo.diffs.of(fixup.commit).items() if change.old}
    overlapping = [patch for patch in earlier if edited & repo.diffs.of(patch.commit).keys()]
    covered = {path for patch in overlapping for path in repo.diffs.of(patch.commit)}
    return overlapping if edited <= covered else []


def _can_move_before(repo: Repository, fixup: Patch, others: list[Patch]) -> bool:
    """Return whether, on the old base, the fixup's files end up the same if it is applied before the other patches."""
    changes = repo.diffs.of(fixup.commit)
    overlapping = [
        repo.objects.commit(patch.commit) for patch in others if changes.keys() & repo.diffs.of(patch.commit).keys()
    ]
    if not overlapping:
        return True
    tree = repo.objects.parent_tree(overlapping[0])
    for commit in (repo.objects.commit(fixup.commit), *overlapping):
        merge = repo.merges.pick(commit, tree)
        if merge.conflicts.keys() & changes.keys():
            return False
        tree = merge.tree
    return all(repo.objects.entry(tree, path) == change.new for path, change in changes.items())
