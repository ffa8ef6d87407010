"""Reading what a Namespace, a CRD, an APIBinding or a Workspace holds."""

from msgspec import Struct

from ...kube.resources import Resource
from ..model.containers import CONTAINER_FINALIZERS, Contents
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode
from ..model.resource_names import API_BINDINGS, CRDS, LOGICAL_CLUSTERS, NAMESPACES
from ..model.scope import Scope
from . import messages
from .api import ClusterApi
from .bindings import BindingObject
from .live_list import ListGap, LiveList, list_every_kind
from .workspaces import Workspace

# The conditions of a Namespace by which its controller reports that it can't go on.
_FAILURES = (
    "NamespaceDeletionContentFailure",
    "NamespaceDeletionDiscoveryFailure",
    "NamespaceDeletionGroupVersionParsingFailure",
)


class _Condition(Struct):
    """One of a Namespace's `status.conditions`."""

    type: str = ""
    status: str = ""
    message: str = ""


class _Holds(Struct, frozen=True):
    """The fields of a Namespace's or a LogicalCluster's `spec` and `status` that say what holds it."""

    finalizers: tuple[str, ...] | None = None
    terminators: tuple[str, ...] | None = None
    conditions: tuple[_Condition, ...] | None = None


class _Held(Struct):
    """An object with such fields."""

    spec: _Holds = _Holds()
    status: _Holds = _Holds()


async def read_contents(api: ClusterApi, resource: Resource, container: ObjectNode) -> Contents:
    """Return what a container holds. One that is gone holds nothing."""
    if resource.name == CRDS:
        return Contents(resources=(container.name,))
    response = await api.read_whole(resource, "", container.name)
    if response is None:
        return Contents()
    if resource.name == API_BINDINGS:
        return Contents(resources=response.decode(BindingObject).to_node(container.collection).bound_resources)
    if resource.name == NAMESPACES:
        held = response.decode(_Held)
        others = tuple(name for name in held.spec.finalizers or () if name not in CONTAINER_FINALIZERS[NAMESPACES])
        conditions = held.status.conditions or ()
        failures = tuple(each.message for each in conditions if each.type in _FAILURES and each.status == "True")
        return Contents(namespace=container.name, finalizers=others, failures=failures)
    if resource.name == LOGICAL_CLUSTERS:
        return Contents(is_whole_cluster=True, finalizers=response.decode(_Held).status.terminators or ())
    spec = response.decode(Workspace).spec
    return Contents(cluster="" if spec.mount else spec.cluster)


async def list_contents(api: ClusterApi, kinds: ServedKinds, contents: Contents) -> LiveList:
    """List what a container holds in its own cluster, of the kinds that are in scope."""
    if contents.namespace or contents.is_whole_cluster:
        return await list_every_kind(api, kinds, contents.namespace, contents.includes)
    if not contents.resources:
        return LiveList(objects=[], gaps={})
    held = kinds.with_scope(Scope(only=contents.resources))
    live = await list_every_kind(api, held, "", contents.includes)
    for name in set(contents.resources) - held.collected.keys() - live.gaps.keys():
        live.gaps[name] = ListGap(messages.NOT_IN_DISCOVERY())
    return live
