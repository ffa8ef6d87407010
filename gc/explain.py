"""Why an object is still there, by the same rules that the collector acts on."""

from typing import Literal, NamedTuple

import networkx

from . import rules
from .model import FOREGROUND, ORPHAN, Key, Node, Standing, describe
from .ownership import Link, Ownership

Verdict = Literal["unowned", "owned", "garbage", "in-doubt", "ignored", "waiting", "orphaning", "held", "terminating"]

_NO_COLLECTOR = "If that does not happen, check that a collector is running, and read its log."


class Explanation(NamedTuple):
    node: Node
    verdict: Verdict
    summary: str
    links: list[Link]
    # What a deletion waits for, nearest first, each with its own verdict.
    blockers: "list[Explanation]"


def explain(ownership: Ownership, node: Node) -> Explanation:
    own = _explain_one(ownership, node)
    if node.standing is Standing.ORPHANING:
        blockers = sorted(ownership.graph.dependents(node.uid), key=str)
    else:
        waits: networkx.DiGraph[Key] = networkx.DiGraph()
        waits.add_node(node.key)
        waits.add_edges_from((o.key, blocker.key) for o in ownership.graph for blocker in _blockers(ownership, o))
        blockers = [
            blocker for layer in list(networkx.bfs_layers(waits, [node.key]))[1:] for blocker in ownership.nodes(layer)
        ]
    return own._replace(blockers=[_explain_one(ownership, blocker) for blocker in blockers])


def _blockers(ownership: Ownership, node: Node) -> list[Node]:
    if node.standing is not Standing.WAITING:
        return []
    return [dependent for dependent in ownership.graph.dependents(node.uid) if rules.blocks(dependent, node)]


def _explain_one(ownership: Ownership, node: Node) -> Explanation:
    verdict, summary = _terminating(ownership, node) if node.terminating else _living(ownership, node)
    return Explanation(node, verdict, summary, ownership.links[node.key], [])


def _terminating(ownership: Ownership, node: Node) -> tuple[Verdict, str]:
    others = ", ".join(name for name in node.finalizers if name not in (ORPHAN, FOREGROUND))
    then = f" It also has the finalizer {others}." if others else ""
    if node.standing is not Standing.ALIVE and node.collection.name not in ownership.kinds.collected:
        return "ignored", f"Its deletion needs a collector, but {node.collection.name} are not collected.{then}"
    if node.standing is Standing.ORPHANING:
        if ownership.gaps:
            said = f"Dependents may be among {', '.join(sorted(ownership.gaps))}, which can't be listed."
            return (
                "orphaning",
                f"{said} It keeps its orphan finalizer until they can, or --ignore rules them out.{then}",
            )
        return (
            "orphaning",
            f"A collector cuts its dependents loose and removes its orphan finalizer. {_NO_COLLECTOR}{then}",
        )
    if node.standing is Standing.WAITING:
        if rules.break_cycle(node, ownership.graph):
            return "waiting", f"It waits for itself through a cycle, which a collector breaks. {_NO_COLLECTOR}{then}"
        if count := len(_blockers(ownership, node)):
            return "waiting", f"Its foreground deletion waits for {count} blocking dependent{'s' * (count > 1)}.{then}"
        return "waiting", f"Nothing blocks it, so a collector removes its foreground finalizer. {_NO_COLLECTOR}{then}"
    if others:
        return "held", f"It is terminating, and only the controller behind its finalizer {others} can let it go."
    return "terminating", "It is terminating with no finalizer. A Pod waits for its node, a Namespace for its content."


def _living(ownership: Ownership, node: Node) -> tuple[Verdict, str]:
    links = ownership.links[node.key]
    if not links:
        return "unowned", "It names no owner, so it is never collected."
    if living := [link for link in links if link.answer.standing in rules.LIVING]:
        said = f"Its owner {describe(living[0].reference)} {living[0].answer.why}."
        graph = ownership.digraph()
        if any(link.owner and networkx.has_path(graph, node.key, link.owner.key) for link in living):
            said += " It is part of a cycle of owners, which keep each other alive until one is deleted."
        return "owned", said
    action = rules.judge(node, [link.answer for link in links], has_dependents=False)
    if action is None:
        doubts = (link for link in links if link.answer.standing not in rules.DEAD)
        return "in-doubt", "It is kept: " + "; ".join(
            f"its owner {describe(d.reference)} {d.answer.why}" for d in doubts
        )
    if node.collection.name not in ownership.kinds.collected:
        return "ignored", f"It is garbage, but {node.collection.name} are not collected: {action.reason}."
    return "garbage", f"A collector deletes it: {action.reason}. {_NO_COLLECTOR}"
