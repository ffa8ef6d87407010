"""Uses inside a string, in any language. Prose that only mentions a version is no use."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...core.formats.yaml_nodes import BadYamlError
from ..release import join
from .manifests import mentions, mentions_of_types
from .use import Names, Use

_RUNTIME_CONFIG = re.compile(r"(?:^|[,= ])(?:([a-z0-9.]+)/)?(v\d\w*)(?:/([a-z]+))?=(true|false)(?=$|[, ])")
_REQUEST_PATH = re.compile(r"(?:^|/)apis/([^/]+/[^/?]+)(?:/namespaces/[^/]+)?(?:/([a-z]+))?")
# As kubectl takes it: cronjobs.v1beta1.batch.
_RESOURCE_ARGUMENT = re.compile(r"(\w+)\.(v\d\w*)\.([a-z0-9.]+)")
# A Go import path has /apis/ in it too.
_IMPORT_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)+/")


def uses_in_string(value: str, line: int, names: Names, *, spans_lines: bool) -> Iterator[Use]:
    """`spans_lines` says that each line of the value is a line of the file."""
    if "apiVersion" in value and "kind" in value:
        try:
            found = mentions(value.replace("\t", " "), names)
        except BadYamlError:
            # It may have blanks that are filled in later.
            found = []
            with suppress(BadYamlError):
                found = mentions_of_types(value, names)
        for mention in found:
            yield Use(mention.api_version, mention.kind, line + spans_lines * value.count("\n", 0, mention.start))
    elif " " in value and not value.startswith("--"):
        return
    elif "/" in value and value in names.known:
        yield Use(value, None, line)
    elif (path := _REQUEST_PATH.search(value)) and path[1] in names.known and not _IMPORT_PATH.match(value):
        yield Use(path[1], names.kind(path[1], path[2] or ""), line)
    elif (parts := _RESOURCE_ARGUMENT.fullmatch(value)) and (kind := names.kind(join(parts[3], parts[2]), parts[1])):
        yield Use(join(parts[3], parts[2]), kind, line)
    else:
        for group, version, resource, enabled in _RUNTIME_CONFIG.findall(value):
            name = join(group, version)
            yield (
                Use(name, names.kind(name, resource), line) if enabled == "true" else Use(name, None, line, "disabled")
            )
