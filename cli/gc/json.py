"""The JSON fields of `gc once`, `gc explain` and `gc graph`, beside their findings."""

import msgspec

from ...gc import ExplainResult, GraphResult, InspectedObject, InspectedOwner, ObjectExplanation, SweepResult


def sweep_fields(result: SweepResult, dry_run: bool) -> dict[str, object]:
    """Return the fields of `gc once`. `dryRun` matches the log's entries, and `dry_run` the other commands."""
    return {"dryRun": dry_run, "dry_run": dry_run, "changes": msgspec.to_builtins(result.changes)}


def explanation_fields(result: ExplainResult) -> dict[str, object]:
    """Return the fields of `gc explain`."""
    blockers = [_explanation_row(blocker) for blocker in result.blockers]
    return {"cluster": result.cluster, **_explanation_row(result.explanation), "blockers": blockers}


def graph_fields(result: GraphResult) -> dict[str, object]:
    """Return the fields of `gc graph`."""
    return {"cluster": result.cluster, "objects": [_object_row(obj) for obj in result.objects]}


def _explanation_row(explanation: ObjectExplanation) -> dict[str, object]:
    return _object_row(explanation.object) | {"verdict": explanation.verdict, "summary": str(explanation.summary)}


def _object_row(obj: InspectedObject) -> dict[str, object]:
    return {
        "apiVersion": obj.api_version,
        "kind": obj.kind,
        "namespace": obj.namespace,
        "name": obj.name,
        "uid": obj.uid,
        "terminating": obj.terminating,
        "finalizers": obj.finalizers,
        "owners": [_owner_row(owner) for owner in obj.owners],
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
