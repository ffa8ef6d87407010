"""What one logical cluster serves, arranged for resolving owner references and choosing watches."""

from collections.abc import Iterable

from ...kube.metadata import OwnerReference
from ...kube.paths import group_of
from ...kube.resources import Discovery, Resource
from . import messages
from .objects import ObjectNode, OwnerAddress, OwnerLookup, OwnerState, kind_spellings, owner_group

_NEEDED_VERBS = frozenset(("list", "watch", "delete"))
# Events expire by themselves. Metrics store nothing, and their servers are often down.
_ALWAYS_IGNORED = ("events", "events.k8s.io", "metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io")


class ServedKinds:
    """The result of one discovery of a cluster's APIs."""

    def __init__(
        self,
        discovery: Discovery,
        ignore: Iterable[str] = (),
        previous: "ServedKinds | None" = None,
        unserved: Iterable[Resource] = (),
    ) -> None:
        """Index a discovery, filling in from the `previous` one where it failed.

        `ignore` names the resources and groups that are never listed. Their objects can still be owners.
        """
        ignored = frozenset((*ignore, *_ALWAYS_IGNORED))
        self._all_failures = discovery.failures
        # By group version, why its discovery failed. Ignored groups are left out.
        self.failures = {
            version: cause for version, cause in discovery.failures.items() if group_of(version) not in ignored
        }
        # By group version, the HTTP status of each failure that had one.
        self.failure_statuses = discovery.failure_statuses
        # Every version of every resource. Within a group, the preferred version comes first.
        self.resources = list(dict.fromkeys([*_carried_over(previous, discovery), *discovery.resources]))
        # The resources of the CRDs that serve no version. Their objects are still stored.
        self.unserved = [resource for resource in unserved if not _is_among(resource, ignored)]
        # By name, the versions of each resource that is watched and collected, the preferred one first.
        self.collected: dict[str, list[Resource]] = {}
        self._by_kind: dict[tuple[str, str], list[Resource]] = {}
        ignored_names = {resource.name for resource in self.resources if _is_among(resource, ignored)}
        for resource in self.resources:
            for spelling in kind_spellings(resource):
                self._by_kind.setdefault((resource.group, spelling), []).append(resource)
            if resource.verbs >= _NEEDED_VERBS and resource.name not in ignored_names:
                self.collected.setdefault(resource.name, []).append(resource)

    def differs_from(self, other: "ServedKinds | None") -> bool:
        """Return whether the other discovery has other resources, or failed for other group versions."""
        if other is None:
            return True
        return set(self.resources) != set(other.resources) or self._all_failures.keys() != other._all_failures.keys()

    def may_serve(self, name: str) -> bool:
        """Return whether a resource or group of this name is served, or may be because discovery is incomplete."""
        return bool(self._all_failures) or any(_is_among(resource, (name,)) for resource in self.resources)

    def resource_of(self, node: ObjectNode) -> Resource:
        """Return the preferred version of an object's resource. Raise an error if that is not collected."""
        if node.collection.name not in self.collected:
            raise messages.RESOURCE_NOT_SERVED(resource=node.collection.name)
        return self.collected[node.collection.name][0]

    def locate_owner(self, reference: OwnerReference, dependent: ObjectNode) -> OwnerAddress | OwnerLookup:
        """Return where to read an owner or, if it cannot be read anywhere, the lookup result that says why.

        A reference to a version that is not served resolves to the preferred one.
        """
        group = owner_group(reference)
        versions = self._by_kind.get((group, reference.kind), [])
        failed = [version for version in self._all_failures if group_of(version) == group]
        if reference.api_version in failed or (failed and not versions):
            return OwnerLookup(OwnerState.UNREADABLE, messages.OWNER_DISCOVERY_FAILS(versions=failed))
        if not versions:
            named_group = group_of(reference.api_version)
            why = messages.OWNER_KIND_UNKNOWN(group=named_group) if named_group else messages.OWNER_CORE_KIND_UNKNOWN()
            return OwnerLookup(OwnerState.UNKNOWN, why)
        resource = next((version for version in versions if version.api_version == reference.api_version), versions[0])
        if resource.namespaced and not dependent.namespace:
            return OwnerLookup(OwnerState.INVALID, messages.OWNER_NAMESPACED())
        return OwnerAddress(resource, dependent.namespace if resource.namespaced else "", reference.name, reference.uid)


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


def _is_among(resource: Resource, names: Iterable[str]) -> bool:
    """Return whether any of the names is the resource's group, or names the resource as it would for kubectl."""
    return any(name == resource.group or resource.matches_name(name) for name in names)
