"""The Lease by which a cluster itself remembers that its deletions are held, whichever collector serves it next."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from ...kube.client import MERGE_PATCH, Client
from ...kube.errors import ApiError
from ...kube.paths import resource_path
from . import messages

BRAKE_LEASE = "kfork-gc-brake"
_FORMAT_VERSION = "1"
_VERSION_KEY = "kfork/version"
_STATE_KEY = "kfork/state"
_SINCE_KEY = "kfork/held-since"
_OBJECTS_KEY = "kfork/held-objects"
_MAX_UIDS = 50


class _Metadata(Struct, rename="camel"):
    """The metadata of the Lease, whose annotations hold all that it says."""

    resource_version: str = ""
    annotations: dict[str, str] | None = None


class _Lease(Struct):
    """A Lease, without its spec."""

    metadata: _Metadata


class BrakeRecord(NamedTuple):
    """What the Lease says."""

    # Whether a person has let the deletions go on, and no collector has acted on that yet.
    is_resumed: bool
    # In RFC 3339 format.
    held_since: str
    resource_version: str
    # The UIDs of the first objects that were held.
    held_uids: tuple[str, ...]


def brake_namespace(only_namespace: str | None) -> str:
    """Return the namespace of the Lease: the only one that is collected, if there is one, or else `default`."""
    return only_namespace or "default"


class BrakeLease:
    """The requests for the brake's Lease in one cluster."""

    def __init__(self, client: Client, namespace: str | None) -> None:
        """`namespace` is as for `brake_namespace`."""
        self._client = client
        self.namespace = brake_namespace(namespace)
        self._collection = resource_path("coordination.k8s.io/v1", "leases", self.namespace)
        self._path = f"{self._collection}/{BRAKE_LEASE}"

    async def read(self) -> BrakeRecord | None:
        """Return what the Lease says, or None if there is none. Raise an error if a later release wrote it."""
        try:
            metadata = (await self._client.get(self._path, _Lease)).metadata
        except ApiError as error:
            if error.proves_absent(BRAKE_LEASE):
                return None
            raise
        annotations = metadata.annotations or {}
        if (version := annotations.get(_VERSION_KEY, _FORMAT_VERSION)) != _FORMAT_VERSION:
            raise messages.BRAKE_LEASE_TOO_NEW(namespace=self.namespace, name=BRAKE_LEASE, version=version)
        is_resumed = annotations.get(_STATE_KEY) == "resumed"
        held_uids = tuple(filter(None, annotations.get(_OBJECTS_KEY, "").split(",")))
        return BrakeRecord(is_resumed, annotations.get(_SINCE_KEY, ""), metadata.resource_version, held_uids)

    async def create(self, held_uids: Iterable[str]) -> None:
        """Record that the deletions are held, and some of the objects that they are for."""
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        annotations = {_VERSION_KEY: _FORMAT_VERSION, _STATE_KEY: "held", _SINCE_KEY: now}
        annotations[_OBJECTS_KEY] = ",".join(islice(held_uids, _MAX_UIDS))
        body = {"metadata": {"name": BRAKE_LEASE, "annotations": annotations}}
        (await self._client.send("POST", self._collection, body=body)).check()

    async def resume(self, record: BrakeRecord, *, dry_run: bool) -> None:
        """Record that a person lets the deletions go on."""
        body = {"metadata": {"resourceVersion": record.resource_version, "annotations": {_STATE_KEY: "resumed"}}}
        query = {"dryRun": "All"} if dry_run else None
        (await self._client.send("PATCH", self._path, query=query, body=body, content_type=MERGE_PATCH)).check()

    async def delete(self, record: BrakeRecord) -> None:
        """Delete this version of the Lease, so that one `gc resume` counts once."""
        body = {"preconditions": {"resourceVersion": record.resource_version}}
        (await self._client.send("DELETE", self._path, body=body)).check()
