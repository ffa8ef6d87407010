"""A dry run of a plan, with the proof and the search for breaks that a real run would end with."""

from collections.abc import Sequence

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.progress import Progress, quiet
from ..breakage import find_breaks
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..model import Plan, deferred_paths, with_breaks
from . import messages
from .build_check import build_forecast
from .proving import prove_forecast
from .replay import Replayer
from .result import RebaseResult


def dry_run(
    repo: Repository,
    plan: Plan,
    settings: RebaseSettings,
    *,
    recorded: bool = True,
    build: bool = False,
    progress: Progress = quiet,
    records: Sequence[str] = (),
) -> RebaseResult:
    """Run a plan's merges, going on past conflicts, without changing a ref, an index or a file.

    With `build`, Go type-checks the result in a temporary folder. `records` are the commits of recorded resolutions
    that count as published.
    """
    tree = repo.objects.commit(plan.onto.commit).tree
    known = RecordedResolutions(repo).with_unpublished(records) if recorded else None
    forecast = list(Replayer(repo, plan, settings, records=known, builds=build).look_ahead([], tree))
    patches = tuple(patch for patch, _ in forecast)
    notes = plan.typed_notes
    if not settings.regenerate and (generated := deferred_paths(patches, "generator")):
        notes += (messages.NO_STEP_CONFIGURED(paths=generated),)
    tree = forecast[-1].tree if forecast else tree
    built = build_forecast(repo, plan, patches, tree, progress) if build else None
    if build and built is None:
        notes += (messages.PLAN_NOT_BUILT(),)
    breaks = find_breaks(repo, plan, patches, tree) if built is None else built.breaks
    return RebaseResult(
        status="planned",
        plan=plan,
        root=repo.root,
        patches=with_breaks(patches, breaks),
        breaks=breaks,
        built=None if built is None else built.passes,
        notes=tuple(map(str, notes)),
        put_off=tuple(deferred_paths(patches)),
        typed_notes=notes,
        proof=prove_forecast(repo, plan, settings, forecast, records),
    )
