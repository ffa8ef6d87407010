"""Choosing the saved objects that a restore is about, and their order. Nothing here does I/O."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import networkx
from msgspec.structs import replace

from ...kube.metadata import OwnerReference, PartialObject
from ...kube.resources import Resource
from ..model.containers import CONTAINER_FINALIZERS
from ..model.kinds import resource_called, split_object_name
from ..model.objects import kind_spellings, owner_group
from ..model.resource_names import CRDS, NAMESPACES
from . import messages
from .bodies import former_uids
from .entry import TrashEntry


class Selection(NamedTuple):
    """The saved objects to bring back."""

    # Containers come first, then ServiceAccounts, and then owners before their dependents, but for cycles.
    entries: list[TrashEntry]
    # The older objects whose name a later one of the selection has.
    superseded: list[TrashEntry]
    # The object that was asked for, if the trash knows it only as an owner of others.
    unsaved_owner: OwnerReference | None = None
    # Whether no one object was asked for, so that what any dead owner has left behind is to be rescued.
    is_everything: bool = True
    # The one namespace of which everything was asked for, if that was so.
    only_namespace: str | None = None


def saved_owners(entry: TrashEntry) -> tuple[OwnerReference, ...]:
    """Return the owner references that an object had when it was saved."""
    return msgspec.json.decode(entry.object, type=PartialObject).metadata.owner_references or ()


def select_object(
    entries: Sequence[TrashEntry], served: Iterable[Resource], kind_and_name: str, namespace: str, uid: str | None
) -> Selection:
    """Select KIND/NAME with all that it owned or held. Of several objects of that name, the latest is meant.

    `served` are the cluster's resources, by which a kind's short name is understood.
    """
    kind, name = split_object_name(kind_and_name)
    resource = resource_called(kind, [*served, *(entry.resource for entry in entries)])
    namespace = namespace if resource.namespaced else ""
    # The time of each trace of such an object, its UID, and the reference if that is all there is of it.
    traces: list[tuple[str, str, OwnerReference | None]] = []
    for entry in entries:
        if (entry.resource.name, entry.namespace, entry.name) == (resource.name, namespace, name):
            traces.append((entry.saved_at, entry.uid, None))
        for reference in saved_owners(entry) if namespace in ("", entry.namespace) else ():
            is_of_resource = reference.kind in kind_spellings(resource) and owner_group(reference) == resource.group
            if is_of_resource and reference.name == name:
                traces.append((entry.saved_at, reference.uid, reference))
    traces = [trace for trace in traces if uid in (None, trace[1])]
    if not traces:
        place = f" in the namespace {namespace}" if namespace else ""
        raise messages.NOT_IN_TRASH(name=f"{resource.kind} {name}", place=place)
    _, root, reference = max(traces, key=lambda trace: trace[0])
    entries = _with_contents_that_went_first(entries)
    graph = _graph(entries)
    wanted = {root, *networkx.bfs_tree(graph, root)}
    is_saved = any(entry.uid == root for entry in entries)
    selection = select_all([entry for entry in entries if entry.uid in wanted])
    return selection._replace(unsaved_owner=None if is_saved else reference, is_everything=False)


def select_all(entries: Sequence[TrashEntry]) -> Selection:
    """Select all these objects but those whose name a later one has."""
    by_time = sorted(entries, key=lambda entry: (entry.saved_at, str(entry)))
    latest = {str(entry): entry for entry in by_time}
    graph = _graph(by_time)
    # The objects of a cycle share one place in the order.
    cycles: networkx.DiGraph[int] = networkx.condensation(graph)
    places = {cycle: place for place, cycle in enumerate(networkx.topological_sort(cycles))}
    cycle_of: dict[str, int] = cycles.graph["mapping"]

    def order(entry: TrashEntry) -> tuple[bool, bool, int]:
        # Pods and token Secrets need their ServiceAccount, whoever owns that.
        name = entry.resource.name
        return name not in CONTAINER_FINALIZERS, name != "serviceaccounts", places[cycle_of[entry.uid]]

    ordered = sorted(latest.values(), key=order)
    # An earlier life of an object that is restored again is no other object.
    return Selection(ordered, [entry for entry in by_time if entry.uid not in former_uids(latest[str(entry)])])


def _with_contents_that_went_first(entries: Sequence[TrashEntry]) -> list[TrashEntry]:
    """Count among a Namespace's or a CRD's contents those that the deletion of its own owner took before it."""
    graph = _graph(entries)
    container_uids: dict[str, str] = {}
    for container in (entry for entry in entries if entry.resource.name in (NAMESPACES, CRDS)):
        related = {uid for owner in saved_owners(container) for uid in networkx.bfs_tree(graph, owner.uid)}
        for entry in (entry for entry in entries if entry.uid in related and not entry.container_uid):
            if container.name == (entry.namespace if container.resource.name == NAMESPACES else entry.resource.name):
                container_uids[entry.uid] = container.uid
    return [replace(entry, container_uid=container_uids.get(entry.uid, entry.container_uid)) for entry in entries]


def _graph(entries: Iterable[TrashEntry]) -> "networkx.DiGraph[str]":
    """Return a graph of UIDs, with an edge from each owner and each container to what it had."""
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    for entry in entries:
        graph.add_node(entry.uid)
        above = (entry.container_uid, *(reference.uid for reference in saved_owners(entry)))
        graph.add_edges_from((uid, entry.uid) for uid in above if uid)
    return graph
