"""Keeping a patch that a person gave up from being dropped again without the commit that may have replaced it."""

from ...core.git import RefUpdate
from ..conflicts.record_format import identity_of
from ..conflicts.recorded_resolutions import REFS, RecordedResolutions
from . import messages
from .context import Context
from .proving import given_up, has_own_commits


def updates_to_records(context: Context) -> list[RefUpdate]:
    """Return the ref updates that publish an operation's skips or, if a person added commits, that forget its drops."""
    state = context.state
    if not _may_have_ports(context):
        return RecordedResolutions(context.repo).updates_to_publish(state.unpublished_skips)
    updates = updates_to_forget_drops(context)
    if updates or state.unpublished_skips:
        state.notes.append(messages.DROPS_NOT_RECORDED())
    return updates


def updates_to_forget_drops(context: Context) -> list[RefUpdate]:
    """Return the ref updates that delete the records which resolve a patch to nothing, if a person added commits.

    A record repeats only the answer to one conflict. A commit that ports the patch would be missing in the next run.
    """
    state, repo = context.state, context.repo
    if not _may_have_ports(context):
        return []
    identities = {identity_of(repo, repo.objects.commit(commit)) for commit in given_up(state.done)}
    own = (one for one in RecordedResolutions(repo).all if one.id in state.resolutions)
    return [RefUpdate(f"{REFS}/{one.id}", one.commit.id, None) for one in own if one.content.patch in identities]


def _may_have_ports(context: Context) -> bool:
    return bool(given_up(context.state.done)) and has_own_commits(context)
