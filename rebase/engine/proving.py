"""Running the proof on an operation's result, or on a plan's, and stopping if it does not hold."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Repository
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..model import Patch, Plan
from ..proof import Claim, Edit, Proof, prove
from . import messages, own_commits
from .context import Context
from .phases import Testing, Unproven
from .replay import Forecast, was_skipped
from .state import State

# A fork that changes more has vendored them, and those are not worth comparing on a guess.
_MAX_PREFETCHED_FILES = 1000


def prefetch(repo: Repository, plan: Plan) -> None:
    """Start git's share of the proof and of the search for breaks, to run on another core during the replay.

    The guess is that the result will be the plain merge of the two branches. If it is not, some of the work is wasted.
    """
    if plan.fork is None or len(repo.diffs.between(plan.fork_point, plan.branch.commit)) > _MAX_PREFETCHED_FILES:
        return
    base, onto, fork = map(repo.objects.tree_id, (plan.fork_point, plan.onto.commit, plan.branch.commit))
    repo.merges.prefetch_plain(
        base, onto, fork, then=lambda merge: None if merge.conflicts else repo.diffs.prefetch(onto, merge.tree)
    )


def find_unexplained(context: Context) -> Unproven | None:
    """Prove the result, unless that is done. Return the stop if a difference has no cause."""
    state = context.state
    # Once the proof holds, only a person changes the result, and a person's commit is a cause.
    if state.proof and state.proof.holds:
        return None
    claim = Claim(
        plan=state.plan,
        settings=state.settings,
        result=context.tree_of(state.tip),
        patches=state.done,
        edits=list(_edits(context.repo, state)),
        given_up=given_up(state.done),
        vendor_edits=state.vendor_edits,
        vendor_unchecked=state.vendor_unchecked,
    )
    proof = prove(context.repo, claim)
    state.proof = replace(proof, differences=(*proof.differences, *own_commits.missing_changes(context)))
    if state.proof.holds:
        return None
    context.worktrees.check_out(state.tip)
    return Unproven()


def accept(context: Context, reason: str) -> Testing:
    """Accept the differences for a person's reason, after looking again at what their commits have mended."""
    state = context.state
    if find_unexplained(context):
        assert state.proof is not None
        state.proof = replace(state.proof, accepted=reason)
    return Testing()


def prove_forecast(
    repo: Repository, plan: Plan, settings: RebaseSettings, forecast: Sequence[Forecast], records: Sequence[str] = ()
) -> Proof:
    """Prove the result that a plan is expected to have, as if a person resolved each conflict for the patch."""
    tree = repo.objects.commit(plan.onto.commit).tree
    edits: list[Edit] = []
    for patch, after in forecast:
        if patch.action == "drop":
            continue
        patch = replace(patch, by_hand=patch.conflicts)
        earlier = edits.pop() if patch.action == "squash" else Edit(tree, tree, "replay")
        maker = "person" if patch.conflicts else earlier.maker
        edits.append(Edit(earlier.before, after, maker, (*earlier.patches, patch)))
        tree = after
    patches = [patch for patch, _ in forecast]
    unpublished = {RecordedResolutions(repo).name_of(commit): commit for commit in records}
    return prove(
        repo,
        Claim(
            plan, settings, tree, patches, edits, given_up(patches), is_forecast=True, unpublished_records=unpublished
        ),
    )


def given_up(patches: Iterable[Patch]) -> frozenset[str]:
    """Return the patches that a person skipped, or resolved to nothing."""
    return frozenset(
        patch.commit
        for patch in patches
        if was_skipped(patch) or messages.EMPTIED_BY_HAND.matches(patch.typed_evidence)
    )


def has_own_commits(context: Context) -> bool:
    """Return whether the new branch has a person's commit that stands for no patch, or one was folded into a patch."""
    journal = context.state.journal
    if journal and any(answer.commits for answer in journal.given):
        return True
    return any(edit.maker == "person" and not edit.patches for edit in _edits(context.repo, context.state))


def _edits(repo: Repository, state: State) -> Iterator[Edit]:
    """Yield each commit of the new branch with its maker. One that is neither a patch's nor a step's is a person's."""
    steps = {step.commit: step.name for step in state.steps}
    for commit in map(repo.objects.commit, repo.history.first_parents(state.tip, f"^{state.start}")):
        trees = repo.objects.parent_tree(commit), commit.tree
        patches = tuple(patch for patch in state.done if patch.new_commit == commit.id)
        if commit.id in steps and not patches:
            yield Edit(*trees, "step", step=steps[commit.id])
        elif patches and not any(patch.by_hand for patch in patches):
            yield Edit(*trees, "replay", patches)
        else:
            yield Edit(*trees, "person", patches, commit=commit.id)
