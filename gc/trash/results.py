"""The results of `gc restore`, as plain data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...core.findings import Finding
from ..model.location import Location

# It was made again; it exists and its owners were mended; it exists as it should; or a finding says why it is not back.
RestoreOutcome = Literal["restored", "relinked", "present", "failed"]


@dataclass(frozen=True, kw_only=True)
class SavedObject:
    """An object of which the trash holds a copy."""

    # In RFC 3339 format, in UTC.
    saved_at: str
    # The URL by which the collector reached its cluster, and in kcp that cluster's id and path.
    server: str
    location: Location
    api_version: str
    kind: str
    # Empty if it is cluster-scoped.
    namespace: str
    name: str
    uid: str
    # Why it was to be deleted.
    reason: str
    file: Path


@dataclass(frozen=True)
class TrashListing:
    """What a trash holds."""

    # The oldest first.
    objects: list[SavedObject]
    # One error for each file that could not be read.
    findings: list[Finding]


@dataclass(frozen=True, kw_only=True)
class RestoredObject:
    """What a restore did with one object, or in a dry run would do."""

    api_version: str
    kind: str
    namespace: str
    name: str
    outcome: RestoreOutcome
    # The UID that it had, and the one that it has now. That is empty if it failed, or is only made in a dry run.
    old_uid: str
    uid: str
    # The kind and the name of each owner that it no longer names, because that is gone.
    dropped_owners: tuple[str, ...] = ()


@dataclass(frozen=True)
class RestoreResult:
    """What a restore did."""

    location: Location
    # Owners come before their dependents.
    objects: list[RestoredObject]
    # The restore is incomplete if any is an error.
    findings: list[Finding]
