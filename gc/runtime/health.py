"""The HTTP server for /metrics, /healthz and /readyz."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from http import HTTPStatus

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ...core.errors import KforkError
from ..model.location import Location
from ..settings import DEFAULT_HEALTH_HOST, DEFAULT_HEALTH_PORT
from . import messages
from .collector import Collector
from .gauges import update_gauges

_ANY_FREE_PORT = 0


@asynccontextmanager
async def serve_health(collector: Collector, address: tuple[str, int] | None) -> AsyncGenerator[None]:
    """Serve a collector's metrics and health checks for the length of the block.

    With no address, use the default one, or a free port on loopback if another collector has that.
    """
    runner = web.AppRunner(_application(collector), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        if address:
            await _listen(runner, *address)
        else:
            try:
                await _listen(runner, DEFAULT_HEALTH_HOST, DEFAULT_HEALTH_PORT)
            except KforkError:
                await _listen(runner, DEFAULT_HEALTH_HOST, _ANY_FREE_PORT)
        host, port = runner.addresses[0][:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        collector.services.journal.log_note("listening", Location(), url, messages.LISTENING())
        yield
    finally:
        await runner.cleanup()


def _application(collector: Collector) -> web.Application:
    async def metrics(_: web.Request) -> web.Response:
        update_gauges(collector)
        body = generate_latest(collector.services.journal.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        reasons = collector.why_not_ready()
        if reasons:
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text="".join(f"{note}\n" for note in reasons))
        return web.Response(text="ok\n")

    application = web.Application()
    application.add_routes([web.get("/metrics", metrics), web.get("/healthz", healthz), web.get("/readyz", readyz)])
    return application


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise messages.CANNOT_LISTEN(host=host, port=port, reason=error.strerror) from error
