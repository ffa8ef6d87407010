"""`upgrade crds` as a function. Each cluster succeeds or fails by itself."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from ...core.errors import KforkError, Refusal
from ...core.findings import Finding
from ...kube.client import METADATA_LIST, Client, Page, connect
from ...kube.concurrency import for_each
from ...kube.kubeconfig import find_access
from ...kube.metadata import PartialObject
from ...kube.paths import cluster_of, one_cluster_of
from . import tenants
from .definitions import NewCrd, crd_path, read_crds
from .job import Job
from .settings import Migrated, Migration, Outcomes

_CLUSTERS_AT_ONCE = 4


def migrate_crds(
    folder: Path,
    paths: Sequence[str],
    settings: Migration,
    *,
    stdin: bytes | None = None,
    on_finding: Callable[[Finding], None] = lambda _: None,
    on_progress: Callable[[str, int, int], None] = lambda _name, _done, _total: None,
) -> Outcomes:
    """Make the clusters ready for the CRDs in `paths`, which are not applied. No finding is an error if they are."""
    import uvloop

    new, outcomes = read_crds(folder, paths, stdin), Outcomes(on_finding, on_progress)

    async def run() -> None:
        async with connect(find_access(settings.kubeconfig, settings.context)) as client:
            await Migrator(new, settings, outcomes).run(client)

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.run(run())
    return outcomes


class Migrator:
    def __init__(self, new: Sequence[NewCrd], settings: Migration, outcomes: Outcomes) -> None:
        self._new = {one.crd.metadata.name: one for one in new}
        self._settings, self._outcomes = settings, outcomes

    async def run(self, client: Client) -> None:
        if self._settings.all_clusters:
            for name, shard in (await tenants.find_shards(client)).items():
                await self._shard(name, shard)
        else:
            clients = [client.cluster(name) for name in dict.fromkeys(self._settings.clusters)] or [client]
            for one in clients:
                one_cluster_of(one.server)
            if len(clients) == 1:
                await _reach(clients[0])
            await for_each(clients, self._named_cluster, _CLUSTERS_AT_ONCE)
        self._outcomes.crds.sort(key=lambda result: (result.cluster, result.name))

    async def _named_cluster(self, client: Client) -> None:
        cluster = cluster_of(client.server)
        try:
            has_crds = await _reach(client)
            bound = await tenants.bindings(client, self._new) if cluster else {}
            if cluster and not (has_crds or bound):
                await tenants.require_cluster(client)
        except KforkError as error:
            self._unread(Migrated(cluster, client.server), error)
            return
        for (_, name), stored in bound.items():
            self._bound(cluster, name, stored)
        await self._cluster(client, sorted(self._new.keys() - {name for _, name in bound}))

    async def _shard(self, name: str, shard: Client) -> None:
        try:
            held = await tenants.holders(shard, self._new)
            bound = await tenants.bindings(shard.cluster("*"), self._new)
        except KforkError as error:
            hint = "--all-clusters needs each shard's own URL, and a user in system:masters."
            self._unread(Migrated(name, shard.server), KforkError(error.cause, hint))
            return
        for (cluster, crd), stored in bound.items():
            self._bound(cluster, crd, stored)

        async def migrate(cluster: str) -> None:
            await self._cluster(shard.cluster(cluster), sorted(held[cluster]))

        await for_each(held, migrate, _CLUSTERS_AT_ONCE)

    def _unread(self, about: Migrated, error: KforkError) -> None:
        self._outcomes.say(about, "unreadable", "error", f"{error.cause}. {error.hint}")

    def _bound(self, cluster: str, name: str, stored: tuple[str, ...]) -> None:
        dropped = tuple(version for version in stored if version not in self._new[name].crd.versions)
        self._outcomes.crds.append(result := Migrated(cluster, name, "bound", None, stored, dropped))
        said = "This API is bound from an APIExport, so it has no CRD here, and is not migrated."
        if dropped:
            said += f" Its APIBinding records {', '.join(dropped)}: keep that in the export's schema."
        self._outcomes.say(result, "bound-api", "error" if dropped else "warning", said)

    async def _cluster(self, client: Client, names: Sequence[str]) -> None:
        """Every CRD finishes a stage before any starts the next, so after a failure nothing is trimmed."""
        cluster = cluster_of(client.server)
        jobs = [Job(client, self._new[n], Migrated(cluster, n), self._settings, self._outcomes) for n in names]
        self._outcomes.crds += (job.result for job in jobs)
        stages = (_refuse_system,) if cluster.startswith("system:") else (Job.prepare, Job.rewrite, Job.trim)
        for stage in stages[: 2 if self._settings.dry_run else None]:
            if not all([await _attempt(job, stage) for job in jobs]):
                for result in (job.result for job in jobs):
                    is_unfinished = result.outcome == "planned" or (
                        stage is Job.prepare and result.outcome == "current"
                    )
                    result.outcome = "held-back" if is_unfinished else result.outcome
                return


async def _reach(client: Client) -> bool:
    """Whether it has any CRD. A server that was never reached is a mistake, and no outage to wait for."""
    answer = await client.send("GET", crd_path(), query={"limit": "1"}, accept=METADATA_LIST)
    return bool(answer.decode(Page[PartialObject]).items)


async def _refuse_system(_: Job) -> None:
    raise Refusal("this is one of kcp's own CRDs, whose objects are in every logical cluster", "Leave it out.")


async def _attempt(job: Job, stage: Callable[[Job], Awaitable[None]]) -> bool:
    try:
        await stage(job)
    except KforkError as error:
        job.result.outcome = "refused" if isinstance(error, Refusal) else "failed"
        rule = "migration-refused" if isinstance(error, Refusal) else "migration-failed"
        job.say(rule, "error", f"{error.cause[0].upper()}{error.cause[1:]}. {error.hint}")
        return False
    except OSError as error:
        job.result.outcome = "failed"
        job.say("migration-failed", "error", f"The backup can't be written: {error}.")
        return False
    return True
