"""Making the finding for a use: its assessment, made milder in tests and documents, or by a waiver."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...core.config import Waiver
from ...core.findings import Finding
from ..assessment import Assessment, TargetRelease
from ..catalog.model import ApiKind
from ..components.assessment import UNCHECKED_RULE, TargetComponents
from ..components.index import shipped_components
from ..uses.model import SettingUse, Use
from . import messages, waivers

NOT_UNDERSTOOD = "not-understood"
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?|testdata|e2e)/|_test\.(?:go|py)$|(?:^|/)(?:test_[^/]*|conftest)\.py$")
_DOCUMENT = re.compile(r"\.(?:mdx?|markdown|rst|adoc|html?|svg|log|patch|diff|sarif)$", re.IGNORECASE)


class Source(NamedTuple):
    """The file in which a use is."""

    shown_path: str
    project_path: str
    lines: Sequence[str]


def is_test_code(project_path: str) -> bool:
    """Return whether a file is part of the project's tests."""
    return _TEST_CODE.search(project_path) is not None


def is_document(path: str) -> bool:
    """Return whether a file's name says that it is for people to read."""
    return _DOCUMENT.search(path) is not None


class Judge:
    """Assesses uses against a target release, and makes their findings."""

    def __init__(self, target: TargetRelease, configured: Sequence[Waiver]) -> None:
        self._target = target
        self._waivers = configured

    def assess(self, use: Use) -> Assessment | None:
        """Assess the API of a use, taking into account the form of the use. Return None if it is fine."""
        if use.form == "unresolved":
            problem = messages.UNRESOLVED(kind=use.kind or messages.UNKNOWN_KIND())
            return Assessment("api-unresolved", "error", (use.prerequisite or problem,))
        if use.kind:
            assessment = self._target.assess(ApiKind(use.api_version, use.kind))
        else:
            assessment = self._target.assess_version(use.api_version)
        if use.form == "unclear":
            return self._assess_unclear(use, assessment)
        if assessment and assessment.severity == "error" and use.prerequisite:
            return assessment._replace(rule="api-unresolved", notes=(*assessment.notes, use.prerequisite))
        if assessment is None or use.form == "use":
            return assessment
        if use.form == "disabled":
            # Disabling a version is harmless, until the server no longer knows its name and refuses to start.
            return None if self._target.has_in_source(use.api_version) else assessment
        # A mention may be harmless, so it is at most a warning. Without a kind, only an unserved version is worth one.
        return assessment._replace(severity="warning") if use.kind or assessment.severity == "error" else None

    def _assess_unclear(self, use: Use, assessment: Assessment | None) -> Assessment | None:
        """Assess a spelling that may or may not be a use. It is worth naming if a use could be an error."""
        if assessment and assessment.severity == "error":
            return Assessment(NOT_UNDERSTOOD, "warning", (messages.NOT_UNDERSTOOD(), *assessment.notes))
        removed = [] if use.kind else self._target.removed_kinds(use.api_version)
        if not removed:
            return None
        problem = messages.SOME_KINDS_REMOVED(api_version=use.api_version, kinds=removed)
        return Assessment(NOT_UNDERSTOOD, "warning", (messages.NOT_UNDERSTOOD(), problem))

    def assess_setting(self, use: SettingUse) -> Assessment | None:
        """Assess a gate, a flag, a plugin or a part of a configuration. Return None if it is fine."""
        return self._components.assess(use.setting, use.value)

    @cached_property
    def _components(self) -> TargetComponents:
        return TargetComponents(shipped_components(), self._target.release.minor)

    def api_finding(self, use: Use, assessment: Assessment, source: Source) -> Finding:
        """Make the finding for a use of an API."""
        details = {
            "apiVersion": use.api_version or None,
            "kind": use.kind,
            "replacement": assessment.replacement.api_version if assessment.replacement else None,
        }
        return self._finding(assessment, source, use, waivers.Subject(use.api_version, use.kind), details)

    def setting_finding(self, use: SettingUse, assessment: Assessment, source: Source) -> Finding:
        """Make the finding for a use of a setting."""
        setting = use.setting
        kind = setting.name if setting.type == "config" else setting.kind
        subject = waivers.Subject(setting.api_version or None, kind or None, setting.name)
        details = {"apiVersion": subject.api_version, "kind": subject.kind, "replacement": None}
        return self._finding(
            assessment, source, use, subject, details | {"name": setting.name, "component": setting.component}
        )

    def _finding(
        self,
        assessment: Assessment,
        source: Source,
        use: Use | SettingUse,
        subject: waivers.Subject,
        details: Mapping[str, object],
    ) -> Finding:
        severity = assessment.severity
        notes = list(assessment.notes)
        if use.conditional and assessment.rule != UNCHECKED_RULE:
            notes.append(messages.CONDITIONAL())
        if is_document(source.project_path):
            severity = "warning" if severity == "error" else "note"
            notes.append(messages.DOCUMENT())
        elif severity == "error" and is_test_code(source.project_path):
            severity = "warning"
            notes.append(messages.TEST_CODE())
        inline = waivers.inline_reason(source.lines, use.line)
        if reason := inline or waivers.configured_reason(self._waivers, source.project_path, subject):
            severity = "note"
            notes.append(messages.WAIVED(reason=reason))
        elif inline is not None:
            notes.append(messages.WAIVER_WITHOUT_REASON(marker=waivers.MARKER))
        message = " ".join(map(str, notes))
        details = {**details, "conditional": use.conditional}
        return Finding(assessment.rule, severity, source.shown_path, use.line, message, details)
