"""What a schema would take out of an object, or out of another schema. Pure functions."""

from collections.abc import Iterator
from typing import Any, cast

from .definitions import Schema

_ALWAYS_KEPT = ("apiVersion", "kind", "metadata")
_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"


def _child(schema: Schema, name: str) -> Schema | None:
    """None if the field is pruned."""
    declared: Schema = schema.get("properties") or {}
    others = schema.get("additionalProperties")
    if name in declared:
        return declared[name] or {}
    if isinstance(others, dict):
        return cast(Schema, others)
    return {_KEEPS_UNKNOWN: True} if schema.get(_KEEPS_UNKNOWN) else {} if others else None


def _element(schema: Schema) -> Schema:
    return {_KEEPS_UNKNOWN: schema.get(_KEEPS_UNKNOWN), **(schema.get("items") or {})}


def _is_kept(schema: Schema, name: str, path: str) -> bool:
    return name in _ALWAYS_KEPT and (not path or bool(schema.get("x-kubernetes-embedded-resource")))


def pruned_fields(value: Any, schema: Schema, path: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for item in cast(list[Any], value):
            yield from pruned_fields(item, _element(schema), f"{path}[]")
    elif isinstance(value, dict):
        for name, inner in cast(Schema, value).items():
            if not _is_kept(schema, name, path):
                child = _child(schema, name)
                yield from [f"{path}.{name}"] if child is None else pruned_fields(inner, child, f"{path}.{name}")


def narrowed(old: Schema, new: Schema, path: str = "") -> Iterator[str]:
    """The fields that `old` holds and `new` may not. `*` stands for those of any name."""
    if old == new:
        return
    names: list[str] = [*(old.get("properties") or ()), *(new.get("properties") or ()), "*"]
    for name in dict.fromkeys(names):
        before, after = _child(old, name), _child(new, name)
        if before is not None and not _is_kept(new, name, path):
            is_endless = before == old and after == new
            yield from (
                [f"{path}.{name}"] if after is None else () if is_endless else narrowed(before, after, f"{path}.{name}")
            )
    if old.get("items") or new.get("items"):
        yield from narrowed(_element(old), _element(new), f"{path}[]")


def unknown_to(fields: Schema, schema: Schema, path: str = "") -> Iterator[str]:
    """Of a managedFields entry's `fieldsV1`, the fields that a schema lacks."""
    for key, inner in fields.items():
        name = key.removeprefix("f:")
        if name == key:
            yield from unknown_to(inner, _element(schema), f"{path}[]")
        elif not _is_kept(schema, name, path):
            child = _child(schema, name)
            yield from [f"{path}.{name}"] if child is None else unknown_to(inner, child, f"{path}.{name}")
