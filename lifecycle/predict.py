"""Predicting what a release serves from its source, for forks and for releases that can't be run."""

from collections import defaultdict
from pathlib import Path

from ..kube.paths import group_of
from .api_source import GoType, Lifecycle, Package, read_packages
from .model import ApiKind, Kind, Release, Serving
from .release import ALPHA, BETA, GA, maturity

# From this release on, a new beta API is off by default (KEP-3136).
_BETA_OFF_BY_DEFAULT = 24

# Served by every release, though they live outside k8s.io/api or have no client of their own.
_ALWAYS = (
    Kind("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", "default"),
    Kind("apiregistration.k8s.io/v1", "APIService", "apiservices", "default"),
    Kind("v1", "Binding", "bindings", "default"),
)


def predict(minor: int, checkout: Path, origin: str) -> Release:
    packages = read_packages(checkout)
    versions: dict[tuple[str, str], list[Package]] = defaultdict(list)
    non_resources: set[ApiKind] = set()
    for package in packages:
        for name, entry in package.types.items():
            if _is_resource(entry):
                versions[group_of(package.api_version), name].append(package)
            elif entry.is_object and name.removesuffix("List") not in package.types.keys() - {name}:
                non_resources.add(ApiKind(package.api_version, name))
    kinds = {kind.key: kind for kind in _ALWAYS}
    for (_, name), siblings in versions.items():
        for package in siblings:
            lifecycle = package.lifecycle(name)
            kinds[ApiKind(package.api_version, name)] = Kind(
                package.api_version,
                name,
                package.types[name].markers.get("resourceName") or plural(name),
                _serving(minor, name, package, siblings),
                lifecycle.deprecated,
                lifecycle.removed,
                lifecycle.replacement,
                tuple(other.api_version for other in siblings if other is not package and _fits(name, package, other)),
            )
    return Release(
        minor,
        "predicted",
        origin,
        tuple(kinds[key] for key in sorted(kinds)),
        tuple(sorted(non_resources - kinds.keys())),
    )


def _is_resource(entry: GoType) -> bool:
    return "genclient" in entry.markers and "genclient:noVerbs" not in entry.markers


def plural(kind: str) -> str:
    name = kind.lower()
    if name == "endpoints":
        return name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return name[:-1] + "ies"
    return name + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s")


def _level(package: Package) -> int:
    found = maturity(package.api_version)
    return found.level if found else ALPHA


def _serving(minor: int, name: str, package: Package, siblings: list[Package]) -> Serving | None:
    lifecycle: Lifecycle = package.lifecycle(name)
    if minor < (lifecycle.introduced or 0) or minor >= (lifecycle.removed or minor + 1):
        return None
    if _level(package) == GA:
        return "default"
    if _level(package) == BETA:
        # A new version of an old beta API stays on by default.
        first = min(other.lifecycle(name).introduced or 0 for other in siblings if _level(other) == BETA)
        return "default" if first < _BETA_OFF_BY_DEFAULT else "runtime-config"
    # Alpha types from before lifecycle markers linger in the source long after their storage is gone.
    if lifecycle.introduced is None and any(_level(other) == GA for other in siblings):
        return None
    return "runtime-config"


def _fits(name: str, old: Package, new: Package) -> bool:
    ours, theirs = old.shape(name), new.shape(name)
    if any(path not in theirs or theirs[path].type != entry.type for path, entry in ours.items()):
        return False
    # A required field matters only inside a part that the old version could have.
    return all(
        path in ours and ours[path].required
        for path, entry in theirs.items()
        if entry.required and path.rpartition(".")[0] in ("", *ours) and not path.startswith(".status")
    )
