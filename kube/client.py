"""The one HTTP client for Kubernetes APIs."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec
from msgspec import Struct, field
from yarl import URL

from ..core.errors import KforkError
from . import paths
from .credentials import Credential, Credentials
from .errors import ApiError, UnreachableError
from .kubeconfig import Access, Cluster

T = TypeVar("T")

JSON = "application/json"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
PAGE_SIZE = 500
MOST_TRIES = 10
_LONGEST_WAIT_SECONDS = 60
# The server gives up on a request after a minute, and says why.
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=70)


class Response(NamedTuple):
    request: str
    status: int
    body: bytes
    warnings: list[str]

    def decode(self, shape: type[T]) -> T:
        """The body of a success. An error is raised."""
        if not 200 <= self.status < 300:
            status = _Status(message=self.body[:200].decode(errors="replace").strip())
            with suppress(msgspec.DecodeError):
                status = msgspec.json.decode(self.body, type=_Status)
            raise ApiError(self.request, self.status, status.reason, status.message)
        try:
            return msgspec.json.decode(self.body, type=shape)
        except msgspec.DecodeError as error:
            cause = f"{self.request}: the answer is not a Kubernetes API's: {error}"
            raise KforkError(cause, "Check the server's URL in the kubeconfig.") from error


class _Status(Struct):
    reason: str = ""
    message: str = ""


class ListMeta(Struct):
    next_page: str = field(default="", name="continue")


class Page(Struct, Generic[T]):
    # Go writes an empty list as null.
    items: list[T] | None
    metadata: ListMeta = field(default_factory=ListMeta)


@dataclass(frozen=True)
class Client:
    server: str
    _cluster: Cluster
    _credentials: Credentials
    _session: aiohttp.ClientSession

    def cluster(self, name: str) -> "Client":
        """The same connection, aimed at one of kcp's logical clusters, or with `*` at all of a shard's."""
        return replace(self, server=paths.cluster_url(self.server, name))

    async def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        accept: str = JSON,
        content_type: str = JSON,
    ) -> Response:
        """Waits as long as a 429 asks, and refreshes the credentials once after a 401. Any other status is returned."""
        url = URL(self.server + path + (f"?{urlencode(query)}" if query else ""), encoded=True)
        headers = [("Accept", accept), ("User-Agent", "kfork"), ("Content-Type", content_type)]
        data = None if body is None else msgspec.json.encode(body)
        refreshed, tries = False, 0
        while True:
            tries += 1
            credential = await self._credentials.get()
            response, retry_after = await self._exchange(method, url, headers, data, credential)
            if response.status == 401 and not refreshed:
                refreshed = True
                self._credentials.reject(credential)
            elif response.status == 429 and tries < MOST_TRIES:
                await asyncio.sleep(seconds_to_wait(retry_after))
            else:
                return response

    async def _exchange(
        self, method: str, url: URL, headers: list[tuple[str, str]], data: bytes | None, credential: Credential
    ) -> tuple[Response, str | None]:
        try:
            async with self._session.request(
                method,
                url,
                headers=[*headers, *credential.headers],
                data=data,
                ssl=credential.tls,
                server_hostname=self._cluster.tls_server_name or None,
                proxy=self._cluster.proxy_url or None,
                # A redirect could take the credentials to another host.
                allow_redirects=False,
            ) as answer:
                warnings = answer.headers.getall("Warning", list[str]())
                response = Response(f"{method} {url.path}", answer.status, await answer.read(), warnings)
                return response, answer.headers.get("Retry-After")
        except (aiohttp.ClientError, TimeoutError) as error:
            why = getattr(error, "certificate_error", None) or getattr(error, "os_error", None) or error
            raise UnreachableError(
                f"cannot reach {self.server}: {str(why) or 'no answer in time'}",
                "Check that the server is up, and the kubeconfig's URL and certificate authority.",
            ) from error

    async def get(self, path: str, shape: type[T], *, accept: str = JSON) -> T:
        return (await self.send("GET", path, accept=accept)).decode(shape)

    async def pages(
        self, path: str, item: type[T], *, accept: str = JSON, size: int = PAGE_SIZE
    ) -> AsyncIterator[Page[T]]:
        """One consistent list, a page at a time. If it expires midway, that is an ApiError with status 410."""
        query = {"limit": str(size)}
        generic: Any = Page
        while True:
            page: Page[T] = (await self.send("GET", path, query=query, accept=accept)).decode(generic[item])
            yield page
            if not page.metadata.next_page:
                return
            query["continue"] = page.metadata.next_page


def seconds_to_wait(retry_after: str | None) -> float:
    """Retry-After holds seconds or a date."""
    seconds = 1.0
    with suppress(ValueError):
        text = (retry_after or "").strip()
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    return min(max(seconds, 0), _LONGEST_WAIT_SECONDS)


@asynccontextmanager
async def connect(access: Access) -> AsyncGenerator[Client]:
    server = access.cluster.server.strip().rstrip("/")
    async with aiohttp.ClientSession(timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield Client(server if "://" in server else f"https://{server}", access.cluster, Credentials(access), session)
