"""Writing explanations and ownership graphs."""

import json
from collections.abc import Iterator, Sequence

from ..gc.explain import Explanation, explain
from ..gc.model import Key, Node, describe
from ..gc.ownership import Link, Ownership
from . import findings, output
from .findings import CheckFormat
from .output import Format, Line, Styled

_MAX_BLOCKERS_SHOWN = 20


def explanation(ownership: Ownership, node: Node, style: Format) -> None:
    explained = explain(ownership, node)
    if style is Format.JSON:
        blockers = [_explanation_row(ownership, blocker) for blocker in explained.blockers]
        fields = {"cluster": ownership.cluster, **_explanation_row(ownership, explained), "blockers": blockers}
        findings.report(ownership.findings(), CheckFormat.JSON, "", fields)
    else:
        output.result(_explanation_lines(ownership, explained))
        findings.warn(ownership.findings())


def _explanation_lines(ownership: Ownership, explained: Explanation) -> Iterator[Line]:
    yield [Styled(_label(ownership, explained.node), "bold"), ": ", Styled(explained.verdict, "cyan")]
    yield f"  {explained.summary}"
    if explained.links:
        yield "Owners:"
        yield from (f"  {describe(link.reference)} {link.answer.why}" for link in explained.links)
    if explained.blockers:
        yield "Waiting for:"
    # Those that merely wait for others are the least telling.
    for blocker in sorted(explained.blockers, key=lambda blocker: blocker.verdict == "waiting")[:_MAX_BLOCKERS_SHOWN]:
        yield ["  ", _label(ownership, blocker.node), ": ", Styled(blocker.verdict, "cyan"), f". {blocker.summary}"]
    if more := len(explained.blockers[_MAX_BLOCKERS_SHOWN:]):
        yield f"  and {more} more; --format json has them all"


def _explanation_row(ownership: Ownership, explained: Explanation) -> dict[str, object]:
    return _node_row(ownership, explained.node) | {"verdict": explained.verdict, "summary": explained.summary}


def _node_row(ownership: Ownership, node: Node) -> dict[str, object]:
    resource = ownership.resources[node.key]
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "namespace": node.namespace,
        "name": node.name,
        "uid": node.uid,
        "terminating": node.terminating,
        "finalizers": node.finalizers,
        "owners": [
            {
                "apiVersion": reference.api_version,
                "kind": reference.kind,
                "name": reference.name,
                "uid": reference.uid,
                "blocking": bool(reference.block_owner_deletion),
                "standing": answer.standing,
                "why": answer.why,
            }
            for reference, answer, _ in ownership.links[node.key]
        ],
    }


def _label(ownership: Ownership, node: Node) -> str:
    return f"{ownership.resources[node.key].kind} {'/'.join(filter(None, (node.namespace, node.name)))}"


def _full_label(ownership: Ownership, node: Node) -> str:
    state = f" (terminating: {', '.join(node.finalizers) or 'no finalizer'})" if node.terminating else ""
    return _label(ownership, node) + state


def graph_json(ownership: Ownership, nodes: Sequence[Node]) -> None:
    fields = {"cluster": ownership.cluster, "objects": [_node_row(ownership, node) for node in nodes]}
    findings.report(ownership.findings(), CheckFormat.JSON, "", fields)


class _Drawing:
    """Objects, and the owners that were not found, each with a label and its dependents."""

    def __init__(self, ownership: Ownership, nodes: Sequence[Node]) -> None:
        self.labels: dict[Key, str] = {node.key: _full_label(ownership, node) for node in nodes}
        self.missing: set[Key] = set()
        self.below: dict[Key, list[tuple[Key, Link]]] = {}
        for node in nodes:
            for link in ownership.links[node.key]:
                key = (
                    link.owner.key
                    if link.owner
                    else (f"{describe(link.reference)} {link.answer.why}", link.reference.uid)
                )
                if not link.owner:
                    self.labels[key] = f"{describe(link.reference)} ({link.answer.standing})"
                    self.missing.add(key)
                if key in self.labels:
                    self.below.setdefault(key, []).append((node.key, link))


def tree(ownership: Ownership, nodes: Sequence[Node]) -> None:
    output.result(_tree_lines(_Drawing(ownership, nodes)) if nodes else ["No object has an owner."])
    findings.warn(ownership.findings())


def _tree_lines(drawing: _Drawing) -> Iterator[Line]:
    owned = {key for rows in drawing.below.values() for key, _ in rows}
    shown: set[Key] = set()
    # What is left after the roots hangs from a cycle.
    for root in sorted(drawing.labels, key=lambda key: (key in owned, key not in drawing.below)):
        pending = [] if root in shown else [(root, "", "")]
        while pending:
            key, branch, indent = pending.pop()
            label = Styled(drawing.labels[key], "red" if key in drawing.missing else "")
            yield [branch, label, *([Styled(" (see above)", "dim")] if key in shown else [])]
            rows = [] if key in shown else drawing.below.get(key, [])
            shown.add(key)
            for from_end, (dependent, _) in enumerate(reversed(rows)):
                pending.append(
                    (dependent, indent + ("├── " if from_end else "└── "), indent + ("│   " if from_end else "    "))
                )


def dot(ownership: Ownership, nodes: Sequence[Node]) -> None:
    """Arrows go from owners to dependents, and are bold where they block."""
    drawing = _Drawing(ownership, nodes)
    ids = {key: f"n{number}" for number, key in enumerate(drawing.labels)}
    lines = ["digraph ownership {", "  rankdir=LR;", "  node [shape=box];"]
    for key, label in drawing.labels.items():
        # DOT escapes quotes and backslashes as JSON does.
        quoted = json.dumps(label, ensure_ascii=False)
        lines.append(f"  {ids[key]} [label={quoted}{', style=dashed' if key in drawing.missing else ''}];")
    for owner, rows in drawing.below.items():
        for key, link in rows:
            lines.append(
                f"  {ids[owner]} -> {ids[key]}{' [style=bold]' if link.reference.block_owner_deletion else ''};"
            )
    output.result([*lines, "}"])
    findings.warn(ownership.findings())
