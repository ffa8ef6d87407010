"""`gc restore`: listing a trash, and choosing and restoring its objects."""

from pathlib import Path

from ...core.findings import Finding
from ..model.location import Location
from ..model.scope import Scope
from ..server.discovery import discover_kinds
from ..server.locating import ClusterAddress, read_fingerprint
from . import messages
from .entry import SavedFrom, TrashEntry
from .restore import Restorer
from .results import RestoreResult, SavedObject, TrashListing
from .selection import select_all, select_object
from .store import entry_path, read_entries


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
    """Restore KIND/NAME with its dependents or, with no `name`, all that came from the cluster and the namespace."""
    findings: list[Finding] = []
    entries = await _entries_for(address, list(read_entries(folder, findings)), source)
    kinds = await discover_kinds(address.client, scope)
    if name is None:
        selection = select_all([entry for entry in entries if namespace in (None, entry.namespace)])
        if not selection.entries:
            raise messages.NOTHING_IN_TRASH(place=f" in the namespace {namespace}" if namespace else "")
    else:
        selection = select_object(entries, kinds.resources, name, namespace or "", uid)
    result = await Restorer(address, kinds, folder, dry_run=dry_run).restore(selection)
    # A file that can't be read may have been a dependent.
    result.findings.extend(findings)
    return result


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
