"""A DELETE goes past aiohttp's session, and must still behave as any other request."""

import asyncio
from dataclasses import replace

import pytest

from kfork.kube.client import connect
from kfork.kube.errors import UnreachableError
from kfork.kube.kubeconfig import find_access
from support.servers import write_kubeconfig

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
HANG, HANG_UP = None, b""


def delete(tmp_path, replies, times=1, server_path="", user=None):
    """Send DELETEs to a server that gives these raw replies. Return their results, and each request's connection."""
    requests, left, writers = [], iter(replies), []

    async def serve(reader, writer):
        writers.append(writer)
        while head := await reader.read(1 << 16):
            if head.startswith(b"DELETE"):
                requests.append((writers.index(writer), head))
                if (reply := next(left)) == HANG_UP:
                    break
                writer.write(reply or b"")
        writer.close()

    async def run():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{server_path}"
            async with connect(
                find_access(write_kubeconfig(tmp_path / "config", {"server": url}, user or {}))
            ) as client:
                results = []
                for _ in range(times):
                    try:
                        results.append(await replace(client, read_timeout=0.3).send("DELETE", "/api/a%20b", body={}))
                    except UnreachableError as error:
                        results.append(error)
            for writer in writers:
                writer.close()
            return results

    return asyncio.run(run()), requests


def test_it_has_the_servers_path_and_the_users_headers_and_keeps_its_connection(tmp_path):
    results, requests = delete(tmp_path, [OK, OK], 2, "/clusters/root:a", {"as": "tenant"})
    assert [(one.request, one.status, one.body) for one in results] == [
        ("DELETE /clusters/root:a/api/a b", 200, b"{}")
    ] * 2
    assert [connection for connection, _ in requests] == [0, 0]
    assert requests[0][1].startswith(b"DELETE /clusters/root:a/api/a%20b HTTP/1.1\r\nHost: 127.0.0.1:")
    assert b"\r\nImpersonate-User: tenant\r\n" in requests[0][1]


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 200 OK\r\nWarning: old\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
        b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK.replace(b"OK", b"OK\r\nWarning: old"),
    ],
    ids=["chunks", "interim"],
)
def test_any_form_of_a_reply_is_read(tmp_path, reply):
    ((result,), _) = delete(tmp_path, [reply])
    assert (result.status, result.body, result.warnings) == (200, b"{}", ["old"])


def test_it_is_sent_again_after_a_hang_up_and_after_a_429(tmp_path):
    busy = b"HTTP/1.1 429 Busy\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n"
    results, requests = delete(tmp_path, [OK, HANG_UP, busy, OK], 2)
    assert ([one.status for one in results], [connection for connection, _ in requests]) == ([200, 200], [0, 0, 1, 1])


@pytest.mark.parametrize("reply", [HANG, OK[:-1], b"no HTTP\r\n\r\n"], ids=["silence", "cut", "garbage"])
def test_a_connection_that_failed_is_not_used_again(tmp_path, reply):
    (failed, done), requests = delete(tmp_path, [reply, OK], 2)
    assert (type(failed), done.status, [connection for connection, _ in requests]) == (UnreachableError, 200, [0, 1])
