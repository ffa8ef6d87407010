"""Small requests on the connections of aiohttp's pool, without its session.

The session's work for redirects, cookies, tracing and uploads is a large part of the CPU time that a deletion costs.
This uses only aiohttp's pool, its writer and its parser.
"""

from collections.abc import Iterable
from typing import NamedTuple

import aiohttp
from aiohttp.http import HttpProcessingError, StreamWriter
from multidict import CIMultiDict, CIMultiDictProxy

_FIRST_FINAL_STATUS = 200


class Reply(NamedTuple):
    """A whole response."""

    status: int
    headers: "CIMultiDictProxy[str]"
    body: bytes


async def send(
    connector: aiohttp.BaseConnector,
    server: aiohttp.ClientRequest,
    timeout: aiohttp.ClientTimeout,
    request: tuple[str, str],
    headers: Iterable[tuple[str, str]],
    data: bytes,
) -> Reply:
    """Send one request, given as its method and its encoded path, and raise aiohttp's errors if no reply comes.

    `server` is any request to the same server. It says where to connect, and may name no HTTP proxy.
    """
    fields = CIMultiDict((("Host", server.headers["Host"]), *headers, ("Content-Length", str(len(data)))))
    connection = await connector.connect(server, [], timeout)
    try:
        protocol = connection.protocol
        assert protocol is not None
        protocol.set_response_params(read_until_eof=True, read_timeout=timeout.sock_read)
        writer = StreamWriter(protocol, server.loop)
        await writer.write_headers(f"{request[0]} {request[1]} HTTP/1.1", fields)
        await writer.write(data, drain=False)
        protocol.start_timeout()
        message, payload = await protocol.read()
        while message.code < _FIRST_FINAL_STATUS:
            message, payload = await protocol.read()
        body = await payload.read()
    except BaseException as error:
        # The rest of this response must not be taken for the next request's.
        connection.close()
        if isinstance(error, HttpProcessingError):
            raise aiohttp.ClientPayloadError(error.message) from error
        raise
    connection.release()
    return Reply(message.code, message.headers, body)
