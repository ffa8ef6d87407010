"""Finding out which object stands for each owner of a saved object today."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.client import Response
from ...kube.metadata import OwnerReference
from ...kube.resources import Resource
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, OwnerAddress, ResourceCollection
from ..server.api import ClusterApi
from ..server.decoding import ServerObject
from . import messages
from .bodies import RESTORED_FROM, JsonObject, uids_in


class LiveObject(NamedTuple):
    """An object that the server has."""

    node: ObjectNode
    body: JsonObject

    @staticmethod
    def of(response: Response, resource: Resource) -> "LiveObject":
        """Decode a response that holds a whole object."""
        return LiveObject(
            response.decode(ServerObject).to_node(ResourceCollection.of(resource)), response.decode(JsonObject)
        )

    def stands_for(self, uid: str) -> bool:
        """Return whether it is the object that had this UID, or was restored from that."""
        return uid in (self.node.uid, *uids_in(self.body, RESTORED_FROM))


class SortedOwners(NamedTuple):
    """Some owner references, by what became of the owner."""

    # For each, the same reference with the UID that its owner has today.
    living: dict[OwnerReference, OwnerReference]
    dead: list[OwnerReference]
    # Each with the reason.
    doubtful: dict[OwnerReference, Note]


class OwnerFinder:
    """Knows the objects of one restore, and reads each other owner once."""

    def __init__(self, api: ClusterApi, kinds: ServedKinds) -> None:
        self._api = api
        self._kinds = kinds
        # By the UID that an object of the restore had, the one that it has now.
        self.new_uids: dict[str, str] = {}
        self._known_uids: set[str] = set()
        self._reads: dict[OwnerAddress, str | Note | None] = {}

    def add(self, former_uids: Iterable[str], uid: str) -> None:
        """Record that an object of the restore exists, and which UIDs it has had."""
        self.new_uids |= dict.fromkeys(former_uids, uid)
        self._known_uids.add(uid)

    async def sort(self, references: Iterable[OwnerReference], namespace: str) -> SortedOwners:
        """Sort the references that an object in a namespace holds."""
        owners = SortedOwners(living={}, dead=[], doubtful={})
        for reference in references:
            match await self._find(reference, namespace):
                case str(uid):
                    owners.living[reference] = replace(reference, uid=uid)
                case None:
                    owners.dead.append(reference)
                case why:
                    owners.doubtful[reference] = why
        return owners

    async def _find(self, reference: OwnerReference, namespace: str) -> str | Note | None:
        """Return the UID of the object that stands for an owner, None if there is none, or why that is in doubt."""
        if reference.uid in self.new_uids or reference.uid in self._known_uids:
            return self.new_uids.get(reference.uid, reference.uid)
        address = self._kinds.locate_owner(reference, namespace)
        if not isinstance(address, OwnerAddress):
            return address.why
        if address not in self._reads:
            self._reads[address] = await self._read(address)
        return self._reads[address]

    async def _read(self, address: OwnerAddress) -> str | Note | None:
        try:
            response = await self._api.read_whole(address.resource, address.namespace, address.name)
            live = LiveObject.of(response, address.resource) if response else None
        except KforkError as error:
            return messages.OWNER_UNREAD(cause=error.cause)
        if live is None or not live.stands_for(address.uid):
            return None
        # An owner that is on its way out would take a restored object with it, and may itself be restored later.
        return messages.OWNER_TERMINATING() if live.node.terminating else live.node.uid
