"""The base classes of all models, and the metadata that every object has."""

from __future__ import annotations

import dataclasses
import functools
import typing


@dataclasses.dataclass(kw_only=True)
class Model:
    """A JSON object as a dataclass. Fields that it does not know are kept, and written back."""

    unknown_fields: dict[str, typing.Any] = dataclasses.field(default_factory=dict[str, typing.Any])
    """Fields that the schema lacked, and explicit nulls, by their JSON names."""

    @classmethod
    def from_dict(cls, data: dict[str, typing.Any]) -> typing.Self:
        """Build a model from decoded JSON. Nothing is validated, and a field that is absent becomes None."""
        known = _fields(cls)
        values = {name: _decoded(data.get(key), hint) for key, (name, hint) in known.items()}
        rest = {key: value for key, value in data.items() if key not in known or value is None}
        return cls(**values, unknown_fields=rest)

    def to_dict(self) -> dict[str, typing.Any]:
        """Convert the model to JSON values, leaving out attributes that are None."""
        values = ((key, getattr(self, name)) for key, (name, _) in _fields(type(self)).items())
        return _encoded(self.unknown_fields | {key: value for key, value in values if value is not None})


@functools.cache
def _fields(model: type[Model]) -> dict[str, tuple[str, typing.Any]]:
    """Return the name and the type hint of each attribute of a model, by its JSON name."""
    hints = typing.get_type_hints(model)
    fields = (field for field in dataclasses.fields(model) if "json" in field.metadata)
    return {field.metadata["json"]: (field.name, hints[field.name]) for field in fields}


def _decoded(value: typing.Any, hint: typing.Any) -> typing.Any:
    """Convert a JSON value to the type that `hint` names. A value that does not match the type stays as it is."""
    arguments = typing.get_args(hint)
    if type(None) in arguments:
        return _decoded(value, arguments[0])
    expected = typing.get_origin(hint) or hint
    # Unlike isinstance, a comparison of names does not make a type checker lose track of the items' type.
    actual = type(value).__name__
    if actual == "list" and expected is list:
        return [_decoded(item, arguments[0]) for item in value]
    if actual == "dict" and expected is dict:
        return {key: _decoded(item, arguments[1]) for key, item in value.items()}
    if actual == "dict" and isinstance(expected, type) and issubclass(expected, Model):
        return expected.from_dict(value)
    return value


def _encoded(value: typing.Any) -> typing.Any:
    """Convert the models in a value to JSON objects, at any depth."""
    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in typing.cast("dict[str, object]", value).items()}
    if isinstance(value, list):
        return [_encoded(item) for item in typing.cast("list[object]", value)]
    return value


@dataclasses.dataclass(kw_only=True)
class OwnerReference(Model):
    """A reference from an object to its owner, which the garbage collector follows."""

    api_version: str = dataclasses.field(metadata={"json": "apiVersion"})
    kind: str = dataclasses.field(metadata={"json": "kind"})
    name: str = dataclasses.field(metadata={"json": "name"})
    uid: str = dataclasses.field(metadata={"json": "uid"})
    controller: bool | None = dataclasses.field(default=None, metadata={"json": "controller"})
    block_owner_deletion: bool | None = dataclasses.field(default=None, metadata={"json": "blockOwnerDeletion"})


@dataclasses.dataclass(kw_only=True)
class ObjectMeta(Model):
    """The `metadata` of an object. Its other fields, such as managedFields, are in `unknown_fields`."""

    name: str | None = dataclasses.field(default=None, metadata={"json": "name"})
    generate_name: str | None = dataclasses.field(default=None, metadata={"json": "generateName"})
    namespace: str | None = dataclasses.field(default=None, metadata={"json": "namespace"})
    labels: dict[str, str] | None = dataclasses.field(default=None, metadata={"json": "labels"})
    annotations: dict[str, str] | None = dataclasses.field(default=None, metadata={"json": "annotations"})
    finalizers: list[str] | None = dataclasses.field(default=None, metadata={"json": "finalizers"})
    owner_references: list[OwnerReference] | None = dataclasses.field(
        default=None, metadata={"json": "ownerReferences"}
    )
    uid: str | None = dataclasses.field(default=None, metadata={"json": "uid"})
    resource_version: str | None = dataclasses.field(default=None, metadata={"json": "resourceVersion"})
    generation: int | None = dataclasses.field(default=None, metadata={"json": "generation"})
    creation_timestamp: str | None = dataclasses.field(default=None, metadata={"json": "creationTimestamp"})
    deletion_timestamp: str | None = dataclasses.field(default=None, metadata={"json": "deletionTimestamp"})


@dataclasses.dataclass(kw_only=True)
class Object(Model):
    """A top-level API object. Each subclass names its resource in the class variables."""

    API_VERSION: typing.ClassVar[str]
    KIND: typing.ClassVar[str]
    PLURAL: typing.ClassVar[str]
    NAMESPACED: typing.ClassVar[bool]

    metadata: ObjectMeta = dataclasses.field(default_factory=ObjectMeta, metadata={"json": "metadata"})

    @property
    def cluster(self) -> str | None:
        """The logical cluster that holds the object, or None if the server is not kcp."""
        return (self.metadata.annotations or {}).get("kcp.io/cluster")

    @classmethod
    def from_dict(cls, data: dict[str, typing.Any]) -> typing.Self:
        """Build an object from decoded JSON. Its apiVersion and kind are dropped, since the class has them."""
        rest = {key: value for key, value in data.items() if key not in ("apiVersion", "kind")}
        return super().from_dict({"metadata": dict[str, object]()} | rest)

    def to_dict(self) -> dict[str, typing.Any]:
        """Convert the object to JSON values, with its apiVersion and kind."""
        return {"apiVersion": self.API_VERSION, "kind": self.KIND} | super().to_dict()
