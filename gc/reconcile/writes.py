"""Carrying out a decision: one guarded write, decided anew if the object turns out to have changed."""

import asyncio
from collections.abc import Awaitable, Callable
from enum import Enum, auto
from http import HTTPStatus

from ...core.errors import KforkError
from ...kube.errors import ApiError
from ...kube.resources import Resource
from ..journal import event_of
from ..model.objects import ObjectNode
from ..model.rules import Delete, SetOwners, WriteAction
from ..server.api import status_of
from ..server.events import KubernetesEvent
from ..trash.store import is_store_failure
from . import messages
from .braking import admit_deletion
from .cluster_state import ClusterState
from .trashing import SaveOutcome, save_to_trash

_MAX_TRIES = 4


class WriteOutcome(Enum):
    """How a guarded write ended. Any other end is an error."""

    # The write was made. Its watch event will follow.
    WRITTEN = auto()
    # The object has changed since it was seen, so nothing was written. It must be read and decided on again.
    CONFLICT = auto()
    # The object does not exist, so nothing is left to do.
    GONE = auto()
    # The brake holds the deletion, and queues the object again when it lets go.
    HELD = auto()


async def decide_and_write(
    cluster: ClusterState,
    resource: Resource,
    seen: ObjectNode,
    decide: Callable[[ObjectNode], Awaitable[WriteAction | None]],
) -> None:
    """Ask `decide` what to do with an object, and do it. Every write to an object goes through here.

    After a conflict, the object is read live and `decide` is asked again. Raise a KforkError if a request fails, or if
    every try ends in a conflict.
    """
    node = seen
    for _ in range(_MAX_TRIES):
        action = await decide(node)
        if action is None:
            return
        match await _write_with_safeguards(cluster, resource, node, action):
            case WriteOutcome.HELD:
                return
            case WriteOutcome.WRITTEN:
                cluster.expect_event(seen)
                return
            case WriteOutcome.GONE:
                live = None
            case WriteOutcome.CONFLICT:
                # Waiting for the event instead would never catch an object that changes faster than its watch.
                live = await cluster.api.read(resource, node.namespace, node.name, node.collection)
                if isinstance(action, Delete) and live and live.terminating:
                    # The cause may be an earlier try that went through, but was answered with an error.
                    note = messages.ALREADY_GONE(event=event_of(action), reason=action.reason)
                    cluster.services.journal.log_note("already-terminating", cluster.location, node, note)
        if live is None or live.uid != seen.uid:
            cluster.forget(seen.key)
            return
        node = live
    raise messages.KEEPS_CHANGING()


async def record_event(cluster: ClusterState, resource: Resource, node: ObjectNode, event: KubernetesEvent) -> None:
    """Create an Event about an object. A failure is only logged."""
    try:
        await cluster.api.record_event(resource, node, event)
    except KforkError as error:
        note = messages.EVENT_FAILED(message=event.message, cause=error.cause)
        cluster.services.journal.log_note("event-failed", cluster.location, node, note)


async def _write_with_safeguards(
    cluster: ClusterState, resource: Resource, node: ObjectNode, action: WriteAction
) -> WriteOutcome:
    """Send one write, if the brake lets it through and the trash has saved what it removes."""
    if not isinstance(action, Delete):
        return await _save(cluster, resource, node, action) or await _write(cluster, resource, node, action)
    if not admit_deletion(cluster, node):
        return WriteOutcome.HELD
    may_be_deleted = False
    try:
        outcome = await _save(cluster, resource, node, action) or await _write(cluster, resource, node, action)
        may_be_deleted = outcome is WriteOutcome.WRITTEN
    except KforkError as error:
        may_be_deleted = messages.WRITE_FAILED.matches(error) and not _is_refusal(error.__cause__)
        raise
    finally:
        if cluster.brake and not may_be_deleted:
            cluster.brake.refund()
    if outcome is WriteOutcome.WRITTEN and cluster.services.settings.record_events:
        wording = messages.DELETED_AND_SAVED_EVENT if cluster.services.trash else messages.DELETED_EVENT
        event = KubernetesEvent("Normal", "GarbageCollected", wording(reason=action.reason))
        await record_event(cluster, resource, node, event)
    return outcome


def _is_refusal(error: BaseException | None) -> bool:
    """Return whether a request is known to have had no effect."""
    return isinstance(error, ApiError) and error.status < HTTPStatus.INTERNAL_SERVER_ERROR


async def _save(
    cluster: ClusterState, resource: Resource, node: ObjectNode, action: WriteAction
) -> WriteOutcome | None:
    """Save an object that an action removes, if there is a trash. Return None if the action may go ahead."""
    trash = cluster.services.trash
    if trash is None or isinstance(action, SetOwners):
        return None
    try:
        outcome = await save_to_trash(cluster, trash, resource, node, action)
    except KforkError as error:
        template = messages.TRASH_UNWRITABLE if is_store_failure(error) else messages.NOT_SAVED
        raise template(event=event_of(action), reason=action.reason, cause=error.cause, hint=error.hint) from error
    return WriteOutcome.CONFLICT if outcome is SaveOutcome.CHANGED else None


async def _write(cluster: ClusterState, resource: Resource, node: ObjectNode, action: WriteAction) -> WriteOutcome:
    """Send one write, and make sure that its reason reaches the log if it may have taken effect."""
    journal = cluster.services.journal
    try:
        await cluster.api.write(resource, node, action)
    except asyncio.CancelledError:
        note = messages.WRITE_INTERRUPTED(event=event_of(action), reason=action.reason)
        journal.log_note("interrupted", cluster.location, node, note)
        raise
    except KforkError as error:
        if status_of(error) == HTTPStatus.CONFLICT:
            return WriteOutcome.CONFLICT
        if isinstance(error, ApiError) and error.proves_absent(node.name):
            # This is logged because the cause may be an earlier try whose response was lost.
            note = messages.ALREADY_GONE(event=event_of(action), reason=action.reason)
            journal.log_note("already-gone", cluster.location, node, note)
            return WriteOutcome.GONE
        raise messages.WRITE_FAILED(
            event=event_of(action), reason=action.reason, cause=error.cause, hint=error.hint
        ) from error
    journal.log_change(cluster.location, resource, node, action)
    return WriteOutcome.WRITTEN
