"""The forecast that a stop at a conflict shows for the patches after it.

Making it takes a merge for each of them, so a later stop uses it again as long as the rebase has gone as it expected.
"""

from collections.abc import Sequence

from ...core.git import Repository
from ..breakage import find_breaks
from ..model import Patch
from .context import Context
from .replay import Attempt, Replayer
from .state import Outlook, State


def look_ahead(context: Context, attempt: Attempt, replayer: Replayer) -> Sequence[Patch]:
    """Return the conflicting patch and those after it, with their expected outcomes, and note the expected breaks."""
    repo, state = context.repo, context.state
    assumed = repo.merges.take_side(attempt.merge, "theirs")
    outlook = _carried_over(repo, state, attempt.patch, assumed)
    if outlook is None:
        ahead = list(replayer.look_ahead(state.done, context.tree_of(state.tip), attempt))
        outlook = Outlook(len(state.done), tuple(own.patch for own in ahead), assumed, ahead[-1].tree)
    state.breaks = find_breaks(repo, state.plan, [*state.done, *outlook.patches], outlook.final)
    state.outlook = outlook
    return outlook.patches


def _carried_over(repo: Repository, state: State, conflicting: Patch, assumed: str) -> Outlook | None:
    """Return the last stop's outlook for this one, unless what people did since may change what the rest will do."""
    earlier = state.outlook
    if earlier is None or not _still_holds(earlier, state.done, conflicting):
        return None
    rest = earlier.patches[len(state.done) - earlier.start + 1 :]
    # This carries what people really did into the tree that was expected.
    final = repo.merges.plain(earlier.assumed, assumed, earlier.final)
    edited = repo.diffs.between(earlier.final, final.tree).keys()
    to_come = {*repo.diffs.between(assumed, final.tree), *(path for patch in rest for path in patch.conflicts)}
    if final.conflicts or not to_come.isdisjoint(edited):
        return None
    return Outlook(len(state.done), (conflicting, *rest), assumed, final.tree)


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
