"""Reading the copies that the trash needs before an object may be deleted."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Raw

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.client import Response
from ...kube.concurrency import for_each
from ...kube.resources import Resource
from ..journal import timestamp
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, may_be_custom
from ..model.resource_names import ENDPOINTS_RESOURCE, SERVICES
from ..model.scope import Scope
from ..server.api import ClusterApi
from ..server.contents import list_contents, read_contents
from ..server.crds import read_stored_versions
from ..server.decoding import ServerObject
from ..server.live_list import ListedObject, describe_gaps
from . import messages
from .bodies import saved_body
from .entry import FORMAT_VERSION, SavedFrom, TrashEntry


class Copy(NamedTuple):
    """An entry for the trash, and the resourceVersion of its object."""

    entry: TrashEntry
    resource_version: str


class Copier:
    """Reads whole objects of one cluster."""

    def __init__(self, api: ClusterApi, kinds: ServedKinds, source: SavedFrom) -> None:
        self._api = api
        self._kinds = kinds
        self._source = source

    async def copy(
        self, resource: Resource, namespace: str, name: str, reason: Note, container_uid: str = ""
    ) -> Copy | None:
        """Read the object that has a name now. Return None if there is none."""
        reads: list[tuple[Resource, Response]] = []
        for version in await self._versions_to_read(resource):
            if response := await self._api.read_whole(version, namespace, name):
                reads.append((version, response))
        if not reads:
            return None
        resource, response = max(reads, key=lambda read: len(read[1].body) - len(read[0].api_version))
        metadata = response.decode(ServerObject).metadata
        entry = TrashEntry(
            version=FORMAT_VERSION,
            saved_at=timestamp(),
            cluster=self._source,
            api_version=resource.api_version,
            kind=resource.kind,
            plural=resource.plural,
            namespace=namespace,
            name=name,
            uid=metadata.uid,
            reason=reason.text,
            container_uid=container_uid,
            object=Raw(response.body.strip()),
        )
        return Copy(entry, metadata.resource_version)

    async def _versions_to_read(self, resource: Resource) -> Sequence[Resource]:
        """Return the versions in which an object may be stored, since another may lack fields. The fullest is kept.

        If those are not known, return all.
        """
        versions = [each for each in self._kinds.resources if each.name == resource.name]
        if len(versions) < 2 or not may_be_custom(resource.group):
            return [resource]
        stored = await read_stored_versions(self._api.client, resource.name)
        return [version for version in versions if version.api_version in stored] or versions

    async def copy_endpoints(self, saved: TrashEntry) -> list[TrashEntry]:
        """Read the Endpoints that the server would delete with a Service, unless a controller makes them."""
        if saved.resource.name != SERVICES or saved_body(saved).get("spec", {}).get("selector"):
            return []
        copy = await self.copy(
            ENDPOINTS_RESOURCE, saved.namespace, saved.name, messages.HELD_BY(container=saved), saved.uid
        )
        return [copy.entry] if copy else []

    async def copy_contents(self, resource: Resource, container: ObjectNode) -> list[TrashEntry]:
        """Read all that the server would delete with a container, in scope or not. Raise an error if any is missed."""
        contents = await read_contents(self._api, resource, container)
        if contents.cluster or contents.is_whole_cluster:
            raise messages.HOLDS_A_CLUSTER()
        live = await list_contents(self._api, self._kinds.with_scope(Scope()), contents)
        if live.gaps:
            raise messages.CONTENTS_UNLISTED(gaps=describe_gaps(live.gaps))
        reason = messages.HELD_BY(container=container)
        entries: list[TrashEntry] = []
        errors: list[KforkError] = []

        async def copy_one(listed: ListedObject) -> None:
            try:
                if copy := await self.copy(
                    listed.resource, listed.node.namespace, listed.node.name, reason, container.uid
                ):
                    entries.append(copy.entry)
            except KforkError as error:
                errors.append(error)

        await for_each(live.objects, copy_one)
        if errors:
            raise errors[0]
        return entries
