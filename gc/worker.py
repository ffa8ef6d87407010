"""Running one job under its cluster's read lock."""

from .cluster import Cluster
from .examine import examine
from .jobs import Confirm, Examine, Job, Orphan, Resync
from .orphans import finish_orphan_deletions
from .owners import confirm


async def work(cluster: Cluster, job: Job) -> bool:
    """Returns whether the job is done, rather than to be tried again."""
    if isinstance(job, Resync):
        return await cluster.source.resync(cluster)
    kinds, cluster.used = cluster.kinds, True
    if kinds is None or not cluster.lock.try_read():
        cluster.park(job)
        return True
    try:
        match job:
            case Examine():
                return await examine(cluster, kinds, job)
            case Confirm(owner=owner):
                return await confirm(cluster, kinds, owner)
            case Orphan(namespace=namespace):
                return await finish_orphan_deletions(cluster, kinds, namespace)
    finally:
        cluster.lock.end_read()
