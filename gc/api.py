"""The requests that the collector makes to one logical cluster. Every write is guarded by UID and resourceVersion."""

import hashlib
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime

from ..core.errors import KforkError
from ..kube.client import MERGE_PATCH, METADATA, METADATA_LIST, Client
from ..kube.discovery import Resource
from ..kube.errors import ApiError
from ..kube.paths import resource_path
from .model import Collection, Item, Key, Node
from .rules import Action, Delete, RemoveFinalizer, SetOwners, outcome


class Api:
    __slots__ = ("client",)

    def __init__(self, client: Client) -> None:
        self.client = client

    async def read(self, resource: Resource, namespace: str, name: str, collection: Collection) -> Node | None:
        """A live read. None only if the server says that this very object does not exist."""
        try:
            item = await self.client.get(_path(resource, namespace, name), Item, accept=METADATA)
        except ApiError as error:
            if error.proves_absent(name):
                return None
            raise
        if item.metadata.name != name or not item.metadata.uid:
            raise KforkError(f"the server's answer for {resource.name} {name} is not that object", "Check the server.")
        return item.node(collection)

    async def list(self, resource: Resource, namespace: str) -> AsyncIterator[Node]:
        """A live list, of one namespace or of all."""
        collection = Collection.of(resource)
        async for page in self.client.pages(_path(resource, namespace), Item, accept=METADATA_LIST):
            for item in page.items or ():
                yield item.node(collection)

    async def write(self, resource: Resource, node: Node, action: Action) -> None:
        """If the object has changed since `node` was seen, that is an ApiError with status 409."""
        path = _path(resource, node.namespace, node.name)
        guard: dict[str, object] = {"uid": node.uid, "resourceVersion": node.version}
        match action:
            case Delete(policy=policy):
                options = {"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": policy}
                return (await self.client.send("DELETE", path, body=options | {"preconditions": guard})).check()
            case SetOwners(owners=owners):
                guard["ownerReferences"] = owners or None
            case RemoveFinalizer(finalizer=finalizer):
                guard["finalizers"] = [name for name in node.finalizers if name != finalizer] or None
        answer = await self.client.send("PATCH", path, body={"metadata": guard}, content_type=MERGE_PATCH)
        after = answer.decode(Item).node(node.collection)
        # The removal of a last finalizer may answer with the object as it was.
        if isinstance(action, SetOwners) and after.owners == node.owners:
            raise KforkError(f"the patch of {node} had no effect", "Look for a mutating webhook that undoes it.")
        return None

    async def warn(self, resource: Resource, node: Node, reason: str, message: str) -> None:
        """Records an Event. Its name follows from its content, so that a restart does not repeat it."""
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        subject = {"apiVersion": resource.api_version, "kind": resource.kind, "name": node.name, "uid": node.uid}
        event = {
            "metadata": {"name": f"kfork-gc.{hashlib.sha256((node.uid + message).encode()).hexdigest()[:20]}"},
            "involvedObject": subject | {"namespace": node.namespace},
            "type": "Warning",
            "reason": reason,
            "message": message,
            "source": {"component": "kfork-gc"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        answer = await self.client.send("POST", resource_path("v1", "events", node.namespace or "default"), body=event)
        if answer.status != 409:
            answer.check()

    def saw(self, key: Key) -> None:
        """The server has reported a change to this object."""


class DryRunApi(Api):
    """Writes nothing. It reports each write's outcome as an event and remembers it, so that whole cascades show."""

    __slots__ = ("_outcomes", "_report")

    def __init__(self, client: Client, report: Callable[[Node, Node | None], None]) -> None:
        super().__init__(client)
        self._report = report
        self._outcomes: dict[Key, Node | None] = {}

    async def read(self, resource: Resource, namespace: str, name: str, collection: Collection) -> Node | None:
        node = await super().read(resource, namespace, name, collection)
        return node and self._outcomes.get(node.key, node)

    async def list(self, resource: Resource, namespace: str) -> AsyncIterator[Node]:
        async for real in super().list(resource, namespace):
            if node := self._outcomes.get(real.key, real):
                yield node

    async def write(self, resource: Resource, node: Node, action: Action) -> None:
        self._outcomes[node.key] = after = outcome(node, action)
        self._report(node, after)

    async def warn(self, resource: Resource, node: Node, reason: str, message: str) -> None:
        """An Event is a write too."""

    def saw(self, key: Key) -> None:
        self._outcomes.pop(key, None)


def _path(resource: Resource, namespace: str, name: str | None = None) -> str:
    return resource_path(resource.api_version, resource.plural, namespace if resource.namespaced else None, name)
