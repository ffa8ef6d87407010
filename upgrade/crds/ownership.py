"""Repairing managedFields. One that names a version which is gone makes every server-side apply fail."""

from collections.abc import Collection, Sequence
from typing import Any

Entry = dict[str, Any]


def stale(entries: Sequence[Entry], api_versions: Collection[str]) -> list[Entry]:
    return [entry for entry in entries if entry.get("apiVersion") not in api_versions]


def relabelled(entries: Sequence[Entry], api_versions: Collection[str], instead: str) -> list[Entry]:
    """Each manager keeps its fields. Removing its entry would leave them to nobody, never to be deleted again."""
    merged: dict[tuple[object, ...], Entry] = {}
    for entry in entries:
        entry = dict(entry)
        if entry.get("apiVersion") not in api_versions:
            entry["apiVersion"] = instead
        key = tuple(entry.get(name) for name in ("manager", "operation", "subresource", "apiVersion"))
        # The server would keep just one of two entries for the same manager and version.
        if other := merged.get(key):
            entry["fieldsV1"] = _union(other.get("fieldsV1") or {}, entry.get("fieldsV1") or {})
        merged[key] = entry
    return list(merged.values())


def _union(first: Entry, second: Entry) -> Entry:
    merged = first | second
    for key in first.keys() & second.keys():
        # An empty set stands for the field itself, which beside its children is written as a dot.
        is_itself = bool(first[key]) != bool(second[key])
        merged[key] = _union(first[key], second[key]) | ({".": {}} if is_itself else {})
    return merged
