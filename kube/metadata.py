"""The part of an object's metadata that kfork reads. The rest is skipped while decoding."""

from msgspec import Struct


class OwnerReference(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """A reference from an object to its owner. It has every field, because references are written back."""

    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool | None = None
    block_owner_deletion: bool | None = None


class ManagedFields(Struct, frozen=True, rename="camel"):
    """An entry of managedFields: which client wrote the object, and through which API version."""

    api_version: str = ""
    manager: str = ""


class ObjectMeta(Struct, frozen=True, rename="camel"):
    """The name, the owners and the field managers of an object."""

    name: str = ""
    namespace: str = ""
    owner_references: tuple[OwnerReference, ...] | None = None
    managed_fields: tuple[ManagedFields, ...] | None = None


class PartialObject(Struct, frozen=True):
    """An object of any kind, of which only the metadata is decoded."""

    metadata: ObjectMeta
