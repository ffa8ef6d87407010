"""etcd's JSON gateway. It leaves out false and empty fields, and ignores unknown ones."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct, field

from ...core.errors import KforkError
from ...kube.client import Client, connect
from ...kube.errors import UnreachableError
from ...kube.kubeconfig import Access, Cluster, User

T = TypeVar("T")

_ANSWER_SECONDS = 8
_REACH_HINT = "Check that etcd is up there, and --cacert, --cert and --key."


@dataclass(frozen=True)
class EtcdAccess:
    endpoints: Sequence[str]
    cacert: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if not self.endpoints or (self.cert is None) != (self.key is None):
            raise KforkError("etcd needs an --endpoint, and --cert and --key go together", "Give what is missing.")
        for path in filter(None, (self.cacert, self.cert, self.key)):
            if not path.is_file():
                raise KforkError(f"{path} is not a file", "Check --cacert, --cert and --key.")


class EtcdError(KforkError):
    """`code` is gRPC's. It is 0 if no answer came, and then the request may still have taken effect."""

    def __init__(self, url: str, code: int, message: str) -> None:
        super().__init__(f"{url}: {message}", "Check etcd's log." if code else _REACH_HINT)
        self.code, self.message = code, message.removeprefix("etcdserver: ")

    @property
    def may_pass(self) -> bool:
        return self.code in (0, 2, 4, 14) or "not enough started members" in self.message


class Member(Struct, frozen=True):
    # Decimal here, and hexadecimal wherever people see it.
    number: str = field(name="ID")
    # Empty until it has started.
    name: str = ""
    peer_urls: tuple[str, ...] = field(default=(), name="peerURLs")
    client_urls: tuple[str, ...] = field(default=(), name="clientURLs")
    is_learner: bool = field(default=False, name="isLearner")

    @property
    def id(self) -> str:
        return f"{int(self.number):x}"

    def __str__(self) -> str:
        return f"{self.name or 'an unstarted member'} ({self.id}, {', '.join(self.peer_urls)})"


class _Header(Struct, frozen=True):
    member_id: str = ""


class Status(Struct, frozen=True, rename="camel"):
    header: _Header
    version: str = ""
    leader: str = "0"
    raft_applied_index: str = "0"
    errors: tuple[str, ...] = ()


class _Members(Struct):
    members: list[Member] = []


class _Added(Struct):
    member: Member


class _Alarm(Struct):
    alarm: str = ""


class _Alarms(Struct):
    alarms: list[_Alarm] = []


class _Failure(Struct):
    message: str
    code: int = 2


def plain_url(flag: str, url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        extra = parts.path.strip("/") or parts.query or parts.fragment or parts.username
        if parts.scheme in ("http", "https") and parts.hostname and parts.port and not extra:
            return f"{parts.scheme}://{parts.netloc}"
    raise KforkError(f"{flag}: `{url}` is not a URL of etcd", "Give the scheme, host and port: https://HOST:PORT.")


@dataclass(frozen=True)
class Gateway:
    """Of one member."""

    _client: Client

    @property
    def url(self) -> str:
        return self._client.server

    def at(self, url: str) -> "Gateway":
        return Gateway(replace(self._client, server=url.rstrip("/")))

    async def _call(self, path: str, body: object, shape: type[T]) -> T:
        try:
            answer = await self._client.send("POST", f"/v3/{path}", body=body)
        except UnreachableError as error:
            raise EtcdError(self.url, 0, error.cause.partition(f"{self.url}: ")[2]) from error
        try:
            if answer.status == 200:
                return msgspec.json.decode(answer.body, type=shape)
            failure = msgspec.json.decode(answer.body, type=_Failure)
        except msgspec.DecodeError:
            said = " ".join(answer.body[:200].decode(errors="replace").split())
            failure = _Failure(f"no gateway of etcd answers: {answer.status} {said}", 14 if answer.status > 499 else 12)
        if "connection closed" in failure.message:
            failure.message += " (under client-cert auth, the server's own certificate needs the clientAuth usage)"
        raise EtcdError(self.url, failure.code, failure.message)

    async def status(self) -> Status:
        return await self._call("maintenance/status", {}, Status)

    async def members(self) -> list[Member]:
        return (await self._call("cluster/member/list", {"linearizable": True}, _Members)).members

    async def alarms(self) -> list[str]:
        """This goes through the log. So it proves a quorum, as a member list does not, and makes a new entry."""
        return [row.alarm for row in (await self._call("maintenance/alarm", {"action": "GET"}, _Alarms)).alarms]

    async def add_learner(self, peer_url: str) -> Member:
        return (await self._call("cluster/member/add", {"peerURLs": [peer_url], "isLearner": True}, _Added)).member

    async def promote(self, member: Member) -> None:
        await self._call("cluster/member/promote", {"ID": member.number}, _Members)

    async def remove(self, member: Member) -> None:
        try:
            await self._call("cluster/member/remove", {"ID": member.number}, _Members)
        except EtcdError as error:
            if error.message != "member not found":
                raise


@asynccontextmanager
async def open_gateways(access: EtcdAccess) -> AsyncGenerator[list[Gateway]]:
    urls = [plain_url("--endpoint", url) for listed in access.endpoints for url in listed.split(",")]
    authority, cert, key = (path and str(path) for path in (access.cacert, access.cert, access.key))
    async with connect(Access(Cluster(urls[0], authority), User(client_certificate=cert, client_key=key))) as client:
        yield [Gateway(replace(client, server=url, patience=_ANSWER_SECONDS)) for url in urls]
