"""Taking out of a template the work that has no bearing on what is wanted from it, which is most of the work."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...branches import TextPiece
from .evaluator import MUTATORS
from .syntax import OPAQUE, Action, Block, Function, Literal, Node, Pipeline, Variable, terms, walk

_ALWAYS = Pipeline(((Literal(True),),))


def prune(body: Sequence[Node], is_wanted: Callable[[Node], bool]) -> list[Node]:
    """Return a body in which only the wanted nodes, the blocks around them and the variables that they read are run.

    Any other action prints an unknown value, unless it is a constant, and any other block takes its first branch.
    """
    kept = {id(node) for node in walk(body) if is_wanted(node)}
    assignments = [(node, names) for node in walk(body) if (names := set(_assigned(node)))]
    read: set[str] = set()
    while True:
        _keep_enclosing(body, kept, read)
        more = {id(node) for node, names in assignments if names & read} - kept
        if not more:
            return list(_pruned(body, kept))
        kept |= more


def _assigned(node: Node) -> Iterator[str]:
    """Yield the variables that a node may change for the nodes after it."""
    if isinstance(node, TextPiece):
        return
    if isinstance(node, Action) or not node.pipeline.declares:
        yield from node.pipeline.variables
    parts = list(terms(node.pipeline))
    if any(isinstance(part, Function) and part.name in MUTATORS for part in parts):
        yield from (part.name for part in parts if isinstance(part, Variable) and part.name not in (".", "$"))


def _keep_enclosing(body: Sequence[Node], kept: set[int], read: set[str]) -> bool:
    """Add the blocks around kept nodes to `kept`, and what all these read to `read`. Return whether any is kept."""
    for node in body:
        if isinstance(node, Block) and _keep_enclosing([*node.body, *node.otherwise], kept, read):
            kept.add(id(node))
        if id(node) in kept and not isinstance(node, TextPiece):
            read.update(part.name for part in terms(node.pipeline) if isinstance(part, Variable))
    return any(id(node) in kept for node in body)


def _pruned(body: Sequence[Node], kept: set[int]) -> Iterator[Node]:
    for node in body:
        if isinstance(node, Block):
            block = node if id(node) in kept else Block("if", _ALWAYS, node.start, node.end, node.body)
            yield replace(block, body=list(_pruned(block.body, kept)), otherwise=list(_pruned(block.otherwise, kept)))
        elif isinstance(node, TextPiece) or id(node) in kept:
            yield node
        elif not node.pipeline.variables:
            is_constant = not any(isinstance(part, Variable) for part in terms(node.pipeline))
            yield node if is_constant else node._replace(pipeline=OPAQUE)
