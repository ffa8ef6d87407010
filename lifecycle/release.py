"""Release numbers, and the order of API versions."""

import re
from typing import NamedTuple

from ..core.errors import KforkError

_RELEASE = re.compile(r"(?:kubernetes-)?v?[01]\.(\d{1,3})(?:\.\d+(?:[-+][\w.+-]+)?|\+)?", re.ASCII | re.IGNORECASE)
_API_VERSION = re.compile(r"v(\d+)(?:(alpha|beta)(\d+))?")


def minor_of(name: str) -> int:
    """32 for `1.32`, for the tag `v1.32.3`, and for the libraries' tag `v0.32.3`."""
    if found := _RELEASE.fullmatch(name.strip()):
        return int(found[1])
    raise KforkError(f"`{name}` is not a Kubernetes release", "Write it as 1.32, v1.32.3 or v0.32.3.")


def release_name(minor: int) -> str:
    return f"1.{minor}"


class Maturity(NamedTuple):
    """Sorts as Kubernetes does: alpha, beta, then generally available, and by number within each."""

    level: int
    major: int
    number: int


ALPHA, BETA, GA = 0, 1, 2


def maturity(api_version: str) -> Maturity | None:
    if found := _API_VERSION.fullmatch(version_of(api_version)):
        return Maturity({"alpha": ALPHA, "beta": BETA, None: GA}[found[2]], int(found[1]), int(found[3] or 0))
    return None


def version_of(api_version: str) -> str:
    return api_version.rpartition("/")[2]


def join(group: str, version: str) -> str:
    return f"{group}/{version}" if group else version
