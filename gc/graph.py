"""The objects of one logical cluster, and who names whom as an owner. Nothing in here crosses a cluster."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from ..kube.metadata import OwnerReference
from .model import Key, Node

K = TypeVar("K")


class Graph:
    __slots__ = ("_dependents", "_objects")

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        # By collection, then by UID.
        self._objects: dict[str, dict[str, Node]] = {}
        # By the UID that they name, whether or not an object has it.
        self._dependents: dict[str, dict[Key, Node]] = {}
        for node in nodes:
            self.put(node)

    def __len__(self) -> int:
        return sum(map(len, self._objects.values()))

    def __iter__(self) -> Iterator[Node]:
        return (node for nodes in self._objects.values() for node in nodes.values())

    def of(self, collection: str) -> list[Node]:
        return list(self._objects.get(collection, {}).values())

    def get(self, key: Key) -> Node | None:
        return nodes.get(key[1]) if (nodes := self._objects.get(key[0])) else None

    def with_uid(self, uid: str) -> list[Node]:
        return [nodes[uid] for nodes in self._objects.values() if uid in nodes]

    def owner(self, reference: OwnerReference, namespace: str) -> Node | None:
        """What a reference held in `namespace` means. None proves nothing: the owner's event may be late."""
        for nodes in self._objects.values():
            if (node := nodes.get(reference.uid)) and node.is_named_by(reference, namespace):
                return node
        return None

    def dependents(self, uid: str) -> Iterable[Node]:
        return self._dependents.get(uid, {}).values()

    def has_dependents(self, uid: str) -> bool:
        return uid in self._dependents

    def put(self, node: Node) -> None:
        key = node.key
        self.remove(key)
        self._objects.setdefault(key[0], {})[node.uid] = node
        for reference in node.owners:
            self._dependents.setdefault(reference.uid, {})[key] = node

    def remove(self, key: Key) -> Node | None:
        if (node := self.get(key)) is None:
            return None
        _discard(self._objects, *key)
        for reference in node.owners:
            _discard(self._dependents, reference.uid, key)
        return node


def _discard(table: dict[str, dict[K, Node]], outer: str, inner: K) -> None:
    if (row := table.get(outer)) is not None:
        row.pop(inner, None)
        if not row:
            del table[outer]
