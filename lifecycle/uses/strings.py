"""Finding uses inside a string literal of any language. Prose that merely mentions a version is not a use."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...core.formats.yaml_nodes import BadYamlError
from ..api_versions import join_api_version
from .manifests.references import ManifestReference, find_object_types, find_references
from .model import Use
from .names import ApiNames

_RUNTIME_CONFIG = re.compile(r"(?:^|[,= ])(?:([a-z0-9.]+)/)?(v\d\w*)(?:/([a-z]+))?=(true|false)(?=$|[, ])")
_REQUEST_PATH = re.compile(r"(?:^|/)apis/(?P<api_version>[^/]+/[^/?]+)(?:/namespaces/[^/]+)?(?:/(?P<plural>[a-z]+))?")
_KUBECTL_RESOURCE = re.compile(r"(?P<name>\w+)\.(?P<version>v\d\w*)\.(?P<group>[a-z0-9.]+)")
_GO_IMPORT_PATH = re.compile(r"[\w-]+(?:\.[\w-]+)+/")


def find_string_uses(value: str, line: int, names: ApiNames, *, spans_lines: bool) -> Iterator[Use]:
    """Yield the uses in a string that starts at `line`. With `spans_lines`, its line breaks are also the file's."""
    if "apiVersion" in value and "kind" in value:
        for reference in _embedded_references(value, names):
            lines_before = value.count("\n", 0, reference.start) if spans_lines else 0
            yield Use(reference.api_version, reference.kind, line + lines_before)
    elif " " in value and not value.startswith("--"):
        # With spaces, it is prose unless it is a list of flags.
        return
    elif "/" in value and value in names.api_versions:
        yield Use(value, None, line)
    elif use := _request_path_use(value, line, names) or _kubectl_resource_use(value, line, names):
        yield use
    else:
        yield from _runtime_config_uses(value, line, names)


def _embedded_references(value: str, names: ApiNames) -> list[ManifestReference]:
    """Return the references in a string that holds a manifest, or none if it turns out not to be one."""
    with suppress(BadYamlError):
        return find_references(value.replace("\t", " "), names)
    # It may be invalid only because of placeholders, such as %s.
    with suppress(BadYamlError):
        return find_object_types(value, names)
    return []


def _request_path_use(value: str, line: int, names: ApiNames) -> Use | None:
    """Return the use in a URL path such as `/apis/batch/v1beta1/cronjobs`."""
    path = _REQUEST_PATH.search(value)
    # A Go import path can have /apis/ in it too.
    if path is None or path["api_version"] not in names.api_versions or _GO_IMPORT_PATH.match(value):
        return None
    return Use(path["api_version"], names.kind(path["api_version"], path["plural"]), line)


def _kubectl_resource_use(value: str, line: int, names: ApiNames) -> Use | None:
    """Return the use in a resource as kubectl takes it, such as `cronjobs.v1beta1.batch`."""
    parts = _KUBECTL_RESOURCE.fullmatch(value)
    if parts is None:
        return None
    api_version = join_api_version(parts["group"], parts["version"])
    kind = names.kind(api_version, parts["name"])
    return Use(api_version, kind, line) if kind else None


def _runtime_config_uses(value: str, line: int, names: ApiNames) -> Iterator[Use]:
    """Yield the uses in a value for --runtime-config, such as `api/all=false,batch/v1beta1=true`."""
    for group, version, plural, enabled in _RUNTIME_CONFIG.findall(value):
        api_version = join_api_version(group, version)
        if enabled == "true":
            yield Use(api_version, names.kind(api_version, plural), line)
        else:
            yield Use(api_version, None, line, "disabled")
