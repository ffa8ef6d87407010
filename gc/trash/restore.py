"""Bringing saved objects back. It only ever creates objects, and mends the owner references of their relatives.

Each step starts from what the server holds, so running a restore again finishes one that was cut short.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus
from pathlib import Path

from ...core.errors import KforkError
from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...kube.client import MERGE_PATCH, Response
from ...kube.metadata import OwnerReference
from ...kube.resources import Resource
from ..journal import make_finding
from ..model.containers import CONTAINER_FINALIZERS
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, OwnerAddress, ResourceCollection, owner_label
from ..server.api import ClusterApi, object_path
from ..server.live_list import list_every_kind
from ..server.locating import ClusterAddress
from . import messages
from .adjustments import adjust, token_account
from .bodies import (
    UNLINKED_OWNERS,
    JsonObject,
    body_to_create,
    former_uids,
    lacks_nothing,
    saved_body,
    status_to_restore,
    uids_in,
)
from .entry import TrashEntry
from .owners import LiveObject, OwnerFinder
from .results import RestoredObject, RestoreOutcome, RestoreResult
from .selection import Selection, saved_owners
from .store import entry_path

# How long the objects of a CRD or an APIBinding that was just restored wait for their API.
_API_WAIT_SECONDS = 30
_API_POLL_SECONDS = 0.2
_MAX_PATCH_TRIES = 4


class Restorer:
    """One pass of a restore into one cluster."""

    def __init__(
        self, address: ClusterAddress, kinds: ServedKinds, folder: Path, made_before: Collection[str], *, dry_run: bool
    ) -> None:
        """`made_before` has the old UIDs of the objects that earlier passes made. None is made twice."""
        self._api = ClusterApi(address.client)
        self._location = address.location
        self._kinds = kinds
        self._folder = folder
        self._made_before = made_before
        self._dry_run = dry_run
        self._query = {"dryRun": "All"} if dry_run else None
        # By rule, subject and message, so that each is reported once.
        self._findings: dict[tuple[str, str, str], Finding] = {}
        self._owners = OwnerFinder(self._api, kinds)
        # By old UID, the objects that this pass made.
        self._created: set[str] = set()

    async def restore(self, selection: Selection) -> RestoreResult:
        """Restore a selection, and then mend the references that could not be set at once."""
        await self._report_what_is_not_saved(selection)
        found = [(entry, await self._find_or_create(entry)) for entry in selection.entries]
        objects = [await self._finish(entry, live) for entry, live in found]
        objects += await self._relink_survivors(selection)
        return RestoreResult(self._location, objects, list(self._findings.values()))

    async def _report_what_is_not_saved(self, selection: Selection) -> None:
        if owner := selection.unsaved_owner:
            found = await self._owners.sort([owner], selection.entries[0].namespace)
            if messages.OWNER_TERMINATING.matches(found.doubtful.get(owner)):
                self._report("still-terminating", "error", owner_label(owner), messages.STILL_TERMINATING())
            elif not found.living:
                self._report("owner-not-saved", "warning", owner_label(owner), messages.OWNER_NOT_SAVED())
        for entry in selection.superseded:
            self._report("newer-saved", "warning", entry, messages.NEWER_SAVED(file=entry_path(self._folder, entry)))
        with_contents = {entry.container_uid for entry in selection.entries}
        for entry in selection.entries:
            is_bare = entry.resource.name in CONTAINER_FINALIZERS and entry.uid not in with_contents
            if is_bare and saved_body(entry)["metadata"].get("deletionTimestamp"):
                self._report("contents-not-saved", "warning", entry, messages.CONTENTS_NOT_SAVED())

    async def _find_or_create(self, entry: TrashEntry) -> LiveObject | None:
        """Return the object that stands for an entry, making it if its name is free. Report it if there is none."""
        file = entry_path(self._folder, entry)
        try:
            live = await self._read(entry)
            if entry.uid in self._made_before and (live is None or live.node.terminating):
                # A controller is entitled to delete what it controls.
                severity = "warning" if any(owner.controller for owner in saved_owners(entry)) else "error"
                self._report("deleted-again", severity, entry, messages.DELETED_AGAIN(file=file))
                return None
            live = live or await self._create(entry)
        except KforkError as error:
            self._report("restore-failed", "error", entry, messages.REQUEST_FAILED(cause=error.cause, file=file))
            return None
        if live.node.terminating:
            self._report("still-terminating", "error", entry, messages.STILL_TERMINATING())
            return None
        # A new namespace gets some objects by itself, such as the ServiceAccount `default`.
        if not live.stands_for(entry.uid) and not (entry.container_uid and lacks_nothing(live.body, entry)):
            if not self._is_remade(entry, live):
                self._report("name-taken", "error", entry, messages.NAME_TAKEN(file=file))
                return None
            self._report("remade-by-controller", "warning", entry, messages.REMADE_BY_CONTROLLER(file=file))
        self._owners.add(former_uids(entry), live.node.uid)
        return live

    def _is_remade(self, entry: TrashEntry, live: LiveObject) -> bool:
        """Return whether the object that has an entry's name is controlled by the entry's own restored owner."""
        restored = {self._owners.new_uids.get(owner.uid) for owner in saved_owners(entry) if owner.controller}
        return any(owner.controller and owner.uid in restored for owner in live.node.owners)

    async def _read(self, entry: TrashEntry) -> LiveObject | None:
        """Return the object that has an entry's name. A 404 of any kind is left for the creation to judge."""
        response = await self._api.client.send("GET", object_path(entry.resource, entry.namespace, entry.name))
        return None if response.status == HTTPStatus.NOT_FOUND else LiveObject.of(response, entry.resource)

    async def _create(self, entry: TrashEntry) -> LiveObject:
        """Create an object with those of its owners that exist by now, so that it is never garbage."""
        owners = await self._owners.sort(saved_owners(entry), entry.namespace)
        body = body_to_create(entry, list(owners.living.values()), (*owners.dead, *owners.doubtful))
        await self._adjust(entry, body)
        is_in_new_container = entry.container_uid in self._created
        response = await self._post(entry, body, _API_WAIT_SECONDS if is_in_new_container and not self._dry_run else 0)
        if response.status == HTTPStatus.CONFLICT and (live := await self._read(entry)):
            return live
        if response.status == HTTPStatus.NOT_FOUND and is_in_new_container and self._dry_run:
            # The server can't try it, because its namespace or its CRD was not really made.
            live = LiveObject(
                ObjectNode(ResourceCollection.of(entry.resource), "new", entry.namespace, entry.name, ""), body
            )
        else:
            live = LiveObject.of(response, entry.resource)
        self._created.add(entry.uid)
        return live

    async def _adjust(self, entry: TrashEntry, body: JsonObject) -> list[Note]:
        """Change what must be changed in an object of a built-in kind, and return what its user must know."""
        accounts = await self._owners.sort(token_account(body), entry.namespace)
        return adjust(entry.resource.name, body, {old.uid: new.uid for old, new in accounts.living.items()})

    async def _post(self, entry: TrashEntry, body: JsonObject, patience: float) -> Response:
        """Send an object, and for so many seconds send it again while its API is not served yet."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + patience
        path = object_path(entry.resource, entry.namespace)
        while True:
            response = await self._api.client.send("POST", path, query=self._query, body=body)
            if response.status != HTTPStatus.NOT_FOUND or loop.time() >= deadline:
                return response
            await asyncio.sleep(_API_POLL_SECONDS)

    async def _finish(self, entry: TrashEntry, live: LiveObject | None) -> RestoredObject:
        """Give an object the owners that came after it, and its status. Return what became of it."""
        if live is None:
            return _row(entry.resource, entry, "failed", uid="")
        is_new = entry.uid in self._created
        is_restored = live.node.uid != entry.uid and live.stands_for(entry.uid)
        # They are worked out again, because the run that made the object may have been killed before it said so.
        for note in await self._adjust(entry, body_to_create(entry, (), ())) if is_restored else ():
            self._report("adjusted", "warning", entry, note)
        # Only a reference that a restore left out is added, and not one that a person has removed since.
        unlinked = uids_in(live.body, UNLINKED_OWNERS)
        missing = await self._owners.sort(
            (each for each in saved_owners(entry) if each.uid in unlinked), entry.namespace
        )
        for reference, why in missing.doubtful.items():
            note = messages.OWNER_IN_DOUBT(owner=owner_label(reference), why=why, file=entry_path(self._folder, entry))
            self._report("owner-left-out", "warning", entry, note)
        if is_new and self._dry_run:
            return _row(entry.resource, entry, "restored", uid="", dropped=missing.dead)
        still_unlinked = ",".join(uid for uid in unlinked if uid not in {each.uid for each in missing.living})
        annotations = {UNLINKED_OWNERS: still_unlinked or None} if missing.living else {}
        outcome, dropped = await self._relink(entry.resource, live.node, list(missing.living.values()), annotations)
        if is_restored:
            await self._restore_status(entry, live)
        outcome = "restored" if is_new else outcome
        return _row(entry.resource, entry, outcome, uid=live.node.uid, dropped=[*missing.dead, *dropped])

    async def _restore_status(self, entry: TrashEntry, live: LiveObject) -> None:
        """Set the status that the server leaves out of a new object, unless a controller has set one since."""
        status = status_to_restore(entry)
        # A schema's defaults fill in a status too, so only a write to it counts.
        writes: list[JsonObject] = live.body["metadata"].get("managedFields") or []
        if status in (None, live.body.get("status")) or any(write.get("subresource") == "status" for write in writes):
            return
        path = f"{object_path(entry.resource, entry.namespace, entry.name)}/status"
        try:
            (await self._patch(path, {"metadata": {"uid": live.node.uid}, "status": status})).check()
        except KforkError as error:
            self._report("status-not-restored", "warning", entry, messages.STATUS_FAILED(cause=error.cause))

    async def _relink_survivors(self, selection: Selection) -> list[RestoredObject]:
        """Mend the dependents that were not deleted yet, as after a kill or under a brake. They would go next."""
        old_uids = {old for old, new in self._owners.new_uids.items() if old != new}
        if selection.is_everything:
            old_uids.update(owner.uid for entry in selection.entries for owner in saved_owners(entry))
        if selection.unsaved_owner:
            old_uids.add(selection.unsaved_owner.uid)
        selected = set(self._owners.new_uids.values())

        def is_survivor(node: ObjectNode) -> bool:
            is_left = node.uid not in selected and not node.terminating
            return is_left and any(reference.uid in old_uids for reference in node.owners)

        rows: list[RestoredObject] = []
        for namespace in self._namespaces_of_survivors(selection) if old_uids else ():
            live = await list_every_kind(self._api, self._kinds, namespace, is_survivor)
            for name, gap in sorted(live.gaps.items()):
                self._report(
                    "survivors-unlisted", "warning", name, messages.SURVIVORS_UNLISTED(why=gap.why), gap.status
                )
            for resource, node in sorted(live.objects, key=lambda listed: str(listed.node)):
                outcome, dropped = await self._relink(resource, node, (), {})
                if outcome != "present":
                    rows.append(_row(resource, node, outcome, uid=node.uid, dropped=dropped))
            if not namespace and not live.gaps:
                break
        return rows

    def _namespaces_of_survivors(self, selection: Selection) -> list[str]:
        """Return where to look for them. The whole cluster comes first, if an owner may have dependents anywhere."""
        namespaces = {entry.namespace for entry in selection.entries}
        for entry in () if selection.only_namespace else selection.entries:
            for reference in saved_owners(entry):
                address = self._kinds.locate_owner(reference, entry.namespace)
                is_rescued_from = selection.is_everything or reference == selection.unsaved_owner
                if is_rescued_from and isinstance(address, OwnerAddress):
                    namespaces.add(address.namespace)
        return sorted(namespaces)

    async def _relink(
        self,
        resource: Resource,
        node: ObjectNode,
        more: Sequence[OwnerReference],
        annotations: Mapping[str, str | None],
    ) -> tuple[RestoreOutcome, list[OwnerReference]]:
        """Make an object name its owners of today and `more`, and set annotations. Return the owners it lost."""
        try:
            for _ in range(_MAX_PATCH_TRIES):
                current = await self._owners.sort(node.owners, node.namespace)
                wanted = (*more, *current.living.values(), *current.doubtful)
                owners = tuple({reference.uid: reference for reference in wanted}.values())
                if set(owners) == set(node.owners) and not annotations:
                    return "present", []
                guard = {"uid": node.uid, "resourceVersion": node.resource_version}
                path = object_path(resource, node.namespace, node.name)
                changes = {"ownerReferences": owners or None, "annotations": annotations}
                response = await self._patch(path, {"metadata": guard | changes})
                if response.status != HTTPStatus.CONFLICT:
                    response.check()
                    return "relinked", current.dead
                newer = await self._api.read(resource, node.namespace, node.name, node.collection)
                if newer is None or newer.uid != node.uid:
                    break
                node = newer
            raise messages.CHANGED_MEANWHILE()
        except KforkError as error:
            self._report("restore-failed", "error", node, messages.LINK_FAILED(cause=error.cause))
            return "failed", []

    async def _patch(self, path: str, body: JsonObject) -> Response:
        return await self._api.client.send("PATCH", path, query=self._query, body=body, content_type=MERGE_PATCH)

    def _report(self, rule: str, severity: Severity, subject: object, note: Note, status: int | None = None) -> None:
        finding = make_finding(rule, severity, self._location, subject, note, status=status)
        self._findings.setdefault((rule, finding.path, finding.message), finding)


def _row(
    resource: Resource,
    old: TrashEntry | ObjectNode,
    outcome: RestoreOutcome,
    *,
    uid: str,
    dropped: Sequence[OwnerReference] = (),
) -> RestoredObject:
    return RestoredObject(
        api_version=resource.api_version,
        kind=resource.kind,
        namespace=old.namespace,
        name=old.name,
        outcome=outcome,
        old_uid=old.uid,
        uid=uid,
        dropped_owners=tuple(dict.fromkeys(map(owner_label, dropped))),
    )
