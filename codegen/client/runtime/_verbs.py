"""The verbs of a resource."""

from __future__ import annotations

import dataclasses
import math
import time
import typing
from collections.abc import Generator, Iterator

from ._connection import Connection, segment
from ._model import Object

T = typing.TypeVar("T", bound=Object)

_PAGE_SIZE = "500"


@dataclasses.dataclass(frozen=True)
class Listed(typing.Generic[T]):
    items: list[T]
    resource_version: str
    """Give this to `watch`, to miss nothing after the list."""

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclasses.dataclass(frozen=True)
class Event(typing.Generic[T]):
    type: typing.Literal["ADDED", "MODIFIED", "DELETED"]
    object: T


class Reader(typing.Generic[T]):
    """All that works across clusters. With no namespace, these cover all."""

    def __init__(self, connection: Connection, model: type[T]) -> None:
        self._connection, self._model = connection, model

    def _collection(self, namespace: str | None) -> str:
        model = self._model
        group = model.API_VERSION.rpartition("/")[0]
        if namespace is not None and not model.NAMESPACED:
            raise ValueError(f"a {model.KIND} has no namespace")
        identity = self._connection.identities.get(group)
        names = [*model.API_VERSION.split("/"), *(() if namespace is None else ("namespaces", namespace))]
        names.append(f"{model.PLURAL}:{identity}" if identity else model.PLURAL)
        return "/".join(["/apis" if group else "/api", *map(segment, names)])

    def list(
        self, *, namespace: str | None = None, label_selector: str | None = None, field_selector: str | None = None
    ) -> Listed[T]:
        query = {"labelSelector": label_selector, "fieldSelector": field_selector, "limit": _PAGE_SIZE}
        items: list[T] = []
        while True:
            page = self._connection.call("GET", self._collection(namespace), query)
            items += map(self._model.from_dict, page["items"] or ())
            query["continue"] = page["metadata"].get("continue")
            if not query["continue"]:
                return Listed(items, page["metadata"].get("resourceVersion", ""))

    def watch(
        self,
        *,
        namespace: str | None = None,
        resource_version: str | None = None,
        label_selector: str | None = None,
        field_selector: str | None = None,
        timeout: float | None = None,
    ) -> Generator[Event[T], None, None]:
        """With no `resource_version`, what exists comes first, as ADDED. It goes on until `timeout` seconds are over.

        If it falls too far behind, that is an ApiError with status 410: list again.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        if resource_version is None:
            listed = self.list(namespace=namespace, label_selector=label_selector, field_selector=field_selector)
            resource_version = listed.resource_version
            yield from (Event("ADDED", item) for item in listed)
        query = {"labelSelector": label_selector, "fieldSelector": field_selector, "allowWatchBookmarks": "true"}
        while (left := deadline - time.monotonic()) > 0:
            query |= {"resourceVersion": resource_version, "timeoutSeconds": str(math.ceil(min(left, 300)))}
            for event in self._connection.events(self._collection(namespace), query):
                resource_version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    yield Event(event["type"], self._model.from_dict(event["object"]))
            time.sleep(0.1)


class Resource(Reader[T]):
    """One resource in one cluster. A namespaced one needs a namespace, as an argument or in the object."""

    def _place(self, name: str | None, namespace: str | None) -> str:
        if namespace is None and self._model.NAMESPACED:
            raise ValueError(f"a {self._model.KIND} needs a namespace")
        return self._collection(namespace) + ("" if name is None else f"/{segment(name)}")

    def _path_of(self, item: T) -> str:
        return self._place(item.metadata.name or "", item.metadata.namespace)

    def get(self, name: str, *, namespace: str | None = None) -> T:
        return self._model.from_dict(self._connection.call("GET", self._place(name, namespace)))

    def create(self, item: T, *, namespace: str | None = None) -> T:
        path = self._place(None, namespace or item.metadata.namespace)
        return self._model.from_dict(self._connection.call("POST", path, body=item.to_dict()))

    def update(self, item: T) -> T:
        """If the object has changed since it was read, that is an ApiError with status 409."""
        return self._model.from_dict(self._connection.call("PUT", self._path_of(item), body=item.to_dict()))

    def update_status(self, item: T) -> T:
        return self._model.from_dict(self._connection.call("PUT", f"{self._path_of(item)}/status", body=item.to_dict()))

    def patch(self, name: str, changes: dict[str, typing.Any], *, namespace: str | None = None) -> T:
        """A JSON merge patch, by JSON names."""
        path = self._place(name, namespace)
        return self._model.from_dict(
            self._connection.call("PATCH", path, None, changes, "application/merge-patch+json")
        )

    def apply(self, item: T, *, field_manager: str, namespace: str | None = None, force: bool = False) -> T:
        """Server-side apply."""
        path, body = self._place(item.metadata.name or "", namespace or item.metadata.namespace), item.to_dict()
        body["metadata"].pop("managedFields", None)
        query: dict[str, str | None] = {"fieldManager": field_manager, "force": str(force).lower()}
        return self._model.from_dict(self._connection.call("PATCH", path, query, body, "application/apply-patch+yaml"))

    def delete(
        self,
        name: str,
        *,
        namespace: str | None = None,
        uid: str | None = None,
        propagation: typing.Literal["Background", "Foreground", "Orphan"] = "Background",
    ) -> None:
        """With `uid`, another object that has taken the name is not deleted."""
        options = {"propagationPolicy": propagation, "preconditions": {"uid": uid}}
        self._connection.call("DELETE", self._place(name, namespace), body=options)
