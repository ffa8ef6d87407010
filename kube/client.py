"""The one HTTP client for Kubernetes APIs."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec
from msgspec import Struct, field
from yarl import URL

from ..core.errors import KforkError
from . import paths
from .credentials import Credentials
from .errors import ApiError, Status, UnreachableError
from .kubeconfig import Access, Cluster
from .throttle import Throttle

T = TypeVar("T")

JSON = "application/json"
METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
MERGE_PATCH = "application/merge-patch+json"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
PAGE_SIZE = 500
MAX_TRIES = 10
_LONGEST_WAIT_SECONDS = 60
_CONNECT_SECONDS = 10


class Response(NamedTuple):
    request: str
    status: int
    body: bytes
    warnings: list[str]

    def check(self) -> None:
        if not 200 <= self.status < 300:
            status = Status(message=self.body[:200].decode(errors="replace").strip())
            with suppress(msgspec.DecodeError):
                status = msgspec.json.decode(self.body, type=Status)
            raise ApiError(self.request, self.status, status)

    def decode(self, shape: type[T]) -> T:
        """The body of a success. An error is raised."""
        self.check()
        try:
            return msgspec.json.decode(self.body, type=shape)
        except msgspec.DecodeError as error:
            cause = f"{self.request}: the answer is not a Kubernetes API's: {error}"
            raise KforkError(cause, "Check the server's URL in the kubeconfig.") from error


class ListMeta(Struct):
    next_page: str = field(default="", name="continue")
    remaining: int | None = field(default=None, name="remainingItemCount")
    resource_version: str = field(default="", name="resourceVersion")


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
    # How long the server may stay silent. It gives up on a request after a minute, and says why.
    patience: float = 70
    throttle: Throttle | None = None
    # Told the method and status of each request; the status is 0 if no answer came.
    observer: Callable[[str, int], None] | None = None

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
        """Waits as long as a 429 asks. Any other status is returned."""
        headers = [("Accept", accept), ("Content-Type", content_type)]
        data = None if body is None else msgspec.json.encode(body)
        tries = 0
        while True:
            tries += 1
            if self.throttle:
                await self.throttle.turn()
            async with self.exchange(method, path, query, headers, data) as answer:
                response = await read_whole(answer)
            if response.status != 429 or tries == MAX_TRIES:
                return response
            await asyncio.sleep(seconds_to_wait(answer.headers.get("Retry-After")))

    @asynccontextmanager
    async def exchange(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: list[tuple[str, str]],
        data: bytes | None = None,
    ) -> AsyncGenerator[aiohttp.ClientResponse]:
        """An answer whose body is yet to be read. The credentials are refreshed once after a 401."""
        url = URL(self.server + path + (f"?{urlencode(query)}" if query else ""), encoded=True)
        for last_try in (False, True):
            credential, status = await self._credentials.get(), 0
            try:
                async with self._session.request(
                    method,
                    url,
                    headers=[*headers, ("User-Agent", "kfork"), *credential.headers],
                    data=data,
                    ssl=credential.tls,
                    server_hostname=self._cluster.tls_server_name or None,
                    proxy=self._cluster.proxy_url or None,
                    timeout=_timeout(self.patience),
                    # A redirect could take the credentials to another host.
                    allow_redirects=False,
                ) as answer:
                    status = answer.status
                    if status != 401 or last_try:
                        yield answer
                        return
            except (aiohttp.ClientError, TimeoutError) as error:
                why = getattr(error, "certificate_error", None) or getattr(error, "os_error", None) or error
                raise UnreachableError(
                    f"cannot reach {self.server}: {str(why) or 'no answer in time'}",
                    "Check that the server is up, and the kubeconfig's URL and certificate authority.",
                ) from error
            finally:
                if self.observer:
                    self.observer(method, status)
            self._credentials.reject(credential)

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


@cache
def _timeout(patience: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=patience)


async def read_whole(answer: aiohttp.ClientResponse) -> Response:
    warnings = answer.headers.getall("Warning", list[str]())
    return Response(f"{answer.method} {answer.url.path}", answer.status, await answer.read(), warnings)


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
    # Each watch keeps a connection, so a limit on them would starve other requests. Callers bound their own.
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
    ) as session:
        yield Client(server if "://" in server else f"https://{server}", access.cluster, Credentials(access), session)
