"""Rewriting uses of an API to its replacement, where nothing but the name has to change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...core.notes import Note, NoteTemplate
from ...kube.paths import group_of
from ..api_versions import version_of
from ..assessment import TargetRelease
from ..catalog.model import ApiKind
from ..uses import messages as use_messages
from ..uses.model import Spelling, Use
from ..uses.names import python_class
from . import messages

# Kinds whose fields mean something else in the new version, from Kubernetes' deprecated API migration guide.
_MEANING_CHANGES: dict[tuple[str, str], NoteTemplate] = {
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration"): messages.WEBHOOK_DEFAULTS_CHANGE,
    ("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration"): messages.WEBHOOK_DEFAULTS_CHANGE,
    ("apps/v1beta1", "StatefulSet"): messages.STATEFUL_SET_DEFAULTS_CHANGE,
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest"): messages.SIGNER_REQUIRED,
    ("events.k8s.io/v1beta1", "Event"): messages.EVENT_FIELDS_REQUIRED,
    ("flowcontrol.apiserver.k8s.io/v1beta3", "PriorityLevelConfiguration"): messages.ZERO_SHARES_CHANGE,
    ("policy/v1beta1", "PodDisruptionBudget"): messages.EMPTY_SELECTOR_CHANGES,
}


class UseFix(NamedTuple):
    """The API version that a use is rewritten to, or else why a person must change it.

    Both are None if no fix is wanted, or if nothing replaces the API.
    """

    new_api_version: str | None = None
    obstacle: Note | None = None


def plan_fixes(uses: Sequence[Use], wanted: Sequence[bool], target: TargetRelease) -> list[UseFix]:
    """Return a fix for each use of one file. `wanted` says, for each use, whether it should be fixed.

    Uses that depend on each other, such as through a client or a constant, change together or not at all.
    """
    # A client must not change while one of its methods may be called where that can't be traced.
    untraced = {use.api_version for use in uses if use_messages.UNTRACED_CLIENT.matches(use.obstacle)}
    fixes: list[UseFix] = []
    for use, is_wanted in zip(uses, wanted, strict=True):
        fix = _plan_fix(use, target) if is_wanted else UseFix()
        if fix.new_api_version and use.api_version in untraced:
            fix = UseFix(obstacle=messages.UNTRACED_CALLS())
        fixes.append(fix)
    groups = _dependent_groups(uses)
    # Cancelling a fix can leave another of its groups in disagreement, so this repeats until all agree.
    while disagreeing := [group for group in groups if len({fixes[index].new_api_version for index in group}) > 1]:
        for group in disagreeing:
            for index in group:
                if fixes[index].new_api_version:
                    fixes[index] = UseFix(obstacle=messages.SHARED_WITH_OTHER_USE())
    return fixes


def _dependent_groups(uses: Sequence[Use]) -> list[list[int]]:
    """Return the groups of uses that must change together, each as indexes into `uses`."""
    by_spelling: dict[Spelling, list[int]] = defaultdict(list)
    for index, use in enumerate(uses):
        for spelling in use.spellings:
            by_spelling[spelling].append(index)
    groups = list(by_spelling.values())
    # In Python, the client, the models and the strings of one API are passed to each other.
    if any(spelling.style in ("class", "model") for spelling in by_spelling):
        for api_version, kind in {(use.api_version, use.kind) for use in uses if use.kind}:
            groups.append(
                [index for index, use in enumerate(uses) if use.api_version == api_version and use.kind in (None, kind)]
            )
    return groups


def _plan_fix(use: Use, target: TargetRelease) -> UseFix:
    """Return the fix for one use, without regard to the others."""
    if not use.kind:
        return UseFix(obstacle=messages.NO_KIND())
    old = ApiKind(use.api_version, use.kind)
    new = target.replacement(old)
    # Nothing is known of the fields of a version that no release has, which is usually a typing mistake.
    if new is None or old not in target.catalog.history:
        return UseFix()
    if use.obstacle or not use.spellings:
        return UseFix(obstacle=use.obstacle or messages.UNSUPPORTED_FORM())
    if not new.is_default:
        return UseFix(obstacle=messages.REPLACEMENT_OFF())
    if old in _MEANING_CHANGES:
        return UseFix(obstacle=_MEANING_CHANGES[old]())
    is_compatible = any(new.api_version in resource.fits for resource in target.catalog.history[old].values())
    if not is_compatible or new.kind != old.kind or group_of(new.api_version) != group_of(old.api_version):
        return UseFix(obstacle=messages.INCOMPATIBLE_FIELDS(api_version=new.api_version))
    return UseFix(new.api_version)


def apply_fixes(text: str, uses: Sequence[Use], fixes: Sequence[UseFix]) -> str:
    """Return a file's text with the planned fixes made, and nothing else changed."""
    edits = {
        spelling: _respell(text[spelling.start : spelling.end], spelling, use.api_version, fix.new_api_version)
        for use, fix in zip(uses, fixes, strict=True)
        if fix.new_api_version
        for spelling in use.spellings
    }
    # From the end, so that the earlier offsets stay valid.
    for spelling in sorted(edits, reverse=True):
        text = text[: spelling.start] + edits[spelling] + text[spelling.end :]
    return text


def _respell(written: str, spelling: Spelling, old_api_version: str, new_api_version: str) -> str:
    """Return the text that names the new API version in the style in which `written` names the old one."""
    match spelling.style:
        case "apiVersion":
            return new_api_version
        case "version":
            return version_of(new_api_version)
        case "class":
            return python_class(new_api_version)
        case "model":
            return written.replace(
                version_of(old_api_version).capitalize(), version_of(new_api_version).capitalize(), 1
            )
