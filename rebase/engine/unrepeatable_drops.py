"""Keeping a patch that a person gave up from being dropped again without the commit that may have replaced it."""

from collections.abc import Iterator

from ...core.git import RefUpdate
from ..conflicts.record_format import identity_of
from ..conflicts.recorded_resolutions import REFS, RecordedResolutions
from . import messages
from .context import Context
from .proving import given_up, has_own_commits


def updates_to_records(context: Context) -> Iterator[RefUpdate]:
    """Yield the ref updates that publish an operation's skips or, if a person added commits, that forget its drops.

    A record repeats only the answer to one conflict. A commit that ports the patch would be missing in the next run.
    """
    state, repo = context.state, context.repo
    recorded = RecordedResolutions(repo)
    dropped = given_up(state.done)
    if not (dropped and has_own_commits(context)):
        yield from recorded.updates_to_publish(state.unpublished_skips)
        return
    identities = {identity_of(repo, repo.objects.commit(commit)) for commit in dropped}
    own = [one for one in recorded.all if one.id in state.resolutions and one.content.patch in identities]
    yield from (RefUpdate(f"{REFS}/{record.id}", record.commit.id, None) for record in own)
    if own or state.unpublished_skips:
        state.notes.append(messages.DROPS_NOT_RECORDED())
