"""`upgrade wait`: by name, since in a count a stray node can stand in for a missing one."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.errors import KforkError
from ..kube.client import Client, connect
from ..kube.concurrency import for_each
from ..kube.errors import ApiError
from ..kube.kubeconfig import find_access
from ..kube.paths import resource_path
from ..kube.shards import shard_clients
from .nodes import Node
from .skew import is_release, parse_version

_ANSWER_SECONDS = 5


@dataclass
class Awaited:
    kind: Literal["node", "shard"]
    name: str
    # None once it is ready.
    reason: str | None = "it was not asked"
    # Retries would hide this one, which is often the cause.
    first_reason: str | None = None


class Waited(NamedTuple):
    tries: int
    targets: list[Awaited]

    @property
    def ready(self) -> bool:
        return not any(target.reason for target in self.targets)


def wait(
    *,
    nodes: Sequence[str] = (),
    shards: Sequence[str] = (),
    all_shards: bool = False,
    version: str | None = None,
    ignore_network: bool = False,
    tries: int = 24,
    interval: float = 5,
    kubeconfig: Path | None = None,
    context: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Waited:
    """Until all are ready in the same try. With `version`, a node's kubelet must also be that release."""
    if not (nodes or shards or all_shards):
        raise KforkError("there is nobody to wait for", "Name nodes, or give --shard NAME or --all-shards.")
    if tries < 1 or not all((*nodes, *shards)):
        raise KforkError("--tries must be at least 1, and no name may be empty", "Check the arguments.")
    if version:
        parse_version(version)

    async def run() -> Waited:
        async with connect(find_access(kubeconfig, context)) as client:
            poll = _Poll(replace(client, patience=_ANSWER_SECONDS), version, ignore_network, all_shards)
            poll.targets += (Awaited("node", name) for name in dict.fromkeys(nodes))
            poll.targets += (Awaited("shard", name) for name in dict.fromkeys(shards))
            said = ""
            for number in range(1, tries + 1):
                await poll.once()
                waiting = "; ".join(f"{t.name}: {t.reason}" for t in poll.targets if t.reason)
                if not waiting or number == tries:
                    return Waited(number, poll.targets)
                if waiting != said:
                    progress(f"Waiting ({number}/{tries}) for {(said := waiting)}")
                await asyncio.sleep(interval)
            return Waited(tries, poll.targets)

    return asyncio.run(run())


class _Poll:
    def __init__(self, client: Client, version: str | None, ignore_network: bool, all_shards: bool) -> None:
        self._client, self._version, self._ignore_network = client, version, ignore_network
        # Stands for all of them until they are known.
        self._every = Awaited("shard", "*") if all_shards else None
        self.targets = [self._every] if self._every else []
        self._shards: dict[str, Client] = {}
        self._no_shard = "no Shard has that name"

    async def once(self) -> None:
        if any(target.kind == "shard" for target in self.targets):
            await self._find_shards()
        await for_each(self.targets, self._ask)

    async def _find_shards(self) -> None:
        """Those that were found stay, since the root shard may be the one that is down."""
        try:
            self._shards |= await shard_clients(self._client)
            self._no_shard = "no Shard has that name"
        except KforkError as error:
            self._no_shard = f"the Shards can't be listed: {error.cause}"
        if self._every and self._shards:
            known = {target.name for target in self.targets if target.kind == "shard"}
            self.targets = [target for target in self.targets if target is not self._every]
            self.targets += (Awaited("shard", name) for name in self._shards if name not in known)

    async def _ask(self, target: Awaited) -> None:
        try:
            target.reason = await (self._node if target.kind == "node" else self._shard)(target.name)
        except KforkError as error:
            is_absent = isinstance(error, ApiError) and error.proves_absent(target.name)
            target.reason = "no Node has that name" if is_absent else error.cause
        target.first_reason = target.first_reason or target.reason

    async def _node(self, name: str) -> str | None:
        node = await self._client.get(resource_path("v1", "nodes", name=name), Node)
        if self._version and not is_release(node.kubelet, self._version):
            return f"its kubelet is {node.kubelet or 'of no known version'}"
        return node.why_not_ready(ignore_network=self._ignore_network)

    async def _shard(self, name: str) -> str | None:
        if name not in self._shards:
            return self._no_shard
        answer = await self._shards[name].send("GET", "/readyz", accept="*/*")
        failing = re.findall(r"^\[-\](.*)", answer.body.decode(errors="replace"), re.MULTILINE)
        return None if answer.status == 200 else "; ".join((f"/readyz gives {answer.status}", *failing))
