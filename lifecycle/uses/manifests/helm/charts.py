"""A chart with its subcharts: the helpers that they share, their default values, and what is not downloaded."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, cast

from .....core.formats.yaml_nodes import BadYamlError, load
from ...branches import TextPiece
from ...model import UnreadableSourceError
from .parser import parse_template
from .syntax import Node, Template

_DEFINITION = re.compile(rb"\{\{-?\s*(?:define|block)\b")
_SUBCHART = re.compile(r"(charts/(?![_.])(?:[^/]+\.tgz/)?[^/]+)/Chart\.yaml")


class Chart:
    """A chart. `files` are by their path inside it, and `location` is its own absolute path, perhaps in an archive."""

    def __init__(self, location: str, files: dict[str, bytes], parent: "Chart | None" = None) -> None:
        self.location = location
        self._files = files
        self._parent = parent
        self._subcharts = [
            Chart(f"{location}/{found[1]}", _below(files, found[1]), self)
            for found in map(_SUBCHART.fullmatch, files)
            if found
        ]

    def family(self) -> Iterator["Chart"]:
        """Yield this chart, and its subcharts at any depth."""
        yield self
        for subchart in self._subcharts:
            yield from subchart.family()

    @property
    def top(self) -> "Chart":
        """The chart that is installed: this one, or the outermost that holds it."""
        return self._parent.top if self._parent else self

    @cached_property
    def helpers(self) -> dict[str, list[Node]]:
        """The named templates. All charts of a family share them, and the file nearest to the top has its way."""
        if self._parent:
            return self._parent.helpers
        helpers: dict[str, list[Node]] = {}
        for _, template in self.parse_templates(_DEFINITION):
            for name, body in template.definitions.items():
                if name not in helpers or _is_blank(helpers[name]):
                    helpers[name] = body
        return helpers

    def parse_templates(self, sign: re.Pattern[bytes]) -> Iterator[tuple["Chart", Template]]:
        """Yield the family's templates that have a pattern, each with its chart, those nearest to the top first."""
        found = {
            f"{chart.location}/{name}": (chart, data)
            for chart in self.family()
            for name, data in chart._files.items()
            if name.startswith("templates/") and sign.search(data)
        }
        for path in sorted(found, key=lambda path: (path.count("/") - path.count(".tgz/"), path)):
            chart, data = found[path]
            # What an unreadable file defines stays unknown, and each apiVersion that comes from it is reported.
            with suppress(UnreadableSourceError):
                yield chart, parse_template(data.decode(errors="replace"))

    @cached_property
    def defaults(self) -> tuple[dict[str, Any], ...]:
        """The values with which it is rendered if nobody sets any: once for each alias that its parent gives it."""
        own = self._table("values.yaml")
        if self._parent is None:
            return (own,)
        keys = [
            str(each.get("alias") or self._name) for each in self._parent._declared if each.get("name") == self._name
        ]
        return tuple(
            _merge(_merge(own, values.get(key)), {"global": values.get("global") or {}})
            for values in self._parent.defaults
            for key in keys or [self._name]
        )

    def missing_sources(self, helper: str) -> list[str]:
        """Return the dependencies that are not downloaded and may define a helper."""
        # By convention, a helper's name starts with that of its chart.
        owner = helper.partition(".")[0]
        if owner in self._missing_dependencies:
            return [owner]
        return [] if any(chart._name == owner for chart in self.family()) else self._missing_dependencies

    @cached_property
    def _missing_dependencies(self) -> list[str]:
        """The names of the dependencies that it or a subchart declares, and that are not in their `charts` folder."""
        present = {subchart._name for subchart in self._subcharts}
        names = [str(each.get("name")) for each in self._declared]
        names = [name for name in names if name not in present]
        return sorted({*names, *(name for subchart in self._subcharts for name in subchart._missing_dependencies)})

    @cached_property
    def _name(self) -> str:
        return str(self._table("Chart.yaml").get("name"))

    @cached_property
    def _declared(self) -> list[dict[str, Any]]:
        listed: object = self._table("Chart.yaml").get("dependencies") or self._table("requirements.yaml").get(
            "dependencies"
        )
        return [_as_table(each) for each in cast(list[object], listed)] if isinstance(listed, list) else []

    def _table(self, name: str) -> dict[str, Any]:
        """Return a YAML file of the chart, or nothing if it is absent or is not a valid mapping."""
        with suppress(BadYamlError):
            return _as_table(load(self._files.get(name, b"").decode(errors="replace")))
        return {}


def _as_table(value: object) -> dict[str, Any]:
    return cast(dict[str, Any], value) if isinstance(value, dict) else {}


def _merge(base: dict[str, Any], override: object) -> dict[str, Any]:
    merged = dict(base)
    for key, value in _as_table(override).items():
        merged[key] = _merge(_as_table(base.get(key)), cast(object, value)) if isinstance(value, dict) else value
    return merged


def _below(files: dict[str, bytes], folder: str) -> dict[str, bytes]:
    return {name[len(folder) + 1 :]: data for name, data in files.items() if name.startswith(f"{folder}/")}


def _is_blank(body: list[Node]) -> bool:
    return all(isinstance(node, TextPiece) and not node.text.strip() for node in body)
