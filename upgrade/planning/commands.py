"""`upgrade plan` as a function."""

import asyncio
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.findings import Finding
from ...core.versions import KubernetesVersion, require_version
from ...kube.client import Client, connect
from ...kube.kubeconfig import find_access
from ...lifecycle import ComponentChanges
from ...lifecycle.internal import compare_components
from ..crds.manifests import read_crds
from ..crds.results import CrdResult
from ..etcd.settings import EtcdAccess
from ..nodes import Node
from ..releases import full_tag, is_release, parse_reported_version
from . import messages
from .api_checks import check_apis
from .crd_checks import check_crds
from .etcd_checks import EtcdMemberSummary, check_etcd
from .inventory import read_inventory
from .skew import check_skew, check_upgrade_path
from .steps import StepOptions, UpgradeStep, upgrade_steps


class UpgradePlan(NamedTuple):
    """The result of `plan`: what the checks found, and the steps from the `current` version to the `target`."""

    current: str
    target: str
    findings: list[Finding]
    # What a dry run of the migration found for each new CRD.
    crds: list[CrdResult]
    etcd: list[EtcdMemberSummary]
    # Empty if the target can't be reached in one upgrade.
    steps: list[UpgradeStep]

    @property
    def components(self) -> ComponentChanges:
        """How the gates, flags, admission plugins and configuration of the programs change on the way."""
        current = parse_reported_version(self.current)
        if current is None:
            return ComponentChanges(unknown=(str(messages.CHANGES_UNKNOWN(current=self.current)),))
        return compare_components(current.minor, require_version(self.target).minor)


def plan(
    folder: Path,
    *,
    target: str,
    crds: Sequence[str] = (),
    backup: Path | None = None,
    allow_pruning: bool = False,
    etcd: EtcdAccess | None = None,
    source: Path | None = None,
    kubeconfig: Path | None = None,
    context: str | None = None,
) -> UpgradePlan:
    """Check a live cluster against the release `target`, and list the steps of the upgrade. Change nothing.

    `crds` are files or folders with the new release's CRDs, relative to `folder`. Their migration gets a dry run, with
    `backup` and `allow_pruning` as in `Migration`. With `etcd`, its members are checked too. `source` is a checkout of
    k8s.io/api, from which to predict the APIs of a release that the catalog lacks.

    A failed check is a finding of the result. A KforkError is raised for bad input, or if the cluster can't be read.
    """
    target_version = require_version(target)
    if "-" in crds:
        raise messages.CRDS_FROM_STDIN()
    new_crds = read_crds(folder, crds) if crds else []
    options = StepOptions(kubeconfig, context, crds, backup, allow_pruning, etcd)

    async def make_plan(client: Client) -> UpgradePlan:
        inventory = await read_inventory(client)
        release = _target_release(target_version, inventory.version)
        blockers = list(check_upgrade_path(inventory.components, target_version))
        findings = [*blockers, *check_skew(inventory.components, target_version), *_check_nodes(inventory.nodes)]
        findings += await check_apis(client, target_version, source, folder.absolute())
        crd_results, crd_findings = await check_crds(client, new_crds, backup=backup, allow_pruning=allow_pruning)
        members, etcd_findings = await check_etcd(client, etcd, target_version.minor)
        findings += [*crd_findings, *etcd_findings]
        steps = [] if blockers else list(upgrade_steps(inventory, release, options))
        return UpgradePlan(inventory.version, release, findings, crd_results, members, steps)

    async def run() -> UpgradePlan:
        async with connect(find_access(kubeconfig, context)) as client:
            return await make_plan(client)

    return asyncio.run(run())


def _target_release(target: KubernetesVersion, current: str) -> str:
    """Return the exact release to install. If only a minor release is named and the cluster runs it, that will do."""
    if target.patch is None and is_release(current, target.tag):
        return current
    return full_tag(target)


def _check_nodes(nodes: Sequence[Node]) -> Iterator[Finding]:
    """Yield a finding for each node that is not Ready. It is an error only for a control-plane node."""
    for node in nodes:
        if reason := node.why_not_ready():
            severity = "error" if node.is_control_plane else "warning"
            note = messages.NODE_NOT_READY(reason=reason)
            yield Finding("node-not-ready", severity, f"nodes/{node.name}", None, str(note))
