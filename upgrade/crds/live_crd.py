"""Reading a CRD from the server."""

from typing import TypeVar

from ...kube.errors import ApiError
from .definitions import crd_path
from .retries import RetryingClient

_Shape = TypeVar("_Shape")


async def read_crd(server: RetryingClient, name: str, shape: type[_Shape]) -> _Shape | None:
    """Return the parts of a CRD that `shape` has, or None if the server shows that there is no such CRD."""
    try:
        return await server.request("GET", crd_path(name), shape)
    except ApiError as error:
        if error.proves_absent(name):
            return None
        raise
