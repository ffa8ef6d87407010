"""Carrying a decision out: one guarded write, decided anew if the object turns out to have changed."""

import asyncio
from collections.abc import Awaitable, Callable

from ..core.errors import KforkError
from ..kube.discovery import Resource
from ..kube.errors import ApiError
from .cluster import Cluster
from .journal import event_of
from .model import Node
from .rules import Action

_TRIES = 4


async def carry_out(
    cluster: Cluster, resource: Resource, seen: Node, decide: Callable[[Node], Awaitable[Action | None]]
) -> None:
    node = seen
    for _ in range(_TRIES):
        if (action := await decide(node)) is None:
            return
        outcome = await _write(cluster, resource, node, action)
        if outcome == "written":
            if cluster.graph.get(seen.key) == seen:
                cluster.awaited[seen.key] = None
            return
        # Waiting for the event instead would never catch an object that changes faster than its watch.
        live = (
            await cluster.api.read(resource, node.namespace, node.name, node.collection)
            if outcome == "changed"
            else None
        )
        if live is None or live.uid != seen.uid:
            cluster.forget(seen.key)
            return
        node = live
    raise KforkError("it changes again before each write", "Look for a controller that keeps updating it.")


async def _write(cluster: Cluster, resource: Resource, node: Node, action: Action) -> str:
    journal, meant = cluster.services.journal, f"was to be {event_of(action)} because {action.reason}"
    try:
        await cluster.api.write(resource, node, action)
    except asyncio.CancelledError:
        journal.note("interrupted", cluster.name, node, f"It {meant}. The request may have gone through.")
        raise
    except KforkError as error:
        if isinstance(error, ApiError) and error.status == 409:
            return "changed"
        if isinstance(error, ApiError) and error.proves_absent(node.name):
            # Said, because the cause may be an earlier try whose answer was lost.
            journal.note("already-gone", cluster.name, node, f"It {meant}.")
            return "gone"
        raise KforkError(f"it {meant}, but: {error.cause}", error.hint) from error
    journal.change(cluster.name, resource, node, action)
    return "written"
