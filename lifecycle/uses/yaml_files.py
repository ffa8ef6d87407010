"""Reading a file of manifests, be it plain YAML, JSON or a Helm template."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...core.errors import KforkError
from ...core.files import read_text
from ...core.formats.yaml_nodes import BadYamlError
from .manifests import Mention, mentions, mentions_of_types
from .templates import UNKNOWN, Body, Rendering, Template
from .use import Names, Spelling, UnreadableError, Use

_TEMPLATED_TYPE = re.compile(r"^[ -]*(?:apiVersion|kind):[^\n#]*\{\{", re.MULTILINE)
_VARIABLE = re.compile(r"\$[{(A-Z]")
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)


def yaml_uses(text: str, path: Path | None, names: Names) -> list[Use]:
    is_json = re.match(r'\s*(?:\[|\{\s*")', text) is not None or bool(
        path and path.suffix == ".json" and text.lstrip().startswith(("/", "{"))
    )
    if path and path.suffix == ".tpl":
        return _template_uses(text, path, names)
    try:
        found = list(_json_mentions(text, names)) if is_json else mentions(text, names)
    except BadYamlError as error:
        if "{{" in text and not is_json:
            return _template_uses(text, path, names)
        raise UnreadableError(f"not valid YAML or JSON: {error}", error.line) from error
    if "{{" in text and _TEMPLATED_TYPE.search(text) and not is_json:
        return _template_uses(text, path, names)
    return [use for mention in found for use in _use(mention, _line(text, mention.start), False, names)]


def _use(mention: Mention, line: int, conditional: bool, names: Names) -> Iterator[Use]:
    kind = None if UNKNOWN in mention.kind else mention.kind
    if UNKNOWN not in mention.api_version and not _VARIABLE.search(mention.api_version):
        spellings = () if mention.obstacle else (Spelling(mention.start, mention.end, "apiVersion"),)
        yield Use(mention.api_version, kind, line, "use", conditional, spellings, mention.obstacle)
    elif kind is None or any(kind in kinds for kinds in names.known.values()):
        yield Use("", kind, line, "unresolved")


def _line(text: str, offset: int) -> int:
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1


def _json_mentions(text: str, names: Names) -> Iterator[Mention]:
    """libyaml reads JSON, and gives positions, once comments, tabs and surrogate pairs are blanked in place."""
    text = _JSON_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\r\n]", " ", found[0]), text)
    text = re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u0", text.replace("\t", " "))
    # jq and kubectl's watches write one value after another.
    starts = [0, *(found.end() for found in re.finditer(r"\}\r?\n(?=\{)", text))]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        try:
            found = mentions(text[start:end], names)
        except BadYamlError as error:
            raise BadYamlError(str(error), error.line + text.count("\n", 0, start)) from error
        yield from (mention._replace(start=mention.start + start, end=mention.end + start) for mention in found)


def _template_uses(text: str, path: Path | None, names: Names) -> list[Use]:
    uses: dict[tuple[str, str | None, int], Use] = {}
    for rendering in Template(text, _helpers(path)).renderings():
        for mention in _read_rendering(rendering, names):
            offset, conditional = rendering.origin(mention.start)
            for use in _use(mention._replace(obstacle="it is in a template"), _line(text, offset), conditional, names):
                uses.setdefault((use.api_version, use.kind, use.line), use)
    return list(uses.values())


def _read_rendering(rendering: Rendering, names: Names) -> list[Mention]:
    with suppress(BadYamlError):
        return mentions(rendering.text, names)
    try:
        return mentions_of_types(rendering.text, names)
    except BadYamlError as error:
        raise UnreadableError(f"not valid YAML, even as a template: {error}") from error


def _helpers(path: Path | None) -> Mapping[str, Body]:
    chart = next((folder for folder in path.parents if (folder / "Chart.yaml").is_file()), None) if path else None
    return _chart_helpers(chart) if chart else {}


def _chart_helpers(chart: Path) -> dict[str, Body]:
    definitions: dict[str, Body] = {}
    for file in sorted(chart.glob("**/templates/**/_*")):
        try:
            definitions = Template(read_text(file), definitions).definitions
        except (OSError, KforkError, UnreadableError):
            # What it defines stays unknown, and each use of that is reported.
            continue
    return definitions
