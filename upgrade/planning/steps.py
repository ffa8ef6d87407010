"""The steps of an upgrade and their order, as pure functions."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.notes import Note
from ..etcd.settings import EtcdAccess
from ..nodes import Node
from ..releases import is_release
from . import messages
from .inventory import Inventory
from .skew import API_SERVER


class UpgradeStep(NamedTuple):
    """One step of an upgrade, for a person or a script to carry out."""

    title: str
    # A shell command, or None if that depends on how the machines are managed.
    command: str | None = None
    # The node on which to run the command, or None to run it where the kubeconfig is.
    node: str | None = None


class StepOptions(NamedTuple):
    """The options of the plan that the steps' commands repeat, so that they act on what the plan checked."""

    kubeconfig: Path | None
    context: str | None
    crds: Sequence[str]
    backup: Path | None
    allow_pruning: bool
    etcd: EtcdAccess | None

    def cluster_command(self, *words: str) -> str:
        """Return a command line of kfork or kubectl, with the flags that select the cluster."""
        command = list(words)
        if self.kubeconfig:
            command += ["--kubeconfig", str(self.kubeconfig)]
        if self.context:
            command += ["--context", self.context]
        return shlex.join(command)

    def etcdctl_command(self, *words: str) -> str:
        """Return a command line of etcdctl, with the flags that reach the first endpoint. A snapshot takes only one."""
        flags: list[str] = []
        if etcd := self.etcd:
            endpoint = etcd.endpoints[0].partition(",")[0]
            values = {"endpoints": endpoint, "cacert": etcd.cacert, "cert": etcd.cert, "key": etcd.key}
            flags = [f"--{name}={value}" for name, value in values.items() if value]
        return shlex.join(("etcdctl", *flags, *words))

    def pruning_flags(self) -> list[str]:
        """Return the flags with which `kfork upgrade crds` accepts that fields are pruned."""
        flags = ["--backup", str(self.backup)] if self.backup else []
        if self.allow_pruning:
            flags.append("--allow-pruning")
        return flags


def upgrade_steps(inventory: Inventory, target: str, options: StepOptions) -> Iterator[UpgradeStep]:
    """Yield the steps that take a cluster to the release `target`. Nodes that run it already are left out."""
    yield _step(messages.STEP_BACK_UP_ETCD(), options.etcdctl_command("snapshot", "save", f"before-{target}.db"))
    crd_flags = [word for path in options.crds for word in ("-f", path)]
    if crd_flags:
        migrate = options.cluster_command("kfork", "upgrade", "crds", *crd_flags, *options.pruning_flags())
        yield _step(messages.STEP_MIGRATE_CRDS(), migrate)
    if inventory.shards:
        yield from _shard_steps(inventory.shards, options)
    else:
        yield from _kubeadm_steps(inventory, target, options)
    if crd_flags:
        apply = options.cluster_command("kubectl", "apply", "--server-side", "--force-conflicts", "-R", *crd_flags)
        yield _step(messages.STEP_APPLY_CRDS(), apply)


def _shard_steps(shards: Sequence[str], options: StepOptions) -> Iterator[UpgradeStep]:
    """Yield the steps for kcp's shards. The root shard is first, because the others wait for it as they start."""
    for name in sorted(shards, key=lambda name: (name != "root", name)):
        yield _step(messages.STEP_RESTART_SHARD(name=name))
        yield _step(messages.STEP_WAIT(name=name), options.cluster_command("kfork", "upgrade", "wait", "--shard", name))


def _kubeadm_steps(inventory: Inventory, target: str, options: StepOptions) -> Iterator[UpgradeStep]:
    """Yield the steps for each node, with the control-plane nodes first."""
    server_versions = {
        component.place: component.version for component in inventory.components if component.kind == API_SERVER
    }

    def server_is_upgraded(node: Node) -> bool:
        # If no API server's pod is seen on the node, its kubelet's version stands in.
        return is_release(server_versions.get(f"nodes/{node.name}", node.kubelet_version), target)

    nodes = sorted(inventory.nodes, key=lambda node: node.name)
    control_plane = [node for node in nodes if node.is_control_plane]
    workers = [node for node in nodes if not node.is_control_plane]
    if not control_plane and not is_release(inventory.version, target):
        yield _step(messages.STEP_UPGRADE_EXTERNAL_CONTROL_PLANE(target=target))
    # `kubeadm upgrade apply` uploads the cluster's configuration, once. On a second node it fails its own health check.
    needs_apply = not any(server_is_upgraded(node) for node in control_plane)
    for node in (*control_plane, *workers):
        if is_release(node.kubelet_version, target) and server_is_upgraded(node):
            continue
        if node.is_control_plane and needs_apply:
            command = shlex.join(("kubeadm", "upgrade", "apply", "-y", target))
            needs_apply = False
        else:
            command = "kubeadm upgrade node"
        yield _step(messages.STEP_UPGRADE_NODE(target=target, name=node.name), command, node.name)
        yield from _kubelet_steps(node.name, target, options)


def _kubelet_steps(name: str, target: str, options: StepOptions) -> Iterator[UpgradeStep]:
    """Yield the steps that replace the kubelet of the named node."""
    drain = options.cluster_command("kubectl", "drain", name, "--ignore-daemonsets")
    restart = "systemctl daemon-reload && systemctl restart kubelet"
    wait = options.cluster_command("kfork", "upgrade", "wait", name, "--version", target)
    yield _step(messages.STEP_DRAIN(name=name), drain)
    yield _step(messages.STEP_UPGRADE_KUBELET(target=target), restart, node=name)
    yield _step(messages.STEP_WAIT(name=name), wait)
    yield _step(messages.STEP_UNCORDON(name=name), options.cluster_command("kubectl", "uncordon", name))


def _step(title: Note, command: str | None = None, node: str | None = None) -> UpgradeStep:
    return UpgradeStep(str(title), command, node)
