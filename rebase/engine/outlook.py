"""The forecast that a stop at a conflict shows for the patches after it.

Making it takes a merge for each of them, so a later stop uses it again as long as the rebase has gone as it expected.
"""

from collections.abc import Sequence

from ..breakage import find_breaks
from ..model import Patch
from .context import Context
from .replay import Attempt, Replayer
from .state import Outlook


def look_ahead(context: Context, attempt: Attempt, replayer: Replayer) -> Sequence[Patch]:
    """Return the conflicting patch and those after it, with their expected outcomes, and note the expected breaks."""
    repo, state = context.repo, context.state
    earlier = state.outlook
    assumed = repo.merges.take_side(attempt.merge, "theirs")
    if earlier and _still_holds(earlier, state.done, attempt.patch):
        patches = (attempt.patch, *earlier.patches[len(state.done) - earlier.start + 1 :])
        # This carries what people really did into the tree that was expected.
        final = repo.merges.take_side(repo.merges.plain(earlier.assumed, assumed, earlier.final), "theirs")
        was_conflicted = {path for patch in earlier.patches for path in patch.conflicts}
        only = {*repo.diffs.between(earlier.final, final), *was_conflicted, *(found.path for found in state.breaks)}
    else:
        ahead = list(replayer.look_ahead(state.done, context.tree_of(state.tip), attempt))
        patches, final, only = tuple(own.patch for own in ahead), ahead[-1].tree, None
    state.breaks = find_breaks(repo, state.plan, [*state.done, *patches], final, only=only)
    state.outlook = Outlook(len(state.done), patches, assumed, final)
    return patches


def _still_holds(outlook: Outlook, done: Sequence[Patch], conflicting: Patch) -> bool:
    """Return whether the patches since an outlook have fared as it said, and none of the rest hangs on a resolution."""
    passed = len(done) - outlook.start
    if passed <= 0:
        return False
    settled, (expected, *rest) = done[outlook.start :], outlook.patches[passed:]
    commits = {patch.commit for patch in settled}
    return (
        [patch.action for patch in settled] == [patch.action for patch in outlook.patches[:passed]]
        and expected.conflicts == conflicting.conflicts
        and all(commits.isdisjoint(patch.follows) for patch in rest)
    )
