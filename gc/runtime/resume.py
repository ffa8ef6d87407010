"""`gc resume`: telling a collector, through the brake's Lease, that the deletions which it holds may go on."""

from contextlib import suppress
from typing import NamedTuple

from ...kube.errors import ApiError
from ..model.location import Location
from ..model.resource_names import NAMESPACE_RESOURCE
from ..server.api import ClusterApi
from ..server.brake_lease import BRAKE_LEASE, BrakeLease
from ..server.locating import ClusterAddress
from ..settings import Settings
from . import messages


class ResumeResult(NamedTuple):
    """What `resume` found."""

    location: Location
    # The Lease in which a hold is recorded, as NAMESPACE/NAME.
    lease: str
    # Since when the deletions were held, in RFC 3339 format. None if no hold is recorded.
    held_since: str | None


async def resume_deletions(address: ClusterAddress, settings: Settings) -> ResumeResult:
    """Mark a cluster's hold as resumed, if it has one. The collector acts on that, now or when it next runs."""
    lease = BrakeLease(address.client, settings.namespace)
    record = await lease.read()
    if record is None and settings.namespace:
        await _check_namespace(address, settings.namespace)
    if record:
        await lease.resume(record, dry_run=settings.dry_run)
    return ResumeResult(address.location, f"{lease.namespace}/{BRAKE_LEASE}", record.held_since if record else None)


async def _check_namespace(address: ClusterAddress, namespace: str) -> None:
    """Raise an error if a namespace is known not to exist, so that a typo does not look like a brake that is off."""
    with suppress(ApiError):
        if await ClusterApi(address.client).read_whole(NAMESPACE_RESOURCE, "", namespace) is None:
            raise messages.NO_SUCH_NAMESPACE(namespace=namespace)
