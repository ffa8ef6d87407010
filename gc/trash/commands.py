"""`gc restore`: listing a trash, and choosing and restoring its objects."""

from pathlib import Path

from ...core.findings import Finding
from ..journal import make_finding
from ..model.kinds import ServedKinds
from ..model.location import Location
from ..model.scope import Scope
from ..server.discovery import discover_kinds
from ..server.locating import ClusterAddress, read_fingerprint
from . import messages
from .entry import SavedFrom, TrashEntry
from .restore import Restorer
from .results import RestoredObject, RestoreResult, SavedObject, TrashListing
from .selection import Selection, select_all, select_object
from .store import entry_path, is_near_pruned, read_entries

_MAX_PASSES = 10
# Of what several passes did with one object, the result shows the most.
_PROGRESS = {"failed": 0, "present": 1, "relinked": 2, "restored": 3}


def list_saved(folder: Path, cluster: str | None, namespace: str | None) -> TrashListing:
    """Return what a trash holds, or only what came from a cluster of this id, path or URL, and from this namespace."""
    findings: list[Finding] = []
    objects = [
        _saved_object(folder, entry)
        for entry in read_entries(folder, findings)
        if cluster in (None, *entry.cluster.names) and namespace in (None, entry.namespace)
    ]
    return TrashListing(sorted(objects, key=lambda saved: (saved.saved_at, saved.kind, saved.name)), findings)


async def restore_saved(
    address: ClusterAddress,
    scope: Scope,
    folder: Path,
    name: str | None,
    *,
    namespace: str | None,
    uid: str | None,
    source: str | None,
    dry_run: bool,
) -> RestoreResult:
    """Restore KIND/NAME with its dependents or, with no `name`, all that came from the cluster and the namespace.

    A collector may be deleting more meanwhile, so the trash is read again until a pass finds nothing left to do.
    """
    kinds = await discover_kinds(address.client, scope)
    rows: dict[str, RestoredObject] = {}
    findings: list[Finding] = []
    selected: list[TrashEntry] = []
    is_settled = False
    for _ in range(_MAX_PASSES):
        unreadable: list[Finding] = []
        entries = await _entries_for(address, list(read_entries(folder, unreadable)), source)
        selection = _select(entries, kinds, name, namespace, uid)
        if is_settled and selection.entries == selected:
            break
        selected = selection.entries
        made = {old_uid for old_uid, row in rows.items() if row.outcome == "restored"}
        result = await Restorer(address, kinds, folder, made, dry_run=dry_run).restore(selection)
        for row in result.objects:
            if row.old_uid not in rows or _PROGRESS[row.outcome] > _PROGRESS[rows[row.old_uid].outcome]:
                rows[row.old_uid] = row
        # A file that can't be read may have been a dependent.
        findings = result.findings + unreadable
        is_settled = dry_run or all(row.outcome in ("present", "failed") for row in result.objects)
    else:
        findings.append(make_finding("not-settled", "error", address.location, folder, messages.NOT_SETTLED()))
    if is_near_pruned(folder, selected):
        findings.append(make_finding("may-be-pruned", "warning", address.location, folder, messages.MAY_BE_PRUNED()))
    return RestoreResult(address.location, list(rows.values()), findings)


def _select(
    entries: list[TrashEntry], kinds: ServedKinds, name: str | None, namespace: str | None, uid: str | None
) -> Selection:
    if name is not None:
        return select_object(entries, kinds.resources, name, namespace or "", uid)
    selection = select_all([entry for entry in entries if namespace in (None, entry.namespace)])
    if not selection.entries:
        raise messages.NOTHING_IN_TRASH(place=f" in the namespace {namespace}" if namespace else "")
    return selection._replace(only_namespace=namespace)


async def _entries_for(address: ClusterAddress, entries: list[TrashEntry], source: str | None) -> list[TrashEntry]:
    """Return the entries of one cluster, so that objects reach another only if the user names their `source`."""
    if source:
        chosen = [entry for entry in entries if source in entry.cluster.names]
    else:
        here = SavedFrom(address.client.server, await read_fingerprint(address.client))
        chosen = [entry for entry in entries if entry.cluster.is_same_cluster(here)]
    if entries and not chosen:
        sources = sorted({entry.cluster.names[0] for entry in entries})
        raise messages.FROM_OTHER_CLUSTERS(server=source or address.client.server, sources=sources)
    return chosen


def _saved_object(folder: Path, entry: TrashEntry) -> SavedObject:
    cluster = entry.cluster
    return SavedObject(
        saved_at=entry.saved_at,
        server=cluster.server,
        location=Location(cluster.path or cluster.id, cluster.id, cluster.path),
        api_version=entry.api_version,
        kind=entry.kind,
        namespace=entry.namespace,
        name=entry.name,
        uid=entry.uid,
        reason=entry.reason,
        file=entry_path(folder, entry),
    )
