"""Nodes, as far as an upgrade reads them."""

from msgspec import Struct, field

from ..kube.client import Client
from ..kube.paths import resource_path

_ROLES = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
_NO_NETWORK = "container runtime network not ready"


class _Meta(Struct):
    name: str
    labels: dict[str, str] = {}


class _Condition(Struct):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""


class _Info(Struct, rename="camel"):
    kubelet_version: str = ""


class _Status(Struct, rename="camel"):
    conditions: list[_Condition] | None = None
    node_info: _Info = field(default_factory=_Info)


class Node(Struct):
    metadata: _Meta
    status: _Status = field(default_factory=_Status)

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def kubelet(self) -> str:
        return self.status.node_info.kubelet_version

    @property
    def is_control_plane(self) -> bool:
        return any(role in self.metadata.labels for role in _ROLES)

    def why_not_ready(self, *, ignore_network: bool = False) -> str | None:
        ready = next((condition for condition in self.status.conditions or () if condition.type == "Ready"), None)
        if ready is None:
            return "it has no Ready condition, so its kubelet has not reported"
        # Several complaints come in brackets.
        if ready.status == "True" or (
            ignore_network and ready.status == "False" and ready.message.startswith(_NO_NETWORK)
        ):
            return None
        return ": ".join(filter(None, (f"Ready is {ready.status}", ready.reason, ready.message)))


async def list_nodes(client: Client) -> list[Node]:
    return [node async for page in client.pages(resource_path("v1", "nodes"), Node) for node in page.items or ()]
