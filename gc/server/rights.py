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


async def may_collect_any(client: Client, resources: Iterable[Resource], namespace: str) -> bool:
    """Return whether the user may get and delete the objects of any of these resources. Most need two requests."""
    path = resource_path("authorization.k8s.io/v1", "selfsubjectaccessreviews")

    async def is_allowed(verb: str, group: str, plural: str) -> bool:
        attributes = {"verb": verb, "group": group, "resource": plural, "namespace": namespace}
        response = await client.send("POST", path, body={"spec": {"resourceAttributes": attributes}})
        return response.decode(_Review).status.allowed

    for group, plural in (("*", "*"), *((resource.group, resource.plural) for resource in resources)):
        if await is_allowed("delete", group, plural) and await is_allowed("get", group, plural):
            return True
    return False
