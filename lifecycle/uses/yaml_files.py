"""Reading a file of manifests, be it plain YAML, JSON or a Helm template."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...core.errors import KforkError
from ...core.files import decode_text
from ...core.yamltext import BadYamlError
from .manifests import Mention, mentions
from .templates import UNKNOWN, Body, Rendering, Template
from .use import Names, Spelling, UnreadableError, Use

_TEMPLATED_TYPE = re.compile(r"^[ -]*(?:apiVersion|kind):[^\n#]*\{\{", re.MULTILINE)
_NOT_A_TYPE_LINE = re.compile(r"^(?!apiVersion:|kind:|---).+", re.MULTILINE)


def yaml_uses(text: str, path: Path | None, names: Names) -> list[Use]:
    try:
        found = mentions(_as_yaml(text), names)
    except BadYamlError as error:
        if "{{" in text and not _is_json(text):
            return _template_uses(text, path, names)
        raise UnreadableError(f"not valid YAML or JSON: {error}", error.line) from error
    if "{{" in text and _TEMPLATED_TYPE.search(text) and not _is_json(text):
        return _template_uses(text, path, names)
    return [
        Use(
            mention.api_version,
            mention.kind,
            _line(text, mention.start),
            spellings=() if mention.obstacle else (Spelling(mention.start, mention.end, "apiVersion"),),
            obstacle=mention.obstacle,
        )
        for mention in found
    ]


def _line(text: str, offset: int) -> int:
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1


def _as_yaml(text: str) -> str:
    """JSON with the same positions, less what libyaml refuses: tabs and surrogate pairs."""
    if not _is_json(text):
        return text
    return re.sub(r"\\u[dD](?=[89a-fA-F])", r"\\u0", text.replace("\t", " "))


def _is_json(text: str) -> bool:
    return re.match(r'\s*(?:\[|\{\s*")', text) is not None


def _template_uses(text: str, path: Path | None, names: Names) -> list[Use]:
    uses: dict[tuple[str, str | None, int], Use] = {}
    for rendering in Template(text, _helpers(path)).renderings():
        for mention in _read_rendering(rendering, names):
            offset, conditional = rendering.origin(mention.start)
            for use in _template_use(mention, _line(text, offset), conditional, names):
                uses.setdefault((use.api_version, use.kind, use.line), use)
    return list(uses.values())


def _read_rendering(rendering: Rendering, names: Names) -> list[Mention]:
    try:
        return mentions(rendering.text, names)
    except BadYamlError:
        # What only Helm can fill in has broken the YAML. Each object's own type can still be read.
        types_only = _NOT_A_TYPE_LINE.sub(lambda line: "#" * len(line[0]), rendering.text)
    try:
        return mentions(types_only, names)
    except BadYamlError as error:
        raise UnreadableError(f"not valid YAML, even as a template: {error}") from error


def _template_use(mention: Mention, line: int, conditional: bool, names: Names) -> Iterator[Use]:
    kind = None if UNKNOWN in mention.kind else mention.kind
    if UNKNOWN not in mention.api_version:
        yield Use(mention.api_version, kind, line, conditional=conditional, obstacle="it is in a template")
    elif kind is None or any(kind in kinds for kinds in names.known.values()):
        yield Use("", kind, line, "unresolved")


def _helpers(path: Path | None) -> Mapping[str, Body]:
    chart = next((folder for folder in path.parents if (folder / "Chart.yaml").is_file()), None) if path else None
    return _chart_helpers(chart) if chart else {}


def _chart_helpers(chart: Path) -> dict[str, Body]:
    definitions: dict[str, Body] = {}
    for file in sorted(chart.glob("**/templates/**/_*")):
        try:
            definitions = Template(decode_text(file.read_bytes(), str(file)), definitions).definitions
        except (OSError, KforkError, UnreadableError):
            # What it defines stays unknown, and each use of that is reported.
            continue
    return definitions
