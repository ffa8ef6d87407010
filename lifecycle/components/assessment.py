"""Assessing a gate, flag, plugin or configuration against a target release.

For a release with no record, the nearest recorded releases on both sides decide what they can. A setting that was
removed is taken not to come back.
"""

from functools import cache

from ...core.notes import Note
from ...core.versions import release_name
from ..api_versions import maturity
from ..assessment import Assessment
from . import messages
from .index import ComponentCatalog, Setting
from .model import ComponentEntry

_RULES = {
    "gate": ("gate-unknown", messages.GATE_UNKNOWN),
    "flag": ("flag-unknown", messages.FLAG_UNKNOWN),
    "plugin": ("plugin-unknown", messages.PLUGIN_UNKNOWN),
    "config": ("config-version-unknown", messages.CONFIG_UNKNOWN),
    "field": ("config-field-unknown", messages.FIELD_UNKNOWN),
}
UNCHECKED_RULE = "settings-unchecked"


class TargetComponents:
    """The programs of the release that settings are checked against."""

    def __init__(self, catalog: ComponentCatalog, minor: int) -> None:
        self._catalog = catalog
        self._minor = minor
        self._name = release_name(minor)
        self._before = catalog.at_or_before(minor) or catalog.entries[0]
        self._after = catalog.at_or_after(minor)
        self.is_recorded = self._before.minor == minor
        self._gates = {gate.name: gate for gate in self._before.gates}
        self.assess = cache(self._assess)

    def _assess(self, setting: Setting, value: bool | None) -> Assessment | None:
        """Assess a setting, or return None if the target takes it. `value` is what a gate is set to, if known."""
        if setting.type == "field" and setting.api_version:
            of_version = self.assess(Setting("config", setting.component, setting.kind, setting.api_version), None)
            # The fields of a version that is not read at all would only repeat that finding.
            if of_version and of_version.severity == "error":
                return None
        releases = self._releases_with(setting)
        is_in_before = self._before.minor in releases
        is_in_after = self._after.minor in releases if self._after else is_in_before
        # What no recorded release has may be new in a release that is not recorded.
        if not is_in_before and not is_in_after and (releases or self._after):
            return self._refusal(setting, releases)
        gate = self._gates.get(setting.name) if setting.type == "gate" else None
        if gate and gate.locked and value not in (None, gate.default):
            since = next(entry for entry in self._catalog.entries if _locks(entry, gate.name))
            note = messages.GATE_LOCKED(name=gate.name, value=str(gate.default).lower(), release=since.name)
            return Assessment("gate-locked", "error", (note,))
        if self.is_recorded or (self._after and is_in_before and is_in_after):
            return None
        names = {"before": self._before.name, "target": self._name}
        if self._after:
            template = messages.MAY_BE_REMOVED if is_in_before else messages.MAY_BE_MISSING
            doubt = template(setting=setting.label, after=self._after.name, **names)
        elif gate and gate.stage in ("ga", "deprecated"):
            doubt = messages.GATE_DUE_TO_GO(name=gate.name, **names)
        else:
            doubt = messages.USES_UNCHECKED(**names)
        return Assessment(UNCHECKED_RULE, "warning", (doubt,))

    def _releases_with(self, setting: Setting) -> list[int]:
        """Return the recorded releases that take a setting. A field of no particular version counts in any."""
        if setting.type != "field" or setting.api_version:
            return self._catalog.history.get(setting, [])
        return sorted({minor for other in self._in_any_version(setting) for minor in self._catalog.history[other]})

    def _in_any_version(self, setting: Setting) -> list[Setting]:
        """Return a kind of configuration, or a field, in each version that has it in some release."""
        versions = (setting._replace(api_version=api_version) for api_version in self._catalog.config_versions)
        return [other for other in versions if other in self._catalog.history]

    def _refusal(self, setting: Setting, releases: list[int]) -> Assessment:
        """Say that the target lacks a setting, which the recorded `releases` have."""
        rule, template = _RULES[setting.type]
        owner = f"{setting.api_version} {setting.kind}".strip()
        history = self._history(setting, releases)
        notes = [template(target=self._name, owner=owner, history=history, **setting._asdict())]
        if setting.type == "config":
            others = self._in_any_version(setting)
            taken = [other.api_version for other in others if self._before.minor in self._catalog.history[other]]
            if taken:
                notes.append(messages.USE_CONFIG_VERSION(api_version=max(taken, key=lambda name: maturity(name) or ())))
        return Assessment(rule, "error", tuple(notes))

    def _history(self, setting: Setting, releases: list[int]) -> Note:
        """Say when a setting was removed or will be added, as exactly as the recorded releases tell."""
        recorded = {entry.minor for entry in self._catalog.entries}
        if earlier := [minor for minor in releases if minor < self._minor]:
            if earlier[-1] + 1 in recorded:
                return messages.REMOVED(release=release_name(earlier[-1] + 1))
            return messages.REMOVED_AFTER(release=release_name(earlier[-1]))
        if releases:
            template = messages.ADDED if releases[0] - 1 in recorded else messages.ADDED_BY
            return template(release=release_name(releases[0]))
        if setting.type == "field":
            return messages.IN_OTHER_VERSIONS(api_versions=[each.api_version for each in self._in_any_version(setting)])
        return messages.NEVER_TAKEN()


def _locks(entry: ComponentEntry, name: str) -> bool:
    return any(gate.name == name and gate.locked for gate in entry.gates)
