"""Reading CRDs, to learn of the resources that discovery does not show.

A new CRD is served before it is in discovery. In kcp, and with several API servers, that lasts five seconds.
"""

from collections.abc import Iterable
from http import HTTPStatus
from typing import NamedTuple

from msgspec import Struct

from ...kube.client import METADATA_LIST, Client
from ...kube.errors import ApiError
from ...kube.paths import resource_path
from ...kube.resources import Resource
from .decoding import ServerObject

# The verbs that the collector uses. Every custom resource has them.
_VERBS = frozenset(("get", "list", "watch", "patch", "delete"))


class _Names(Struct, frozen=True):
    """A CRD's `spec.names`."""

    kind: str = ""
    plural: str = ""


class _Version(Struct):
    """One of a CRD's `spec.versions`."""

    name: str = ""
    served: bool = False


class CrdIdentity(Struct, frozen=True):
    """The part of a CRD's `spec` that says which resource it defines."""

    group: str = ""
    names: _Names = _Names()
    scope: str = ""
    # Null in a watch's bookmark.
    versions: tuple[_Version, ...] | None = None


class _Condition(Struct):
    """One of a CRD's `status.conditions`."""

    type: str = ""
    status: str = ""


class _Status(Struct, frozen=True, rename="camel"):
    """A CRD's `status`."""

    conditions: tuple[_Condition, ...] | None = None
    stored_versions: tuple[str, ...] | None = None


class _Crd(Struct):
    """A CRD, without its schemas."""

    spec: CrdIdentity
    status: _Status = _Status()


class CrdResources(NamedTuple):
    """The resources that some CRDs define, one for each version."""

    served: list[Resource]
    # The versions of the CRDs that serve none at all.
    unserved: list[Resource]


async def list_crd_names(client: Client, *, in_discovery: bool) -> list[str]:
    """List the names of a cluster's CRDs live. There are none for a user who may not list them.

    `in_discovery` is whether discovery shows the CRD resource itself. If so, a 404 is an error, not an empty list.
    """
    try:
        pages = client.pages(_path(), ServerObject, accept=METADATA_LIST)
        return [crd.metadata.name async for page in pages for crd in page.items or ()]
    except ApiError as error:
        if error.status == HTTPStatus.FORBIDDEN or (error.status == HTTPStatus.NOT_FOUND and not in_discovery):
            return []
        raise


async def read_crd_resources(client: Client, names: Iterable[str]) -> CrdResources:
    """Read the named CRDs and return their resources. Skip a CRD that is gone, forbidden, or not accepted."""
    resources = CrdResources(served=[], unserved=[])
    for name in names:
        try:
            crd = await client.get(_path(name), _Crd)
        except ApiError as error:
            if error.status == HTTPStatus.FORBIDDEN or error.proves_absent(name):
                continue
            raise
        if _Condition("NamesAccepted", "True") not in (crd.status.conditions or ()):
            continue
        versions = crd.spec.versions or ()
        if any(version.served for version in versions):
            resources.served.extend(_resource(crd.spec, version) for version in versions if version.served)
        else:
            resources.unserved.extend(_resource(crd.spec, version) for version in versions)
    return resources


async def read_stored_versions(client: Client, name: str) -> list[str]:
    """Return the API versions in which a CRD's objects may be stored. There are none if it is missing or forbidden."""
    try:
        crd = await client.get(_path(name), _Crd)
    except ApiError as error:
        if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return []
        raise
    return [f"{crd.spec.group}/{version}" for version in crd.status.stored_versions or ()]


def _resource(spec: CrdIdentity, version: _Version) -> Resource:
    namespaced = spec.scope == "Namespaced"
    return Resource(f"{spec.group}/{version.name}", spec.names.kind, spec.names.plural, namespaced, _VERBS)


def _path(name: str | None = None) -> str:
    return resource_path("apiextensions.k8s.io/v1", "customresourcedefinitions", name=name)
