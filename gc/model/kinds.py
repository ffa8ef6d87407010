"""What one logical cluster serves, arranged for resolving owner references and choosing watches."""

from collections.abc import Iterable, Sequence

from ...kube.metadata import OwnerReference
from ...kube.paths import group_of
from ...kube.resources import Discovery, Resource
from . import messages
from .objects import ObjectNode, OwnerAddress, OwnerLookup, OwnerState, kind_spellings, owner_group
from .scope import Scope, is_among

_NEEDED_VERBS = frozenset(("list", "watch", "delete"))


class ServedKinds:
    """The result of one discovery of a cluster's APIs."""

    def __init__(
        self,
        discovery: Discovery,
        scope: Scope,
        previous: "ServedKinds | None" = None,
        unserved: Iterable[Resource] = (),
    ) -> None:
        """Index a discovery, filling in from the `previous` one where it failed."""
        self.scope = scope
        # By group version, why its discovery failed, in scope or not.
        self.all_failures = discovery.failures
        self._all_unserved = list(unserved)
        # By group version, the HTTP status of each failure that had one.
        self.failure_statuses = discovery.failure_statuses
        # Every version of every resource. Within a group, the preferred version comes first.
        self.resources = list(dict.fromkeys([*_carried_over(previous, discovery), *discovery.resources]))
        # The resources of the CRDs that serve no version. Their objects are still stored.
        self.unserved = [resource for resource in self._all_unserved if scope.includes([resource])]
        self._by_kind: dict[tuple[str, str], list[Resource]] = {}
        by_name: dict[str, list[Resource]] = {}
        for resource in self.resources:
            for spelling in kind_spellings(resource):
                self._by_kind.setdefault((resource.group, spelling), []).append(resource)
            if resource.verbs >= _NEEDED_VERBS:
                by_name.setdefault(resource.name, []).append(resource)
        # By name, the versions of each resource that is watched and collected, the preferred one first.
        self.collected = {name: versions for name, versions in by_name.items() if scope.includes(versions)}
        groups = {versions[0].group for versions in self.collected.values()} if scope.only else set[str]()
        # By group version, why its discovery failed. Groups that are out of scope are left out.
        self.failures = {
            version: cause
            for version, cause in discovery.failures.items()
            if scope.may_include_group(group_of(version)) or group_of(version) in groups
        }

    def with_scope(self, scope: Scope) -> "ServedKinds":
        """Return the same discovery, seen with another scope."""
        discovery = Discovery(self.resources, self.all_failures, self.failure_statuses)
        return ServedKinds(discovery, scope, unserved=self._all_unserved)

    def differs_from(self, other: "ServedKinds | None") -> bool:
        """Return whether the other discovery has other resources, or failed for other group versions."""
        if other is None:
            return True
        return set(self.resources) != set(other.resources) or self.all_failures.keys() != other.all_failures.keys()

    def may_serve(self, name: str) -> bool:
        """Return whether a resource or group of this name is served, or may be because discovery is incomplete."""
        return bool(self.all_failures) or any(is_among(resource, (name,)) for resource in self.resources)

    def collects(self, name: str) -> bool:
        """Return whether a resource or group of this name is collected."""
        return any(is_among(resource, (name,)) for versions in self.collected.values() for resource in versions)

    def resource_called(self, kind: str) -> Resource:
        """Return the preferred version of the one resource that a name means. The core group wins over all others."""
        return resource_called(kind, self.resources, list(self.failures))

    def resource_of(self, node: ObjectNode) -> Resource:
        """Return the preferred version of an object's resource. Raise an error if that is not collected."""
        if node.collection.name not in self.collected:
            raise messages.RESOURCE_NOT_SERVED(resource=node.collection.name)
        return self.collected[node.collection.name][0]

    def locate_owner(self, reference: OwnerReference, namespace: str) -> OwnerAddress | OwnerLookup:
        """Return where to read the owner that a reference held in `namespace` means, or why it can't be read anywhere.

        A reference to a version that is not served resolves to the preferred one.
        """
        group = owner_group(reference)
        versions = self._by_kind.get((group, reference.kind), [])
        failed = [version for version in self.all_failures if group_of(version) == group]
        if reference.api_version in failed or (failed and not versions):
            return OwnerLookup(OwnerState.UNREADABLE, messages.OWNER_DISCOVERY_FAILS(versions=failed))
        if not versions:
            named_group = group_of(reference.api_version)
            why = messages.OWNER_KIND_UNKNOWN(group=named_group) if named_group else messages.OWNER_CORE_KIND_UNKNOWN()
            return OwnerLookup(OwnerState.UNKNOWN, why)
        resource = next((version for version in versions if version.api_version == reference.api_version), versions[0])
        if resource.namespaced and not namespace:
            return OwnerLookup(OwnerState.INVALID, messages.OWNER_NAMESPACED())
        return OwnerAddress(resource, namespace if resource.namespaced else "", reference.name, reference.uid)


def _carried_over(previous: ServedKinds | None, discovery: Discovery) -> list[Resource]:
    """Return the resources to take over from the previous discovery, for the groups in which this one failed.

    A version that fails keeps the resources that it had, and its group keeps its order of preference.
    """
    if previous is None:
        return []
    failing_groups = set(map(group_of, discovery.failures))
    return [
        resource
        for resource in previous.resources
        if resource.group in failing_groups
        and (resource.api_version in discovery.failures or resource in discovery.resources)
    ]


def resource_called(kind: str, resources: Iterable[Resource], failed_versions: Sequence[str] = ()) -> Resource:
    """Return the first version of the one resource that a name means, as for kubectl. Raise an error otherwise."""
    matches: dict[str, Resource] = {}
    for resource in resources:
        if resource.matches_name(kind):
            matches.setdefault(resource.name, resource)
    if not matches and failed_versions:
        raise messages.KIND_NOT_DISCOVERED(kind=kind, versions=failed_versions)
    if not matches:
        raise messages.KIND_NOT_SERVED(kind=kind)
    first, *others = matches.values()
    if others and first.group:
        raise messages.KIND_AMBIGUOUS(kind=kind, resources=" or ".join(matches))
    return first


def split_object_name(kind_and_name: str) -> tuple[str, str]:
    """Return the two parts of KIND/NAME. Raise an error if one is missing."""
    kind, _, name = kind_and_name.partition("/")
    if not kind or not name:
        raise messages.NOT_AN_OBJECT_NAME(kind=kind)
    return kind, name
