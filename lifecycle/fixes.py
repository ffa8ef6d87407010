"""Rewriting uses to their replacement, where nothing but the name has to change."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..kube.paths import group_of
from .model import ApiKind, Kind
from .release import version_of
from .target import Target
from .uses.use import UNTRACED, Spelling, Use, python_class

# Where the same fields mean something else in the new version. From Kubernetes' deprecated API migration guide.
_MEANING_CHANGES = {
    ("policy/v1beta1", "PodDisruptionBudget"): "an empty selector selects every pod in v1, and none before",
    (
        "admissionregistration.k8s.io/v1beta1",
        "MutatingWebhookConfiguration",
    ): "v1 has other defaults and requires sideEffects",
    (
        "admissionregistration.k8s.io/v1beta1",
        "ValidatingWebhookConfiguration",
    ): "v1 has other defaults and requires sideEffects",
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest"): "v1 requires signerName and usages",
    ("events.k8s.io/v1beta1", "Event"): "v1 requires eventTime, action, reason and the reporting fields",
    ("apps/v1beta1", "StatefulSet"): "v1 requires a selector and has another default updateStrategy",
    (
        "flowcontrol.apiserver.k8s.io/v1beta3",
        "PriorityLevelConfiguration",
    ): "nominalConcurrencyShares: 0 means 0 in v1, and 30 before",
}


class Fix(NamedTuple):
    """The new API of a use, or why a person must change it."""

    replacement: Kind | None
    obstacle: str | None = None


def plan_fixes(uses: Sequence[Use], wanted: Sequence[bool], target: Target) -> list[Fix]:
    """One for each use. Uses that share text, such as a client or a constant, change together or not at all."""
    fixes = [_fix(use, target) if want else Fix(None) for use, want in zip(uses, wanted, strict=True)]
    sharing: dict[Spelling, list[int]] = defaultdict(list)
    for index, use in enumerate(uses):
        for spelling in use.spellings:
            sharing[spelling].append(index)
    # A client, a model and a string of one API are handed to each other, so none may change alone.
    by_api: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    if any(spelling.style in ("class", "model") for spelling in sharing):
        for key in {(use.api_version, use.kind) for use in uses if use.kind}:
            by_api[key] = [i for i, use in enumerate(uses) if use.api_version == key[0] and use.kind in (None, key[1])]
    # Nor may a client change while a method that can't be traced may be called on it.
    untraced = {use.api_version for use in uses if use.obstacle == UNTRACED}
    for index, use in enumerate(uses):
        if use.api_version in untraced and fixes[index].replacement:
            fixes[index] = Fix(None, "this file calls methods of that version on a client that can't be traced")
    while torn := [group for group in (*sharing.values(), *by_api.values()) if _is_torn([fixes[i] for i in group])]:
        for index in (index for group in torn for index in group if fixes[index].replacement):
            fixes[index] = Fix(None, "it shares a client, a name or a value with a use that can't change the same way")
    return fixes


def _is_torn(fixes: list[Fix]) -> bool:
    return len({fix.replacement and fix.replacement.api_version for fix in fixes}) > 1


def _fix(use: Use, target: Target) -> Fix:
    key = ApiKind(use.api_version, use.kind or "")
    new = target.replacement(key) if use.kind else None
    if new is None:
        return Fix(None, None if use.kind else "it names no kind")
    if use.obstacle or not use.spellings:
        return Fix(None, use.obstacle or "kfork rewrites only manifests, and plain names and versions in Python")
    if new.serving != "default":
        return Fix(None, "the replacement is off by default")
    if change := _MEANING_CHANGES.get(key):
        return Fix(None, change)
    fits = any(new.api_version in kind.fits for kind in target.catalog.history[key].values())
    if not fits or new.kind != key.kind or group_of(new.api_version) != group_of(key.api_version):
        return Fix(None, f"{new.api_version} does not take the same fields, so the object must be converted")
    return Fix(new)


def rewrite(text: str, uses: Sequence[Use], fixes: Sequence[Fix]) -> str:
    edits = {
        spelling: _respell(text[spelling.start : spelling.end], spelling, use.api_version, fix.replacement.api_version)
        for use, fix in zip(uses, fixes, strict=True)
        if fix.replacement
        for spelling in use.spellings
    }
    for spelling in sorted(edits, reverse=True):
        text = text[: spelling.start] + edits[spelling] + text[spelling.end :]
    return text


def _respell(written: str, spelling: Spelling, old: str, new: str) -> str:
    if spelling.style == "model":
        return re.sub(version_of(old).capitalize(), version_of(new).capitalize(), written, count=1)
    return {"apiVersion": new, "version": version_of(new), "class": python_class(new)}[spelling.style]
