"""Saving an object to the trash before the write that makes it go."""

import asyncio
from enum import Enum, auto

from ...kube.resources import Resource
from ..model.containers import is_container
from ..model.objects import ObjectNode
from ..model.rules import Delete, RemoveFinalizer
from ..server.locating import read_fingerprint
from ..trash.entry import SavedFrom
from ..trash.saving import copy_contents, copy_object
from ..trash.store import TrashStore
from .cluster_state import ClusterState


class SaveOutcome(Enum):
    """How saving an object ended. A failure is an error."""

    # The trash holds this very version, so the write may be sent.
    SAVED = auto()
    # The object has changed or gone since it was seen. It must be read and decided on again.
    CHANGED = auto()


async def save_to_trash(
    cluster: ClusterState, trash: TrashStore, resource: Resource, node: ObjectNode, action: Delete | RemoveFinalizer
) -> SaveOutcome:
    """Save the version of an object that an action is for. A dry run reads all the same, and writes nothing.

    The server takes a container's contents with it, so those are saved too. An object whose deletion someone else
    began is saved before the collector's finalizer lets it go.
    """
    api = cluster.api
    if cluster.fingerprint is None:
        cluster.fingerprint = await read_fingerprint(api.client)
    source = SavedFrom(api.client.server, cluster.fingerprint, cluster.location.id, cluster.location.path)
    copied = await copy_object(api, source, resource, node, action.reason)
    if copied is None or copied[1] != node.resource_version:
        return SaveOutcome.CHANGED
    entries = [copied[0]]
    if isinstance(action, RemoveFinalizer) and trash.has(entries[0]):
        return SaveOutcome.SAVED
    if isinstance(action, Delete) and is_container(node):
        kinds = await cluster.resyncer.discover(cluster, list_crds=True)
        entries += await copy_contents(api, kinds, source, resource, node)
    if not cluster.services.settings.dry_run:
        await asyncio.to_thread(trash.save, entries)
    return SaveOutcome.SAVED
