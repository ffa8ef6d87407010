"""Talking to the real control plane, and scripted servers for the faults that it can't produce."""

import asyncio
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from kfork.kube.client import connect
from kfork.kube.kubeconfig import find_access
from kfork.kube.paths import resource_path


def with_client(kubeconfig, action, context=None):
    """Connect kfork's Kubernetes client, and return the result of awaiting `action(client)`."""

    async def run():
        async with connect(find_access(kubeconfig, context)) as client:
            return await action(client)

    return asyncio.run(run())


def create(plane, plural, body, manager="test"):
    """Create an object as the field manager `manager`, and return it as stored."""
    path = resource_path(body["apiVersion"], plural, body["metadata"].get("namespace"))
    return post(plane, path, body, {"fieldManager": manager})


def post(plane, path, body, query=None):
    """Send a POST to a control plane, and return the decoded response."""
    return with_client(plane.kubeconfig, lambda client: client.send("POST", path, body=body, query=query)).decode(dict)


def write_kubeconfig(path, cluster, user, context="test"):
    """Write a kubeconfig with one cluster and one user, and return its path."""
    config = {
        "current-context": context,
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": context, "context": {"cluster": "test", "user": "test"}}],
    }
    path.write_text(json.dumps(config))
    return path


def kubeconfig_for(plane, path, user):
    """Write a kubeconfig that reaches a control plane as `user`, and return its path."""
    return write_kubeconfig(
        path, {"server": plane.server, "certificate-authority": str(plane.certificate_authority)}, user
    )


class Reply(NamedTuple):
    """A scripted HTTP response. A body that is not bytes is sent as JSON."""

    status: int = 200
    body: object = None
    headers: tuple = ()


@contextmanager
def scripted(folder, answer):
    """Serve `answer(path)` on loopback. Yield a kubeconfig for the server, and the list of paths requested."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            reply = answer(self.path)
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body or {}).encode()
            self.send_response(reply.status)
            for header in (*reply.headers, ("Content-Length", str(len(body)))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield (
                write_kubeconfig(folder / "kubeconfig", {"server": f"http://127.0.0.1:{server.server_port}"}, {}),
                asked,
            )
        finally:
            server.shutdown()
            thread.join()
