"""What one logical cluster serves, arranged for resolving owner references and choosing watches."""

from collections.abc import Collection as Names
from collections.abc import Iterable
from dataclasses import replace

from ..core.errors import KforkError
from ..kube.client import Client
from ..kube.discovery import Discovery, Resource, discover
from ..kube.metadata import OwnerReference
from ..kube.paths import group_of
from .definitions import CRDS, crd_names, resources_of
from .model import Answer, Node, Owner, Standing, owner_group, spellings

API_BINDINGS = "apibindings.apis.kcp.io"
LOGICAL_CLUSTERS = "logicalclusters.core.kcp.io"
_NEEDED_VERBS = frozenset(("list", "watch", "delete"))
# Events expire by themselves. Metrics store nothing, and their servers are often down.
_ALWAYS_IGNORED = ("events", "events.k8s.io", "metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io")
_DISCOVERY_PATIENCE_SECONDS = 10


class Kinds:
    """`ignored` holds the names of resources and groups that are never listed. They can still be owners."""

    def __init__(
        self,
        found: Discovery,
        ignored: Names[str] = (),
        earlier: "Kinds | None" = None,
        unserved: Iterable[Resource] = (),
    ) -> None:
        self.ignored = frozenset((*ignored, *_ALWAYS_IGNORED))
        self._failed = found.failures
        # A version whose discovery fails keeps what it had, and its group keeps its order of preference.
        troubled = set(map(group_of, found.failures))
        kept = [
            resource
            for resource in (earlier.resources if earlier else ())
            if resource.group in troubled and (resource.api_version in found.failures or resource in found.resources)
        ]
        self.resources: list[Resource] = list(dict.fromkeys([*kept, *found.resources]))
        self.failures = {
            version: cause for version, cause in found.failures.items() if group_of(version) not in self.ignored
        }
        skipped = {resource.name for resource in self.resources if _is_among(resource, self.ignored)}
        # Each in every version, the preferred one first.
        self._by_kind: dict[tuple[str, str], list[Resource]] = {}
        self.collected: dict[str, list[Resource]] = {}
        for resource in self.resources:
            for spelling in spellings(resource):
                self._by_kind.setdefault((resource.group, spelling), []).append(resource)
            if resource.verbs >= _NEEDED_VERBS and resource.name not in skipped:
                self.collected.setdefault(resource.name, []).append(resource)
        # CRDs that serve no version now. Their objects are still stored.
        self.unserved = [resource for resource in unserved if not _is_among(resource, self.ignored)]

    def differs_from(self, other: "Kinds | None") -> bool:
        return other is None or (set(self.resources), self._failed.keys()) != (
            set(other.resources),
            other._failed.keys(),
        )

    def knows(self, name: str) -> bool:
        """Whether this resource or group is served, or may be."""
        return bool(self._failed) or any(_is_among(resource, (name,)) for resource in self.resources)

    def resource_of(self, node: Node) -> Resource:
        if node.collection.name not in self.collected:
            raise KforkError(f"this cluster does not serve {node.collection.name}", "Check its CRD or APIBinding.")
        return self.collected[node.collection.name][0]

    def locate(self, reference: OwnerReference, dependent: Node) -> Owner | Answer:
        """Where to read an owner, or why that can't be done."""
        group = owner_group(reference)
        versions = self._by_kind.get((group, reference.kind), [])
        failed = [version for version in self._failed if group_of(version) == group]
        if reference.api_version in failed or (failed and not versions):
            return Answer(Standing.UNREADABLE, f"can't be read: the discovery of {', '.join(failed)} fails")
        if not versions:
            group = group_of(reference.api_version) or "the core group"
            return Answer(Standing.UNKNOWN, f"can't be looked up: no version of {group} has that kind")
        resource = next((r for r in versions if r.api_version == reference.api_version), versions[0])
        if resource.namespaced and not dependent.namespace:
            return Answer(Standing.INVALID, "is namespaced, and can't own a cluster-scoped object")
        return Owner(resource, dependent.namespace if resource.namespaced else "", reference.name, reference.uid)


async def read_kinds(
    client: Client,
    ignored: Names[str] = (),
    earlier: Kinds | None = None,
    crds: Names[str] | None = None,
    groups: Iterable[str] = (),
) -> Kinds:
    """Discovery, and what it lacks of the CRDs named in `crds`. With None, those are listed live.

    `groups` are known to exist, so an answer that has nothing beside one of them is empty rather than true.
    """
    client = replace(client, patience=_DISCOVERY_PATIENCE_SECONDS)
    found = await discover(client)
    versions = (*(resource.api_version for resource in found.resources), *found.failures)
    if empty := set(map(_root, groups)) - {_root(group_of(version)) for version in versions}:
        raise KforkError(f"{client.server}{min(empty)} shows no API", "Check the server.")
    shown = {resource.name for resource in found.resources}
    if crds is None:
        crds = await crd_names(client, served=CRDS in shown)
    # The CRD of a bound API is named after a UID.
    served, unserved = await resources_of(client, [name for name in crds if "." in name and name not in shown])
    found.resources += served
    return Kinds(found, ignored, earlier, unserved)


def _is_among(resource: Resource, names: Iterable[str]) -> bool:
    return any(name == resource.group or resource.is_called(name) for name in names)


def _root(group: str) -> str:
    return "/apis" if group else "/api"
