"""Which tenants a wildcard watch leaves out.

kcp serves each wildcard resource as one kind, that of whichever CRD it met first, and its watch cache silently drops
the events of tenants who gave the same group and plural another kind.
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
        return replace(super().node(collection), defines=(sys.intern(name), sys.intern(self.spec.names.kind)))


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


def left_out(graph: Graph, bound_crds: dict[str, Node], served: dict[str, str]) -> Iterator[str]:
    """The resources of one cluster that are another kind than the wildcard serves. `bound_crds` are by name."""
    own = (crd for crd in graph.of(CRDS) if crd.defines and crd.name == crd.defines[0])
    bound = (bound_crds.get(schema) for binding in graph.of(API_BINDINGS) for schema in binding.binds)
    for crd in (*own, *bound):
        if crd and crd.defines and served.get(crd.defines[0], crd.defines[1]) != crd.defines[1]:
            yield crd.defines[0]
