"""Finding the clusters whose objects a wildcard watch may miss.

kcp serves each wildcard resource as one kind and scope, those of whichever CRD it met first. Its watch cache silently
drops or confuses the events of tenants who gave the same group and plural another kind or scope.
"""

import sys
from collections.abc import Mapping
from http import HTTPStatus

from msgspec import Struct
from msgspec.structs import replace

from ...kube.client import JSON, Client
from ...kube.paths import resource_path
from ...kube.resources import Resource
from ..model.graph import OwnerGraphView
from ..model.objects import CrdDefinition, ObjectNode, ResourceCollection
from ..model.resource_names import API_BINDINGS, CRDS
from ..server.bindings import BindingObject
from ..server.crds import CrdIdentity
from ..server.decoding import ServerObject

# The logical cluster in which kcp keeps the CRDs of bound APIs.
BOUND_CRDS_CLUSTER = "system:bound-crds"
# kcp takes a wildcard request for any custom resource that accepts metadata. Plain JSON, if preferred, shows its kind.
_ACCEPT_SHOWING_KIND = f"{JSON},{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1;q=0.5"


class CrdObject(ServerObject):
    """A CRD, decoded far enough to know what it defines."""

    spec: CrdIdentity = CrdIdentity()

    def to_node(self, collection: ResourceCollection) -> ObjectNode:
        """Convert it to the form that the graph holds, with `defines` set."""
        spec = self.spec
        resource = f"{spec.names.plural}.{spec.group}".removesuffix(".")
        definition = CrdDefinition(sys.intern(resource), sys.intern(spec.names.kind), sys.intern(spec.scope))
        return replace(super().to_node(collection), defines=definition)


# The resources of which a shard reads more than the metadata, and the types to decode them as.
WHOLE_OBJECT_TYPES: dict[str, type[ServerObject]] = {CRDS: CrdObject, API_BINDINGS: BindingObject}


class _ListKind(Struct):
    """The kind of a list, such as WidgetList."""

    kind: str = ""


async def read_wildcard_kind(wildcard: Client, resource: Resource) -> str | None:
    """Ask which kind the wildcard serves a resource as. Return None if the server does not tell."""
    path = resource_path(resource.api_version, resource.plural)
    response = await wildcard.send("GET", path, query={"limit": "1"}, accept=_ACCEPT_SHOWING_KIND)
    if 400 <= response.status < 500 and response.status != HTTPStatus.TOO_MANY_REQUESTS:
        return None
    kind = response.decode(_ListKind).kind.removesuffix("List")
    return None if kind in ("", "PartialObjectMetadata") else kind


class WildcardCoverage:
    """The kind and the scope that a shard's wildcard is known to serve each resource as.

    Each `learn_` method returns whether the news may reveal a gap in any cluster, so that all must be checked again.
    """

    def __init__(self) -> None:
        # All three are by the name of the resource.
        self._wildcard_kinds: dict[str, str] = {}
        self._wildcard_scopes: dict[str, str] = {}
        self._tenant_scopes: dict[str, set[str]] = {}

    def learn_kind(self, resource: str, kind: str | None) -> bool:
        """Record the kind that the wildcard serves a resource as, unless it is None."""
        if kind is None or kind == self._wildcard_kinds.get(resource):
            return False
        self._wildcard_kinds[resource] = kind
        return True

    def learn_crd(self, crd: ObjectNode) -> bool:
        """Record the scope that a tenant's CRD gives its resource. Any other object is ignored."""
        if crd.defines is None:
            return False
        scopes = self._tenant_scopes.setdefault(crd.defines.resource, set())
        is_new = crd.defines.scope not in scopes
        scopes.add(crd.defines.scope)
        return is_new and len(scopes) > 1

    def learn_listed(self, resource: str, *, knows_all_crds: bool) -> bool:
        """Record that the wildcard has listed a resource.

        No request shows a wildcard's scope. It is known only if all tenants agreed on it at the time of the list.
        """
        scopes = self._tenant_scopes.get(resource, set())
        self._wildcard_scopes.pop(resource, None)
        if knows_all_crds and len(scopes) == 1:
            self._wildcard_scopes[resource] = next(iter(scopes))
        return len(scopes) > 1

    def forget(self, resource: str) -> None:
        """Forget a resource that is no longer served."""
        for table in (self._wildcard_kinds, self._wildcard_scopes, self._tenant_scopes):
            table.pop(resource, None)

    def find_gap(self, graph: OwnerGraphView, bound_crds: Mapping[str, ObjectNode]) -> str | None:
        """Return a resource of one cluster that the wildcard may not show, if any. `bound_crds` are by name."""
        own = (crd for crd in graph.of_resource(CRDS) if crd.defines and crd.name == crd.defines.resource)
        bound = (bound_crds.get(name) for binding in graph.of_resource(API_BINDINGS) for name in binding.bound_crds)
        for crd in (*own, *bound):
            if crd and crd.defines and not self._covers(crd.defines):
                return crd.defines.resource
        return None

    def _covers(self, definition: CrdDefinition) -> bool:
        """Return whether the wildcard serves a resource with this kind and scope, as far as can be known."""
        resource, kind, scope = definition
        if self._wildcard_kinds.get(resource, kind) != kind:
            return False
        tenants_agree = len(self._tenant_scopes.get(resource, ())) <= 1
        return tenants_agree or self._wildcard_scopes.get(resource) == scope
