"""Reading kcp's Workspace objects, each of which leads from a logical cluster to one below it."""

from http import HTTPStatus

from msgspec import Raw, Struct

from ...kube.client import Client
from ...kube.errors import ApiError
from ...kube.metadata import PartialObject
from ...kube.paths import resource_path

# Until a workspace is past these, it has no logical cluster or turns its users away.
_EARLY_PHASES = ("", "Scheduling", "Initializing")


class _Spec(Struct, frozen=True):
    """A Workspace's `spec`."""

    cluster: str = ""
    # Set if it only leads to a cluster elsewhere, which it does not hold.
    mount: Raw = Raw()


class _Status(Struct, frozen=True):
    """A Workspace's `status`."""

    phase: str = ""


class Workspace(PartialObject, frozen=True):
    """A Workspace, decoded far enough to find its logical cluster."""

    spec: _Spec = _Spec()
    status: _Status = _Status()

    @property
    def can_be_entered(self) -> bool:
        """Whether it has a logical cluster of its own that has been set up."""
        return bool(self.spec.cluster) and not self.spec.mount and self.status.phase not in _EARLY_PHASES


def workspace_path(name: str | None = None) -> str:
    """Return the URL path of a Workspace, or without `name` of all."""
    return resource_path("tenancy.kcp.io/v1alpha1", "workspaces", name=name)


async def list_workspaces(client: Client) -> list[Workspace]:
    """List the workspaces right below a cluster. One that does not serve them has none."""
    try:
        return [item async for page in client.pages(workspace_path(), Workspace) for item in page.items or ()]
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return []
        raise
