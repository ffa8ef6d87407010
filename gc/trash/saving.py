"""Reading the copies that the trash needs before an object may be deleted."""

from msgspec import Raw

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.concurrency import for_each
from ...kube.resources import Resource
from ..journal import timestamp
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode
from ..model.scope import Scope
from ..server.api import ClusterApi
from ..server.contents import list_contents, read_contents
from ..server.decoding import ServerObject
from ..server.live_list import ListedObject, describe_gaps
from . import messages
from .entry import FORMAT_VERSION, SavedFrom, TrashEntry


async def copy_object(
    api: ClusterApi, source: SavedFrom, resource: Resource, node: ObjectNode, reason: Note, container_uid: str = ""
) -> tuple[TrashEntry, str] | None:
    """Read a whole object. Return its entry and its resourceVersion, or None if it is gone or has been replaced."""
    response = await api.read_whole(resource, node.namespace, node.name)
    if response is None:
        return None
    metadata = response.decode(ServerObject).metadata
    if metadata.uid != node.uid:
        return None
    entry = TrashEntry(
        version=FORMAT_VERSION,
        saved_at=timestamp(),
        cluster=source,
        api_version=resource.api_version,
        kind=resource.kind,
        plural=resource.plural,
        namespace=node.namespace,
        name=node.name,
        uid=node.uid,
        reason=reason.text,
        container_uid=container_uid,
        object=Raw(response.body.strip()),
    )
    return entry, metadata.resource_version


async def copy_contents(
    api: ClusterApi, kinds: ServedKinds, source: SavedFrom, resource: Resource, container: ObjectNode
) -> list[TrashEntry]:
    """Read all that the server would delete with a container, in scope or not. Raise an error if any is missed."""
    contents = await read_contents(api, resource, container)
    if contents.cluster or contents.is_whole_cluster:
        raise messages.HOLDS_A_CLUSTER()
    live = await list_contents(api, kinds.with_scope(Scope()), contents)
    if live.gaps:
        raise messages.CONTENTS_UNLISTED(gaps=describe_gaps(live.gaps))
    reason = messages.HELD_BY(container=container)
    entries: list[TrashEntry] = []
    errors: list[KforkError] = []

    async def copy(listed: ListedObject) -> None:
        try:
            if copied := await copy_object(api, source, listed.resource, listed.node, reason, container.uid):
                entries.append(copied[0])
        except KforkError as error:
            errors.append(error)

    await for_each(live.objects, copy)
    if errors:
        raise errors[0]
    return entries
