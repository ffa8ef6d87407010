"""One CRD of one cluster, through its three stages: prepare, rewrite, trim."""

import msgspec

from ...core.errors import KforkError, Refusal
from ...core.findings import Severity
from ...kube.client import MERGE_PATCH, METADATA_LIST, Client
from ...kube.concurrency import for_each
from ...kube.errors import ApiError
from . import checks
from .backup import save_pages
from .definitions import Crd, NewCrd, crd_path
from .patience import OutageError, Patient
from .pruning import unknown_to
from .rewriter import Item, Meta, Rewriter
from .settings import Migrated, Migration, Outcomes

_MAX_NAMED = 10
_MAX_TRIMS = 5


def _some(words: list[str]) -> str:
    return ", ".join(words[:_MAX_NAMED]) + (f" and {len(words) - _MAX_NAMED} more" if words[_MAX_NAMED:] else "")


class Job:
    def __init__(self, client: Client, new: NewCrd, result: Migrated, settings: Migration, outcomes: Outcomes) -> None:
        self.result = result
        self._new, self._settings, self._outcomes = new, settings, outcomes
        self._server = Patient(client, settings.timeout, lambda why: self.say("waiting", "note", f"Waiting: {why}."))
        self._work: tuple[Crd, Rewriter] | None = None
        self._narrows = False
        self._failures = 0
        self._outage: OutageError | None = None
        self._managers: set[str] = set()
        self._disowned: set[str] = set()

    def say(self, rule: str, severity: Severity, message: str, item: str = "") -> None:
        self._outcomes.say(self.result, rule, severity, message, item)

    async def prepare(self) -> None:
        """Writes nothing."""
        server, new, result = self._server, self._new.crd, self.result
        try:
            live = await server.ask("GET", crd_path(result.name), Crd)
        except ApiError as error:
            if not error.proves_absent(result.name):
                raise
            result.outcome = "new"
            await checks.rehearse_apply(server, self._new, is_migrated=True)
            return
        result.storage_version, result.stored_versions = live.storage, live.stored
        result.dropped_versions = tuple(
            v for v in dict.fromkeys((*live.stored, *live.versions)) if v not in new.versions
        )
        checks.require_storage_kept(live, new)
        await checks.rehearse_apply(server, self._new, is_migrated=False)
        if not live.served:
            raise Refusal("the live CRD serves no version, so its objects can't be reached", "Serve one for now.")
        rewriter = Rewriter(server, live, new, self._settings)
        self._work = live, rewriter
        await checks.await_storage_version(server, live, rewriter.version, result.cluster)
        if live.has_webhook:
            await checks.probe_conversion(server, live, rewriter)
        await self._guard_fields(live, rewriter)

    def _holding(self, live: Crd) -> list[str]:
        """The versions that objects may be stored in. storedVersions may have been trimmed by hand."""
        doubtful = {*self.result.dropped_versions} & {*live.served}
        return [name for name in live.versions if name in (*live.stored, live.storage, *doubtful)]

    async def _guard_fields(self, live: Crd, rewriter: Rewriter) -> None:
        settings, new = self._settings, self._new.crd
        # What a webhook makes of an object can't be foreseen.
        rewritten = self._holding(live) if self.result.dropped_versions and not live.has_webhook else ()
        schemas = [live.schema(name) for name in dict.fromkeys((live.storage, rewriter.version))]
        now = await checks.harm_to(self._server, live, rewritten, schemas, settings.page_size)
        schemas = [new.schema(name) for name in (live.storage, *(() if new.has_webhook else (new.storage,)))]
        later = await checks.harm_to(self._server, live, [live.storage], schemas, settings.page_size)
        if mistyped := list(dict.fromkeys((*now.mistyped, *later.mistyped))):
            raise Refusal(
                f"the new schema gives another type to {_some(mistyped)}, so server-side apply would fail on them",
                "Keep the type, or convert those fields with a webhook.",
            )
        if later.pruned:
            self._narrows = True
            self.say("schema-narrows", "warning", f"Under the new CRD, writes will prune {_some(later.pruned)}.")
        if not now.pruned:
            return
        said = f"storing the objects as {live.storage} prunes {_some(now.pruned)}"
        is_saved = settings.backup is not None and {*live.stored} <= {*live.served}
        if not (is_saved or settings.allow_pruning):
            raise Refusal(
                said,
                f"Add the fields to {live.storage}, give --backup DIR while the stored versions are served, "
                f"or give --allow-pruning.",
            )
        self.say("fields-pruned", "warning", f"{said[0].upper()}{said[1:]}.")

    async def rewrite(self) -> None:
        if self._work is None:
            return
        (live, rewriter), result, settings = self._work, self.result, self._settings
        is_backed_up = settings.backup is None or settings.dry_run

        async def one(meta: Meta) -> None:
            if self._outage is None:
                await self._rewrite_object(rewriter, meta)
                result.objects += 1
                self._outcomes.on_progress(f"{result.cluster} {result.name}".strip(), result.objects, total)

        async for page in self._server.pages(live.path(rewriter.version), Item, settings.page_size, METADATA_LIST):
            items = [item.metadata for item in page.items or ()]
            if not is_backed_up and (result.dropped_versions or self._narrows or any(map(rewriter.stale, items))):
                await self._back_up(live, rewriter)
                is_backed_up = True
            total = result.objects + len(items) + (page.metadata.remaining or 0)
            await for_each(items, one, settings.workers)
            if self._outage:
                raise self._outage
        if self._failures:
            raise KforkError(f"{self._failures} of its objects could not be written", "Settle those, and run again.")
        self._remark(live)
        is_due = result.repaired or result.rewritten or {*result.dropped_versions} & {*live.stored}
        result.outcome = "planned" if is_due else "current"

    async def _back_up(self, live: Crd, rewriter: Rewriter) -> None:
        """In each stored version, since reading an object in another one prunes it."""
        result, settings = self.result, self._settings
        for version in (name for name in live.served if name in (*self._holding(live), rewriter.version)):
            pages = self._server.pages(live.path(version), msgspec.Raw, settings.page_size)
            name = "_".join(filter(None, (result.cluster, result.name, version)))
            result.backups += [await save_pages(settings.backup, name, pages)] if settings.backup else []

    async def _rewrite_object(self, rewriter: Rewriter, meta: Meta) -> None:
        result, new = self.result, self._new.crd
        stale = rewriter.stale(meta)
        for entry in stale:
            self._managers.add(str(entry.get("manager")))
            self._disowned.update(unknown_to(entry.get("fieldsV1") or {}, new.schema(result.storage_version or "")))
        if self._settings.dry_run:
            result.repaired += bool(stale)
        elif stale or result.dropped_versions:
            try:
                written = await rewriter.rewrite(meta)
            except OutageError as error:
                self._outage = OutageError(f"{meta.label}: {error.cause}", error.hint)
            except KforkError as error:
                self._failures += 1
                if self._failures <= _MAX_NAMED:
                    self.say("object-not-migrated", "error", f"{error.cause}. {self._advice(error)}", meta.label)
            else:
                result.rewritten += written.is_rewritten
                result.repaired += written.is_repaired

    def _advice(self, error: KforkError) -> str:
        if "admission webhook" in error.cause:
            return "Have that webhook allow a write that changes nothing, or see --via-status."
        return error.hint

    def _remark(self, live: Crd) -> None:
        if self._disowned:
            said = f"{live.storage} has no {_some(sorted(self._disowned))}, which managers own in a dropped version."
            self.say("ownership-changes", "warning", f"{said} If they were renamed, nobody owns the new names.")
        if self._managers and (served := [name for name in self.result.dropped_versions if name in live.served]):
            said = f"{_some(sorted(self._managers))} wrote through {_some(served)}. If that goes on, run this again"
            self.say("dropped-version-in-use", "note", f"{said} after applying the new CRD, to repair managedFields.")

    async def trim(self) -> None:
        if self._work is None:
            return
        live, result = self._work[0], self.result
        if {*result.dropped_versions} & {*live.stored}:
            await self._set_stored_versions(live)
        await checks.rehearse_apply(self._server, self._new, is_migrated=True)
        result.outcome = "migrated" if result.outcome == "planned" else result.outcome

    async def _set_stored_versions(self, start: Crd) -> None:
        """Only while the spec is the one that the objects were written under."""
        now, path = start, crd_path(self.result.name)
        for _ in range(_MAX_TRIMS):
            if (now.metadata.uid, now.metadata.generation) != (start.metadata.uid, start.metadata.generation):
                break
            patch = {
                "metadata": {"resourceVersion": now.metadata.resource_version},
                "status": {"storedVersions": [start.storage]},
            }
            try:
                await self._server.ask("PATCH", f"{path}/status", Crd, body=patch, content_type=MERGE_PATCH)
                return
            except ApiError as error:
                if error.status != 409:
                    raise
            now = await self._server.ask("GET", path, Crd)
        raise Refusal("the CRD was changed during the migration, so nothing is trimmed", "Run the command again.")
