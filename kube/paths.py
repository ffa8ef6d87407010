"""Building and reading the URL paths of Kubernetes and kcp.

Every name is percent-encoded, so that no name can reach another endpoint.
"""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

from . import messages

_CLUSTER_SUFFIX = re.compile(r"/clusters/([^/]+)/*$")


def segment(name: str) -> str:
    """Encode a name as one segment of a path. Raise an error for an empty name, `.` and `..`."""
    if name in ("", ".", ".."):
        raise messages.URL_SEGMENT_INVALID(name=name)
    return quote(name, safe=":*")


def shard_url(server: str) -> str:
    """Return the URL of a shard or of the front proxy, given that or the URL of a logical cluster there."""
    return _CLUSTER_SUFFIX.sub("", server).rstrip("/")


def cluster_url(server: str, cluster: str) -> str:
    """Return the URL of a logical cluster, given the URL of its shard or of another logical cluster there."""
    return f"{shard_url(server)}/clusters/{segment(cluster)}"


def cluster_of(server: str) -> str:
    """Return the logical cluster that a URL points at, or an empty string for plain Kubernetes."""
    found = _CLUSTER_SUFFIX.search(server)
    return unquote(found[1]) if found else ""


def require_single_cluster(server: str) -> str:
    """Return the logical cluster that a URL points at, like `cluster_of`, but raise an error for the wildcard `*`."""
    name = cluster_of(server)
    if name == "*":
        raise messages.WILDCARD_NOT_A_CLUSTER()
    return name


def group_of(api_version: str) -> str:
    """Return the group of an API version: `apps` for apps/v1, and an empty string for v1."""
    return api_version.rpartition("/")[0]


def api_path(api_version: str) -> str:
    """Return the path under which an API version is served, such as /apis/apps/v1 or /api/v1."""
    group, _, version = api_version.rpartition("/")
    return f"/apis/{segment(group)}/{segment(version)}" if group else f"/api/{segment(version)}"


def resource_path(api_version: str, plural: str, namespace: str | None = None, name: str | None = None) -> str:
    """Return the path of an object, or without `name` that of its collection."""
    collection = _collection_path(api_version, plural, namespace)
    return collection if name is None else f"{collection}/{segment(name)}"


@lru_cache(maxsize=256)
def _collection_path(api_version: str, plural: str, namespace: str | None) -> str:
    if namespace:
        return f"{api_path(api_version)}/namespaces/{segment(namespace)}/{segment(plural)}"
    return f"{api_path(api_version)}/{segment(plural)}"
