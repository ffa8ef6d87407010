"""Reading one owner from the server, which alone can prove that it is gone."""

from http import HTTPStatus

from ...core.errors import KforkError
from ..model.objects import ObjectNode, OwnerAddress, OwnerLookup, OwnerState, ResourceCollection, owner_found
from . import messages
from .api import ClusterApi, status_of


async def read_owner(api: ClusterApi, address: OwnerAddress) -> tuple[OwnerLookup, ObjectNode | None]:
    """Read an owner live. Return its state, and the object if it exists. A failed request makes it unreadable."""
    collection = ResourceCollection.of(address.resource)
    try:
        found = await api.read(address.resource, address.namespace, address.name, collection)
    except KforkError as error:
        transient = status_of(error) != HTTPStatus.FORBIDDEN
        return OwnerLookup(OwnerState.UNREADABLE, messages.OWNER_READ_FAILED(cause=error.cause), transient), None
    if found is None:
        namespace = address.namespace
        why = messages.OWNER_NOT_IN_NAMESPACE(namespace=namespace) if namespace else messages.OWNER_NOT_FOUND()
        return OwnerLookup(OwnerState.ABSENT, why), None
    if found.uid != address.uid:
        return OwnerLookup(OwnerState.ABSENT, messages.OWNER_REPLACED()), None
    return owner_found(found), found
