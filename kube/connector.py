"""Opening connections: through a SOCKS proxy where one applies, and with probes that notice a dead peer."""

import asyncio
import socket
import ssl
from contextlib import suppress
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from .proxy import ProxySettings, is_socks

_SOCKS_PORT = 1080
# A connection whose peer has vanished fails after 30 + 3 * 5 seconds, as with client-go's HTTP/2 pings.
# TCP_KEEPALIVE is macOS's name for TCP_KEEPIDLE.
_KEEPALIVE_OPTIONS = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


class SocksError(aiohttp.ClientConnectionError):
    """A SOCKS proxy could not be reached, or did not open the tunnel."""


class Connector(aiohttp.TCPConnector):
    """aiohttp's connection pool, with SOCKS proxies and TCP keep-alive. HTTP proxies are named with each request.

    aiohttp-socks is not used: it ignores `tls-server-name`, and can't reach some hosts directly.
    """

    def __init__(self, proxies: ProxySettings) -> None:
        # Each watch keeps a connection, so a limit on connections would starve other requests. Callers bound their own.
        super().__init__(limit=0)  # pyright: ignore[reportUnknownMemberType]
        self._proxies = proxies

    # Despite its name, this is the method that aiohttp's connectors override.
    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        proxy = self._proxies.proxy_for(req.url)
        if proxy and is_socks(proxy):
            protocol = await _connect_through_socks(proxy, req, timeout.sock_connect)
        else:
            protocol = await super()._create_connection(req, traces, timeout)
        if protocol.transport and (connection := protocol.transport.get_extra_info("socket")):
            _keep_alive(connection)
        _close_without_waiting(protocol)
        return protocol


async def _connect_through_socks(proxy: URL, request: aiohttp.ClientRequest, seconds: float | None) -> ResponseHandler:
    """Open a tunnel to the request's host, whose name the proxy resolves, and start TLS in it if the URL asks."""
    # Imported here because few users need it.
    import python_socks
    from python_socks.async_.asyncio import Proxy

    host = request.url.raw_host or ""
    socks = Proxy(
        python_socks.ProxyType.SOCKS5,
        proxy.raw_host or "",
        proxy.port or _SOCKS_PORT,
        username=proxy.user,
        password=proxy.password,
        rdns=True,
    )
    try:
        tunnel = await socks.connect(host, request.url.port or 0, seconds)
    except (python_socks.ProxyError, OSError) as error:
        raise SocksError(str(error)) from error
    loop = asyncio.get_running_loop()
    tls = request.ssl if request.is_ssl() and isinstance(request.ssl, ssl.SSLContext) else request.is_ssl() or None
    try:
        async with asyncio.timeout(seconds):
            _, protocol = await loop.create_connection(
                lambda: ResponseHandler(loop),
                sock=tunnel,
                ssl=tls,
                server_hostname=(request.server_hostname or host) if tls else None,
            )
    except TimeoutError:
        raise
    except OSError as error:
        raise aiohttp.ClientConnectorError(request.connection_key, error) from error
    return protocol


def _close_without_waiting(protocol: ResponseHandler) -> None:
    """Make closing a connection abort it. A TLS shutdown waits for the peer, and could outlast the event loop."""
    close = protocol.close

    def abort() -> None:
        if protocol.transport:
            protocol.transport.abort()
        close()

    protocol.close = abort


def _keep_alive(connection: socket.socket) -> None:
    """Have the kernel probe an idle connection. That also keeps a quiet watch open through a NAT."""
    # The peer may have closed the connection already, which the request then reports.
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _KEEPALIVE_OPTIONS.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
