"""`upgrade crds` as a function."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.findings import Finding
from ...kube.client import connect
from ...kube.kubeconfig import find_access
from .manifests import read_crds
from .migrator import Migrator
from .results import MigrationResult
from .settings import Migration


def migrate_crds(
    folder: Path,
    paths: Sequence[str],
    settings: Migration,
    *,
    stdin: bytes | None = None,
    on_finding: Callable[[Finding], None] = lambda _: None,
    on_progress: Callable[[str, int, int], None] = lambda _name, _done, _total: None,
) -> MigrationResult:
    """Migrate stored objects so that new CRDs can be applied, but do not apply them.

    `paths` are files or folders with the new CRDs, relative to `folder`. The path `-` stands for the bytes in `stdin`.
    `on_finding` is called with each finding as soon as it is known. `on_progress` is called after each object with the
    CRD's name, the number of objects that are done, and their total.

    Unless it was a dry run, the new CRDs can be applied if no finding of the result is an error. A failure of one CRD,
    or of one of several clusters, is such a finding. A KforkError is raised for bad input, or if the only cluster or
    the list of shards can't be read.
    """
    import uvloop

    new_crds = read_crds(folder, paths, stdin)
    result = MigrationResult(on_finding, on_progress)

    async def run() -> None:
        async with connect(find_access(settings.kubeconfig, settings.context)) as client:
            await Migrator(new_crds, settings, result).run(client)

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(run())
    return result
