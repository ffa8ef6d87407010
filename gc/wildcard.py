"""Which tenants a wildcard watch leaves out.

kcp serves each wildcard resource as one kind and scope, those of whichever CRD it met first. Its watch cache silently
drops or confuses the events of tenants who gave the same group and plural another.
"""

import sys
from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from ..kube.client import JSON, Client
from ..kube.discovery import Resource
from ..kube.paths import resource_path
from .definitions import CRDS, Spec
from .graph import Graph
from .kinds import API_BINDINGS
from .model import Collection, Item, Node

BOUND_CRDS = "system:bound-crds"
# kcp takes a wildcard request for any custom resource that accepts metadata. Plain JSON, if preferred, shows its kind.
_REVEALING = f"{JSON},{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1;q=0.5"


class CrdItem(Item):
    spec: Spec = Spec()

    def node(self, collection: Collection) -> Node:
        name = f"{self.spec.names.plural}.{self.spec.group}".removesuffix(".")
        return replace(
            super().node(collection),
            defines=(sys.intern(name), sys.intern(self.spec.names.kind), sys.intern(self.spec.scope)),
        )


class _Schema(Struct):
    uid: str = field(default="", name="UID")


class _Bound(Struct):
    schema: _Schema


class _BindingStatus(Struct, rename="camel"):
    bound_resources: list[_Bound] | None = None


class BindingItem(Item):
    status: _BindingStatus = field(default_factory=_BindingStatus)

    def node(self, collection: Collection) -> Node:
        schemas = tuple(sys.intern(bound.schema.uid) for bound in self.status.bound_resources or ())
        return replace(super().node(collection), binds=schemas)


WHOLE_OBJECTS: dict[str, type[Item]] = {CRDS: CrdItem, API_BINDINGS: BindingItem}


class _List(Struct):
    kind: str = ""


async def served_kind(wildcard: Client, resource: Resource) -> str | None:
    """None if the server does not tell."""
    path = resource_path(resource.api_version, resource.plural)
    answer = await wildcard.send("GET", path, query={"limit": "1"}, accept=_REVEALING)
    if 400 <= answer.status < 500 and answer.status != 429:
        return None
    kind = answer.decode(_List).kind.removesuffix("List")
    return None if kind in ("", "PartialObjectMetadata") else kind


class Coverage:
    """What each wildcard is known to serve."""

    def __init__(self) -> None:
        # All by resource.
        self._kinds: dict[str, str] = {}
        self._scopes_seen: dict[str, set[str]] = {}
        self._scopes: dict[str, str] = {}

    def learn_kind(self, name: str, kind: str | None) -> bool:
        """This and the next two return whether the news can leave clusters out that were not so far."""
        changed = kind is not None and kind != self._kinds.get(name)
        self._kinds |= {name: kind} if kind else {}
        return changed

    def learn_crd(self, crd: Node) -> bool:
        if crd.defines is None:
            return False
        seen = self._scopes_seen.setdefault(crd.defines[0], set())
        is_new = crd.defines[2] not in seen
        seen.add(crd.defines[2])
        return is_new and len(seen) > 1

    def learn_listed(self, name: str, *, knows_all_crds: bool) -> bool:
        """No request shows a wildcard's scope. It is known only if all tenants agreed when the wildcard was listed."""
        seen = self._scopes_seen.get(name, set())
        self._scopes.pop(name, None)
        if knows_all_crds and len(seen) == 1:
            self._scopes[name] = min(seen)
        return len(seen) > 1

    def forget(self, name: str) -> None:
        for table in (self._kinds, self._scopes_seen, self._scopes):
            table.pop(name, None)

    def left_out(self, graph: Graph, bound_crds: dict[str, Node]) -> Iterator[str]:
        """The resources of one cluster that the wildcard may not show. `bound_crds` are by name."""
        own = (crd for crd in graph.of(CRDS) if crd.defines and crd.name == crd.defines[0])
        bound = (bound_crds.get(schema) for binding in graph.of(API_BINDINGS) for schema in binding.binds)
        for name, kind, scope in (crd.defines for crd in (*own, *bound) if crd and crd.defines):
            contested = len(self._scopes_seen.get(name, ())) > 1
            if self._kinds.get(name, kind) != kind or (contested and self._scopes.get(name) != scope):
                yield name
