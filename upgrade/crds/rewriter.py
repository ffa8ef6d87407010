"""Having the server store one object anew.

An empty merge patch is the cheapest write that does so. It can't bring back a deleted object, as an empty apply would.
"""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from ...core.errors import KforkError
from ...kube.client import MERGE_PATCH, METADATA
from ...kube.errors import ApiError
from . import ownership
from .backup import save_value
from .definitions import Crd
from .ownership import Entry
from .patience import OutageError, Patient
from .settings import Migration

_MAX_CONFLICTS = 20


class Meta(Struct, frozen=True, rename="camel"):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    managed_fields: list[Entry] = []

    @property
    def label(self) -> str:
        return f"{self.namespace}/{self.name}".removeprefix("/")


class Item(Struct, frozen=True):
    metadata: Meta


class Written(NamedTuple):
    is_rewritten: bool = False
    is_repaired: bool = False


class Rewriter:
    def __init__(self, server: Patient, live: Crd, new: Crd, settings: Migration) -> None:
        self._server, self._live, self._settings = server, live, settings
        choices = [name for name in (live.storage, *live.served) if name in live.served]
        # The version to write through. Another's schema could prune what the storage version holds.
        self.version = next((name for name in choices if name in new.versions), choices[0])
        self._lasting = {f"{live.spec.group}/{name}" for name in live.versions if name in new.versions}
        self._has_status = "status" in (live.versions[self.version].subresources or {})

    def stale(self, meta: Meta) -> list[Entry]:
        return ownership.stale(meta.managed_fields, self._lasting)

    async def rewrite(self, meta: Meta) -> Written:
        listed, is_repaired = meta.resource_version, False
        try:
            for _ in range(_MAX_CONFLICTS):
                try:
                    is_repaired |= bool(self.stale(meta))
                    meta = await self._write(meta)
                    # Somebody may have written through a dropped version since the list.
                    if not self.stale(meta):
                        return Written(meta.resource_version != listed, is_repaired)
                except ApiError as error:
                    if error.status != 409:
                        raise
                    meta = await self._read(meta)
        except ApiError as error:
            if error.status == 404 and error.details.kind == "namespaces":
                hint = f"Make the namespace {meta.namespace} again, and run the command again."
                raise KforkError("the object is still stored, but its namespace is gone", hint) from error
            if error.proves_absent(meta.name):
                return Written()
            raise
        raise KforkError("it keeps changing, or keeps naming a dropped version", "Stop its writer for a moment.")

    async def rehearse(self, meta: Meta) -> None:
        """A write that stores nothing, but converts as a real one does. Only an outage is raised."""
        try:
            await self._server.retry(lambda: self._rehearse(meta, self._patch(meta)))
        except ApiError:
            return

    def _entries(self, meta: Meta) -> list[Entry]:
        return ownership.relabelled(meta.managed_fields, self._lasting, f"{self._live.spec.group}/{self._live.storage}")

    def _patch(self, meta: Meta) -> dict[str, Any]:
        locked = {"resourceVersion": meta.resource_version}
        if self.stale(meta):
            return {"metadata": locked | {"managedFields": self._entries(meta)}}
        # The lock keeps the listed managedFields true, should they have to be put back.
        return {"metadata": locked} if self._live.has_webhook else {}

    async def _write(self, meta: Meta) -> Meta:
        """While a conversion webhook is down, the server may answer 200 and erase all managedFields."""
        patch, entries = self._patch(meta), self._entries(meta)
        through = f"{self._live.spec.group}/{self.version}"
        converts = self._live.has_webhook and any(entry.get("apiVersion") != through for entry in entries)

        async def attempt() -> Meta:
            if converts:
                await self._rehearse(meta, patch)
            return await self._send(meta, patch)

        written = await self._server.retry(attempt)
        if entries and not written.managed_fields and written.uid == meta.uid:
            return await self._restore(written, entries)
        return written

    async def _rehearse(self, meta: Meta, patch: dict[str, Any]) -> None:
        if not (await self._send(meta, patch, dryRun="All")).managed_fields and meta.managed_fields:
            raise OutageError("the conversion webhook fails, so a write would erase managedFields", "")

    async def _restore(self, erased: Meta, entries: list[Entry]) -> Meta:
        """As when the webhook failed just after the rehearsal. A file holds the entries until they are back."""
        patch = {"metadata": {"uid": erased.uid, "managedFields": entries}}
        folder = self._settings.backup or Path(tempfile.gettempdir())
        file = save_value(folder, f"managedFields-{erased.label}", patch)

        async def attempt() -> Meta:
            if not (written := await self._send(erased, patch)).managed_fields:
                raise OutageError("the server erased managedFields, as it does when it can't convert the object", "")
            return written

        self._server.on_outage(f"the managedFields of {erased.label} were erased, and are being put back from {file}")
        try:
            restored = await self._server.retry(attempt)
        except OutageError as error:
            hint = f"Once it can, run `kubectl patch --type=merge --patch-file={file}` on the object."
            raise OutageError(error.cause, hint) from error
        Path(file).unlink()
        return restored

    async def _send(self, meta: Meta, patch: dict[str, Any], **query: str) -> Meta:
        # A subresource ignores managedFields.
        via_status = self._settings.via_status and self._has_status and "managedFields" not in patch.get("metadata", ())
        path = self._live.path(self.version, meta.namespace, meta.name) + "/status" * via_status
        answer = await self._server.client.send(
            "PATCH", path, query=query, body=patch, accept=METADATA, content_type=MERGE_PATCH
        )
        return answer.decode(Item).metadata

    async def _read(self, meta: Meta) -> Meta:
        path = self._live.path(self.version, meta.namespace, meta.name)
        return (await self._server.ask("GET", path, Item, accept=METADATA)).metadata
