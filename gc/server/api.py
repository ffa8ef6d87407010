"""Reading and writing the objects of one logical cluster. Every write is guarded by UID and resourceVersion."""

from collections.abc import AsyncIterator, Callable
from http import HTTPStatus

from ...kube.client import MERGE_PATCH, METADATA, METADATA_LIST, Client, Page, Response
from ...kube.errors import ApiError
from ...kube.paths import resource_path
from ...kube.resources import Resource
from ..model.objects import ObjectKey, ObjectNode, ResourceCollection
from ..model.rules import Delete, RemoveFinalizer, SetOwners, WriteAction, predict
from . import messages
from .decoding import ServerObject
from .events import KubernetesEvent


def status_of(error: BaseException | None) -> int | None:
    """Return the HTTP status with which the server refused a request, or None for any other error."""
    return error.status if isinstance(error, ApiError) else None


class ClusterApi:
    """The requests for the objects of one logical cluster."""

    __slots__ = ("client",)

    def __init__(self, client: Client) -> None:
        self.client = client

    async def read(
        self, resource: Resource, namespace: str, name: str, collection: ResourceCollection
    ) -> ObjectNode | None:
        """Read an object live. Return None only if the server says that this very object does not exist."""
        try:
            found = await self.client.get(object_path(resource, namespace, name), ServerObject, accept=METADATA)
        except ApiError as error:
            if error.proves_absent(name):
                return None
            raise
        if found.metadata.name != name or not found.metadata.uid:
            raise messages.WRONG_OBJECT(resource=resource.name, name=name)
        return found.to_node(collection)

    async def read_whole(self, resource: Resource, namespace: str, name: str) -> Response | None:
        """Read all of an object live, and return the successful response. None is as for `read`."""
        response = await self.client.send("GET", object_path(resource, namespace, name))
        try:
            response.check()
        except ApiError as error:
            if error.proves_absent(name):
                return None
            raise
        return response

    async def first_object(self, resource: Resource, namespace: str) -> ServerObject | None:
        """List at most one object of a resource, which shows that the server and its storage answer."""
        path = object_path(resource, namespace)
        response = await self.client.send("GET", path, query={"limit": "1"}, accept=METADATA_LIST)
        return next(iter(response.decode(Page[ServerObject]).items or ()), None)

    async def list(self, resource: Resource, namespace: str) -> AsyncIterator[ObjectNode]:
        """List a resource live, in one namespace or, if that is empty, in all."""
        collection = ResourceCollection.of(resource)
        async for page in self.client.pages(object_path(resource, namespace), ServerObject, accept=METADATA_LIST):
            for found in page.items or ():
                yield found.to_node(collection)

    async def write(self, resource: Resource, node: ObjectNode, action: WriteAction) -> None:
        """Apply an action to an object. If the object has changed since `node`, raise an ApiError with status 409."""
        path = object_path(resource, node.namespace, node.name)
        preconditions: dict[str, object] = {"uid": node.uid, "resourceVersion": node.resource_version}
        match action:
            case Delete(policy=policy):
                options = {
                    "apiVersion": "v1",
                    "kind": "DeleteOptions",
                    "propagationPolicy": policy,
                    "preconditions": preconditions,
                }
                response = await self.client.send("DELETE", path, body=options)
                response.check()
            case SetOwners(owners=owners):
                patched = await self._patch_metadata(path, preconditions | {"ownerReferences": owners or None})
                if patched.to_node(node.collection).owners == node.owners:
                    raise messages.PATCH_HAD_NO_EFFECT(object=node)
            case RemoveFinalizer(finalizer=finalizer):
                remaining = [name for name in node.finalizers if name != finalizer]
                # The effect is not checked, because removing a last finalizer may answer with the object as it was.
                await self._patch_metadata(path, preconditions | {"finalizers": remaining or None})

    async def _patch_metadata(self, path: str, metadata: dict[str, object]) -> ServerObject:
        response = await self.client.send("PATCH", path, body={"metadata": metadata}, content_type=MERGE_PATCH)
        return response.decode(ServerObject)

    async def record_event(self, resource: Resource, node: ObjectNode, event: KubernetesEvent) -> None:
        """Create an Event about an object, unless the same one exists."""
        path = resource_path("v1", "events", node.namespace or "default")
        response = await self.client.send("POST", path, body=event.body(resource, node))
        if response.status != HTTPStatus.CONFLICT:
            response.check()

    def forget_prediction(self, key: ObjectKey) -> None:
        """Drop what a dry run predicted for an object, whose real state has just been seen. A real run has nothing."""


class DryRunApi(ClusterApi):
    """A `ClusterApi` that writes nothing.

    It predicts the result of each write, and shows that in later reads, so that a dry run follows whole cascades.
    """

    __slots__ = ("_on_write", "_predictions")

    def __init__(self, client: Client, on_write: Callable[[ObjectNode, ObjectNode | None], None]) -> None:
        """`on_write` stands in for the watch event. It gets the object before and after, or None if it would go."""
        super().__init__(client)
        self._on_write = on_write
        self._predictions: dict[ObjectKey, ObjectNode | None] = {}

    async def read(
        self, resource: Resource, namespace: str, name: str, collection: ResourceCollection
    ) -> ObjectNode | None:
        """Read an object live, and return it as the writes so far would have left it."""
        real = await super().read(resource, namespace, name, collection)
        if real is None:
            return None
        return self._predictions.get(real.key, real)

    async def list(self, resource: Resource, namespace: str) -> AsyncIterator[ObjectNode]:
        """List a resource live, and yield its objects as the writes so far would have left them."""
        async for real in super().list(resource, namespace):
            node = self._predictions.get(real.key, real)
            if node is not None:
                yield node

    async def write(self, resource: Resource, node: ObjectNode, action: WriteAction) -> None:
        """Predict the result of an action, and report that in place of sending a request."""
        predicted = predict(node, action)
        self._predictions[node.key] = predicted
        self._on_write(node, predicted)

    async def record_event(self, resource: Resource, node: ObjectNode, event: KubernetesEvent) -> None:
        """Do nothing, since creating an Event is a write too."""

    def forget_prediction(self, key: ObjectKey) -> None:
        """Drop what was predicted for an object, whose real state has just been seen."""
        self._predictions.pop(key, None)


def object_path(resource: Resource, namespace: str, name: str | None = None) -> str:
    """Return the URL path of an object, or without `name` of its collection. Cluster scope ignores `namespace`."""
    return resource_path(resource.api_version, resource.plural, namespace if resource.namespaced else None, name)
