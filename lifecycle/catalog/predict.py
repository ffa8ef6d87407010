"""Predicting what a release serves from its Go source, for forks and for releases whose server can't be run."""

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from ...kube.paths import group_of
from ..api_versions import Stability
from .go_types import ApiPackage, GoType, read_packages
from .index import Catalog
from .model import ApiKind, ApiResource, CatalogEntry, Serving

# From this minor release on, a new beta API is off by default (KEP-3136).
_BETA_OFF_BY_DEFAULT = 24

# Every release serves these, though they live outside k8s.io/api or have no client of their own.
_ALWAYS_SERVED = (
    ApiResource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", "default"),
    ApiResource("apiregistration.k8s.io/v1", "APIService", "apiservices", "default"),
    ApiResource("v1", "Binding", "bindings", "default"),
)


def predict_release(minor: int, checkout: Path, origin: str) -> CatalogEntry:
    """Predict the catalog entry of release 1.`minor` from a k8s.io/api checkout. `origin` labels the entry."""
    # The packages that have a resource, by its group and kind.
    versions_by_kind: dict[tuple[str, str], list[ApiPackage]] = defaultdict(list)
    non_resources: set[ApiKind] = set()
    for package in read_packages(checkout):
        for name, go_type in package.types.items():
            is_list = name.endswith("List") and name.removesuffix("List") in package.types
            if _is_resource(go_type):
                versions_by_kind[group_of(package.api_version), name].append(package)
            elif go_type.is_object and not is_list:
                non_resources.add(ApiKind(package.api_version, name))
    resources = {resource.key: resource for resource in _ALWAYS_SERVED}
    for (_, kind), versions in versions_by_kind.items():
        for package in versions:
            resources[ApiKind(package.api_version, kind)] = _predict_resource(minor, kind, package, versions)
    kinds = tuple(resources[key] for key in sorted(resources))
    return CatalogEntry(minor, "predicted", origin, kinds, tuple(sorted(non_resources - resources.keys())))


def with_known_gates(predicted: CatalogEntry, catalog: Catalog) -> CatalogEntry:
    """Mark the kinds that are off by default as needing a gate, if they did in the last recorded release before."""
    earlier = (each for each in reversed(catalog.releases.values()) if each.minor < predicted.minor)
    last = next((each.kinds for each in earlier if each.source == "recorded"), ())
    gated = {(group_of(each.api_version), each.kind) for each in last if each.serving == "gate"}
    kinds = tuple(
        replace(each, serving="gate")
        if each.serving == "runtime-config" and (group_of(each.api_version), each.kind) in gated
        else each
        for each in predicted.kinds
    )
    return replace(predicted, kinds=kinds)


def _is_resource(go_type: GoType) -> bool:
    """Return whether a type has an endpoint of its own, which is when a client with verbs is generated for it."""
    return "genclient" in go_type.markers and "genclient:noVerbs" not in go_type.markers


def _predict_resource(minor: int, kind: str, package: ApiPackage, versions: list[ApiPackage]) -> ApiResource:
    """Describe a kind of `package`. `versions` are all the packages of its group that have the kind."""
    lifecycle = package.lifecycle(kind)
    compatible = (other for other in versions if other is not package and _is_compatible(kind, package, other))
    return ApiResource(
        package.api_version,
        kind,
        resource=package.types[kind].markers.get("resourceName") or _plural(kind),
        serving=_predict_serving(minor, kind, package, versions),
        deprecated=lifecycle.deprecated,
        removed=lifecycle.removed,
        replacement=lifecycle.replacement,
        fits=tuple(other.api_version for other in compatible),
    )


def _plural(kind: str) -> str:
    """Return the name of a kind's resource, by the usual rules of English."""
    name = kind.lower()
    if name == "endpoints":
        return name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return name[:-1] + "ies"
    return name + ("es" if name.endswith(("s", "x", "ch", "sh")) else "s")


def _predict_serving(minor: int, kind: str, package: ApiPackage, versions: list[ApiPackage]) -> Serving | None:
    """Return what the release needs in order to serve a kind, or None if it can't serve it."""
    lifecycle = package.lifecycle(kind)
    if lifecycle.introduced and minor < lifecycle.introduced:
        return None
    if lifecycle.removed and minor >= lifecycle.removed:
        return None
    if package.stability == Stability.GA:
        return "default"
    if package.stability == Stability.BETA:
        # A new version of an old beta API stays on by default.
        betas = (other for other in versions if other.stability == Stability.BETA)
        first_beta = min(beta.lifecycle(kind).introduced or 0 for beta in betas)
        return "default" if first_beta < _BETA_OFF_BY_DEFAULT else "runtime-config"
    # Alpha types from before lifecycle markers stay in the source long after their storage is removed.
    if lifecycle.introduced is None and any(other.stability == Stability.GA for other in versions):
        return None
    return "runtime-config"


def _is_compatible(kind: str, old: ApiPackage, new: ApiPackage) -> bool:
    """Return whether the new version of a kind accepts every field of the old version, and requires no more."""
    old_fields = old.fields_by_path(kind)
    new_fields = new.fields_by_path(kind)
    if any(path not in new_fields or new_fields[path].type != field.type for path, field in old_fields.items()):
        return False
    for path, field in new_fields.items():
        parent = path.rpartition(".")[0]
        # A required field matters only inside a part that an old manifest can have, and the server writes the status.
        matters = (not parent or parent in old_fields) and not path.startswith(".status")
        was_required = path in old_fields and old_fields[path].required
        if field.required and matters and not was_required:
            return False
    return True
