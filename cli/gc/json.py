"""The JSON fields of the `gc` commands, beside their findings."""

import msgspec

from ...gc import (
    ExplainResult,
    GraphResult,
    ImpactResult,
    InspectedObject,
    InspectedOwner,
    Location,
    ObjectExplanation,
    RestoredObject,
    RestoreResult,
    ResumeResult,
    SavedObject,
    SweepResult,
    TrashListing,
)


def sweep_fields(result: SweepResult, dry_run: bool) -> dict[str, object]:
    """Return the fields of `gc once`. `dryRun` matches the log's entries, and `dry_run` the other commands."""
    return {"dryRun": dry_run, "dry_run": dry_run, "changes": msgspec.to_builtins(result.changes)}


def explanation_fields(result: ExplainResult) -> dict[str, object]:
    """Return the fields of `gc explain`."""
    blockers = [_explanation_row(blocker) for blocker in result.blockers]
    return {**_location_fields(result.location), **_explanation_row(result.explanation), "blockers": blockers}


def graph_fields(result: GraphResult) -> dict[str, object]:
    """Return the fields of `gc graph`."""
    return {**_location_fields(result.location), "objects": [_object_row(obj) for obj in result.objects]}


def impact_fields(result: ImpactResult) -> dict[str, object]:
    """Return the fields of `gc impact`."""
    lists = {"deleted": result.deleted, "kept": result.kept, "blocking": result.blocking}
    return _location_fields(result.location) | {name: list(map(_explanation_row, rows)) for name, rows in lists.items()}


def trash_fields(listing: TrashListing) -> dict[str, object]:
    """Return the fields of `gc restore` when it only lists."""
    return {"objects": list(map(_saved_row, listing.objects))}


def restore_fields(result: RestoreResult, dry_run: bool) -> dict[str, object]:
    """Return the fields of `gc restore`."""
    return _location_fields(result.location) | {"dry_run": dry_run, "objects": list(map(_restored_row, result.objects))}


def resume_fields(result: ResumeResult, dry_run: bool) -> dict[str, object]:
    """Return the fields of `gc resume`."""
    return _location_fields(result.location) | {
        "dry_run": dry_run,
        "lease": result.lease,
        "heldSince": result.held_since,
    }


def _location_fields(where: Location) -> dict[str, object]:
    return {"cluster": where.name, "clusterId": where.id, "clusterPath": where.path, "shard": where.shard}


def _name_fields(obj: InspectedObject | SavedObject | RestoredObject) -> dict[str, object]:
    return {
        "apiVersion": obj.api_version,
        "kind": obj.kind,
        "namespace": obj.namespace,
        "name": obj.name,
        "uid": obj.uid,
    }


def _saved_row(saved: SavedObject) -> dict[str, object]:
    return _name_fields(saved) | {
        "savedAt": saved.saved_at,
        "reason": saved.reason,
        "server": saved.server,
        "clusterId": saved.location.id,
        "clusterPath": saved.location.path,
        "file": str(saved.file),
    }


def _restored_row(obj: RestoredObject) -> dict[str, object]:
    return _name_fields(obj) | {"oldUid": obj.old_uid, "outcome": obj.outcome, "droppedOwners": obj.dropped_owners}


def _explanation_row(explanation: ObjectExplanation) -> dict[str, object]:
    return _object_row(explanation.object) | {"verdict": explanation.verdict, "summary": str(explanation.summary)}


def _object_row(obj: InspectedObject) -> dict[str, object]:
    return _name_fields(obj) | {
        "terminating": obj.terminating,
        "finalizers": obj.finalizers,
        "owners": [_owner_row(owner) for owner in obj.owners],
        "clusterId": obj.location.id,
        "clusterPath": obj.location.path,
    }


def _owner_row(owner: InspectedOwner) -> dict[str, object]:
    return {
        "apiVersion": owner.api_version,
        "kind": owner.kind,
        "name": owner.name,
        "uid": owner.uid,
        "blocking": owner.blocking,
        "standing": owner.state,
        "why": str(owner.why),
    }
