"""Assessing an API against a target release: is it served, deprecated or off by default, and what replaces it?

Each kind is assessed on its own, because an API version can lose some kinds and keep others.
"""

from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..core.findings import Severity
from ..core.notes import Note
from ..core.versions import release_name, require_version
from ..kube.paths import group_of
from . import messages
from .api_versions import maturity
from .catalog.index import Catalog, shipped_catalog
from .catalog.model import ApiKind, ApiResource, CatalogEntry

_GROUPS_REMOVED_BEFORE_THE_CATALOG = ("settings.k8s.io", "auditregistration.k8s.io")
_KINDS_OF_EVERY_GROUP = ("List", "Status", "WatchEvent", "DeleteOptions", "ListOptions")


class Assessment(NamedTuple):
    """What is wrong with using an API in the target release."""

    rule: str
    severity: Severity
    # The problem, and then any advice. Each is a whole sentence.
    notes: tuple[Note, ...]
    # Always a resource that the target serves.
    replacement: ApiResource | None = None

    @property
    def message(self) -> str:
        """The notes as one text."""
        return " ".join(map(str, self.notes))


class TargetRelease:
    """The release that APIs are checked against, with the catalog that tells each API's past and future."""

    def __init__(self, catalog: Catalog, release: CatalogEntry) -> None:
        self.catalog = catalog
        self.release = release
        label = messages.PREDICTED_TARGET if release.source == "predicted" else messages.RECORDED_TARGET
        self._label = label(release=release.name)
        self._served = {resource.key: resource for resource in release.served}
        # A scan of a large tree asks the same few questions thousands of times.
        self.assess = cache(self._assess)
        self.assess_version = cache(self._assess_version)

    @cached_property
    def flagged(self) -> dict[str, list[ApiResource]]:
        """The resources whose use is a finding, by API version. A file that mentions none need not be parsed."""
        by_version: dict[str, list[ApiResource]] = {}
        for key in self.catalog.history:
            if self.assess(key):
                by_version.setdefault(key.api_version, []).append(self.catalog.latest(key))
        return by_version

    def unserved_kinds(self) -> list[tuple[ApiResource, str]]:
        """Return each resource of the catalog that this release does not serve, with a message that says why."""
        assessed = ((each, self.assess(each.key)) for resources in self.flagged.values() for each in resources)
        return [(resource, found.message) for resource, found in assessed if found and found.severity == "error"]

    def removed_kinds(self, api_version: str) -> list[str]:
        """Return the kinds of an API version that an earlier release served, and this one does not."""
        unserved = (each for each in self.flagged.get(api_version, ()) if each.key not in self._served)
        return [each.kind for each in unserved if min(self.catalog.history[each.key]) < self.release.minor]

    def has_in_source(self, api_version: str) -> bool:
        """Return whether the release has types of an API version, even if it serves none of them."""
        return any(resource.api_version == api_version for resource in self.release.kinds)

    def discourages(self, key: ApiKind) -> bool:
        """Return whether using a kind is a finding, or its removal is announced for a later release."""
        return self.assess(key) is not None or (key in self._served and self._served[key].removed is not None)

    def replacement(self, key: ApiKind) -> ApiResource | None:
        """Return the best served version of a kind or of its successors, or None if none is better than `key`."""
        family = self._family(key)
        candidates = [each for each in self._served.values() if (group_of(each.api_version), each.kind) in family]
        best = max(candidates, key=_preference, default=None)
        return None if best is None or best.key == key else best

    def _family(self, key: ApiKind) -> set[tuple[str, str]]:
        """Return the group and name of a kind, and of every kind that its announced replacements lead to."""
        visited: set[ApiKind] = set()
        pending = [key]
        while pending:
            current = pending.pop()
            visited.add(current)
            history = self.catalog.history.get(current, {})
            pending += {resource.replacement for resource in history.values() if resource.replacement} - visited
        return {(group_of(member.api_version), member.kind) for member in visited}

    def _assess(self, key: ApiKind) -> Assessment | None:
        """Assess a kind. Return None if it is served by default and not deprecated, or is not built in."""
        if key not in self.catalog.history:
            return self._assess_unknown(key)
        resource = self._served.get(key)
        if resource is None:
            return self._with_advice(key, "api-not-served", "error", self._why_not_served(key))
        if resource.deprecated and resource.deprecated <= self.release.minor:
            return self._with_advice(key, "api-deprecated", "warning", _deprecation(resource, resource.deprecated))
        if not resource.is_default:
            problem = messages.OFF_BY_DEFAULT(api=key, target=self._label, flags=_required_flags(resource))
            return self._with_advice(key, "api-opt-in", "warning", problem)
        return None

    def _assess_version(self, api_version: str) -> Assessment | None:
        """Assess a use that names no kind. Return None if any kind of the API version is fine."""
        if api_version not in self.flagged:
            return None
        served = [resource for resource in self._served.values() if resource.api_version == api_version]
        if not served:
            problem = messages.VERSION_NOT_SERVED(target=self._label, api_version=api_version)
            return Assessment("api-not-served", "error", (problem,))
        if any(self.assess(resource.key) is None for resource in served):
            return None
        kinds = [resource.kind for resource in served]
        if all(resource.is_default for resource in served):
            problem = messages.VERSION_DEPRECATED(target=self._label, api_version=api_version, kinds=kinds)
            return Assessment("api-deprecated", "warning", (problem,))
        problem = messages.VERSION_OFF_BY_DEFAULT(target=self._label, api_version=api_version, kinds=kinds)
        return Assessment("api-opt-in", "warning", (problem,))

    def _assess_unknown(self, key: ApiKind) -> Assessment | None:
        """Assess a kind that is a resource in no release of the catalog."""
        group = group_of(key.api_version)
        if group in _GROUPS_REMOVED_BEFORE_THE_CATALOG:
            return Assessment("api-not-served", "error", (messages.GROUP_REMOVED(api=key, target=self._label),))
        # The core group is left alone: Helm, kubectl and others put `apiVersion: v1` on files that no server sees.
        if not group or group not in self.catalog.groups:
            return None
        if key in self.catalog.non_resources or key.kind in _KINDS_OF_EVERY_GROUP:
            return None
        of_version = self.assess_version(key.api_version)
        if of_version and of_version.severity == "error":
            return of_version
        return Assessment("api-unknown", "warning", (messages.UNKNOWN_KIND(api=key),))

    def _why_not_served(self, key: ApiKind) -> Note:
        """Say when a kind that the target does not serve was removed, or will be added."""
        serving_releases = [minor for minor, resource in self.catalog.history[key].items() if resource.serving]
        earlier = [minor for minor in serving_releases if minor < self.release.minor]
        if earlier and max(earlier) + 1 in self.catalog.releases:
            return messages.REMOVED(api=key, target=self._label, release=release_name(max(earlier) + 1))
        if earlier:
            return messages.REMOVED_AFTER(api=key, target=self._label, release=release_name(max(earlier)))
        if serving_releases:
            return messages.NOT_YET_ADDED(api=key, target=self._label, release=release_name(min(serving_releases)))
        # No release of the catalog serves it, so only its announcement tells when it was removed.
        announced = self.catalog.latest(key).removed
        if announced and announced <= self.release.minor:
            return messages.REMOVED(api=key, target=self._label, release=release_name(announced))
        return messages.NOT_SERVED(api=key, target=self._label)

    def _with_advice(self, key: ApiKind, rule: str, severity: Severity, problem: Note) -> Assessment:
        """Make an assessment that follows the problem with what to use instead."""
        replacement = self.replacement(key)
        if replacement is None:
            notes = (problem, messages.NO_REPLACEMENT()) if severity == "error" else (problem,)
            return Assessment(rule, severity, notes)
        if replacement.is_default:
            advice = messages.USE_REPLACEMENT(api=replacement.key)
        else:
            advice = messages.USE_OPT_IN_REPLACEMENT(api=replacement.key, flags=_required_flags(replacement))
        return Assessment(rule, severity, (problem, advice), replacement)


def load_target(version: str, source: Path | None = None, folder: Path | None = None) -> TargetRelease:
    """Return a release of the catalog as a target, or predict it from the k8s.io/api checkout `source`.

    Without `source`, a release that is newer than the catalog is predicted if the project in `folder` requires it.
    """
    catalog = shipped_catalog()
    minor = require_version(version).minor
    origin = str(source)
    if source is None and folder is not None and minor > max(catalog.releases):
        from .catalog.required import required_api_source

        source, origin = required_api_source(folder, minor) or (None, origin)
    if source is None:
        return TargetRelease(catalog, catalog.release(version))
    # This loads the Go parser, which most runs do not need.
    from .catalog.predict import predict_release, with_known_gates

    predicted = with_known_gates(predict_release(minor, source, origin), catalog)
    return TargetRelease(catalog.with_release(predicted), predicted)


def removal_notice(api_version: str, kind: str) -> str | None:
    """Return a message if the newest known release has removed the API, or announces its removal."""
    key = ApiKind(api_version, kind)
    newest = _newest_target()
    if key not in newest.catalog.history:
        return None
    assessment = newest.assess(key)
    if assessment and (assessment.severity == "error" or newest.catalog.latest(key).removed):
        return assessment.message
    return None


@cache
def _newest_target() -> TargetRelease:
    catalog = shipped_catalog()
    return TargetRelease(catalog, catalog.releases[max(catalog.releases)])


def _deprecation(resource: ApiResource, since: int) -> Note:
    """Say since when a served resource is deprecated, when it will be removed, and which flags it needs."""
    if resource.removed:
        when = messages.DEPRECATION_WITH_REMOVAL(since=release_name(since), removal=release_name(resource.removed))
    else:
        when = messages.DEPRECATION(since=release_name(since))
    if resource.is_default:
        return messages.DEPRECATED(api=resource.key, deprecation=when)
    return messages.DEPRECATED_AND_OFF(api=resource.key, deprecation=when, flags=_required_flags(resource))


def _required_flags(resource: ApiResource) -> Note:
    """Name the server flags that turn on a resource that is off by default."""
    return messages.FEATURE_GATE_FLAGS() if resource.serving == "gate" else messages.RUNTIME_CONFIG_FLAG()


def _preference(resource: ApiResource) -> tuple[bool, int, bool, tuple[int, ...]]:
    """Rank a replacement: by being on by default, by stability, by having no announced end, and by its number."""
    version = maturity(resource.api_version)
    is_lasting = resource.removed is None and resource.deprecated is None
    return resource.is_default, version.stability if version else -1, is_lasting, version or ()
