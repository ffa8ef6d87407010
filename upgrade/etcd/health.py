"""Looking at an etcd cluster: through a voter, and at each member by itself."""

from collections.abc import Sequence
from typing import NamedTuple

from .gateway import EtcdError, Gateway, Member, Status

_UNAVAILABLE = 14


class View(NamedTuple):
    voter: Gateway
    # Taken after a new entry went through the log.
    status: Status
    members: list[Member]
    alarms: list[str]


async def look(gateways: Sequence[Gateway]) -> View:
    """Through the first that is a voter with a quorum. If none is, the first one's error is raised."""
    errors: list[EtcdError] = []
    for gateway in gateways:
        try:
            if (await gateway.status()).leader == "0":
                raise EtcdError(gateway.url, _UNAVAILABLE, "it has no leader")
            alarms = await gateway.alarms()
            return View(gateway, await gateway.status(), await gateway.members(), alarms)
        except EtcdError as error:
            errors.append(error)
    raise errors[0]


async def own_status(gateway: Gateway, member: Member, urls: Sequence[str] = ()) -> Status:
    """From the member itself. One that advertises localhost could otherwise be mistaken for another."""
    errors = [EtcdError(member.id, 0, "it has not started")]
    for url in urls or member.client_urls:
        try:
            status = await gateway.at(url).status()
            if status.header.member_id == member.number:
                return status
            raise EtcdError(url, _UNAVAILABLE, "another member answers there")
        except EtcdError as error:
            errors.append(error)
    raise errors[-1]


def version_of(status: Status) -> tuple[int, ...]:
    return tuple(int(part) for part in status.version.partition("-")[0].split(".") if part.isdecimal())
