"""Discovering the kinds that one logical cluster serves."""

from collections.abc import Iterable
from dataclasses import replace

from ...kube.client import Client
from ...kube.discovery import discover
from ...kube.paths import group_of
from ...kube.resources import Discovery
from ..model.kinds import ServedKinds
from ..model.resource_names import CRDS
from ..model.scope import Scope
from . import messages
from .crds import list_crd_names, read_crd_resources

_TIMEOUT_SECONDS = 10


async def discover_kinds(
    client: Client,
    scope: Scope,
    *,
    previous: ServedKinds | None = None,
    crd_names: Iterable[str] | None = None,
    known_groups: Iterable[str] = (),
) -> ServedKinds:
    """Read a cluster's discovery, and add the resources of the CRDs that it does not show yet.

    `scope` and `previous` are as for `ServedKinds`. `crd_names` are the cluster's CRDs; with None, they are listed
    live. `known_groups` are known to exist, which tells a faulty empty answer from a true one.
    """
    client = replace(client, read_timeout=_TIMEOUT_SECONDS)
    discovery = await discover(client)
    _check_not_empty(client, discovery, known_groups)
    discovered = {resource.name for resource in discovery.resources}
    if crd_names is None:
        crd_names = await list_crd_names(client, in_discovery=CRDS in discovered)
    # A name without a dot is not PLURAL.GROUP: the CRD of a bound API is named after a UID.
    missing = [name for name in crd_names if "." in name and name not in discovered]
    from_crds = await read_crd_resources(client, missing)
    discovery.resources += from_crds.served
    return ServedKinds(discovery, scope, previous, from_crds.unserved)


def _check_not_empty(client: Client, discovery: Discovery, known_groups: Iterable[str]) -> None:
    """Raise an error if /api or /apis shows nothing at all, although a group below it is known to exist."""
    versions = (*(resource.api_version for resource in discovery.resources), *discovery.failures)
    answered = {_discovery_path(group_of(version)) for version in versions}
    empty = set(map(_discovery_path, known_groups)) - answered
    if empty:
        raise messages.DISCOVERY_EMPTY(server=client.server, path=min(empty))


def _discovery_path(group: str) -> str:
    return "/apis" if group else "/api"
