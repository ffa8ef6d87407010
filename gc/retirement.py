"""Which watched versions the API catalog says are going away."""

from functools import cache

from ..kube.discovery import Resource
from ..lifecycle.catalog import shipped
from ..lifecycle.model import ApiKind
from ..lifecycle.target import Target


@cache
def _newest() -> Target:
    catalog = shipped()
    return Target(catalog, catalog.releases[max(catalog.releases)])


def going_away(resource: Resource) -> str | None:
    key, newest = ApiKind(resource.api_version, resource.kind), _newest()
    seen, verdict = newest.catalog.history.get(key), newest.judge(key)
    if not seen or not verdict:
        return None
    return verdict.message if verdict.severity == "error" or seen[max(seen)].removed else None
