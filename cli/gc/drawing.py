"""Drawing the result of `gc graph`, as a tree of text or in Graphviz's DOT language."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from ...gc import GraphResult, InspectedObject, InspectedOwner, ObjectKey
from ..output import Line, Styled
from .text import object_label


class _Edge(NamedTuple):
    """An arrow from an owner to one of its dependents."""

    dependent: ObjectKey
    blocking: bool


class _Drawing:
    """The boxes and the arrows of a graph. There is a box for each object, and for each owner that was not found."""

    def __init__(self, result: GraphResult) -> None:
        self.labels: dict[ObjectKey, str] = {obj.key: _label_with_state(obj) for obj in result.objects}
        self.missing: set[ObjectKey] = set()
        # By owner.
        self.edges: dict[ObjectKey, list[_Edge]] = {}
        for obj in result.objects:
            for owner in obj.owners:
                key = owner.key or self._add_missing(owner)
                # The graph around one object leaves out the other owners of its dependents.
                if key in self.labels:
                    self.edges.setdefault(key, []).append(_Edge(obj.key, owner.blocking))

    def _add_missing(self, owner: InspectedOwner) -> ObjectKey:
        """Add a box for an owner that was not found, and return its key. The same evidence shares one box."""
        key = (f"{owner.kind} {owner.name} {owner.why}", owner.uid)
        self.labels[key] = f"{owner.kind} {owner.name} ({owner.state})"
        self.missing.add(key)
        return key


def tree_lines(result: GraphResult) -> Iterator[Line]:
    """Yield each owner above its dependents. An object that comes up again is marked, and not expanded."""
    if not result.objects:
        yield "No object has an owner."
        return
    drawing = _Drawing(result)
    owned = {edge.dependent for edges in drawing.edges.values() for edge in edges}
    shown: set[ObjectKey] = set()
    # The true roots come first. Whatever is left after them hangs from a cycle.
    for root in sorted(drawing.labels, key=lambda key: (key in owned, key not in drawing.edges)):
        if root not in shown:
            yield from _subtree_lines(drawing, root, shown)


def _subtree_lines(drawing: _Drawing, root: ObjectKey, shown: set[ObjectKey]) -> Iterator[Line]:
    """Yield a root and all below it, and add those to `shown`. A chain of owners may be too long for recursion."""
    # Each entry has an object, the start of its own line, and the start of its dependents' lines.
    stack = [(root, "", "")]
    while stack:
        key, prefix, indent = stack.pop()
        label = Styled(drawing.labels[key], "red" if key in drawing.missing else "")
        if key in shown:
            yield [prefix, label, Styled(" (see above)", "dim")]
            continue
        shown.add(key)
        yield [prefix, label]
        if key in drawing.edges:
            *others, last = drawing.edges[key]
            stack.append((last.dependent, indent + "└── ", indent + "    "))
            stack.extend((edge.dependent, indent + "├── ", indent + "│   ") for edge in reversed(others))


def dot_lines(result: GraphResult) -> Iterator[Line]:
    """Yield the graph as DOT. Arrows go from owners to dependents, and are bold where they block."""
    drawing = _Drawing(result)
    ids = {key: f"n{number}" for number, key in enumerate(drawing.labels)}
    yield from ("digraph ownership {", "  rankdir=LR;", "  node [shape=box];")
    for key, label in drawing.labels.items():
        # DOT escapes quotes and backslashes as JSON does.
        quoted = json.dumps(label, ensure_ascii=False)
        style = ", style=dashed" if key in drawing.missing else ""
        yield f"  {ids[key]} [label={quoted}{style}];"
    for owner, edges in drawing.edges.items():
        for edge in edges:
            style = " [style=bold]" if edge.blocking else ""
            yield f"  {ids[owner]} -> {ids[edge.dependent]}{style};"
    yield "}"


def _label_with_state(obj: InspectedObject) -> str:
    if not obj.terminating:
        return object_label(obj)
    return f"{object_label(obj)} (terminating: {', '.join(obj.finalizers) or 'no finalizer'})"
