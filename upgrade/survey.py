"""What runs in a cluster, and the state of its etcd. Nothing here changes anything."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from prometheus_client.parser import text_string_to_metric_families

from ..core.findings import Finding, Severity
from ..kube.client import Client
from ..kube.errors import ApiError
from ..kube.paths import resource_path
from ..kube.shards import shard_clients
from ..lifecycle.target import Target
from .crds.definitions import Crd, crd_path
from .etcd.gateway import EtcdAccess, EtcdError, open_gateways
from .etcd.health import look, own_status, version_of
from .nodes import Node, list_nodes
from .skew import SERVER, Component, version_in

_COMPONENTS = (SERVER, "kube-controller-manager", "kube-scheduler", "kube-proxy")
_REQUESTED = "apiserver_requested_deprecated_apis"
# Before this, a promoted member can come back as a learner in 3.6, to which kubeadm 1.34 moves.
_SAFE_ETCD = (3, 5, 24)


class Running(NamedTuple):
    version: str
    components: list[Component]
    nodes: list[Node]
    shards: list[str]


class EtcdMember(NamedTuple):
    name: str
    id: str
    learner: bool
    version: str | None


class _Version(Struct, rename="camel"):
    git_version: str
    minor: str = ""


class _Container(Struct):
    name: str = ""
    image: str = ""


class _PodSpec(Struct, rename="camel"):
    node_name: str = ""
    containers: list[_Container] = []


class _Pod(Struct):
    spec: _PodSpec


async def find_running(client: Client) -> Running:
    told = await client.get("/version", _Version)
    # A fork that was built without its tags may still know its minor release.
    version = told.git_version if version_in(told.git_version) or not told.minor else f"v1.{told.minor.rstrip('+')}"
    components = [Component(SERVER, client.server, version)]
    try:
        nodes = await list_nodes(client)
    except ApiError as error:
        if error.status != 404:
            raise
        return Running(version, components, [], list(await shard_clients(client)))
    components += (Component("kubelet", f"nodes/{node.name}", node.kubelet) for node in nodes)
    async for page in client.pages(resource_path("v1", "pods", "kube-system"), _Pod):
        for pod in (pod.spec for pod in page.items or () if pod.spec.node_name):
            for container in (container for container in pod.containers if container.name in _COMPONENTS):
                tag = container.image.partition("@")[0].rpartition("/")[2].partition(":")[2]
                components.append(Component(container.name, f"nodes/{pod.node_name}", tag))
    return Running(version, components, nodes, [])


async def requested_apis(client: Client, target: Target) -> list[Finding]:
    """Clients that only read leave no mark on objects, but the server counts their requests."""
    answer = await client.send("GET", "/metrics", accept="text/plain")
    if answer.status != 200:
        said = f"It gives {answer.status}, so clients that only read a removed API are not seen."
        return [Finding("requests-unchecked", "warning", "/metrics", None, said)]
    lines = [line for line in answer.body.decode(errors="replace").split("\n") if line.startswith(_REQUESTED)]
    samples = [sample for family in text_string_to_metric_families("\n".join(lines)) for sample in family.samples]
    asked = {
        (f"{s.labels.get('group')}/{s.labels.get('version')}".lstrip("/"), s.labels.get("resource")) for s in samples
    }
    findings: list[Finding] = []
    for kind in (kind for kinds in target.troubled.values() for kind in kinds):
        verdict = target.judge(kind.key)
        if (kind.api_version, kind.resource) in asked and verdict and verdict.severity == "error":
            said = f"A client has asked for this since the server started. {verdict.message}"
            details = {"apiVersion": kind.api_version, "kind": kind.kind}
            findings.append(Finding("unserved-api-requested", "warning", kind.resource, None, said, details))
    return findings


async def old_stored_versions(client: Client) -> list[Finding]:
    return [
        Finding("old-stored-versions", "note", crd.metadata.name, None, _stored_in(crd))
        async for page in client.pages(crd_path(), Crd, size=50)
        for crd in page.items or ()
        if len(crd.stored) > 1
    ]


def _stored_in(crd: Crd) -> str:
    return f"It is stored as {' and '.join(crd.stored)}. Give -f with the new CRDs to see whether they drop one."


async def etcd_state(client: Client, access: EtcdAccess | None, minor: int) -> tuple[list[EtcdMember], list[Finding]]:
    findings: list[Finding] = []

    def add(rule: str, severity: Severity, said: str) -> None:
        findings.append(Finding(rule, severity, "etcd", None, said))

    if access is None:
        if (status := (await client.send("GET", "/readyz/etcd", accept="*/*")).status) >= 500:
            add("etcd-unhealthy", "error", f"The API server's check of etcd gives {status}.")
        add("etcd-unchecked", "warning", "Its members and their versions were not looked at. Give --endpoint.")
        return [], findings
    members: list[EtcdMember] = []
    async with open_gateways(access) as gateways:
        try:
            view = await look(gateways)
        except EtcdError as error:
            add("etcd-unhealthy", "error", f"{error.cause}. {error.hint}")
            return [], findings
        for alarm in view.alarms:
            add("etcd-unhealthy", "error", f"It has the alarm {alarm}.")
        for member in view.members:
            if member.is_learner:
                add("etcd-learner", "error", f"It has the learner {member}. Finish its join, or remove it.")
            try:
                is_asked = member.number == view.status.header.member_id
                own = view.status if is_asked else await own_status(view.voter, member)
            except EtcdError as error:
                add("etcd-unhealthy", "error", f"{member} does not answer: {error.cause}.")
                own = None
            for severity, said in judge_etcd_version(version_of(own), minor) if own else ():
                add("etcd-version", severity, f"{member.name} is {own and own.version}. {said}")
            members.append(EtcdMember(member.name, member.id, member.is_learner, own and own.version))
    return members, findings


def judge_etcd_version(version: tuple[int, ...], minor: int) -> Iterator[tuple[Severity, str]]:
    safe = ".".join(map(str, _SAFE_ETCD))
    if (3, 5) <= version < _SAFE_ETCD:
        said = f"Upgrade to {safe} before 3.6, where members that were once promoted can become learners again."
        yield "error" if minor >= 34 else "warning", said
    elif version < (3, 5):
        yield "warning", f"etcd can't skip a minor release: the way to 3.6 leads through {safe}."
