"""The servers that the collector can reach: the kubeconfig's own, and kcp's shards."""

from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import KforkError
from ...kube.client import Client, connect
from ...kube.kubeconfig import Access, find_access
from ...kube.paths import shard_url
from ...kube.shards import shard_clients
from ..settings import Settings
from . import messages


class ShardList(NamedTuple):
    """The shards that are known, and why there may be more."""

    # By name, a client for each shard's own URL.
    clients: dict[str, Client]
    # Why the shards could not be listed in root.
    error: KforkError | None = None


class Connections(NamedTuple):
    """A client for the kubeconfig's server, and one for each shard that has an address and credentials of its own."""

    main: Client
    by_shard: Mapping[str, Client] = {}

    def map(self, change: Callable[[Client], Client]) -> "Connections":
        """Return the same connections, with a change made to each client."""
        return Connections(change(self.main), {name: change(client) for name, client in self.by_shard.items()})

    async def list_shards(self) -> ShardList:
        """List the shards in root. If that fails, return those that have their own address, with the error."""
        try:
            listed = await shard_clients(self.by_shard.get("root", self.main))
        except KforkError as error:
            return ShardList(dict(self.by_shard), error)
        if not listed:
            # Any other shard shows an administrator root as an empty cluster.
            return ShardList(dict(self.by_shard), messages.NO_SHARDS())
        # A shard's credentials are sent to that shard alone, so the listed ones get those of the kubeconfig.
        return ShardList(
            {name: self.by_shard.get(name) or replace(self.main, server=each.server) for name, each in listed.items()}
        )


class Accesses(NamedTuple):
    """What the kubeconfigs of some settings say."""

    main: Access
    by_shard: dict[str, Access]

    @staticmethod
    def of(settings: Settings) -> "Accesses":
        """Read the kubeconfigs. Raise a KforkError if one is wrong."""
        by_shard = {
            each.shard: find_access(each.kubeconfig or settings.kubeconfig, each.context or settings.context)
            for each in settings.shard_access
        }
        return Accesses(find_access(settings.kubeconfig, settings.context), by_shard)

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[Connections]:
        """Yield the connections, and close them afterwards."""
        async with AsyncExitStack() as stack:
            main = await stack.enter_async_context(connect(self.main))
            by_shard: dict[str, Client] = {}
            for name, access in self.by_shard.items():
                client = await stack.enter_async_context(connect(access))
                by_shard[name] = replace(client, server=shard_url(client.server))
            yield Connections(main, by_shard)
