"""Judging an API against a target release: per kind, since a version can lose some kinds and keep others."""

from functools import cache, cached_property
from typing import NamedTuple

from ..core.findings import Severity
from ..kube.paths import group_of
from .catalog import Catalog, shipped
from .model import ApiKind, Kind, Release
from .release import maturity, release_name

_NEEDS = {"runtime-config": "--runtime-config", "gate": "--runtime-config and a feature gate"}
_GONE_BEFORE_THE_CATALOG = ("settings.k8s.io", "auditregistration.k8s.io")
_IN_EVERY_GROUP = ("List", "Status", "WatchEvent", "DeleteOptions", "ListOptions")


class Verdict(NamedTuple):
    rule: str
    severity: Severity
    message: str
    # Only ever one that the target serves.
    replacement: Kind | None = None


class Target:
    def __init__(self, catalog: Catalog, release: Release) -> None:
        self.catalog = catalog
        self.release = release
        self.name = release_name(release.minor) + (" (predicted)" if release.source == "predicted" else "")
        self._served = {kind.key: kind for kind in release.served}
        # A large tree asks the same few questions thousands of times.
        self.judge = cache(self._judge)
        self.judge_version = cache(self._judge_version)

    @cached_property
    def troubled(self) -> dict[str, list[Kind]]:
        """By group version, the kinds whose use is a finding. A file that mentions none need not be parsed."""
        found: dict[str, list[Kind]] = {}
        for key, seen in self.catalog.history.items():
            if self.judge(key):
                found.setdefault(key.api_version, []).append(seen[max(seen)])
        return found

    def unserved_kinds(self) -> list[tuple[Kind, str]]:
        """Return each kind of the catalog that this release does not serve, with a message that says why."""
        judged = ((kind, self.judge(kind.key)) for kinds in self.troubled.values() for kind in kinds)
        return [(kind, verdict.message) for kind, verdict in judged if verdict and verdict.severity == "error"]

    def _judge(self, key: ApiKind) -> Verdict | None:
        """None if the target serves it by default and does not deprecate it, or if it is not Kubernetes' to serve."""
        if key not in self.catalog.history:
            return self._judge_unknown(key)
        kind = self._served.get(key)
        if kind is None:
            return self._with_advice(key, "api-not-served", "error", f"{key} {self._why_not_served(key)}")
        needs = f"needs {_NEEDS[kind.serving]}" if kind.serving in _NEEDS else ""
        if kind.deprecated and kind.deprecated <= self.release.minor:
            end = f", and is due to go in {release_name(kind.removed)}" if kind.removed else ""
            said = f"{key} is deprecated since {release_name(kind.deprecated)}{end}" + (
                f"; it {needs}" if needs else ""
            )
            return self._with_advice(key, "api-deprecated", "warning", said)
        if needs:
            return self._with_advice(
                key, "api-opt-in", "warning", f"{key} is off by default in {self.name}, and {needs}"
            )
        return None

    def _judge_version(self, api_version: str) -> Verdict | None:
        """For a use that names no kind."""
        if api_version not in self.troubled:
            return None
        served = [kind for kind in self._served.values() if kind.api_version == api_version]
        if not served:
            return Verdict("api-not-served", "error", f"{self.name} serves no kind of {api_version}.")
        if any(self.judge(kind.key) is None for kind in served):
            return None
        names = ", ".join(kind.kind for kind in served)
        if all(kind.serving == "default" for kind in served):
            return Verdict("api-deprecated", "warning", f"In {self.name}, all of {api_version} is deprecated: {names}.")
        return Verdict(
            "api-opt-in", "warning", f"In {self.name}, {api_version} is off by default and has only {names}."
        )

    def has_in_source(self, api_version: str) -> bool:
        return any(kind.api_version == api_version for kind in self.release.kinds)

    def _judge_unknown(self, key: ApiKind) -> Verdict | None:
        group = group_of(key.api_version)
        if group in _GONE_BEFORE_THE_CATALOG:
            return Verdict("api-not-served", "error", f"{key} is not served by {self.name}: its whole group is gone.")
        # Helm, kubectl and others put `apiVersion: v1` on files that no server ever sees.
        if not group or group not in self.catalog.groups or key in self.catalog.non_resources:
            return None
        if key.kind in _IN_EVERY_GROUP:
            return None
        if (verdict := self.judge_version(key.api_version)) and verdict.severity == "error":
            return verdict
        return Verdict("api-unknown", "warning", f"No release that kfork knows has {key}. Check the spelling.")

    def _why_not_served(self, key: ApiKind) -> str:
        seen, target = self.catalog.history[key], self.release.minor
        served = [minor for minor, kind in seen.items() if kind.serving]
        if before := [minor for minor in served if minor < target]:
            return f"is not served by {self.name}: it was removed in {release_name(max(before) + 1)}"
        if served:
            return f"is not served by {self.name}: it first comes in {release_name(min(served))}"
        removed = seen[max(seen)].removed
        return f"is not served by {self.name}" + (
            f": it was removed in {release_name(removed)}" if removed and removed <= target else ""
        )

    def _with_advice(self, key: ApiKind, rule: str, severity: Severity, said: str) -> Verdict:
        replacement = self.replacement(key)
        if replacement is None:
            return Verdict(
                rule, severity, f"{said}." + (" Nothing that it serves replaces it." if severity == "error" else "")
            )
        needs = f", which needs {_NEEDS[replacement.serving]}" if replacement.serving in _NEEDS else ""
        return Verdict(rule, severity, f"{said}. Use {replacement.key}{needs}.", replacement)

    def replacement(self, key: ApiKind) -> Kind | None:
        """The best served version of the kind, or of what its announced replacements lead to."""
        family: set[tuple[str, str]] = set()
        pending, visited = [key], set[ApiKind]()
        while pending:
            visited.add(current := pending.pop())
            family.add((group_of(current.api_version), current.kind))
            seen = self.catalog.history.get(current, {})
            pending += {kind.replacement for kind in seen.values() if kind.replacement} - visited
        options = [kind for kind in self._served.values() if (group_of(kind.api_version), kind.kind) in family]
        best = max(options, key=_preference, default=None)
        return None if best is None or best.key == key else best


def _preference(kind: Kind) -> tuple[bool, bool, tuple[int, ...]]:
    level = maturity(kind.api_version) or ()
    return kind.serving == "default", kind.removed is None and kind.deprecated is None, tuple(level)


@cache
def _newest_target() -> Target:
    catalog = shipped()
    return Target(catalog, catalog.releases[max(catalog.releases)])


def removal_notice(api_version: str, kind: str) -> str | None:
    """Return a message if the newest known release has removed the API, or announces its removal."""
    key, newest = ApiKind(api_version, kind), _newest_target()
    seen, verdict = newest.catalog.history.get(key), newest.judge(key)
    if not seen or not verdict:
        return None
    return verdict.message if verdict.severity == "error" or seen[max(seen)].removed else None
