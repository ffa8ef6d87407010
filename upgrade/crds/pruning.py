"""What a schema would take out of an object, or out of another schema. Pure functions."""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from .definitions import Schema

_ALWAYS_KEPT = ("apiVersion", "kind", "metadata")
_KEEPS_UNKNOWN = "x-kubernetes-preserve-unknown-fields"
_TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict,
    "array": list,
    "string": str,
    "boolean": bool,
    "integer": (int, float),
    "number": (int, float),
}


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


class Misfit(NamedTuple):
    path: str
    # A value of another type stays, but server-side apply then fails on its object, and a write erases managedFields.
    is_mistyped: bool = False


def misfits(value: Any, schema: Schema, path: str = "") -> Iterator[Misfit]:
    """What of a value the schema would prune, or can't read."""
    if value is None:
        yield from [Misfit(path)] if "type" in schema and not schema.get("nullable") else ()
    elif not isinstance(value, _TYPES.get(str(schema.get("type")), object)):
        yield Misfit(path, is_mistyped=True)
    elif isinstance(value, list):
        for item in cast(list[Any], value):
            yield from misfits(item, _element(schema), f"{path}[]")
    elif isinstance(value, dict):
        for name, inner in cast(Schema, value).items():
            if not _is_kept(schema, name, path):
                child = _child(schema, name)
                yield from [Misfit(f"{path}.{name}")] if child is None else misfits(inner, child, f"{path}.{name}")


def narrowed(old: Schema, new: Schema, path: str = "") -> Iterator[str]:
    """The fields that `old` holds and `new` may not. `*` stands for those of any name."""
    if old == new:
        return
    if "type" in new and (new["type"] != old.get("type") or (old.get("nullable") and not new.get("nullable"))):
        yield path
        return
    names: list[str] = [*(old.get("properties") or ()), *(new.get("properties") or ()), "*"]
    for name in dict.fromkeys(names):
        before, after = _child(old, name), _child(new, name)
        if before is None or _is_kept(new, name, path):
            continue
        if after is None:
            yield f"{path}.{name}"
        elif (before, after) != (old, new):
            yield from narrowed(before, after, f"{path}.{name}")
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
