"""CRDs that are served before discovery shows them. In kcp, and with several API servers, that lasts five seconds."""

from collections.abc import Iterable

from msgspec import Struct

from ..kube.client import METADATA_LIST, Client
from ..kube.discovery import Resource
from ..kube.errors import ApiError
from ..kube.paths import resource_path
from .model import Item

CRDS = "customresourcedefinitions.apiextensions.k8s.io"
_VERBS = frozenset(("get", "list", "watch", "patch", "delete"))


class Names(Struct, frozen=True):
    kind: str = ""
    plural: str = ""


class _Version(Struct):
    name: str = ""
    served: bool = False


class Spec(Struct, frozen=True):
    group: str = ""
    names: Names = Names()
    scope: str = ""
    # Null in a bookmark.
    versions: tuple[_Version, ...] | None = None


class _Condition(Struct):
    type: str = ""
    status: str = ""


class _Status(Struct, frozen=True):
    conditions: tuple[_Condition, ...] | None = None


class _Definition(Struct):
    spec: Spec
    status: _Status = _Status()


def _path(name: str | None = None) -> str:
    return resource_path("apiextensions.k8s.io/v1", "customresourcedefinitions", name=name)


async def crd_names(client: Client, *, served: bool) -> list[str]:
    """A live list. `served` is whether discovery shows CRDs, in which case a 404 is a fault."""
    try:
        pages = client.pages(_path(), Item, accept=METADATA_LIST)
        return [item.metadata.name async for page in pages for item in page.items or ()]
    except ApiError as error:
        if error.status == 403 or (error.status == 404 and not served):
            return []
        raise


async def resources_of(client: Client, names: Iterable[str]) -> tuple[list[Resource], list[Resource]]:
    """The versions that these CRDs serve now, and those of the CRDs that serve none."""
    served: list[Resource] = []
    unserved: list[Resource] = []
    for name in names:
        try:
            crd = await client.get(_path(name), _Definition)
        except ApiError as error:
            if error.status == 403 or error.proves_absent(name):
                continue
            raise
        if _Condition("NamesAccepted", "True") in (crd.status.conditions or ()):
            spec, versions = crd.spec, crd.spec.versions or ()
            rest = (spec.names.kind, spec.names.plural, spec.scope == "Namespaced", _VERBS)
            offered = [version for version in versions if version.served]
            (served if offered else unserved).extend(
                Resource(f"{spec.group}/{v.name}", *rest) for v in offered or versions
            )
    return served, unserved
