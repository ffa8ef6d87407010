"""Finding out which components run in a cluster, and at which versions."""

from typing import NamedTuple

from msgspec import Struct

from ...kube.client import Client
from ...kube.errors import ApiError
from ...kube.paths import resource_path
from ...kube.shards import shard_clients
from ..nodes import Node, list_nodes
from ..releases import parse_reported_version
from .skew import API_SERVER, Component

# The components that run as containers of these names in kube-system.
_POD_COMPONENTS = (API_SERVER, "kube-controller-manager", "kube-scheduler", "kube-proxy")


class Inventory(NamedTuple):
    """What runs in a cluster. Kubernetes has nodes, and kcp has shards."""

    # The version of the API server that responded.
    version: str
    components: list[Component]
    nodes: list[Node]
    shards: list[str]


class _VersionInfo(Struct, rename="camel"):
    """The body of /version."""

    git_version: str
    minor: str = ""


class _Container(Struct):
    """A container of a Pod."""

    name: str = ""
    image: str = ""


class _PodSpec(Struct, rename="camel"):
    """A Pod's `spec`."""

    node_name: str = ""
    containers: list[_Container] = []


class _Pod(Struct):
    """A Pod, of which only the node and the containers are decoded."""

    spec: _PodSpec


async def read_inventory(client: Client) -> Inventory:
    """Read the versions of the API server, the kubelets and the system pods. For kcp, list its shards instead."""
    version = await _read_server_version(client)
    components = [Component(API_SERVER, client.server, version)]
    try:
        nodes = await list_nodes(client)
    except ApiError as error:
        if error.status != 404:
            raise
        # A server without the Node API is taken to be kcp.
        return Inventory(version, components, nodes=[], shards=list(await shard_clients(client)))
    components += (Component("kubelet", f"nodes/{node.name}", node.kubelet_version) for node in nodes)
    async for page in client.pages(resource_path("v1", "pods", "kube-system"), _Pod):
        for pod in page.items or ():
            components += _components_of(pod.spec)
    return Inventory(version, components, nodes, shards=[])


async def _read_server_version(client: Client) -> str:
    info = await client.get("/version", _VersionInfo)
    # A fork that was built without its tags may still know its minor release.
    if parse_reported_version(info.git_version) is None and info.minor:
        return f"v1.{info.minor.rstrip('+')}"
    return info.git_version


def _components_of(pod: _PodSpec) -> list[Component]:
    """Return the components that a pod runs, with their image tags as versions. An unscheduled pod runs none."""
    if not pod.node_name:
        return []
    return [
        Component(container.name, f"nodes/{pod.node_name}", _image_tag(container.image))
        for container in pod.containers
        if container.name in _POD_COMPONENTS
    ]


def _image_tag(image: str) -> str:
    """Return the tag of `[HOST[:PORT]/]NAME[:TAG][@DIGEST]`, or an empty string if it has none."""
    without_digest = image.partition("@")[0]
    name_and_tag = without_digest.rpartition("/")[2]
    return name_and_tag.partition(":")[2]
