"""Looking for what the result breaks: always by its syntax, and with `--build` by having Go compile it."""

from collections.abc import Sequence
from posixpath import basename

from ...core.checkout import checked_out
from ...core.git import Repository
from ...core.go.derived import MODULE_FILES, module_folder
from ...core.progress import Progress
from ..breakage import Build, BuildResult, build_result, find_breaks
from ..conflicts.rules.go_lines import TOKENS_MERGED
from ..model import Patch, Plan, deferred_paths
from .context import Context
from .interrupted_check import checking
from .job import Job
from .phases import BuildFailed


def find_errors(context: Context) -> BuildFailed | None:
    """Note the breaks of the tip. Return the stop if it is to be built, and Go reports an error."""
    state = context.state
    tree = context.tree_of(state.tip)
    if context.job:
        return _check_by_job(context, context.job)
    if state.accepts_build:
        return None
    if not state.options.build:
        state.breaks = find_breaks(context.repo, state.plan, state.done, tree)
        return None
    skipped = {step.name for step in state.steps if step.outcome == "skipped"}
    excused = {"" if step.dir == "." else step.dir for step in state.tidy_steps if step.name in skipped}
    with checking(context, state.tip) as worktree:
        build = Build(state.plan, state.done, tree, worktree.path, unconfirmed_files(state.done), excused=excused)
        result = build_result(context.repo, build, context.progress)
    state.breaks, state.built, state.modules_not_built = result.breaks, result.passes, result.left_out
    return None if state.built else BuildFailed()


def _check_by_job(context: Context, job: Job) -> BuildFailed | None:
    state = context.state
    with checking(context, state.tip) as worktree:
        built = job.check(worktree.path, build=state.options.build and not state.accepts_build)
    if built is not None:
        state.built = built
    return BuildFailed() if built is False else None


def build_forecast(
    repo: Repository, plan: Plan, patches: Sequence[Patch], tree: str, progress: Progress
) -> BuildResult | None:
    """Build a plan's result in a temporary folder. Return None if a person or a step has yet to write Go code."""
    unknown = [*deferred_paths(patches, "generator"), *(path for patch in patches for path in patch.conflicts)]
    if any(path.endswith(".go") or basename(path) in MODULE_FILES for path in unknown):
        return None
    untidy = {module_folder(path) for path in deferred_paths(patches, "tidying")}
    # A patch that the rebase makes again may hold all that the others need in go.mod and vendor.
    regenerated = (repo.diffs.of(patch.commit) for patch in patches if patch.reason == "regenerated")
    untidy.update(module_folder(path) for changes in regenerated for path in changes)
    progress("Checking out the expected result. Go may take minutes to download and compile its dependencies.")
    with checked_out(repo, tree, with_siblings=True) as root:
        return build_result(repo, Build(plan, patches, tree, root, unconfirmed_files(patches), untidy), progress)


def unconfirmed_files(patches: Sequence[Patch]) -> list[str]:
    """Return the files that were merged on the condition that the build confirms them."""
    return sorted({file.path for patch in patches for file in patch.automatic if TOKENS_MERGED.matches(file.note)})
