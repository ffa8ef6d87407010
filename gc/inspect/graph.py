"""`gc graph`: the objects that own or are owned."""

import networkx

from ..model.objects import ObjectNode
from .results import GraphResult
from .snapshot import OwnershipSnapshot


async def graph_of_namespace(snapshot: OwnershipSnapshot, namespace: str) -> GraphResult:
    """Return every object that owns or is owned, in one namespace or, if that is empty, in the whole cluster."""
    await snapshot.list_objects(namespace)
    await snapshot.resolve_owners()
    graph = snapshot.digraph()
    nodes = snapshot.sorted_nodes(key for key, links in snapshot.links.items() if links or graph.out_degree(key))
    return _result(snapshot, nodes)


async def graph_around_object(snapshot: OwnershipSnapshot, kind_and_name: str, namespace: str) -> GraphResult:
    """Return the object KIND/NAME, with all its direct and indirect owners and dependents."""
    node = await snapshot.read_object(kind_and_name, namespace)
    await snapshot.list_objects(node.namespace)
    await snapshot.resolve_owners()
    graph = snapshot.digraph()
    below = networkx.bfs_tree(graph, node.key)
    above = networkx.bfs_tree(graph, node.key, reverse=True)
    nodes = snapshot.sorted_nodes({*below, *above})
    return _result(snapshot, nodes)


def _result(snapshot: OwnershipSnapshot, nodes: list[ObjectNode]) -> GraphResult:
    where = snapshot.location
    return GraphResult(where.name, list(map(snapshot.inspected, nodes)), snapshot.findings(), where)
