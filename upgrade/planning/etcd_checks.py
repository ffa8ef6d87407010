"""Checking that etcd is healthy, and that its version is safe for the target release."""

from collections.abc import Iterator
from typing import NamedTuple

from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...kube.client import Client
from ..etcd.gateway import EtcdError, EtcdMember, open_gateways
from ..etcd.health import EtcdState, read_member_status, read_state
from ..etcd.settings import EtcdAccess
from ..findings import describe_error
from . import messages

# If etcd goes to 3.6 from an older release than this, a member that was once promoted can become a learner again.
_SAFE_ETCD_VERSION = (3, 5, 24)
# The minor release of Kubernetes in which kubeadm moves to etcd 3.6.
_FIRST_MINOR_WITH_ETCD_3_6 = 34


class EtcdMemberSummary(NamedTuple):
    """A member of etcd as an upgrade plan lists it."""

    name: str
    id: str
    learner: bool
    # None if the member did not respond.
    version: str | None


async def check_etcd(
    client: Client, access: EtcdAccess | None, target_minor: int
) -> tuple[list[EtcdMemberSummary], list[Finding]]:
    """Return etcd's members and the findings about them. Without `access`, only ask the API server about etcd."""
    if access is None:
        return [], await _check_through_api_server(client)
    async with open_gateways(access) as gateways:
        try:
            state = await read_state(gateways)
        except EtcdError as error:
            return [], [_finding("etcd-unhealthy", "error", describe_error(error))]
        summaries: list[EtcdMemberSummary] = []
        findings = [_finding("etcd-unhealthy", "error", messages.ETCD_ALARM(alarm=alarm)) for alarm in state.alarms]
        for member in state.members:
            version, member_findings = await _check_member(state, member, target_minor)
            summaries.append(EtcdMemberSummary(member.name, member.id, member.is_learner, version))
            findings += member_findings
    return summaries, findings


def check_etcd_version(version: tuple[int, ...], target_minor: int) -> Iterator[tuple[Severity, Note]]:
    """Yield a severity and advice if this version of etcd can't go straight to 3.6."""
    safe = ".".join(str(number) for number in _SAFE_ETCD_VERSION)
    if version < (3, 5):
        yield "warning", messages.ETCD_NEEDS_MINOR_RELEASE(safe=safe)
    elif version < _SAFE_ETCD_VERSION:
        severity = "error" if target_minor >= _FIRST_MINOR_WITH_ETCD_3_6 else "warning"
        yield severity, messages.ETCD_NEEDS_PATCH_RELEASE(safe=safe)


async def _check_through_api_server(client: Client) -> list[Finding]:
    findings: list[Finding] = []
    response = await client.send("GET", "/readyz/etcd", accept="*/*")
    if response.status >= 500:
        findings.append(_finding("etcd-unhealthy", "error", messages.ETCD_READYZ_FAILED(status=response.status)))
    findings.append(_finding("etcd-unchecked", "warning", messages.ETCD_UNCHECKED()))
    return findings


async def _check_member(state: EtcdState, member: EtcdMember, target_minor: int) -> tuple[str | None, list[Finding]]:
    """Return a member's version, or None if it does not respond, and the findings about it."""
    findings: list[Finding] = []
    if member.is_learner:
        findings.append(_finding("etcd-learner", "error", messages.ETCD_LEARNER(member=member)))
    try:
        status = state.status if state.status.is_from(member) else await read_member_status(state.voter, member)
    except EtcdError as error:
        note = messages.ETCD_MEMBER_UNRESPONSIVE(member=member, cause=error.cause)
        return None, [*findings, _finding("etcd-unhealthy", "error", note)]
    for severity, advice in check_etcd_version(status.version_numbers, target_minor):
        note = messages.ETCD_MEMBER_VERSION(name=member.name, version=status.version, advice=advice)
        findings.append(_finding("etcd-version", severity, note))
    return status.version, findings


def _finding(rule: str, severity: Severity, note: Note) -> Finding:
    return Finding(rule, severity, "etcd", None, str(note))
