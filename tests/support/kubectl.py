"""kubectl as the oracle: a loopback server and proxies that record what it sends, and what kfork sends."""

import json
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

from kfork.core import KforkError
from support.servers import Reply, with_client, write_kubeconfig

PROXY_VARIABLES = [
    spelling for name in ("HTTPS", "HTTP", "NO") for spelling in (f"{name}_PROXY", f"{name.lower()}_proxy")
]


class Seen(NamedTuple):
    """Who a request said that it was from."""

    authorization: str | None = None
    # The common name of the client certificate.
    certificate: str | None = None
    impersonated: str | None = None


class Outcome(NamedTuple):
    """What one client did."""

    succeeded: bool
    requests: list[Seen]
    # What the proxy was asked for: the target and the login, once for each connection.
    tunnels: list[tuple[str, str | None]]


class _Server(socketserver.ThreadingTCPServer):
    """A loopback server with a thread for each connection, and TLS if it is given a context."""

    daemon_threads = True

    def __init__(self, handler, tls):
        super().__init__(("127.0.0.1", 0), handler)
        self._tls = tls

    def finish_request(self, request, client_address):
        # Some tests have the client hang up, or refuse the certificate.
        with (
            suppress(OSError),
            self._tls.wrap_socket(request, server_side=True) if self._tls else request as connection,
        ):
            super().finish_request(connection, client_address)


@contextmanager
def listening(handler, tls=None):
    """Serve on loopback, and yield the port."""
    with _Server(handler, tls) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            thread.join()


def server_context(certificate, key, client_authority=None):
    """Return the TLS context of a server, which asks for a client certificate if it has an authority for them."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    if client_authority:
        context.load_verify_locations(client_authority)
        context.verify_mode = ssl.CERT_OPTIONAL
    return context


def api_handler(requests, answer):
    """Return a handler that adds each request to `requests`, and replies with `answer(path)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            peer = self.connection.getpeercert() if isinstance(self.connection, ssl.SSLSocket) else None
            name = peer["subject"][0][0][1] if peer else None
            requests.append(Seen(self.headers["Authorization"], name, self.headers["Impersonate-User"]))
            reply = answer(self.path)
            body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body or {}).encode()
            self.send_response_only(reply.status)
            for header in (*reply.headers, ("Content-Type", "application/json"), ("Content-Length", str(len(body)))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_DELETE = do_PATCH = do_POST = do_PUT = do_GET

        def log_message(self, *_):
            """Quiet."""

    return Handler


def http_proxy_handler(tunnels):
    """Return a handler that records each request in `tunnels`, and passes it to that port of loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            tunnels.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_response_only(200)
            self.end_headers()
            _relay_to(self.connection, int(self.path.rpartition(":")[2]))

        def do_GET(self):
            _, _, target, path = self.path.split("/", 3)
            tunnels.append((target, self.headers["Proxy-Authorization"]))
            head = f"GET /{path} HTTP/1.1\r\n{self.headers}"
            _relay_to(self.connection, int(target.rpartition(":")[2]), head.encode())

    return Handler


def socks_handler(tunnels):
    """Return a SOCKS5 handler like `http_proxy_handler`. It refuses the password `wrong`."""

    class Handler(socketserver.StreamRequestHandler):
        def counted(self):
            return self.rfile.read(self.rfile.read(1)[0])

        def handle(self):
            self.rfile.read(1)
            login = None
            wants_login = 2 in self.counted()
            self.wfile.write(b"\5\2" if wants_login else b"\5\0")
            if wants_login:
                self.rfile.read(1)
                login = f"{self.counted().decode()}:{self.counted().decode()}"
                if login.endswith(":wrong"):
                    self.wfile.write(b"\1\1")
                    return
                self.wfile.write(b"\1\0")
            is_name = self.rfile.read(4)[3] == 3
            host = self.counted().decode() if is_name else socket.inet_ntoa(self.rfile.read(4))
            port = int.from_bytes(self.rfile.read(2))
            tunnels.append((f"{host}:{port}", login))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            _relay_to(self.connection, port)

    return Handler


def _relay_to(client, port, first=b""):
    with socket.create_connection(("127.0.0.1", port)) as upstream:
        upstream.sendall(first)
        relay(client, upstream)


def relay(one, other):
    """Copy bytes between two sockets until either closes."""
    while True:
        for source in select.select([one, other], [], [])[0]:
            try:
                data = source.recv(65536)
                (other if source is one else one).sendall(data)
            except ConnectionError:
                return
            if not data:
                return


class Oracle:
    """Sends the same request with kubectl and with kfork. The fixture `oracle` adds the servers' addresses."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.requests, self.tunnels = [], []
        # What the server replies to each client, in turn. After these it replies with 200.
        self.replies = []
        self._pending = []
        # kfork's error in its last run, if it had one.
        self.error = None

    def answer(self, _path):
        """Return the server's next reply."""
        return self._pending.pop(0) if self._pending else Reply()

    def kubeconfig(self, user, **cluster):
        """Write a kubeconfig for the HTTPS server. A `_` in a name of `cluster` stands for `-`."""
        fields = {"server": f"https://127.0.0.1:{self.https_port}", "certificate-authority": str(self.authority)}
        fields |= {name.replace("_", "-"): value for name, value in cluster.items()}
        return write_kubeconfig(self.folder / "config", fields, user)

    def kubectl(self, kubeconfig, *words):
        """Run kubectl, by default for one GET, and return what it did."""
        command = [self.program, "--kubeconfig", kubeconfig, *(words or ("get", "--raw", "/api"))]
        self._reset()
        return self._outcome(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0)

    def kfork(self, kubeconfig, action=lambda client: client.get("/api", dict)):
        """Await `action` with kfork's client, and return what it did."""
        self._reset()
        self.error = None
        try:
            with_client(kubeconfig, action)
        except KforkError as error:
            self.error = error
        return self._outcome(self.error is None)

    def agreed(self, kubeconfig):
        """Assert that kubectl and kfork do the same for one GET, and return what that is."""
        expected = self.kubectl(kubeconfig)
        assert self.kfork(kubeconfig) == expected, self.error
        return expected

    def _reset(self):
        self.requests.clear()
        self.tunnels.clear()
        self._pending = list(self.replies)

    def _outcome(self, succeeded):
        return Outcome(succeeded, list(self.requests), list(self.tunnels))
