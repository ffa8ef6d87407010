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
from ..model.rules import WriteAction
from ..server.api import status_of
from . import messages
from .cluster_state import ClusterState

_MAX_TRIES = 4


class WriteOutcome(Enum):
    """How the server answered a guarded write. Any other answer is an error."""

    # The write was made. Its watch event will follow.
    WRITTEN = auto()
    # The object has changed since it was seen, so nothing was written. It must be read and decided on again.
    CONFLICT = auto()
    # The object does not exist, so nothing is left to do.
    GONE = auto()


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
        match await _write(cluster, resource, node, action):
            case WriteOutcome.WRITTEN:
                cluster.expect_event(seen)
                return
            case WriteOutcome.GONE:
                live = None
            case WriteOutcome.CONFLICT:
                # Waiting for the event instead would never catch an object that changes faster than its watch.
                live = await cluster.api.read(resource, node.namespace, node.name, node.collection)
        if live is None or live.uid != seen.uid:
            cluster.forget(seen.key)
            return
        node = live
    raise messages.KEEPS_CHANGING()


async def _write(cluster: ClusterState, resource: Resource, node: ObjectNode, action: WriteAction) -> WriteOutcome:
    """Send one write, and make sure that its reason reaches the log if it may have taken effect."""
    journal = cluster.services.journal
    try:
        await cluster.api.write(resource, node, action)
    except asyncio.CancelledError:
        note = messages.WRITE_INTERRUPTED(event=event_of(action), reason=action.reason)
        journal.log_note("interrupted", cluster.name, node, note)
        raise
    except KforkError as error:
        if status_of(error) == HTTPStatus.CONFLICT:
            return WriteOutcome.CONFLICT
        if isinstance(error, ApiError) and error.proves_absent(node.name):
            # This is logged because the cause may be an earlier try whose response was lost.
            note = messages.ALREADY_GONE(event=event_of(action), reason=action.reason)
            journal.log_note("already-gone", cluster.name, node, note)
            return WriteOutcome.GONE
        raise messages.WRITE_FAILED(
            event=event_of(action), reason=action.reason, cause=error.cause, hint=error.hint
        ) from error
    journal.log_change(cluster.name, resource, node, action)
    return WriteOutcome.WRITTEN
