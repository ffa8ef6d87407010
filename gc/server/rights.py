"""Asking the server what the collector's own user may do."""

from collections.abc import Iterable

from msgspec import Struct

from ...kube.client import Client
from ...kube.paths import resource_path
from ...kube.resources import Resource


class _Verdict(Struct, frozen=True):
    """The `status` of a SelfSubjectAccessReview."""

    allowed: bool = False


class _Review(Struct):
    """A SelfSubjectAccessReview, as the server answers it."""

    status: _Verdict


async def may_delete_any(client: Client, resources: Iterable[Resource], namespace: str) -> bool:
    """Return whether the user may delete the objects of any of these resources. Most users need one request."""
    path = resource_path("authorization.k8s.io/v1", "selfsubjectaccessreviews")
    for group, plural in (("*", "*"), *((resource.group, resource.plural) for resource in resources)):
        attributes = {"verb": "delete", "group": group, "resource": plural, "namespace": namespace}
        response = await client.send("POST", path, body={"spec": {"resourceAttributes": attributes}})
        if response.decode(_Review).status.allowed:
            return True
    return False
