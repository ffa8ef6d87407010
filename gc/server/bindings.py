"""Decoding kcp's APIBindings."""

import sys

from msgspec import Struct, field
from msgspec.structs import replace

from ..model.objects import ObjectNode, ResourceCollection
from .decoding import ServerObject


class _Schema(Struct):
    """The schema of a bound resource. Its UID is the name of the CRD that kcp made from it."""

    uid: str = field(default="", name="UID")


class _BoundResource(Struct):
    """One of an APIBinding's `status.boundResources`."""

    schema: _Schema
    group: str = ""
    resource: str = ""


class _BindingStatus(Struct, rename="camel"):
    """An APIBinding's `status`."""

    bound_resources: list[_BoundResource] | None = None


class BindingObject(ServerObject):
    """An APIBinding, decoded far enough to know what it binds."""

    status: _BindingStatus = field(default_factory=_BindingStatus)

    def to_node(self, collection: ResourceCollection) -> ObjectNode:
        """Convert it to the form that the graph holds, with `bound_crds` and `bound_resources` set."""
        bound = self.status.bound_resources or ()
        return replace(
            super().to_node(collection),
            bound_crds=tuple(sys.intern(each.schema.uid) for each in bound),
            bound_resources=tuple(sys.intern(f"{each.resource}.{each.group}".removesuffix(".")) for each in bound),
        )
