"""Holding a cluster's deletions: the job that keeps its brake in step with its Lease, and says that it holds."""

import asyncio
from http import HTTPStatus

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.workqueue import JobResult, JobStatus, RequeueAfter
from ..model.brake import WINDOW_SECONDS, Brake, BrakeState
from ..model.objects import ObjectNode
from ..server.api import status_of
from ..server.brake_lease import BRAKE_LEASE, BrakeLease, BrakeRecord
from . import messages
from .cluster_state import ClusterState
from .jobs import CheckBrake, ReconcileObject

# How often a held cluster's Lease is read.
_POLL_SECONDS = 2
# Without the Lease, or its namespace, a brake holds for as long as its process runs.
_NO_ACCESS = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
_SUBJECT = "deletions"


def admit_deletion(cluster: ClusterState, node: ObjectNode) -> bool:
    """Return whether the cluster's brake, if it has one, lets an object be deleted now. If not, it is queued later."""
    brake = cluster.brake
    if brake is None:
        return True
    was_holding = brake.state is BrakeState.HOLDING
    if brake.admit(node.key, asyncio.get_running_loop().time()):
        return True
    if not was_holding and (brake.state is BrakeState.HOLDING or len(brake.waiting) == 1):
        cluster.enqueue(CheckBrake())
    return False


async def check_brake(cluster: ClusterState, brake: Brake) -> JobResult:
    """Run a `CheckBrake` job: read the Lease, and release the deletions or record that they are held.

    Return `RequeueAfter` while they are held, and RETRY if it is not known whether they are.
    """
    if brake.state not in (BrakeState.UNREAD, BrakeState.HOLDING):
        return JobStatus.DONE
    settings = cluster.services.settings
    lease = BrakeLease(cluster.api.client, settings.namespace)
    try:
        record = await lease.read()
        if record and record.is_resumed:
            if not settings.dry_run:
                await lease.delete(record)
            if brake.state is BrakeState.UNREAD and _is_over(cluster, record):
                return _release(cluster, brake)
            return _release(cluster, brake, messages.BRAKE_LIFTED(limit=brake.limit), lift=True)
        if record is None and brake.state is BrakeState.UNREAD:
            return _release(cluster, brake)
        if record is None and brake.is_stored:
            return _release(cluster, brake, messages.BRAKE_LEASE_DELETED(limit=brake.limit))
        brake.state = BrakeState.HOLDING
        if record is None and not settings.dry_run:
            await lease.create(uid for _, uid in brake.waiting)
        brake.is_stored = bool(record) or not settings.dry_run
        remedy = messages.RESUME_WITH(command=_resume_command(cluster))
    except KforkError as error:
        if brake.state is BrakeState.UNREAD and status_of(error) in _NO_ACCESS:
            return _release(cluster, brake)
        remedy = messages.BRAKE_LEASE_FAILED(lease=f"{lease.namespace}/{BRAKE_LEASE}", cause=error.cause)
        if brake.state is BrakeState.UNREAD:
            cluster.report_problem(_SUBJECT, "brake-unreadable", "error", messages.BRAKE_UNREAD(cause=error.cause))
            return JobStatus.RETRY
    _report_hold(cluster, brake, remedy)
    return RequeueAfter(_POLL_SECONDS)


def _is_over(cluster: ClusterState, record: BrakeRecord) -> bool:
    """Return whether an earlier collector's hold has no garbage left, so its resume was not for these deletions."""
    nodes = (node for uid in record.held_uids for node in cluster.graph.with_uid(uid))
    return bool(record.held_uids) and not any(map(cluster.needs_work, nodes))


def _release(cluster: ClusterState, brake: Brake, why: Note | None = None, *, lift: bool = False) -> JobResult:
    """Queue the deletions that waited. With a `why`, log it."""
    cluster.withdraw_problem(_SUBJECT)
    if why:
        cluster.services.journal.log_note("resumed", cluster.location, _SUBJECT, why)
    for key in brake.release(asyncio.get_running_loop().time(), lift=lift):
        cluster.enqueue(ReconcileObject(key))
    return JobStatus.DONE


def _report_hold(cluster: ClusterState, brake: Brake, remedy: Note) -> None:
    """Report that the deletions are held, and log it again each minute, so that it can't scroll out of sight."""
    now = asyncio.get_running_loop().time()
    if brake.reported_at is None or now > brake.reported_at + WINDOW_SECONDS:
        brake.reported_at = now
        cluster.withdraw_problem(_SUBJECT)
    cluster.report_problem(_SUBJECT, "deletions-held", "error", messages.HELD(limit=brake.limit, remedy=remedy))


def _resume_command(cluster: ClusterState) -> str:
    where, namespace = cluster.location, cluster.services.settings.namespace
    flags = {"--cluster": where.path or where.name, "--namespace": namespace}
    return " ".join(["kfork gc resume", *(f"{flag} {value}" for flag, value in flags.items() if value)])
