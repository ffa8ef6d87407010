"""Taking one CRD of one cluster through the stages of a migration: check, bridge, rewrite and trim."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from ...core.errors import KforkError
from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...core.text import listing
from ...kube.client import MERGE_PATCH, METADATA_LIST, Client
from ...kube.concurrency import for_each
from ...kube.errors import ApiError
from ..findings import cluster_details, describe_error, error_details
from . import checks, messages
from .appliability import Transition, judge_objects, needs_trial
from .backup import save_pages
from .bridge import build_bridge, plan_bridge
from .definitions import Crd, NewCrd, StoredObject, StoredObjectMeta, crd_path
from .errors import RetryTimeoutError, ServerErrorText
from .live_crd import read_crd
from .losses import Losses
from .pruning import owned_fields_missing_from
from .results import CrdResult, MigrationResult
from .retries import RetryingClient
from .rewriter import Rewriter, version_to_write_through
from .settings import Migration

# How many fields or managers a message names, and how many failed objects get a finding of their own.
_MAX_NAMED = 10
_MAX_TRIM_TRIES = 5


class CrdMigration:
    """The migration of one CRD in one cluster.

    Call `check`, `bridge`, `rewrite` and `trim` in that order. Each raises a KforkError if the next must not run. The
    counts and the outcome go to `result`, and findings and progress to `overall`.
    """

    def __init__(
        self, client: Client, new: NewCrd, result: CrdResult, settings: Migration, overall: MigrationResult
    ) -> None:
        self.result = result
        self._new = new
        self._settings = settings
        self._overall = overall
        self._server = RetryingClient(client, settings.timeout, lambda note: self.report("waiting", "note", note))
        # Set by `check`, unless the cluster does not have the CRD. The rewriter is for the CRD as it is on the server.
        self._rewriter: Rewriter | None = None
        self._new_crd_prunes_fields = False
        self._failed_objects = 0
        # Set when a write has timed out, after which no further write starts.
        self._outage: KforkError | None = None
        # The managers that wrote through a dropped version, and those of their fields that the storage version lacks.
        self._stale_managers: set[str] = set()
        self._disowned_fields: set[str] = set()

    def report(
        self, rule: str, severity: Severity, note: Note, *, object_name: str = "", error: KforkError | None = None
    ) -> None:
        """Add a finding about the CRD, or about one of its objects. `error` is what caused it, if anything."""
        path = f"{self.result.name}/{object_name}" if object_name else self.result.name
        details = cluster_details(self.result.cluster, self.result.cluster_path, self.result.shard)
        details |= error_details(error)
        self._overall.add_finding(Finding(rule, severity, path, None, str(note), details))

    async def check(self) -> None:
        """Compare the live CRD with the new one, and check that its objects can be rewritten and applied."""
        live = await read_crd(self._server, self.result.name, Crd)
        if live is None:
            self.result.outcome = "new"
            await checks.require_server_accepts(self._server, self._new, ignore_stored_versions=False)
            return
        new = self._new.crd
        known_versions = dict.fromkeys((*live.stored_versions, *live.versions))
        self.result.storage_version = live.storage_version
        self.result.stored_versions = live.stored_versions
        self.result.dropped_versions = tuple(version for version in known_versions if version not in new.versions)
        if refused := await checks.require_server_accepts(self._server, self._new, ignore_stored_versions=True):
            # The migration goes on, since the replacement needs it too.
            note = messages.CRD_NEEDS_REPLACING(place=self._new.place, manager=refused.manager, reasons=refused.reasons)
            self.report("crd-needs-replacing", "error" if refused.is_installer else "warning", note)
        if not live.served_versions:
            raise messages.NO_SERVED_VERSION()
        self._rewriter = Rewriter(self._server, live, new, self._settings)
        await checks.wait_for_storage_version(self._server, live, self._rewriter.version, self.result.cluster)
        if live.has_webhook:
            await checks.probe_conversion_webhook(self._server, self._rewriter)
        interim = live
        if live.storage_version not in new.versions:
            interim = await plan_bridge(self._server, live, self._new, is_allowed=self._settings.bridge)
            self.result.bridged = True
        rewrite_version = version_to_write_through(interim, new) if self.result.dropped_versions else None
        transition = Transition(live, interim, new, self._possibly_stored_versions(live), rewrite_version)
        await self._check_appliability(transition)
        await self._check_for_losses(
            transition, Losses(self._server, transition, self._rewriter, self._settings.page_size)
        )

    async def bridge(self) -> None:
        """Make the live CRD store the new storage version, if the new CRD drops the old one."""
        if self._rewriter is None or not self.result.bridged:
            return
        # From here on, any client's write prunes its object.
        if self._settings.backup:
            await self._back_up(self._rewriter, self._settings.backup)
        bridged = await build_bridge(self._server, self._rewriter.crd, self._new)
        self.result.storage_version = bridged.storage_version
        self._rewriter = Rewriter(self._server, bridged, self._new.crd, self._settings)
        await checks.wait_for_storage_version(self._server, bridged, self._rewriter.version, self.result.cluster)

    async def rewrite(self) -> None:
        """Store each object in the storage version, and repair its managedFields. A dry run only counts them."""
        rewriter = self._rewriter
        if rewriter is None:
            return
        result = self.result
        # The backup is made before the first page that has an object at risk, and only once.
        pending_backup = None if self._settings.dry_run or result.backups else self._settings.backup
        task_name = f"{result.cluster} {result.name}".strip()
        total = 0

        async def rewrite_one(meta: StoredObjectMeta) -> None:
            if self._outage is None:
                await self._rewrite_object(rewriter, meta)
                result.objects += 1
                self._overall.on_progress(task_name, result.objects, total)

        path = rewriter.crd.path(rewriter.version)
        async for page in self._server.pages(path, StoredObject, self._settings.page_size, METADATA_LIST):
            objects = [item.metadata for item in page.items or ()]
            if pending_backup is not None and self._is_at_risk(rewriter, objects):
                await self._back_up(rewriter, pending_backup)
                pending_backup = None
            total = result.objects + len(objects) + (page.metadata.remaining or 0)
            await for_each(objects, rewrite_one, self._settings.workers)
            if self._outage:
                raise self._outage
        if self._failed_objects:
            raise messages.OBJECTS_NOT_WRITTEN(number=self._failed_objects)
        self._report_stale_managers(rewriter.crd)
        has_changes = result.repaired > 0 or result.rewritten > 0 or self._needs_trim()
        result.outcome = "planned" if has_changes else "current"

    async def trim(self) -> None:
        """Remove the old versions from `status.storedVersions`, and confirm that the server accepts the new CRD."""
        if self._rewriter is None:
            return
        if self._needs_trim():
            await self._set_stored_versions(self._rewriter.crd)
        await checks.require_server_accepts(self._server, self._new, ignore_stored_versions=False)
        if self.result.outcome == "planned":
            self.result.outcome = "migrated"

    def _possibly_stored_versions(self, live: Crd) -> list[str]:
        """Return the versions in which objects may be stored.

        A served version that is being dropped always counts, because storedVersions may have been trimmed by hand.
        """
        dropped_and_served = set(self.result.dropped_versions) & set(live.served_versions)
        candidates = {*live.stored_versions, live.storage_version, *dropped_and_served}
        return [version for version in live.versions if version in candidates]

    async def _check_appliability(self, transition: Transition) -> None:
        """Refuse, or warn, if the server would reject objects under a schema that they meet."""
        if not await needs_trial(self._server, transition):
            return
        if not self._settings.trial:
            self.report("objects-unjudged", "warning", messages.TRIAL_SKIPPED())
            return
        judged = await judge_objects(self._server, transition, self._settings)
        if judged.unjudged_versions:
            self.report("objects-unjudged", "warning", messages.VERSIONS_NOT_JUDGED(versions=judged.unjudged_versions))
        rejections = sorted(judged.rejections.values())
        unreadable = [each for each in rejections if each.is_unreadable]
        invalid = [each for each in rejections if not each.is_old and not self._settings.allow_invalid]
        severity = "error" if unreadable or invalid else "warning"
        for each in (unreadable or invalid or rejections)[:_MAX_NAMED]:
            note = messages.OBJECT_REJECTED(version=each.version, reason=each.reason)
            self.report("object-rejected", severity, note, object_name=each.object_name)
        if unreadable:
            raise messages.OBJECTS_UNREADABLE(number=len(unreadable))
        if invalid:
            raise messages.OBJECTS_INVALID(number=len(invalid))
        if rejections:
            self.report("objects-invalid", "warning", messages.OBJECTS_STAY_INVALID(number=len(rejections)))
        self._check_hidden_fields(judged.hidden_fields)

    def _check_hidden_fields(self, fields_by_object: dict[str, list[str]]) -> None:
        """Refuse, or warn, if the new schema may bring back stored fields that the server could not judge."""
        is_allowed = self._settings.allow_invalid
        for name, fields in sorted(fields_by_object.items())[:_MAX_NAMED]:
            note = messages.FIELDS_HIDDEN(fields=_name_some(fields))
            self.report("object-unjudged", "warning" if is_allowed else "error", note, object_name=name)
        if fields_by_object and not is_allowed:
            raise messages.OBJECTS_HIDE_FIELDS(number=len(fields_by_object))

    async def _check_for_losses(self, transition: Transition, losses: Losses) -> None:
        """Refuse, or warn, if the rewrite or the new CRD would take fields from objects, or items from managers."""
        live, version = transition.live, transition.interim.storage_version
        if lists := await losses.rekeyed_lists():
            self.report("ownership-changes", "warning", messages.LIST_KEYS_CHANGE(lists=_name_some(lists)))
        by_rewrite = await losses.by_rewrite()
        if by_new_crd := [field for field in await losses.by_new_crd() if field not in by_rewrite]:
            self._new_crd_prunes_fields = True
            self.report("schema-narrows", "warning", messages.SCHEMA_NARROWS(fields=_name_some(by_new_crd)))
        if by_rewrite:
            fields = _name_some(by_rewrite)
            # A backup can read an object whole only through the version in which it is stored.
            is_backed_up = self._settings.backup is not None and set(live.stored_versions) <= set(live.served_versions)
            if not is_backed_up and not self._settings.allow_pruning:
                raise messages.PRUNING_NOT_ALLOWED(version=version, fields=fields)
            self.report("fields-pruned", "warning", messages.FIELDS_PRUNED(version=version, fields=fields))

    def _is_at_risk(self, rewriter: Rewriter, objects: list[StoredObjectMeta]) -> bool:
        """Return whether any of the objects will be written now, or may lose fields under the new CRD."""
        if self.result.dropped_versions or self._new_crd_prunes_fields:
            return True
        return any(rewriter.stale_entries(meta) for meta in objects)

    async def _back_up(self, rewriter: Rewriter, folder: Path) -> None:
        """Save all objects once for each version that may be stored, since reading one in another version prunes it."""
        live = rewriter.crd
        wanted = {*self._possibly_stored_versions(live), rewriter.version}
        for version in live.served_versions:
            if version in wanted:
                pages = self._server.pages(live.path(version), msgspec.Raw, self._settings.page_size)
                name = "_".join(part for part in (self.result.cluster, self.result.name, version) if part)
                self.result.backups.append(await save_pages(folder, name, pages))

    async def _rewrite_object(self, rewriter: Rewriter, meta: StoredObjectMeta) -> None:
        """Rewrite one object if it needs that, and count it. A failure is recorded, not raised."""
        stale_entries = rewriter.stale_entries(meta)
        for entry in stale_entries:
            schema = self._new.crd.schema(self._kept_storage_version(rewriter.crd))
            self._stale_managers.add(str(entry.get("manager")))
            self._disowned_fields.update(owned_fields_missing_from(entry.get("fieldsV1") or {}, schema))
        if self._settings.dry_run:
            if stale_entries:
                self.result.repaired += 1
            return
        if not stale_entries and not self.result.dropped_versions:
            return
        try:
            outcome = await rewriter.rewrite(meta)
        except RetryTimeoutError as error:
            self._outage = messages.OBJECT_TIMED_OUT(name=meta.qualified_name, cause=error.cause, hint=error.hint)
        except KforkError as error:
            self._report_failed_object(meta, error)
        else:
            if outcome.is_rewritten:
                self.result.rewritten += 1
            if outcome.is_repaired:
                self.result.repaired += 1

    def _report_failed_object(self, meta: StoredObjectMeta, error: KforkError) -> None:
        self._failed_objects += 1
        if self._failed_objects <= _MAX_NAMED:
            is_denied = ServerErrorText.ADMISSION_WEBHOOK.matches(error)
            note = messages.DENIED_BY_WEBHOOK(cause=error.cause) if is_denied else describe_error(error)
            self.report("object-not-migrated", "error", note, object_name=meta.qualified_name, error=error)

    def _report_stale_managers(self, live: Crd) -> None:
        """Report the fields that managers lose, and the managers that can still write through a dropped version."""
        if self._disowned_fields:
            fields = _name_some(sorted(self._disowned_fields))
            note = messages.OWNERSHIP_CHANGES(version=self._kept_storage_version(live), fields=fields)
            self.report("ownership-changes", "warning", note)
        still_served = [version for version in self.result.dropped_versions if version in live.served_versions]
        if self._stale_managers and still_served:
            managers = _name_some(sorted(self._stale_managers))
            note = messages.DROPPED_VERSION_IN_USE(managers=managers, versions=_name_some(still_served))
            self.report("dropped-version-in-use", "note", note)

    def _kept_storage_version(self, live: Crd) -> str:
        """Return the version in which objects end up. A dry run builds no bridge, so the live CRD may not say."""
        return self._new.crd.storage_version if self.result.bridged else live.storage_version

    def _needs_trim(self) -> bool:
        return any(version in self.result.stored_versions for version in self.result.dropped_versions)

    async def _set_stored_versions(self, checked: Crd) -> None:
        """Set storedVersions to the storage version, unless the CRD's spec has changed since it was `checked`.

        Under another spec, objects may have been stored in another version.
        """
        path = crd_path(self.result.name)
        current = checked.metadata
        for _ in range(_MAX_TRIM_TRIES):
            if current.uid != checked.metadata.uid or current.generation != checked.metadata.generation:
                break
            patch = {
                "metadata": {"resourceVersion": current.resource_version},
                "status": {"storedVersions": [checked.storage_version]},
            }
            try:
                await self._server.request("PATCH", f"{path}/status", Crd, body=patch, content_type=MERGE_PATCH)
                return
            except ApiError as error:
                if error.status != 409:
                    raise
            current = (await self._server.request("GET", path, Crd)).metadata
        raise messages.CRD_CHANGED()


def _name_some(items: Iterable[object]) -> str:
    """Name the first few items, and count the rest."""
    return listing([str(item) for item in items], _MAX_NAMED)
