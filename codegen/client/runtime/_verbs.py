"""The API verbs of a resource, such as get, list and watch."""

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
_MAX_WATCH_REQUEST_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class Listed(typing.Generic[T]):
    """The objects that `list` found."""

    items: list[T]
    resource_version: str
    """Pass this to `watch`, to miss no change after the list."""

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)


@dataclasses.dataclass(frozen=True)
class Event(typing.Generic[T]):
    """A change to an object, as `watch` reports it."""

    type: typing.Literal["ADDED", "MODIFIED", "DELETED"]
    object: T


class Reader(typing.Generic[T]):
    """The verbs that also work across logical clusters: list and watch."""

    def __init__(self, connection: Connection, model: type[T]) -> None:
        self._connection = connection
        self._model = model

    def _collection(self, namespace: str | None) -> str:
        """Return the URL path of the resource's objects in a namespace, or in all namespaces."""
        model = self._model
        group = model.API_VERSION.rpartition("/")[0]
        if namespace is not None and not model.NAMESPACED:
            raise ValueError(f"a {model.KIND} has no namespace")
        identity = self._connection.identities.get(group)
        names = model.API_VERSION.split("/")
        if namespace is not None:
            names += ["namespaces", namespace]
        names.append(f"{model.PLURAL}:{identity}" if identity else model.PLURAL)
        return "/".join(["/apis" if group else "/api", *map(segment, names)])

    def list(
        self, *, namespace: str | None = None, label_selector: str | None = None, field_selector: str | None = None
    ) -> Listed[T]:
        """Return the objects that match the selectors, from all pages. Without `namespace`, list all namespaces."""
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
        """Yield the changes after `resource_version`, for `timeout` seconds or, by default, forever.

        Without `resource_version`, the objects that exist come first, as ADDED. Without `namespace`, watch all
        namespaces. A watch that falls too far behind raises ApiError with status 410; list again then.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        if resource_version is None:
            listed = self.list(namespace=namespace, label_selector=label_selector, field_selector=field_selector)
            resource_version = listed.resource_version
            yield from (Event("ADDED", item) for item in listed)
        query = {"labelSelector": label_selector, "fieldSelector": field_selector, "allowWatchBookmarks": "true"}
        while (remaining := deadline - time.monotonic()) > 0:
            seconds = math.ceil(min(remaining, _MAX_WATCH_REQUEST_SECONDS))
            query |= {"resourceVersion": resource_version, "timeoutSeconds": str(seconds)}
            for event in self._connection.events(self._collection(namespace), query):
                resource_version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    yield Event(event["type"], self._model.from_dict(event["object"]))
            # A server that ends each watch at once must not cause a busy loop.
            time.sleep(0.1)


class Resource(Reader[T]):
    """All verbs of one resource in one cluster.

    A namespaced resource needs a namespace, as an argument or in the object. Each verb raises ApiError if the server
    answers with an error.
    """

    def _path(self, name: str | None, namespace: str | None) -> str:
        """Return the URL path of an object, or of its collection if `name` is None."""
        if namespace is None and self._model.NAMESPACED:
            raise ValueError(f"a {self._model.KIND} needs a namespace")
        return self._collection(namespace) + ("" if name is None else f"/{segment(name)}")

    def _path_of(self, item: T) -> str:
        return self._path(item.metadata.name or "", item.metadata.namespace)

    def get(self, name: str, *, namespace: str | None = None) -> T:
        """Return the object with this name."""
        return self._model.from_dict(self._connection.call("GET", self._path(name, namespace)))

    def create(self, item: T, *, namespace: str | None = None) -> T:
        """Create an object, and return it as the server stored it."""
        path = self._path(None, namespace or item.metadata.namespace)
        return self._model.from_dict(self._connection.call("POST", path, body=item.to_dict()))

    def update(self, item: T) -> T:
        """Replace an object, and return the result. If it changed since it was read, raise ApiError with status 409."""
        return self._model.from_dict(self._connection.call("PUT", self._path_of(item), body=item.to_dict()))

    def update_status(self, item: T) -> T:
        """Replace an object's status through its status subresource, and return the result."""
        return self._model.from_dict(self._connection.call("PUT", f"{self._path_of(item)}/status", body=item.to_dict()))

    def patch(self, name: str, changes: dict[str, typing.Any], *, namespace: str | None = None) -> T:
        """Apply a JSON merge patch, whose keys are JSON names, and return the result."""
        path = self._path(name, namespace)
        return self._model.from_dict(
            self._connection.call("PATCH", path, None, changes, "application/merge-patch+json")
        )

    def apply(self, item: T, *, field_manager: str, namespace: str | None = None, force: bool = False) -> T:
        """Create or update an object with server-side apply, and return the result.

        With `force`, take over the fields that other managers own.
        """
        path = self._path(item.metadata.name or "", namespace or item.metadata.namespace)
        body = item.to_dict()
        # The server refuses to apply an object that has managedFields.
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
        """Delete an object. `propagation` says what happens to its dependents.

        With `uid`, another object that has taken the name is not deleted, and ApiError is raised with status 409.
        """
        options = {"propagationPolicy": propagation, "preconditions": {"uid": uid}}
        self._connection.call("DELETE", self._path(name, namespace), body=options)
