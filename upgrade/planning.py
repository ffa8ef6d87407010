"""`upgrade plan` as a function. It changes nothing."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import Client, connect
from ..kube.kubeconfig import find_access
from ..lifecycle.commands import target as lifecycle_target
from ..lifecycle.live import check_cluster
from . import skew, survey
from .crds.commands import Migrator
from .crds.definitions import read_crds
from .crds.settings import Migrated, Migration, Outcomes
from .etcd.gateway import EtcdAccess
from .steps import Commands, Step, order
from .survey import EtcdMember


class Plan(NamedTuple):
    current: str
    target: str
    findings: list[Finding]
    crds: list[Migrated]
    etcd: list[EtcdMember]
    # Empty if the target can't be reached in one upgrade.
    steps: list[Step]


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
) -> Plan:
    """`crds` are the new release's. `source` is a checkout of k8s.io/api, for a release that the catalog lacks."""
    wanted = skew.parse_version(target)
    release = f"v{target.strip().removeprefix('v')}" + ".0" * (wanted.patch is None)
    if "-" in crds:
        raise KforkError("-f: the steps can't name standard input", "Save the CRDs to a file.")
    pruning = [*(["--backup", str(backup)] if backup else []), *["--allow-pruning"] * allow_pruning]
    new_crds = read_crds(folder, crds) if crds else []
    connection = [
        *(["--kubeconfig", str(kubeconfig)] if kubeconfig else []),
        *(["--context", context] if context else []),
    ]

    async def make(client: Client) -> Plan:
        running = await survey.find_running(client)
        obstacles = list(skew.check_path(running.components, wanted))
        findings = [*obstacles, *skew.check_skew(running.components, wanted)]
        for node in running.nodes:
            if why := node.why_not_ready():
                severity = "error" if node.is_control_plane else "warning"
                findings.append(Finding("node-not-ready", severity, f"nodes/{node.name}", None, f"Not ready: {why}."))
        try:
            apis = lifecycle_target(f"1.{wanted.minor}", source)
        except KforkError as error:
            findings.append(Finding("apis-unchecked", "error", release, None, f"{error.cause}. {error.hint}"))
        else:
            findings += [*await survey.requested_apis(client, apis), *await check_cluster(client, apis)]
        migration = Outcomes()
        if new_crds:
            await Migrator(
                new_crds, Migration(dry_run=True, timeout=10, backup=backup, allow_pruning=allow_pruning), migration
            ).run(client)
        findings += migration.findings if new_crds else await survey.old_stored_versions(client)
        members, troubles = await survey.etcd_state(client, etcd, wanted.minor)
        # With no patch release named, a cluster of that minor release is at its target.
        is_there = wanted.patch is None and skew.is_release(running.version, target)
        goal = running.version if is_there else release
        steps = (
            [] if obstacles else list(order(running, goal, Commands(connection, crds, _etcdctl_flags(etcd), pruning)))
        )
        return Plan(running.version, goal, [*findings, *troubles], migration.crds, members, steps)

    async def run() -> Plan:
        async with connect(find_access(kubeconfig, context)) as client:
            return await make(client)

    return asyncio.run(run())


def _etcdctl_flags(etcd: EtcdAccess | None) -> list[str]:
    if etcd is None:
        return []
    flags = {
        "endpoints": etcd.endpoints[0].partition(",")[0],
        "cacert": etcd.cacert,
        "cert": etcd.cert,
        "key": etcd.key,
    }
    return [f"--{name}={value}" for name, value in flags.items() if value]
