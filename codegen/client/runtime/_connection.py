"""Sending HTTP requests to one API server, or to one of its logical clusters."""

from __future__ import annotations

import dataclasses
import importlib
import json
import os
import re
import typing
import urllib.parse
from collections.abc import Callable, Iterator

import urllib3

_TIMEOUT = urllib3.Timeout(connect=10, read=70)
# The server sends a bookmark every minute, so a watch that is silent for this long is dead.
_WATCH_TIMEOUT = urllib3.Timeout(connect=10, read=150)
# Only a 429 is retried, because such a request had no effect.
_RETRIES = urllib3.Retry(
    total=8, connect=0, read=0, other=0, status_forcelist=[429], allowed_methods=None, raise_on_status=False
)


class ApiError(Exception):
    """The server answered with an error.

    `status` is the HTTP code, such as 404, 409, or 410 for a watch that has expired. `reason` is the reason in the
    server's Status object, such as NotFound, or is empty if it sent none.
    """

    def __init__(self, status: int, body: bytes) -> None:
        details: dict[str, typing.Any] = {"message": body[:200].decode(errors="replace")}
        if body.startswith(b"{") and body.rstrip().endswith(b"}"):
            details = json.loads(body)
        super().__init__(f"{status} {details.get('message', '')}")
        self.status = status
        self.reason = str(details.get("reason", ""))


def _encoded(body: object) -> bytes:
    """Encode a body as JSON that is also valid YAML, as server-side apply needs.

    YAML allows neither escaped surrogate pairs nor raw control characters.
    """
    text = json.dumps(body, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def segment(name: str) -> str:
    """Quote a name as one segment of a URL's path. Raise ValueError for a name that would address something else."""
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not a name")
    return urllib.parse.quote(name, safe=":*")


@dataclasses.dataclass(frozen=True)
class Connection:
    """An API server's URL, with the connection pool and the credentials for it."""

    server: str
    pool: urllib3.PoolManager = dataclasses.field(default_factory=urllib3.PoolManager)
    # Called before each request, so that a token can be renewed.
    headers: Callable[[], dict[str, str]] = dataclasses.field(default=dict[str, str], repr=False)
    # For requests across all clusters: the identity hash of each group's APIExport.
    identities: dict[str, str] = dataclasses.field(default_factory=dict[str, str])

    @staticmethod
    def from_kubeconfig(path: str | os.PathLike[str] | None, context: str | None) -> Connection:
        """Connect as a kubeconfig says. This needs the `kubernetes` package.

        `path` defaults to KUBECONFIG, and then to ~/.kube/config. In a pod, if there is no `path`, `context` or
        KUBECONFIG, the pod's service account is used.
        """
        kubernetes: typing.Any = importlib.import_module("kubernetes")
        settings = kubernetes.client.Configuration()
        names_kubeconfig = path is not None or context is not None or "KUBECONFIG" in os.environ
        if not names_kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
            kubernetes.config.load_incluster_config(settings)
        else:
            file = os.fspath(path) if path else os.environ.get("KUBECONFIG")
            kubernetes.config.load_kube_config(file, context, settings, persist_config=False)
        options: dict[str, typing.Any] = {"maxsize": 8}
        if settings.host.startswith("https:"):
            options |= {
                "ca_certs": settings.ssl_ca_cert,
                "cert_file": settings.cert_file,
                "key_file": settings.key_file,
                "cert_reqs": "CERT_REQUIRED" if settings.verify_ssl else "CERT_NONE",
                "server_hostname": settings.tls_server_name,
            }

        def headers() -> dict[str, str]:
            return {row["key"]: row["value"] for row in settings.auth_settings().values() if row["value"]}

        pool = urllib3.ProxyManager(settings.proxy, **options) if settings.proxy else urllib3.PoolManager(**options)
        return Connection(settings.host, pool, headers)

    def cluster(self, name: str, identities: dict[str, str] | None = None) -> Connection:
        """Return a connection to another logical cluster of the same server, which shares this one's pool."""
        shard = re.sub(r"(/clusters/[^/]+)?/*$", "", self.server, count=1)
        return dataclasses.replace(self, server=f"{shard}/clusters/{segment(name)}", identities=identities or {})

    def _open(
        self, method: str, path: str, query: dict[str, str | None], body: object, content_type: str
    ) -> urllib3.BaseHTTPResponse:
        """Send a request and return the response, which is left unread for a watch. Raise ApiError unless it is 2xx."""
        url = self.server.rstrip("/") + path
        if parameters := {key: value for key, value in query.items() if value is not None}:
            url += "?" + urllib.parse.urlencode(parameters)
        is_watch = "watch" in query
        response = self.pool.urlopen(
            method,
            url,
            # A redirect could take the credentials to another host.
            redirect=False,
            body=None if body is None else _encoded(body),
            headers={"Accept": "application/json", "Content-Type": content_type, **self.headers()},
            timeout=_WATCH_TIMEOUT if is_watch else _TIMEOUT,
            retries=_RETRIES,
            preload_content=not is_watch,
        )
        if not 200 <= response.status < 300:
            raise ApiError(response.status, response.data)
        return response

    def call(
        self,
        method: str,
        path: str,
        query: dict[str, str | None] | None = None,
        body: object = None,
        content_type: str = "application/json",
    ) -> dict[str, typing.Any]:
        """Send a request, and return the JSON response or raise ApiError. Query values that are None are left out."""
        return self._open(method, path, query or {}, body, content_type).json()

    def events(self, path: str, query: dict[str, str | None]) -> Iterator[dict[str, typing.Any]]:
        """Yield the events of one watch request until the server ends it. An ERROR event raises ApiError."""
        response = self._open("GET", path, query | {"watch": "true"}, None, "application/json")
        try:
            unfinished = b""
            while chunk := response.read1(1 << 16):
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for event in map(json.loads, filter(None, lines)):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"].get("code", 500), json.dumps(event["object"]).encode())
                    yield event
        finally:
            response.close()
