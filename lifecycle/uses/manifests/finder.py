"""Finding uses in a file of manifests, which may be plain YAML, JSON, or a template of Helm or Jinja2."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ....core.formats.yaml_nodes import BadYamlError
from ....core.notes import Note
from .. import messages
from ..branches import UNKNOWN_VALUE, Rendering
from ..lines import LineNumbers
from ..model import UnreadableSourceError, Use
from ..names import ApiNames
from .helm.charts import Chart
from .helm.loader import ChartLoader
from .helm.template import HelmTemplate
from .references import ManifestReference, find_object_types, find_references

_TEMPLATED_TYPE = re.compile(r"^[ -]*(?:apiVersion|kind):[^\n#]*\{\{", re.MULTILINE)
_BLOCK = re.compile(r"\{\{-?\s*(?:if|with|range)\b")
_SHELL_VARIABLE = re.compile(r"\$[{(A-Z]")
_JSON_START = re.compile(r'\s*(?:\[|\{\s*")')
# Strings are matched too, so that a `//` inside one is not taken for a comment.
_JSON_STRING_OR_COMMENT = re.compile(r'(?P<string>"(?:\\.|[^"\\])*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)


class Manifests(NamedTuple):
    """What a file of manifests refers to, and its text as templates would render it."""

    uses: list[Use]
    renderings: list[Rendering]


class ManifestFinder:
    """Reads files of manifests. A branch of a Helm template is also rendered if `is_wanted` accepts its text."""

    def __init__(self, names: ApiNames, is_wanted: Callable[[str], bool]) -> None:
        self._names = names
        self._is_wanted = is_wanted
        self._charts = ChartLoader()

    def read(self, text: str, path: Path | None) -> Manifests:
        """Read a file's text, or raise `UnreadableSourceError`. `path` is None for standard input."""
        chart = _chart_of_template(path, self._charts) if path and "{{" in text else None
        if (path and path.suffix == ".tpl") or (chart and _BLOCK.search(text)):
            return self._read_helm(text, chart)
        is_json = _is_json(text, path)
        try:
            references = list(_json_references(text, self._names)) if is_json else find_references(text, self._names)
        except BadYamlError as error:
            if "{%" in text or ("{{" in text and not is_json):
                return self._read_template(text, chart)
            raise UnreadableSourceError(messages.INVALID_YAML(problem=error), error.line) from error
        # A template can happen to be valid YAML, since `{{ x }}` is a mapping inside a mapping.
        if not is_json and "{{" in text and _TEMPLATED_TYPE.search(text):
            return self._read_template(text, chart)
        lines = LineNumbers(text)
        uses = (_as_use(reference, lines.at(reference.start), self._names) for reference in references)
        return Manifests([use for use in uses if use], [Rendering.verbatim(text)])

    def read_jinja(self, text: str) -> Manifests:
        """Read a Jinja2 template, or raise `UnreadableSourceError`. What it renders need not be YAML."""
        from .jinja import JinjaTemplate

        renderings = list(JinjaTemplate(text, self._names.target.release.minor).renderings())
        uses = self._rendered_uses(text, renderings, lambda _: None, must_be_yaml=False)
        return Manifests(uses, renderings)

    def is_in_chart(self, path: str) -> bool:
        """Return whether a file is a template of a Helm chart, or holds its values."""
        file = Path(path)
        chart = self._charts.chart_of(file) if file.is_absolute() else None
        return chart is not None and (file.name == "values.yaml" or file.is_relative_to(f"{chart.location}/templates"))

    def _read_template(self, text: str, chart: Chart | None) -> Manifests:
        """Read a template whose name does not tell its language. Only Jinja2 has statements in `{%` and `%}`."""
        if chart is None and "{%" in text:
            with suppress(UnreadableSourceError):
                return self.read_jinja(text)
        return self._read_helm(text, chart)

    def _read_helm(self, text: str, chart: Chart | None) -> Manifests:
        template = HelmTemplate(text, chart, self._names.target)
        renderings = list(template.renderings(self._is_wanted))
        uses = self._rendered_uses(text, renderings, template.missing_dependency, must_be_yaml=True)
        return Manifests(uses, renderings)

    def _rendered_uses(
        self,
        text: str,
        renderings: list[Rendering],
        prerequisite_at: Callable[[int], Note | None],
        *,
        must_be_yaml: bool,
    ) -> list[Use]:
        """Return the uses in the renderings of the template `text`, each once."""
        uses: dict[tuple[str, str | None, int], Use] = {}
        lines = LineNumbers(text)
        for rendering in renderings:
            for reference in _rendered_references(rendering.text, self._names, must_be_yaml=must_be_yaml):
                offset, conditional = rendering.origin(reference.start)
                reference = reference._replace(obstacle=messages.IN_TEMPLATE())
                if use := _as_use(reference, lines.at(offset), self._names, conditional=conditional):
                    use = replace(use, prerequisite=prerequisite_at(offset))
                    uses.setdefault((use.api_version, use.kind, use.line), use)
        return list(uses.values())


def _chart_of_template(path: Path, charts: ChartLoader) -> Chart | None:
    """Return the chart of which a file is a template."""
    chart = charts.chart_of(path) if "templates" in path.parts else None
    return chart if chart and path.is_relative_to(f"{chart.location}/templates") else None


def _is_json(text: str, path: Path | None) -> bool:
    """Return whether a text is JSON. A file that is named so may also start with a comment."""
    if _JSON_START.match(text):
        return True
    return path is not None and path.suffix == ".json" and text.lstrip().startswith(("/", "{"))


def _as_use(reference: ManifestReference, line: int, names: ApiNames, *, conditional: bool = False) -> Use | None:
    """Return the use for a reference, or None if its version is filled in later and its kind is not built in."""
    kind = None if UNKNOWN_VALUE in (reference.kind or "") else reference.kind
    if UNKNOWN_VALUE in reference.api_version or _SHELL_VARIABLE.search(reference.api_version):
        return Use("", kind, line, "unresolved") if kind is None or names.is_built_in(kind) else None
    spellings = (reference.spelling,) if reference.spelling and not reference.obstacle else ()
    return Use(
        reference.api_version, kind, line, "use", conditional, spellings, reference.obstacle, subject=reference.subject
    )


def _json_references(text: str, names: ApiNames) -> Iterator[ManifestReference]:
    """Yield the references in JSON, which is read by the YAML parser because that gives positions."""
    text = _json_as_yaml(text)
    # jq and kubectl's watches write one value after another.
    starts = [found.end() for found in re.finditer(r"\}\r?\n(?=\{)", text)]
    for start, end in pairwise([0, *starts, len(text)]):
        try:
            references = find_references(text[start:end], names)
        except BadYamlError as error:
            raise BadYamlError(str(error), error.line + text.count("\n", 0, start)) from error
        for reference in references:
            if spelling := reference.spelling:
                spelling = spelling._replace(start=start + spelling.start, end=start + spelling.end)
            yield reference._replace(start=start + reference.start, spelling=spelling)


def _json_as_yaml(text: str) -> str:
    """Overwrite what libyaml rejects in JSON: comments, tabs and escaped surrogates. Every offset stays the same."""
    text = _JSON_STRING_OR_COMMENT.sub(lambda found: found["string"] or re.sub(r"[^\r\n]", " ", found[0]), text)
    return re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u0", text.replace("\t", " "))


def _rendered_references(text: str, names: ApiNames, *, must_be_yaml: bool) -> list[ManifestReference]:
    """Return the references in a rendered template, or only its objects' types if it is not valid YAML."""
    with suppress(BadYamlError):
        return find_references(text, names)
    try:
        return find_object_types(text, names)
    except BadYamlError as error:
        if not must_be_yaml:
            return []
        raise UnreadableSourceError(messages.INVALID_TEMPLATED_YAML(problem=error)) from error
