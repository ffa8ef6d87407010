"""Requests to one server, or one logical cluster of it."""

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
# The server sends a bookmark every minute.
_WATCH_TIMEOUT = urllib3.Timeout(connect=10, read=150)
# Only a 429 is repeated, as it did nothing. A redirect could take the credentials elsewhere.
_RETRIES = urllib3.Retry(
    total=8, connect=0, read=0, other=0, status_forcelist=[429], allowed_methods=None, raise_on_status=False
)


class ApiError(Exception):
    """The server refused. `status` is the HTTP code, such as 404, 409, or 410 for a watch that has expired."""

    def __init__(self, status: int, body: bytes) -> None:
        said: dict[str, typing.Any] = {"message": body[:200].decode(errors="replace")}
        if body.startswith(b"{") and body.rstrip().endswith(b"}"):
            said = json.loads(body)
        super().__init__(f"{status} {said.get('message', '')}")
        self.status = status
        self.reason = str(said.get("reason", ""))


def _encoded(body: object) -> bytes:
    """JSON that is YAML too, as an apply needs. YAML has no surrogate pairs, and no raw control characters."""
    text = json.dumps(body, ensure_ascii=False)
    return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def segment(name: str) -> str:
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} is not a name")
    return urllib.parse.quote(name, safe=":*")


@dataclasses.dataclass(frozen=True)
class Connection:
    server: str
    pool: urllib3.PoolManager = dataclasses.field(default_factory=urllib3.PoolManager)
    # Asked before each request, so that a token can be renewed.
    headers: Callable[[], dict[str, str]] = dataclasses.field(default=dict[str, str], repr=False)
    # For a wildcard: by group, the identity hash of its APIExport.
    identities: dict[str, str] = dataclasses.field(default_factory=dict[str, str])

    @staticmethod
    def from_kubeconfig(path: str | os.PathLike[str] | None, context: str | None) -> Connection:
        kubernetes: typing.Any = importlib.import_module("kubernetes")
        settings = kubernetes.client.Configuration()
        if (
            path is None
            and context is None
            and "KUBERNETES_SERVICE_HOST" in os.environ
            and "KUBECONFIG" not in os.environ
        ):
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
            }
            options |= {"cert_reqs": "CERT_REQUIRED" if settings.verify_ssl else "CERT_NONE"}
            options |= {"server_hostname": settings.tls_server_name}

        def headers() -> dict[str, str]:
            return {row["key"]: row["value"] for row in settings.auth_settings().values() if row["value"]}

        pool = urllib3.ProxyManager(settings.proxy, **options) if settings.proxy else urllib3.PoolManager(**options)
        return Connection(settings.host, pool, headers)

    def cluster(self, name: str, identities: dict[str, str] | None = None) -> Connection:
        shard = re.sub(r"(/clusters/[^/]+)?/*$", "", self.server, count=1)
        return dataclasses.replace(self, server=f"{shard}/clusters/{segment(name)}", identities=identities or {})

    def _open(
        self, method: str, path: str, query: dict[str, str | None], body: object, content_type: str
    ) -> urllib3.BaseHTTPResponse:
        given = urllib.parse.urlencode({key: value for key, value in query.items() if value is not None})
        is_watch = "watch" in query
        answer = self.pool.urlopen(
            method,
            f"{self.server.rstrip('/')}{path}{'?' if given else ''}{given}",
            redirect=False,
            body=None if body is None else _encoded(body),
            headers={"Accept": "application/json", "Content-Type": content_type, **self.headers()},
            timeout=_WATCH_TIMEOUT if is_watch else _TIMEOUT,
            retries=_RETRIES,
            preload_content=not is_watch,
        )
        if not 200 <= answer.status < 300:
            raise ApiError(answer.status, answer.data)
        return answer

    def call(
        self,
        method: str,
        path: str,
        query: dict[str, str | None] | None = None,
        body: object = None,
        content_type: str = "application/json",
    ) -> dict[str, typing.Any]:
        return self._open(method, path, query or {}, body, content_type).json()

    def events(self, path: str, query: dict[str, str | None]) -> Iterator[dict[str, typing.Any]]:
        answer = self._open("GET", path, query | {"watch": "true"}, None, "application/json")
        try:
            unfinished = b""
            while chunk := answer.read1(1 << 16):
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for event in map(json.loads, filter(None, lines)):
                    if event["type"] == "ERROR":
                        raise ApiError(event["object"].get("code", 500), json.dumps(event["object"]).encode())
                    yield event
        finally:
            answer.close()
