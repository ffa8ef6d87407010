"""Keeping references attached: all the uses that may name one object change to the same version, or none does."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...core.notes import Note
from ..api_versions import version_of
from ..assessment import TargetRelease
from ..catalog.model import ApiKind
from ..uses import messages as use_messages
from ..uses.manifests.kustomizations import Build
from ..uses.model import Subject, Use
from . import messages
from .fixes import UseFix, plan_fixes
from .judge import is_document


@dataclass
class FilePlan:
    """The uses of a file, and for each whether a fix is wanted and which is planned."""

    path: str
    shown_path: str
    uses: list[Use]
    wanted: list[bool]
    fixes: list[UseFix]
    # False for a file that is only read because kustomize builds it with one of the scan.
    is_scanned: bool = True
    is_readable: bool = True
    data: bytes = b""

    @property
    def has_objects(self) -> bool:
        """Whether it holds objects, rather than only references to them and patches."""
        return any(use.subject and use.subject.role == "object" for use in self.uses)


class _Site(NamedTuple):
    """A use, with the positions of the builds that read its file. One in code has no subject."""

    plan: FilePlan
    position: int
    subject: Subject | None
    builds: frozenset[int]

    @property
    def role(self) -> str:
        """The role of its subject, or "code"."""
        return self.subject.role if self.subject else "code"

    @property
    def use(self) -> Use:
        """The use as it now stands in its plan."""
        return self.plan.uses[self.position]

    @property
    def outcome(self) -> str | None:
        """The API version that it is planned to get, or None if it stays."""
        return self.plan.fixes[self.position].new_api_version


def _lacks_group(use: Use) -> bool:
    """Return whether a use selects objects of any group by their version."""
    return use.subject is not None and use.subject.any_group


def with_group(use: Use, objects: Sequence[Use], target: TargetRelease) -> Use:
    """Give a selector that names no group the API of an object that it selects, if using that API is a finding.

    Without such an object it may be meant for a custom resource of the same kind, and is not reported.
    """
    if _lacks_group(use) and use.kind:
        for other in objects:
            if _may_match(use, other) and target.assess(ApiKind(other.api_version, use.kind)):
                return replace(use, api_version=other.api_version)
    return use


def keep_attached(plans: Sequence[FilePlan], builds: Sequence[Build], target: TargetRelease) -> None:
    """Cancel each fix that would leave an object and something that names it with different versions."""
    by_version: dict[str, list[_Site]] = defaultdict(list)
    unreadable: dict[int, FilePlan] = {}
    for plan in plans:
        real_path = os.path.realpath(plan.path)
        inside = frozenset(at for at, build in enumerate(builds) if real_path in build.files)
        if not plan.is_readable:
            unreadable |= dict.fromkeys(inside, plan)
        is_patch = bool(inside) and not any(real_path in builds[at].resources for at in inside)
        for position, use in enumerate(plan.uses if inside or not is_document(plan.path) else ()):
            subject = use.subject
            if is_patch and subject and subject.role == "object":
                subject = subject._replace(role="selector")
                plan.uses[position] = replace(use, subject=subject)
            by_version[version_of(use.api_version)].append(_Site(plan, position, subject, inside))

    def obstacle(site: _Site) -> Note | None:
        if unread := next((unreadable[at] for at in sorted(site.builds) if at in unreadable), None):
            return messages.BUILT_WITH_UNREADABLE(path=unread.shown_path)
        others = (*by_version[version_of(site.use.api_version)], *by_version.get("", ()))
        for other in _linked(site, [other for other in others if other.outcome != site.outcome]):
            template = messages.LINKED_USE_STAYS if other.plan.is_scanned else messages.LINKED_USE_NOT_SCANNED
            return template(path=other.plan.shown_path, line=other.use.line)
        if site.role == "selector":
            selects = any(other.role == "object" for other in _linked(site, others))
            if not selects or any(builds[at].incomplete for at in site.builds):
                return use_messages.KUSTOMIZE_TARGET()
        return None

    sites = [site for group in by_version.values() for site in group]
    # Cancelling a fix can detach another, so this repeats until all agree.
    while cancelled := [(site, note) for site in sites if site.outcome and (note := obstacle(site))]:
        for site, note in cancelled:
            site.plan.uses[site.position] = replace(site.use, obstacle=note)
        for plan in {site.plan.path: site.plan for site, _ in cancelled}.values():
            plan.fixes = plan_fixes(plan.uses, plan.wanted, target)


def _linked(site: _Site, others: Sequence[_Site]) -> Iterator[_Site]:
    """Yield the uses that may name the same object as `site`."""
    for other in others:
        pair = (site, other)
        if not (site.subject and other.subject):
            if _loads(site, other) or _loads(other, site):
                yield other
            continue
        # Two objects, or two references, are mere namesakes unless they are built together. A selector without a
        # kind is too vague to count anywhere else, unless it has the very name.
        is_exact = all(each.use.kind for each in pair) or site.subject.name == other.subject.name is not None
        reaches = is_exact and sum(each.role == "object" for each in pair) == 1
        if (reaches or site.builds & other.builds) and _may_match(site.use, other.use):
            yield other


def _loads(code: _Site, manifest: _Site) -> bool:
    """Return whether code uses the API of an object whose file it names, and so may send that object."""
    is_same_api = code.use.api_version == manifest.use.api_version and code.use.kind in (None, manifest.use.kind)
    is_pair = (code.role, manifest.role) == ("code", "object")
    return is_pair and is_same_api and os.fsencode(manifest.plan.path.rpartition("/")[2]) in code.plan.data


def _may_match(one: Use, other: Use) -> bool:
    """Return whether nothing that two uses say tells their objects apart."""
    if not one.subject or not other.subject:
        return False
    if _lacks_group(one) or _lacks_group(other):
        versions = {version_of(one.api_version), version_of(other.api_version)} - {""}
    else:
        versions = {one.api_version, other.api_version}
    # Kustomize adds prefixes and suffixes to names.
    shorter, longer = sorted((one.subject.name or "", other.subject.name or ""), key=len)
    return len(versions) <= 1 and len({one.kind, other.kind} - {None}) <= 1 and shorter in longer
