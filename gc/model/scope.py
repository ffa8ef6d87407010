"""The part of a cluster that the collector is asked to look after."""

from collections.abc import Iterable
from typing import NamedTuple

from ...kube.resources import Resource

# Events expire by themselves. Metrics store nothing, and their servers are often down.
_ALWAYS_IGNORED = ("events", "events.k8s.io", "metrics.k8s.io", "custom.metrics.k8s.io", "external.metrics.k8s.io")


class Scope(NamedTuple):
    """Which objects are listed and collected. Those outside it can still be owners. The default is all of them."""

    # Resources, named as for kubectl, and groups.
    ignore: tuple[str, ...] = ()
    # The same. If there are any, all others are left out.
    only: tuple[str, ...] = ()
    # Empty for all namespaces and the cluster-scoped objects.
    namespace: str = ""

    def includes(self, versions: list[Resource]) -> bool:
        """Return whether a resource is in scope, given its versions. A name for one of them stands for all."""
        return (
            (versions[0].namespaced or not self.namespace)
            and not any(is_among(version, (*self.ignore, *_ALWAYS_IGNORED)) for version in versions)
            and (not self.only or any(is_among(version, self.only) for version in versions))
        )

    def may_include_group(self, group: str) -> bool:
        """Return whether a group whose resources are not known may have one that is in scope."""
        if group in (*self.ignore, *_ALWAYS_IGNORED):
            return False
        return not self.only or any(name == group or name.endswith(f".{group}") for name in self.only)


def is_among(resource: Resource, names: Iterable[str]) -> bool:
    """Return whether any of the names is the resource's group, or names the resource as it would for kubectl."""
    return any(name == resource.group or resource.matches_name(name) for name in names)
