"""Finding the shards of a kcp."""

from dataclasses import replace

from msgspec import Struct, field

from ..core.errors import KforkError
from .client import Client
from .metadata import PartialObject
from .paths import resource_path


class _Spec(Struct):
    base_url: str = field(name="baseURL")


class _Shard(PartialObject, frozen=True):
    spec: _Spec


async def shard_clients(client: Client) -> dict[str, Client]:
    """By name, the same connection aimed at each shard's own URL."""
    path = resource_path("core.kcp.io/v1alpha1", "shards")
    shards = [shard async for page in client.cluster("root").pages(path, _Shard) for shard in page.items or ()]
    urls = {shard.metadata.name: shard.spec.base_url.rstrip("/") for shard in shards}
    scheme = client.server.partition("://")[0]
    for name, url in urls.items():
        if not url.startswith(("https://", f"{scheme}://")):
            raise KforkError(f"the shard {name} is at {url}, which is not HTTPS", "Correct its spec.baseURL.")
    return {name: replace(client, server=url) for name, url in urls.items()}
