"""Writing the results of `kfork upgrade` as JSON."""

from dataclasses import asdict

from ...upgrade import EtcdJoinResult, MigrationResult, UpgradePlan, WaitResult
from .. import findings, output
from ..components import changes_fields
from ..findings import CheckFormat


def write_migration(result: MigrationResult, *, dry_run: bool) -> None:
    """Write the document of `upgrade crds`."""
    fields = {"dry_run": dry_run, "crds": [asdict(crd) for crd in result.crds]}
    findings.write_report(result.findings, CheckFormat.JSON, "", fields)


def write_join(result: EtcdJoinResult) -> None:
    """Write the document of `upgrade etcd-join`."""
    members = [
        {"name": member.name, "id": member.id, "learner": member.is_learner, "peer_urls": member.peer_urls}
        for member in result.members
    ]
    output.result_json(
        {
            "name": result.name,
            "id": result.id,
            "outcome": result.outcome,
            "settings": result.settings,
            "steps": result.steps,
            "members": members,
        }
    )


def write_wait(result: WaitResult) -> None:
    """Write the document of `upgrade wait`."""
    targets = [asdict(target) | {"ready": target.reason is None} for target in result.targets]
    output.result_json({"ready": result.ready, "tries": result.tries, "targets": targets})


def write_plan(plan: UpgradePlan) -> None:
    """Write the document of `upgrade plan`."""
    fields = {
        "current": plan.current,
        "target": plan.target,
        "crds": [asdict(crd) for crd in plan.crds],
        "etcd": [member._asdict() for member in plan.etcd],
        "steps": [step._asdict() for step in plan.steps],
        **changes_fields(plan.components),
    }
    findings.write_report(plan.findings, CheckFormat.JSON, "", fields)
