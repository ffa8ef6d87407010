"""`upgrade etcd-join` as a function."""

import asyncio
from collections.abc import Callable

from ...core.progress import Progress, quiet
from .gateway import open_gateways
from .join import EtcdJoinResult, Joiner
from .settings import EtcdAccess, Join


def join_etcd(
    access: EtcdAccess,
    join: Join,
    *,
    on_settings: Callable[[dict[str, str]], None] = lambda _: None,
    progress: Progress = quiet,
) -> EtcdJoinResult:
    """Add the member that `join` describes to an etcd cluster as a learner, and promote it once it has caught up.

    `on_settings` is called with the member's ETCD_ variables as soon as it can be started. `progress` is told each step
    and each wait. Calling this again after any failure continues the same join.

    A Refusal is raised if the join times out or would be unsafe, and another KforkError for bad settings or if etcd
    can't be reached.
    """

    async def run() -> EtcdJoinResult:
        async with open_gateways(access) as gateways:
            return await Joiner(gateways, join, on_settings, progress).run()

    return asyncio.run(run())
