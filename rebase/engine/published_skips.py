"""Taking back the skips of an operation that was begun in state format 1, which published each skip at once."""

from collections.abc import Iterator

from ...core.notes import Note
from ..conflicts.record_matching import RecordMatcher
from ..conflicts.recorded_resolutions import RecordedResolutions
from . import messages
from .context import Context


def take_back_published_skips(context: Context) -> Iterator[Note]:
    """Delete the records of those skips, and yield notes that name them.

    Format 1 did not store the records' ids, so each conflict is made again to find its record. A record that may be
    another operation's is kept, and named.
    """
    state = context.state
    recorded = RecordedResolutions(context.repo)
    own: list[str] = []
    doubtful: list[str] = []
    tip = state.plan.onto.commit
    for index, patch in enumerate(state.done):
        tip = patch.new_commit or tip
        if patch.commit not in state.published_skips:
            continue
        commit = context.repo.objects.commit(patch.commit)
        attempt = context.replayer(recorded=False).attempt(state.done[:index], context.tree_of(tip))
        match = RecordMatcher(context.repo, recorded.all).best_match(commit, attempt.merge, context.tree_of(tip))
        # An earlier skip of this conflict would have prevented the stop, unless it was being ignored.
        if match and match.record.skipped and state.options.recorded and not patch.forced:
            own.append(match.record.id)
        else:
            doubtful += [record.id for record in recorded.skips_of(commit)]
    if own:
        recorded.forget(own)
        yield messages.SKIPS_TAKEN_BACK(ids=own)
    if doubtful:
        yield messages.SKIPS_KEPT(ids=doubtful)
