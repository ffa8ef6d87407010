"""URL paths. Every name is quoted, so that none can reach another endpoint."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

from ..core.errors import KforkError

_CLUSTER_SUFFIX = re.compile(r"/clusters/([^/]+)/*$")


def segment(name: str) -> str:
    if name in ("", ".", ".."):
        raise KforkError(f"`{name}` can't be part of a URL", "Check the name.")
    return quote(name, safe=":*")


def cluster_url(server: str, cluster: str) -> str:
    """The URL of a logical cluster, given that of its shard or of a sibling."""
    return f"{_CLUSTER_SUFFIX.sub('', server).rstrip('/')}/clusters/{segment(cluster)}"


def cluster_of(server: str) -> str:
    """The logical cluster that a URL points at. Empty for plain Kubernetes."""
    return unquote(found[1]) if (found := _CLUSTER_SUFFIX.search(server)) else ""


def one_cluster_of(server: str) -> str:
    """The same, for work that a wildcard would not do for."""
    if (name := cluster_of(server)) == "*":
        raise KforkError("`*` is not one logical cluster", "Name a cluster, or use --all-clusters.")
    return name


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def api_path(api_version: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"/apis/{segment(group)}/{segment(version)}" if group else f"/api/{segment(version)}"


def resource_path(api_version: str, plural: str, namespace: str | None = None, name: str | None = None) -> str:
    collection = _collection_path(api_version, plural, namespace)
    return collection if name is None else f"{collection}/{segment(name)}"


@lru_cache(maxsize=256)
def _collection_path(api_version: str, plural: str, namespace: str | None) -> str:
    names = [*(("namespaces", namespace) if namespace else ()), plural]
    return "/".join([api_path(api_version), *map(segment, names)])
