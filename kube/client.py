"""The HTTP client through which every request to Kubernetes, kcp and etcd goes."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from ssl import SSLContext
from typing import Any, Generic, Literal, NamedTuple, TypeVar
from urllib.parse import unquote, urlencode

import aiohttp
import msgspec
from msgspec import Struct, field
from multidict import CIMultiDictProxy
from yarl import URL

from ..core.calls import log_request
from . import light_requests, messages, paths
from .connector import Connector, SocksError
from .credentials import Credential, CredentialCache, plain_http_credential
from .errors import ApiError, Status, UnreachableError
from .kubeconfig import Access, Cluster, User, server_url
from .proxy import NO_PROXIES, ProxySettings, is_socks
from .retries import MAX_TRIES, parse_retry_after, retry_delay
from .throttle import Throttle

T = TypeVar("T")

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
# Accept headers that ask for only the metadata of an object, or of each object of a list.
METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
PAGE_SIZE = 500
_CONNECT_TIMEOUT_SECONDS = 10
_NOT_LITERAL_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_MAX_EXCERPT_BYTES = 200
_DISCONNECTIONS = (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError)


class Response(NamedTuple):
    """A response whose body has been read."""

    # The method and the path, for error messages.
    request: str
    status: int
    body: bytes
    # The values of the Warning headers.
    warnings: list[str]
    # The seconds of an error's Retry-After header, if it has one.
    retry_after: float | None = None
    # Whether it is a refusal of a request that went without the user's credentials, because the server has no TLS.
    lacked_credentials: bool = False

    @property
    def excerpt(self) -> str:
        """The start of the body, as text for an error message."""
        return self.body[:_MAX_EXCERPT_BYTES].decode(errors="replace").strip()

    def check(self) -> None:
        """Raise an ApiError unless the status is a success."""
        if 200 <= self.status < 300:
            return
        try:
            body = msgspec.json.decode(self.body, type=Status)
        except msgspec.DecodeError:
            body = Status(message=self.excerpt)
        error = ApiError(self.request, self.status, body, self.retry_after)
        if self.lacked_credentials:
            error.hint = str(messages.CREDENTIALS_NEED_HTTPS())
        raise error

    def decode(self, shape: type[T]) -> T:
        """Return the JSON body as the type `shape`. Raise an ApiError unless the status is a success."""
        self.check()
        try:
            return msgspec.json.decode(self.body, type=shape)
        except msgspec.DecodeError as error:
            raise messages.API_RESPONSE_INVALID(request=self.request, problem=error) from error


class ListMeta(Struct):
    """The metadata of one page of a list."""

    next_page: str = field(default="", name="continue")
    remaining: int | None = field(default=None, name="remainingItemCount")
    resource_version: str = field(default="", name="resourceVersion")


class Page(Struct, Generic[T]):
    """One page of a list of objects."""

    # Go writes an empty list as null.
    items: list[T] | None
    metadata: ListMeta = field(default_factory=ListMeta)


class _Route(NamedTuple):
    """How the requests to one server travel."""

    url: URL
    # A SOCKS proxy is not named here, because it is the connector's business.
    http_proxy: URL | None
    # What is sent in place of the user's credential if the server has no TLS.
    plain_credential: Credential | None


@dataclass(frozen=True)
class Client:
    """Sends requests to one server. `connect` makes one.

    A copy made with `dataclasses.replace` can have another server or other limits, and shares the connection pool and
    the credentials.
    """

    server: str
    _cluster: Cluster
    _credentials: CredentialCache
    _session: aiohttp.ClientSession
    # The read timeout, in seconds. The default outlasts the server's own timeout of a minute, whose error says more.
    read_timeout: float = 70
    throttle: Throttle | None = None
    # Called with the method and the status of each request. The status is 0 if no response came.
    on_request: Callable[[str, int], None] | None = None
    _proxies: ProxySettings = NO_PROXIES
    _user: User = User()  # noqa: RUF009 (it is frozen)

    @cached_property
    def _route(self) -> _Route:
        url = URL(self.server, encoded=True)
        proxy = self._proxies.proxy_for(url)
        return _Route(
            url,
            None if proxy is None or is_socks(proxy) else proxy,
            None if url.scheme == "https" else plain_http_credential(self._user),
        )

    @cached_property
    def _connection_request(self) -> Callable[[SSLContext | Literal[True]], aiohttp.ClientRequest]:
        """A function that gives the request by which aiohttp's pool knows the connections with one TLS context."""

        @lru_cache(1)
        def request(tls: SSLContext | Literal[True]) -> aiohttp.ClientRequest:
            url, name = self._route.url.origin(), self._cluster.tls_server_name or None
            return aiohttp.ClientRequest("DELETE", url, loop=asyncio.get_running_loop(), ssl=tls, server_hostname=name)

        return request

    def cluster(self, name: str) -> "Client":
        """Return a client for one of kcp's logical clusters, or with `*` for all the clusters of a shard."""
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
        """Send a request, with `body` as JSON, and return the response whatever its status.

        A 429 is retried, and so is a 5xx with Retry-After unless the request is a write that could act twice. If no
        response comes, raise an UnreachableError.
        """
        headers = [("Accept", accept), ("Content-Type", content_type)]
        data = None if body is None else _encode(body, content_type)
        tries = 0
        while True:
            tries += 1
            if self.throttle:
                await self.throttle.acquire()
            response = await self._delete(path, headers, data) if method == "DELETE" and not query else None
            if response is None:
                async with self.stream(method, path, query, headers, data) as stream:
                    response = await self.read(stream)
            if response.status < 429 or tries == MAX_TRIES:
                return response
            delay = retry_delay(method, data, response.status, response.retry_after)
            if delay is None:
                return response
            await asyncio.sleep(delay)

    async def _delete(self, path: str, headers: list[tuple[str, str]], data: bytes | None) -> Response | None:
        """Send a DELETE as a light request, since the collector sends one for each object.

        Return None if `stream` is to send it: through an HTTP proxy, with new credentials, or on a new connection.
        """
        url, proxy, plain_credential = self._route
        connector = self._session.connector
        if proxy or connector is None:
            return None
        credential = plain_credential or await self._credentials.get()
        server = self._connection_request(credential.tls)
        target = url.raw_path.removesuffix("/") + path
        sent = (*headers, ("User-Agent", "kfork"), *credential.headers)
        status, failure = 0, "cancelled"
        try:
            status, fields, body = await light_requests.send(
                connector, server, _timeouts(self.read_timeout), ("DELETE", target), sent, data or b""
            )
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = type(error).__name__
            # The server may have closed an idle connection just as it was used.
            if type(error) in _DISCONNECTIONS:
                return None
            raise _unreachable(self.server, error) from error
        finally:
            log_request("DELETE", self.server + path, status or failure)
            if self.on_request:
                self.on_request("DELETE", status)
        if status == 401 and not plain_credential:
            return None
        return self._response(f"DELETE {unquote(target)}", status, fields, body)

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: list[tuple[str, str]],
        data: bytes | None = None,
    ) -> AsyncGenerator[aiohttp.ClientResponse]:
        """Send a request, and yield the response before its body is read.

        After a 401, the credentials are refreshed and the request is sent once more. If no response comes, or the
        connection fails while the caller reads, raise an UnreachableError.
        """
        url = URL(self.server + path + (f"?{urlencode(query)}" if query else ""), encoded=True)
        _, proxy, plain_credential = self._route
        for is_last_try in (False, True):
            credential = plain_credential or await self._credentials.get()
            status = 0
            failure = "cancelled"
            try:
                async with self._session.request(
                    method,
                    url,
                    headers=[*headers, ("User-Agent", "kfork"), *credential.headers],
                    data=data,
                    ssl=credential.tls,
                    server_hostname=self._cluster.tls_server_name or None,
                    proxy=proxy,
                    timeout=_timeouts(self.read_timeout),
                    # A redirect could take the credentials to another host.
                    allow_redirects=False,
                ) as response:
                    status = response.status
                    # Logged before the body is read, since that of a watch lasts for minutes.
                    log_request(method, url, status)
                    if status != 401 or is_last_try or plain_credential:
                        yield response
                        return
            except (aiohttp.ClientError, TimeoutError) as error:
                failure = type(error).__name__
                raise _unreachable(self.server, error) from error
            finally:
                if not status:
                    log_request(method, url, failure)
                if self.on_request:
                    self.on_request(method, status)
            self._credentials.invalidate(credential)

    async def read(self, stream: aiohttp.ClientResponse) -> Response:
        """Read the whole body of a response from `stream`."""
        return self._response(f"{stream.method} {stream.url.path}", stream.status, stream.headers, await stream.read())

    def _response(self, request: str, status: int, headers: "CIMultiDictProxy[str]", body: bytes) -> Response:
        warnings = headers.getall("Warning", list[str]())
        if status < 400:
            return Response(request, status, body, warnings)
        lacked_credentials = status in (401, 403) and bool(self._route.plain_credential) and self._user.has_credentials
        retry_after = parse_retry_after(headers.get("Retry-After"))
        return Response(request, status, body, warnings, retry_after, lacked_credentials)

    async def get(self, path: str, shape: type[T], *, accept: str = JSON) -> T:
        """Send a GET, and return the body as the type `shape`. An error status raises an ApiError."""
        return (await self.send("GET", path, accept=accept)).decode(shape)

    async def pages(
        self,
        path: str,
        item: type[T],
        *,
        accept: str = JSON,
        size: int = PAGE_SIZE,
        selectors: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Page[T]]:
        """Yield the pages of one consistent list. If it expires midway, raise an ApiError with status 410.

        `selectors` are further parameters of the query, such as `labelSelector`.
        """
        query = {"limit": str(size), **(selectors or {})}
        while True:
            page = (await self.send("GET", path, query=query, accept=accept)).decode(page_of(item))
            yield page
            if not page.metadata.next_page:
                return
            query["continue"] = page.metadata.next_page


@asynccontextmanager
async def connect(access: Access, *, use_https_proxy: bool = True) -> AsyncGenerator[Client]:
    """Yield a client for the server and the user of `access`, and close its connections afterwards.

    With `use_https_proxy` false, the variables HTTPS_PROXY and HTTP_PROXY are ignored.
    """
    proxy_url = access.cluster.proxy_url or ""
    proxies = ProxySettings.from_environment(proxy_url) if use_https_proxy else ProxySettings(proxy_url)
    async with (
        aclosing(CredentialCache(access)) as credentials,
        aiohttp.ClientSession(connector=Connector(proxies), cookie_jar=aiohttp.DummyCookieJar()) as session,
    ):
        yield Client(server_url(access), access.cluster, credentials, session, _proxies=proxies, _user=access.user)


def page_of(item: type[T]) -> type[Page[T]]:
    """Return the type `Page[item]`, which a type checker does not allow for a variable."""
    generic: Any = Page
    return generic[item]


@cache
def _timeouts(read_timeout: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(sock_connect=_CONNECT_TIMEOUT_SECONDS, sock_read=read_timeout)


def _unreachable(server: str, error: Exception) -> UnreachableError:
    """Convert an error of aiohttp, keeping only the underlying error of TLS or of the socket if there is one."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        # The text of this error has the proxy's URL, password included.
        return UnreachableError(messages.PROXY_FAILED(server=server, reason=messages.PROXY_STATUS(status=error.status)))
    underlying = getattr(error, "certificate_error", None) or getattr(error, "os_error", None) or error
    reason = str(underlying) or messages.REQUEST_TIMED_OUT()
    if isinstance(error, aiohttp.ClientProxyConnectionError | SocksError):
        return UnreachableError(messages.PROXY_FAILED(server=server, reason=reason))
    return UnreachableError(messages.SERVER_UNREACHABLE(server=server, reason=reason))


def _encode(body: object, content_type: str) -> bytes:
    """Return a body as JSON. The server reads that of an apply as YAML, which forbids or folds some characters."""
    data = msgspec.json.encode(body)
    if content_type != APPLY_PATCH:
        return data
    return _NOT_LITERAL_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()
