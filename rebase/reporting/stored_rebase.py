"""Reading what the report needs from the record of kfork's rebase in progress, or of its last one."""

from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.notes import Note
from ..engine import ExecFailed, Finishing, State, result_of
from ..model import Break, Plan, Ref
from ..operation import rebase_session
from ..proof import Proof
from . import messages


class StoredRebase(NamedTuple):
    """A rebase that kfork made or is making."""

    # Its patches have their outcomes, which for those in `pending` are a forecast.
    plan: Plan
    pending: frozenset[str]
    # The last commit that the rebase made.
    tip: str
    # The new branch as it is now, with any commits that were added after `tip`.
    result: Ref
    # The name of its phase, or None if it has finished.
    phase: str | None
    exec_failure: ExecFailed | None
    skipped_steps: list[str]
    notes: list[Note]
    settings: RebaseSettings
    # None if it has not run.
    proof: Proof | None
    # What the engine last found. Commits that were made since may have mended them.
    breaks: tuple[Break, ...]
    # Whether the checks passed on `tip`, or None if none ran.
    built: bool | None
    modules_not_built: tuple[str, ...]
    # Whether Go was asked to type-check it.
    builds: bool
    # Whether `result` has other content than `tip`.
    has_changed: bool


def load_rebase(repo: Repository) -> StoredRebase:
    """Return the rebase in progress, or else the last one. Raise an error if there is none to report on."""
    session = rebase_session(repo, repo.common_dir)
    state = session.current() or session.last_finished()
    if state is None:
        raise messages.NO_REBASE()
    if not repo.find(state.plan.branch.commit) or not repo.find(state.tip):
        raise messages.COMMITS_GONE()
    is_finished = isinstance(state.phase, Finishing)
    # A failed check that a person skipped is still worth a reviewer's attention.
    last_stop = state.phase.accepted if isinstance(state.phase, Finishing) else state.phase
    outcome = result_of(state, "running", None)
    patches = outcome.patches
    current_tip = _current_tip(repo, state) if is_finished else state.tip
    return StoredRebase(
        plan=replace(state.plan, patches=patches),
        pending=frozenset(patch.commit for patch in patches[len(state.done) :]),
        tip=state.tip,
        result=Ref(state.options.to, current_tip),
        phase=None if is_finished else state.phase.name,
        exec_failure=last_stop if isinstance(last_stop, ExecFailed) else None,
        skipped_steps=[step.name for step in state.steps if step.outcome == "skipped"],
        notes=[*state.plan.typed_notes, *state.shown_notes, *state.notes],
        settings=state.settings,
        proof=state.proof,
        breaks=state.breaks,
        built=outcome.built,
        modules_not_built=outcome.modules_not_built,
        builds=state.options.build,
        has_changed=repo.objects.commit(current_tip).tree != repo.objects.commit(state.tip).tree,
    )


def _current_tip(repo: Repository, state: State) -> str:
    """Return where the branch of a finished rebase is now, or where the rebase left it if it has been deleted."""
    tip = repo.find(f"refs/heads/{state.options.to}")
    if tip is None:
        return state.tip
    if not repo.history.is_ancestor(state.tip, tip):
        raise messages.BRANCH_REWRITTEN(branch=state.options.to)
    return tip
