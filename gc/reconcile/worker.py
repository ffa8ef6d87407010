"""The function through which the queue runs every job."""

from ...kube.workqueue import JobResult, JobStatus
from .braking import check_brake
from .cluster_state import ClusterState
from .jobs import CheckBrake, ClusterJob, FinishOrphanDeletions, ReadOwner, ReconcileObject, Resync
from .orphan_deletion import finish_orphan_deletions
from .owner_lookup import refresh_owner
from .reconcile import reconcile


async def run_job(cluster: ClusterState, job: ClusterJob) -> JobResult:
    """Run one job of a cluster.

    A job that acts on objects needs the cluster's kinds and its read lock. Without them, it is deferred to the end of
    a resync.
    """
    try:
        if isinstance(job, Resync):
            return await cluster.resyncer.resync(cluster)
        if isinstance(job, CheckBrake):
            return await check_brake(cluster, cluster.brake) if cluster.brake else JobStatus.DONE
        kinds = cluster.apis.use()
        if kinds is None or not cluster.lock.try_read():
            cluster.defer(job)
            return JobStatus.DEFERRED
        try:
            match job:
                case ReconcileObject():
                    return await reconcile(cluster, kinds, job)
                case ReadOwner(address=address):
                    return await refresh_owner(cluster, kinds, address)
                case FinishOrphanDeletions(namespace=namespace):
                    return await finish_orphan_deletions(cluster, kinds, namespace)
        finally:
            cluster.lock.end_read()
    finally:
        cluster.services.activity.notify()
