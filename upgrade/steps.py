"""The order of an upgrade, as a pure function. What is at the target already is left out."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .nodes import Node
from .skew import SERVER, is_release
from .survey import Running


class Step(NamedTuple):
    title: str
    # None where that depends on how the machines are run.
    command: str | None = None
    # The node on which to run it, if not wherever the kubeconfig is.
    node: str | None = None


class Commands(NamedTuple):
    """The arguments that the commands need to reach what the plan looked at."""

    connection: Sequence[str]
    crds: Sequence[str]
    etcd: Sequence[str]
    # The flags that accept pruning.
    pruning: Sequence[str]

    def line(self, *words: str) -> str:
        return shlex.join((*words, *self.connection))


def order(running: Running, target: str, commands: Commands) -> Iterator[Step]:
    snapshot = shlex.join(("etcdctl", *commands.etcd, "snapshot", "save", f"before-{target}.db"))
    yield Step("Back etcd up", snapshot)
    files = [word for path in commands.crds for word in ("-f", path)]
    if files:
        title = "Migrate the CRDs' objects before anything is scaled down, while the old conversion webhooks run"
        yield Step(title, commands.line("kfork", "upgrade", "crds", *files, *commands.pruning))
    for shard in sorted(running.shards, key=lambda name: (name != "root", name)):
        yield Step(f"Restart the shard {shard} on the new release")
        yield Step(f"Wait for {shard}", commands.line("kfork", "upgrade", "wait", "--shard", shard))
    if not running.shards:
        yield from _nodes(running, target, commands)
    if files:
        yield Step(
            "Apply the new CRDs, and then their controllers",
            commands.line("kubectl", "apply", "--server-side", "--force-conflicts", "-R", *files),
        )


def _nodes(running: Running, target: str, commands: Commands) -> Iterator[Step]:
    servers = {c.place.removeprefix("nodes/"): c.version for c in running.components if c.kind == SERVER}
    nodes = sorted(running.nodes, key=lambda node: (not node.is_control_plane, node.name))
    planes = [node for node in nodes if node.is_control_plane]
    # `apply` uploads the cluster's configuration, once. On a second node it fails its own health check.
    is_applied = any(is_release(servers.get(node.name, node.kubelet), target) for node in planes)
    if not planes and not is_release(running.version, target):
        yield Step(f"Upgrade the control plane to {target}; none of it runs on a node, so not with kubeadm")
    for node in nodes:
        if is_release(node.kubelet, target) and is_release(servers.get(node.name, node.kubelet), target):
            continue
        is_first = node.is_control_plane and not is_applied
        is_applied |= is_first
        upgrade = shlex.join(("kubeadm", "upgrade", "apply", "-y", target)) if is_first else "kubeadm upgrade node"
        yield Step(f"Install kubeadm {target}, and upgrade {node.name}", upgrade, node.name)
        yield from _kubelet(node, target, commands)


def _kubelet(node: Node, target: str, commands: Commands) -> Iterator[Step]:
    name = node.name
    yield Step(f"Drain {name}", commands.line("kubectl", "drain", name, "--ignore-daemonsets"))
    yield Step(
        f"Install kubelet {target}, and restart it", "systemctl daemon-reload && systemctl restart kubelet", name
    )
    yield Step(f"Wait for {name}", commands.line("kfork", "upgrade", "wait", name, "--version", target))
    yield Step(f"Let pods onto {name} again", commands.line("kubectl", "uncordon", name))
