"""Finding the patches that the overrides in kfork.toml force to be picked or dropped."""

from collections.abc import Sequence

from ...core.config import Override
from ...core.git import Repository
from ...core.notes import Note
from ..model import Patch
from . import messages
from .repeats import is_repeat


def match_overrides(
    repo: Repository, overrides: Sequence[Override], patches: list[Patch]
) -> tuple[dict[str, Override], list[Note]]:
    """Return the overrides by the commit that each names, and a note for each override that matches no patch.

    Raises KforkError if an override matches several patches, or if two give one patch different actions.
    """
    by_commit: dict[str, Override] = {}
    notes: list[Note] = []
    for override in overrides:
        name = override.commit or (override.subject or "").strip()
        named = [patch for patch in patches if _matches(override, patch)]
        commits = [patch.commit for patch in named]
        if not commits:
            notes.append(messages.OVERRIDE_UNUSED(name=name))
            if superseded := [patch.commit for patch in patches if patch.subject.strip() == name]:
                notes.append(messages.OVERRIDE_OF_SUPERSEDED(commits=superseded))
            continue
        if len(commits) > 1:
            raise messages.OVERRIDE_AMBIGUOUS(name=name, commits=commits)
        copy = _live_copy(repo, named[0], patches) if override.action == "pick" else None
        # Whoever drops the copy means to have the old one in its place.
        if copy and forced_action(overrides, copy) != "drop":
            notes.append(messages.OVERRIDE_OUTDATED(name=name, copy=copy.commit))
            continue
        first_override = by_commit.setdefault(commits[0], override)
        if first_override.action != override.action:
            raise messages.OVERRIDES_DISAGREE(commit=commits[0])
    return by_commit, notes


def _live_copy(repo: Repository, patch: Patch, patches: Sequence[Patch]) -> Patch | None:
    """Return the patch that a later rebase has made of a superseded one. A pick keeps the author and their date."""
    if patch.reason != "superseded" or is_repeat(patch):
        return None
    author, paths = repo.objects.commit(patch.commit).author, repo.diffs.of(patch.commit).keys()
    live = (other for other in patches if other.reason != "superseded")
    same_author = (other for other in live if repo.objects.commit(other.commit).author == author)
    # A script may make several commits in one second. A copy may have a new tag or title.
    return next(
        (one for one in same_author if one.subject == patch.subject or paths & repo.diffs.of(one.commit).keys()), None
    )


def forced_action(overrides: Sequence[Override], patch: Patch) -> str | None:
    """Return the action of the first override that names a patch, if there is one."""
    return next((override.action for override in overrides if _matches(override, patch)), None)


def has_dropped_subject(overrides: Sequence[Override], patch: Patch) -> bool:
    """Return whether an override drops the patch with this one's subject, and so means its copies too."""
    subjects = ((override.subject or "").strip() for override in overrides if override.action == "drop")
    return patch.subject.strip() in filter(None, subjects)


def _matches(override: Override, patch: Patch) -> bool:
    if override.commit:
        return any(commit.startswith(override.commit.lower()) for commit in patch.ids)
    # Superseded copies have the same subject as the live patch, which is the one that is meant.
    return patch.reason != "superseded" and patch.subject.strip() == (override.subject or "").strip()
