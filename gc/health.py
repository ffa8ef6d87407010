"""The HTTP server for /metrics, /healthz and /readyz."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ..core.errors import KforkError
from .collector import Collector

DEFAULT_ADDRESS = "127.0.0.1", 9380


@asynccontextmanager
async def serve_health(collector: Collector, address: tuple[str, int] | None) -> AsyncGenerator[None]:
    """With no address, the default one, or a free port on loopback if another collector has that."""
    journal = collector.services.journal

    async def metrics(_: web.Request) -> web.Response:
        collector.measure()
        return web.Response(
            body=generate_latest(journal.metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST}
        )

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        reasons = collector.why_not_ready()
        return web.Response(status=503 if reasons else 200, text="\n".join(reasons or ["ok"]) + "\n")

    app = web.Application()
    app.add_routes([web.get("/metrics", metrics), web.get("/healthz", healthz), web.get("/readyz", readyz)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, [address] if address else [DEFAULT_ADDRESS, (DEFAULT_ADDRESS[0], 0)])
        host, port = runner.addresses[0][:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        journal.note("listening", "", url, "It serves /metrics, /healthz and /readyz.")
        yield
    finally:
        await runner.cleanup()


async def _listen(runner: web.AppRunner, addresses: list[tuple[str, int]]) -> None:
    for host, port in addresses:
        try:
            return await web.TCPSite(runner, host, port).start()
        except OSError as error:
            if (host, port) == addresses[-1]:
                cause = f"cannot listen on {host}:{port}: {error.strerror}"
                raise KforkError(cause, "Give another address with --listen.") from error
    return None
