"""Version numbers: the one parser of Kubernetes versions, and the release tags of any project."""

import re
from typing import NamedTuple

from . import messages

_KUBERNETES = re.compile(
    r"(?:kubernetes-)?v?[01]\.(?P<minor>\d{1,3})"
    r"(?:\.(?P<patch>\d+)(?P<suffix>(?:-(?P<prerelease>(?:alpha|beta|rc)\.?\d*))?(?:[-+_.][\w.+-]*)?)|[-+_][\w.+-]*)?",
    re.ASCII | re.IGNORECASE,
)

# An upstream release tag of any project, such as v2.1.0 or release-1.4-rc.1. A fork's own tags, such as v1.4.4-k3s1,
# add a suffix and so do not match.
RELEASE_TAG = re.compile(r"(?P<prefix>\D*)(?P<version>\d+(?:\.\d+){1,2})(?:-(?:alpha|beta|rc)\.?\d+)?")


class KubernetesVersion(NamedTuple):
    """A release of Kubernetes 1.x. For v1.32.3-rc.1+k3s1, the fields are 32, 3, "rc.1" and "-rc.1+k3s1"."""

    minor: int
    # None if only the minor release is named.
    patch: int | None = None
    prerelease: str | None = None
    suffix: str = ""

    @property
    def tag(self) -> str:
        """The upstream tag, without a distribution's suffix: v1.32.3-rc.1, or v1.32 if there is no patch number."""
        patch = "" if self.patch is None else f".{self.patch}"
        prerelease = f"-{self.prerelease}" if self.prerelease else ""
        return f"v1.{self.minor}{patch}{prerelease}"


def parse_version(text: str) -> KubernetesVersion | None:
    """Parse a Kubernetes version, or return None.

    It takes 1.32, the tags v1.32.3 and kubernetes-1.32.3, the libraries' tag v0.32.3, and what distributions report,
    such as 1.32+, v1.32.3+k3s1 and v1.32.3_k3s1.
    """
    found = _KUBERNETES.fullmatch(text.strip())
    if found is None:
        return None
    patch = int(found["patch"]) if found["patch"] else None
    return KubernetesVersion(int(found["minor"]), patch, found["prerelease"], found["suffix"] or "")


def require_version(text: str) -> KubernetesVersion:
    """Parse a Kubernetes version that the user gave, or raise an error that shows how to write one."""
    version = parse_version(text)
    if version is None:
        raise messages.INVALID_VERSION(text=text)
    return version


def release_name(minor: int) -> str:
    """Return the name of a minor release, such as 1.32."""
    return f"1.{minor}"
