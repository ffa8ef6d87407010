"""Finding the shards of a kcp installation."""

from dataclasses import replace

from msgspec import Struct, field

from . import messages
from .client import Client
from .metadata import PartialObject
from .paths import resource_path


class _ShardSpec(Struct):
    """The part of a Shard's spec that says where the shard is."""

    base_url: str = field(name="baseURL")


class _Shard(PartialObject, frozen=True):
    """A Shard object of kcp's root workspace."""

    spec: _ShardSpec


async def shard_clients(client: Client) -> dict[str, Client]:
    """Return a client for each shard's own URL, by the shard's name. They use the credentials of `client`."""
    path = resource_path("core.kcp.io/v1alpha1", "shards")
    shards = [shard async for page in client.cluster("root").pages(path, _Shard) for shard in page.items or ()]
    urls = {shard.metadata.name: shard.spec.base_url.rstrip("/") for shard in shards}
    scheme = client.server.partition("://")[0]
    for name, url in urls.items():
        # Credentials that are meant for HTTPS must not be sent in the clear.
        if not url.startswith(("https://", f"{scheme}://")):
            raise messages.SHARD_NOT_HTTPS(name=name, url=url)
    return {name: replace(client, server=url) for name, url in urls.items()}
