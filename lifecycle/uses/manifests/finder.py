"""Finding uses in a file of manifests, which may be plain YAML, JSON or a Helm template."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ....core.formats.yaml_nodes import BadYamlError
from .. import messages
from ..model import UnreadableSourceError, Use
from ..names import ApiNames
from .branches import UNKNOWN_VALUE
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


def find_manifest_uses(text: str, path: Path | None, names: ApiNames, charts: ChartLoader) -> list[Use]:
    """Return the uses in a file's text, or raise `UnreadableSourceError`. `path` is None for standard input."""
    chart = _chart_of_template(path, charts) if path and "{{" in text else None
    if (path and path.suffix == ".tpl") or (chart and _BLOCK.search(text)):
        return _template_uses(text, chart, names)
    if _is_json(text, path):
        references = list(_json_references(text, names))
    else:
        try:
            references = find_references(text, names)
        except BadYamlError as error:
            if "{{" in text:
                return _template_uses(text, chart, names)
            raise UnreadableSourceError(messages.INVALID_YAML(problem=error), error.line) from error
        # A template can happen to be valid YAML, since `{{ x }}` is a mapping inside a mapping.
        if "{{" in text and _TEMPLATED_TYPE.search(text):
            return _template_uses(text, chart, names)
    uses = (_as_use(reference, _line_at(text, reference.start), names) for reference in references)
    return [use for use in uses if use]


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


def _line_at(text: str, offset: int) -> int:
    """Return the line of a character, counted from 1, also in a file whose lines end in a lone CR."""
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1


def _json_references(text: str, names: ApiNames) -> Iterator[ManifestReference]:
    """Yield the references in JSON, which is read by the YAML parser because that gives positions."""
    text = _json_as_yaml(text)
    # jq and kubectl's watches write one value after another.
    starts = [found.end() for found in re.finditer(r"\}\r?\n(?=\{)", text)]
    for start, end in pairwise([0, *starts, len(text)]):
        try:
            references = find_references(text[start:end], names)
        except BadYamlError as error:
            line = error.line + text.count("\n", 0, start)
            raise UnreadableSourceError(messages.INVALID_YAML(problem=error), line) from error
        for reference in references:
            if spelling := reference.spelling:
                spelling = spelling._replace(start=start + spelling.start, end=start + spelling.end)
            yield reference._replace(start=start + reference.start, spelling=spelling)


def _json_as_yaml(text: str) -> str:
    """Overwrite what libyaml rejects in JSON: comments, tabs and escaped surrogates. Every offset stays the same."""
    text = _JSON_STRING_OR_COMMENT.sub(lambda found: found["string"] or re.sub(r"[^\r\n]", " ", found[0]), text)
    return re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u0", text.replace("\t", " "))


def _template_uses(text: str, chart: Chart | None, names: ApiNames) -> list[Use]:
    """Return the uses in every branch of a Helm template that the target allows, each once."""
    uses: dict[tuple[str, str | None, int], Use] = {}
    obstacle = messages.IN_TEMPLATE()
    template = HelmTemplate(text, chart, names.target)
    for rendering in template.renderings():
        for reference in _rendered_references(rendering.text, names):
            offset, conditional = rendering.origin(reference.start)
            use = _as_use(reference._replace(obstacle=obstacle), _line_at(text, offset), names, conditional=conditional)
            if use:
                use = replace(use, prerequisite=template.missing_dependency(offset))
                uses.setdefault((use.api_version, use.kind, use.line), use)
    return list(uses.values())


def _rendered_references(text: str, names: ApiNames) -> list[ManifestReference]:
    """Return the references in a rendered template, or only its objects' types if it is not valid YAML."""
    with suppress(BadYamlError):
        return find_references(text, names)
    try:
        return find_object_types(text, names)
    except BadYamlError as error:
        raise UnreadableSourceError(messages.INVALID_TEMPLATED_YAML(problem=error)) from error
