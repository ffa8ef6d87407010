"""Saving an object to the trash before the write that makes it go."""

import asyncio
from enum import Enum, auto

from msgspec.structs import replace

from ...kube.resources import Resource
from ..model.containers import is_container
from ..model.objects import ObjectNode
from ..model.rules import Delete, RemoveFinalizer
from ..server.locating import read_fingerprint
from ..trash.bodies import is_unchanged_but_for_deletion
from ..trash.entry import SavedFrom
from ..trash.saving import Copier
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
    takes_contents = isinstance(action, Delete) and is_container(node)
    kinds = cluster.apis.kinds
    if kinds is None or takes_contents:
        kinds = await cluster.resyncer.discover(cluster, list_crds=True)
    copier = Copier(api, kinds, source)
    copy = await copier.copy(resource, node.namespace, node.name, action.reason)
    if copy is None or (copy.entry.uid, copy.resource_version) != (node.uid, node.resource_version):
        return SaveOutcome.CHANGED
    entries = [copy.entry]
    if earlier := trash.load(copy.entry):
        # A copy from before the deletion began is the better one. It is written again, so that its age starts anew.
        is_better = isinstance(action, RemoveFinalizer) and is_unchanged_but_for_deletion(earlier, copy.entry)
        entries = [earlier if is_better else replace(copy.entry, container_uid=earlier.container_uid)]
    entries += await copier.copy_endpoints(copy.entry)
    if takes_contents:
        entries += await copier.copy_contents(resource, node)
    if not cluster.services.settings.dry_run:
        await asyncio.to_thread(trash.save, entries)
    return SaveOutcome.SAVED
