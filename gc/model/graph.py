"""The objects of one logical cluster, and who names whom as an owner. Ownership never crosses a cluster."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from ...kube.metadata import OwnerReference
from .objects import ObjectKey, ObjectNode

K = TypeVar("K")


class OwnerGraphView:
    """The read-only side of an `OwnerGraph`, for code that must not change it."""

    __slots__ = ("_dependents", "_objects")

    def __init__(self) -> None:
        # By the name of the resource, then by UID.
        self._objects: dict[str, dict[str, ObjectNode]] = {}
        # By the UID that they name as an owner, whether or not any object has that UID.
        self._dependents: dict[str, dict[ObjectKey, ObjectNode]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._objects.values()))

    def __iter__(self) -> Iterator[ObjectNode]:
        return (node for nodes in self._objects.values() for node in nodes.values())

    def is_empty(self) -> bool:
        """Return whether it holds no object."""
        return not self._objects

    def get(self, key: ObjectKey) -> ObjectNode | None:
        """Return the object with this key, if there is one."""
        resource, uid = key
        nodes = self._objects.get(resource)
        return nodes.get(uid) if nodes else None

    def of_resource(self, resource: str) -> list[ObjectNode]:
        """Return the objects of one resource, as a list that later changes to the graph leave alone."""
        return list(self._objects.get(resource, {}).values())

    def has_any(self, resource: str) -> bool:
        """Return whether it holds an object of one resource."""
        return resource in self._objects

    def with_uid(self, uid: str) -> list[ObjectNode]:
        """Return the objects with this UID, of any resource."""
        return [nodes[uid] for nodes in self._objects.values() if uid in nodes]

    def find_owner(self, reference: OwnerReference, namespace: str) -> ObjectNode | None:
        """Return the object that a reference held in `namespace` means.

        None does not prove that the owner is gone, because its event may be late.
        """
        for nodes in self._objects.values():
            node = nodes.get(reference.uid)
            if node and node.is_named_by(reference, namespace):
                return node
        return None

    def dependents(self, uid: str) -> Iterable[ObjectNode]:
        """Return the objects that name this UID as an owner."""
        return self._dependents.get(uid, {}).values()

    def has_dependents(self, uid: str) -> bool:
        """Return whether any object names this UID as an owner."""
        return uid in self._dependents


class OwnerGraph(OwnerGraphView):
    """The objects of one cluster, indexed by resource and by the owners that they name."""

    __slots__ = ()

    def put(self, node: ObjectNode) -> None:
        """Add an object, or replace the one with its key."""
        key = node.key
        self.remove(key)
        self._objects.setdefault(node.collection.name, {})[node.uid] = node
        for reference in node.owners:
            self._dependents.setdefault(reference.uid, {})[key] = node

    def remove(self, key: ObjectKey) -> ObjectNode | None:
        """Remove the object with this key and return it, or return None if there is none."""
        node = self.get(key)
        if node is None:
            return None
        _discard(self._objects, node.collection.name, node.uid)
        for reference in node.owners:
            _discard(self._dependents, reference.uid, key)
        return node


def _discard(table: dict[str, dict[K, ObjectNode]], outer: str, inner: K) -> None:
    """Remove `table[outer][inner]` if it is there, and `table[outer]` if that leaves it empty."""
    row = table.get(outer)
    if row is not None:
        row.pop(inner, None)
        if not row:
            del table[outer]
