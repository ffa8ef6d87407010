"""Repairing managedFields, as pure functions.

An entry is stale if it names an API version that is being dropped. Once that version is gone, a stale entry makes every
server-side apply of its object fail.
"""

from collections.abc import Collection, Sequence
from typing import Any

from .definitions import ManagedFieldsEntry


def stale_entries(entries: Sequence[ManagedFieldsEntry], kept_versions: Collection[str]) -> list[ManagedFieldsEntry]:
    """Return the entries whose API version is not one of `kept_versions`."""
    return [entry for entry in entries if entry.get("apiVersion") not in kept_versions]


def relabel_entries(
    entries: Sequence[ManagedFieldsEntry], kept_versions: Collection[str], replacement: str
) -> list[ManagedFieldsEntry]:
    """Return copies of the entries, in which the stale ones name the API version `replacement`.

    So each manager keeps its fields. Removing its entry would leave them without an owner, and no apply would ever
    delete them.
    """
    merged: dict[tuple[object, ...], ManagedFieldsEntry] = {}
    for original in entries:
        entry = dict(original)
        if entry.get("apiVersion") not in kept_versions:
            entry["apiVersion"] = replacement
        key = tuple(entry.get(name) for name in ("manager", "operation", "subresource", "apiVersion"))
        # The server would keep only one of two entries with the same key.
        if earlier := merged.get(key):
            entry["fieldsV1"] = _union(earlier.get("fieldsV1") or {}, entry.get("fieldsV1") or {})
        merged[key] = entry
    return list(merged.values())


def _union(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Return the union of two sets of fields in the `fieldsV1` format."""
    merged = first | second
    for key in first.keys() & second.keys():
        merged[key] = _union(first[key], second[key])
        # An empty set stands for the field itself. Beside the field's children, that is written as a dot.
        if merged[key] and not (first[key] and second[key]):
            merged[key]["."] = {}
    return merged
