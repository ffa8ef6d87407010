"""The JSON documents of `lifecycle served` and `lifecycle diff`."""

from collections.abc import Iterable

from ...core.versions import release_name
from ...lifecycle import ApiDiff, ApiResource, CatalogEntry, ServedApis
from ..components import changes_fields


def served_document(apis: ServedApis) -> dict[str, object]:
    """Return the document for the resources that a release serves."""
    return _release(apis) | {"kinds": _rows(apis.served, apis)}


def diff_document(difference: ApiDiff) -> dict[str, object]:
    """Return the document for the differences between two releases."""
    return {
        "old": _release(difference.old),
        "new": _release(difference.new),
        "removed": _rows(difference.removed, difference.new),
        "deprecated": _rows(difference.deprecated, difference.new),
        "switched": _rows(difference.switched, difference.new),
        "added": _rows(difference.added, difference.new),
        **changes_fields(difference.components),
    }


def _release(entry: CatalogEntry) -> dict[str, object]:
    return {"version": entry.name, "source": entry.source, "origin": entry.origin}


def _rows(resources: Iterable[ApiResource], apis: ServedApis) -> list[dict[str, object]]:
    """Return a row for each resource, with the replacement that the release `apis` has for it."""
    return [_row(resource, apis.replacement_for(resource.key)) for resource in resources]


def _row(resource: ApiResource, replacement: ApiResource | None) -> dict[str, object]:
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "resource": resource.resource,
        "default": resource.is_default,
        "needs": None if resource.is_default else resource.serving,
        "deprecated": release_name(resource.deprecated) if resource.deprecated else None,
        "removal": release_name(resource.removed) if resource.removed else None,
        "replacement": {"apiVersion": replacement.api_version, "kind": replacement.kind} if replacement else None,
    }
