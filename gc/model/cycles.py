"""Finding the foreground deletions that wait for themselves, at a cost that does not grow with a chain's length."""

from collections.abc import Iterator

from .graph import OwnerGraphView
from .objects import ObjectKey, ObjectNode, OwnerState
from .rules import SetOwners, blocking_dependents, break_cycle, owners_waiting_for


class CycleFinder:
    """Searches one graph for cycles of foreground deletions, and remembers the objects that have none below them."""

    __slots__ = ("_acyclic", "_graph")

    def __init__(self, graph: OwnerGraphView) -> None:
        self._graph = graph
        # The waiting objects that wait for no cycle. If one is here, so are all the waiting objects below it.
        self._acyclic: dict[ObjectKey, None] = {}

    def break_cycle(self, node: ObjectNode) -> SetOwners | None:
        """Return what `rules.break_cycle` does, without its walk up all owners unless there is a cycle to find."""
        if owners_waiting_for(node, self._graph) and self._waits_for_a_cycle(node):
            return break_cycle(node, self._graph)
        return None

    def on_put(self, node: ObjectNode) -> None:
        """Take note of a new version of an object. If it waits, it may lead all that wait for it to a cycle."""
        self._acyclic.pop(node.key, None)
        pending = [node] if node.state is OwnerState.WAITING else []
        while pending:
            for owner in owners_waiting_for(pending.pop(), self._graph):
                if owner.key in self._acyclic:
                    del self._acyclic[owner.key]
                    pending.append(owner)

    def on_remove(self, key: ObjectKey) -> None:
        """Take note that an object is gone, which can't make a cycle."""
        self._acyclic.pop(key, None)

    def _waits_for_a_cycle(self, start: ObjectNode) -> bool:
        """Search depth first. A chain of owners may be too long for recursion."""
        if start.key in self._acyclic:
            return False
        path = {start.key: self._waiting_dependents(start)}
        while path:
            key = next(reversed(path))
            dependent = next(path[key], None)
            if dependent is None:
                path.popitem()
                # A version that was read live may not be in the graph, whose events alone take entries out.
                if self._graph.get(key):
                    self._acyclic[key] = None
            elif dependent.key in path:
                return True
            elif dependent.key not in self._acyclic:
                path[dependent.key] = self._waiting_dependents(dependent)
        return False

    def _waiting_dependents(self, node: ObjectNode) -> Iterator[ObjectNode]:
        return (each for each in blocking_dependents(node, self._graph) if each.state is OwnerState.WAITING)
