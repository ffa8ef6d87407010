"""Which of kcp's logical clusters have one of the CRDs, and which only bind its API."""

from collections.abc import Collection

from msgspec import Struct, field

from ...core.errors import KforkError
from ...kube.client import METADATA_LIST, Client
from ...kube.errors import ApiError
from ...kube.paths import resource_path
from ...kube.shards import shard_clients
from .definitions import crd_path

_BINDING_VERSIONS = ("v1alpha2", "v1alpha1")


class _Meta(Struct):
    name: str
    annotations: dict[str, str] = {}


class _Placed(Struct):
    metadata: _Meta

    @property
    def cluster(self) -> str:
        return self.metadata.annotations.get("kcp.io/cluster", "")


class _Bound(Struct, rename="camel"):
    resource: str
    group: str = ""
    storage_versions: tuple[str, ...] = ()


class _BindingStatus(Struct, rename="camel"):
    bound_resources: tuple[_Bound, ...] = ()


class _Binding(_Placed):
    status: _BindingStatus = field(default_factory=_BindingStatus)


async def find_shards(client: Client) -> dict[str, Client]:
    """A user who may not list them may still be looking at one of several, so only a 404 means one shard."""
    try:
        return await shard_clients(client)
    except ApiError as error:
        if error.status != 404:
            raise
        return {"": client}


async def require_cluster(client: Client) -> None:
    """To an administrator, kcp shows a mistyped name as an empty cluster."""
    try:
        await client.get(resource_path("core.kcp.io/v1alpha1", "logicalclusters", name="cluster"), _Placed)
    except ApiError as error:
        if error.proves_absent("cluster"):
            raise KforkError("there is no such logical cluster here", "Check its name, and its shard.") from error


async def holders(shard: Client, names: Collection[str]) -> dict[str, set[str]]:
    """By logical cluster, which of the CRDs it has."""
    found: dict[str, set[str]] = {}
    async for page in shard.cluster("*").pages(crd_path(), _Placed, accept=METADATA_LIST):
        for item in (item for item in page.items or () if item.metadata.name in names):
            found.setdefault(item.cluster, set()).add(item.metadata.name)
    return found


async def bindings(client: Client, names: Collection[str]) -> dict[tuple[str, str], tuple[str, ...]]:
    """By logical cluster and CRD name, the stored versions of each API that is bound. Empty where there is no kcp."""
    for version in _BINDING_VERSIONS:
        try:
            return {
                (binding.cluster, name): bound.storage_versions
                async for page in client.pages(resource_path(f"apis.kcp.io/{version}", "apibindings"), _Binding)
                for binding in page.items or ()
                for bound in binding.status.bound_resources
                if (name := f"{bound.resource}.{bound.group}") in names
            }
        except ApiError as error:
            if error.status != 404:
                raise
    return {}
