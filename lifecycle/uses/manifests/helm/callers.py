"""Finding the arguments with which a chart calls one of its helpers."""

import re
from contextlib import suppress

from ....assessment import TargetRelease
from ...model import UnreadableSourceError
from .charts import Chart
from .evaluator import Evaluator
from .pruning import prune
from .syntax import texts
from .values import Symbol, Unknown, Value

_MAX_DEPTH = 3
_MAX_ARGUMENTS = 32


def arguments_of(helper: str, chart: Chart | None, target: TargetRelease, depth: int = 0) -> list[Value]:
    """Return each argument that a helper gets, which is none if the target rules out all its calls.

    If no call is in sight, as in a library, the one argument is unknown.
    """
    if chart and depth < _MAX_DEPTH:
        with suppress(UnreadableSourceError):
            found = _search(helper, chart, target, depth)
            if found is not None and len(found) <= _MAX_ARGUMENTS:
                return found
    return [Unknown(Symbol(helper))]


def _search(helper: str, chart: Chart, target: TargetRelease, depth: int) -> list[Value] | None:
    found: dict[Symbol, Value] = {}
    is_called = False
    for owner, template in chart.top.parse_templates(re.compile(re.escape(helper.encode(errors="replace")))):
        evaluator = Evaluator(target, owner.helpers, owner.defaults)
        for caller in template.callers.get(helper, ()):
            is_called = True
            body = template.body if caller is None else template.definitions[caller]
            body = prune(body, lambda node: helper in texts(node))
            for argument in [evaluator.root] if caller is None else arguments_of(caller, owner, target, depth + 1):
                evaluator.run(body, argument)
        found |= evaluator.arguments.get(helper, {})
    return list(found.values()) if is_called else None
