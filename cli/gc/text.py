"""The text of `gc explain`."""

from collections.abc import Iterator

from ...gc import ExplainResult, InspectedObject
from ..output import Line, Styled

_MAX_BLOCKERS_SHOWN = 20


def explanation_lines(result: ExplainResult) -> Iterator[Line]:
    """Yield the verdict on an object, its owners, and what its deletion waits for."""
    explanation = result.explanation
    yield [Styled(object_label(explanation.object), "bold"), ": ", Styled(explanation.verdict, "cyan")]
    yield f"  {explanation.summary}"
    if explanation.object.owners:
        yield "Owners:"
        yield from (f"  {owner.kind} {owner.name} {owner.why}" for owner in explanation.object.owners)
    if result.blockers:
        yield "Waiting for:"
    # Those that only wait for others come last, since they are not the cause.
    blockers = sorted(result.blockers, key=lambda blocker: blocker.verdict == "waiting")
    for blocker in blockers[:_MAX_BLOCKERS_SHOWN]:
        yield ["  ", object_label(blocker.object), ": ", Styled(blocker.verdict, "cyan"), f". {blocker.summary}"]
    if len(blockers) > _MAX_BLOCKERS_SHOWN:
        yield f"  and {len(blockers) - _MAX_BLOCKERS_SHOWN} more; --format json has them all"


def object_label(obj: InspectedObject) -> str:
    """Return an object's kind and its name, with the namespace if it has one."""
    return f"{obj.kind} {obj.namespace}/{obj.name}" if obj.namespace else f"{obj.kind} {obj.name}"
