"""Turning a Helm template into plain YAML texts that together take every branch that the target allows."""

from collections.abc import Callable, Iterator

from .....core.notes import Note
from ....assessment import TargetRelease
from ... import messages
from ...branches import Rendering, TextPiece, renderings
from .callers import arguments_of
from .charts import Chart
from .evaluator import Evaluator
from .layout import Layout
from .parser import parse_template
from .pruning import prune
from .syntax import Node, texts, walk
from .values import Value


class HelmTemplate:
    """A template of a chart, or without `chart` a file that may be in another language with the same braces.

    Raises `UnreadableSourceError` if it can't be parsed.
    """

    def __init__(self, text: str, chart: Chart | None, target: TargetRelease) -> None:
        self._template = parse_template(text, strict=chart is not None)
        self._chart = chart
        self._target = target
        self._layout = Layout(text)
        self._helpers = {**self._template.definitions, **(chart.helpers if chart else {})}
        self._writers: dict[str, bool] = {}

    def renderings(self, is_wanted: Callable[[str], bool]) -> Iterator[Rendering]:
        """Yield a rendering that takes every first branch, and one more for each other branch that may name an API.

        A branch with text that `is_wanted` accepts gets one too.
        The same is done for each named template of this file that holds an object, with each argument that it gets.
        """
        evaluator = Evaluator(self._target, self._helpers, self._chart.defaults if self._chart else ())
        runs: list[tuple[list[Node], list[Value]]] = [(self._template.body, [evaluator.root])]
        for name, body in self._template.definitions.items():
            if any(isinstance(node, TextPiece) and "kind:" in node.text for node in walk(body)):
                runs.append((body, arguments_of(name, self._chart, self._target)))
        for body, arguments in runs:
            pruned = prune(body, lambda node: self._may_name_api(node) or any(map(is_wanted, texts(node))))
            for argument in arguments:
                yield from renderings(self._layout.body(evaluator.run(pruned, argument)))

    def missing_dependency(self, offset: int) -> Note | None:
        """Say which dependency must be downloaded before the output at an offset of the template is known, if any."""
        helper = next((gap.helper for gap in reversed(self._layout.gaps) if gap.start <= offset < gap.end), None)
        missing = self._chart.top.missing_sources(helper) if self._chart and helper else []
        return messages.MISSING_DEPENDENCY(helper=helper, dependencies=missing) if missing else None

    def _may_name_api(self, node: Node) -> bool:
        return self._layout.shows_type(node) or any(map(self._writes_api_version, texts(node)))

    def _writes_api_version(self, name: str) -> bool:
        """Return whether a name is that of a helper that has the key `apiVersion`, or calls one that has."""
        if name in self._helpers and name not in self._writers:
            # This ends the search in a helper that calls itself.
            self._writers[name] = False
            found = (text for node in walk(self._helpers[name]) for text in texts(node))
            self._writers[name] = any("apiVersion:" in text or self._writes_api_version(text) for text in found)
        return self._writers.get(name, False)
