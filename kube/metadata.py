"""The part of an object's metadata that kfork reads. The rest is skipped while decoding."""

from msgspec import Struct


class OwnerReference(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """Every field is here, because references are written back."""

    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool | None = None
    block_owner_deletion: bool | None = None


class ManagedFields(Struct, frozen=True, rename="camel"):
    api_version: str = ""
    manager: str = ""


class ObjectMeta(Struct, frozen=True, rename="camel"):
    name: str = ""
    namespace: str = ""
    owner_references: tuple[OwnerReference, ...] | None = None
    managed_fields: tuple[ManagedFields, ...] | None = None


class PartialObject(Struct, frozen=True):
    metadata: ObjectMeta
