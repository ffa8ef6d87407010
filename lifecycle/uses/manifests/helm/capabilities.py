"""What `.Capabilities` says on a cluster of the target release."""

import re

from .....kube.paths import group_of
from ....assessment import TargetRelease
from ....catalog.model import ApiKind
from .values import ClusterText, Record, Symbol, Unknown

API_VERSIONS = Unknown(Symbol(".Capabilities.APIVersions"))
_API = re.compile(r"(?P<api_version>(?:[^/]+/)??v[0-9]\w*)(?:/(?P<kind>\w+))?")


def capabilities(target: TargetRelease) -> Record:
    """Return the value of `.Capabilities`."""
    minor = target.release.minor
    version = ClusterText(f"v1.{minor}.0")
    parts = Record({"Version": version, "GitVersion": version, "Major": ClusterText(1), "Minor": ClusterText(minor)})
    return Record({"KubeVersion": parts, "APIVersions": API_VERSIONS})


def has_api(target: TargetRelease, name: str) -> bool | None:
    """Answer `APIVersions.Has` for `GROUP/VERSION` or `GROUP/VERSION/KIND`. Return None if clusters differ in it."""
    api = _API.fullmatch(name)
    if api is None or group_of(api["api_version"]) not in target.catalog.groups:
        return None
    served = [resource for resource in target.release.served if resource.api_version == api["api_version"]]
    if api["kind"]:
        # Helm also lists the kinds of subresources, and the catalog does not say which versions have those.
        if served and any(key.kind == api["kind"] for key in target.catalog.non_resources):
            return None
        served = [resource for resource in served if resource.key == ApiKind(api["api_version"], api["kind"])]
    if any(resource.is_default for resource in served):
        return True
    return None if served else False
