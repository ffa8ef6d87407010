"""`gc resume`: telling a collector, through the brake's Lease, that the deletions which it holds may go on."""

from typing import NamedTuple

from ..model.location import Location
from ..server.brake_lease import BRAKE_LEASE, BrakeLease
from ..server.locating import ClusterAddress
from ..settings import Settings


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
    if record:
        await lease.resume(record, dry_run=settings.dry_run)
    return ResumeResult(address.location, f"{lease.namespace}/{BRAKE_LEASE}", record.held_since if record else None)
