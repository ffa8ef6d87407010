"""What a server serves. A group that can't be discovered is a failure to report, never an empty group."""

import asyncio
from dataclasses import dataclass, field

from msgspec import Struct

from ..core.errors import KforkError
from .client import JSON, Client
from .paths import api_path, group_of

_AGGREGATED = ",".join(
    [*(f"{JSON};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList" for version in ("v2", "v2beta1")), JSON]
)


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: frozenset[str]
    short_names: tuple[str, ...] = field(default=(), compare=False)

    @property
    def group(self) -> str:
        return group_of(self.api_version)

    @property
    def name(self) -> str:
        """The same in every version, and the name of its CRD if it has one."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def is_called(self, text: str) -> bool:
        """As for kubectl: a kind, plural or short name, with or without `.GROUP` or `.VERSION.GROUP`."""
        word, _, qualifier = text.lower().partition(".")
        qualifiers = ("", self.group, ".".join(reversed(self.api_version.split("/"))))
        return word in (self.kind.lower(), self.plural, *self.short_names) and qualifier in qualifiers


@dataclass
class Discovery:
    # Top-level resources. Within a group, the server's preferred version comes first.
    resources: list[Resource] = field(default_factory=list[Resource])
    # The group versions that could not be read, each with the cause.
    failures: dict[str, str] = field(default_factory=dict[str, str])

    def preferred(self) -> list[Resource]:
        """Each resource once, in the most preferred version that has it."""
        chosen: dict[tuple[str, str], Resource] = {}
        for resource in self.resources:
            chosen.setdefault((resource.group, resource.plural), resource)
        return list(chosen.values())


class _Name(Struct):
    name: str = ""
    kind: str = ""


class _AggregatedResource(Struct, rename="camel"):
    resource: str
    response_kind: _Name | None = None
    scope: str = ""
    short_names: tuple[str, ...] | None = None
    verbs: list[str] | None = None


class _Version(Struct):
    version: str
    resources: list[_AggregatedResource] | None = None
    freshness: str = ""


class _Group(Struct, rename="camel"):
    """Either form: aggregated discovery has `metadata`, and the legacy one `name`."""

    metadata: _Name | None = None
    name: str = ""
    versions: list[_Version] | None = None
    preferred_version: _Version | None = None


class _Root(Struct):
    kind: str = ""
    items: list[_Group] | None = None
    groups: list[_Group] | None = None
    versions: list[str] | None = None


class _LegacyResource(Struct, rename="camel"):
    name: str
    kind: str
    short_names: tuple[str, ...] | None = None
    namespaced: bool = False
    verbs: list[str] | None = None


class _LegacyList(Struct):
    resources: list[_LegacyResource] | None = None


async def discover(client: Client, *, aggregated: bool = True) -> Discovery:
    found = Discovery()
    for path in ("/api", "/apis"):
        root = await client.get(path, _Root, accept=_AGGREGATED if aggregated else JSON)
        for group in root.items or ():
            _add_aggregated(found, group)
        legacy = [*(root.versions or ()), *(name for group in root.groups or () for name in _api_versions(group))]
        for part in await asyncio.gather(*(discover_version(client, api_version) for api_version in legacy)):
            found.resources += part.resources
            found.failures |= part.failures
    if not found.resources and not found.failures:
        raise KforkError(f"{client.server} shows no API at all", "Check the server's URL in the kubeconfig.")
    return found


def _add_aggregated(found: Discovery, group: _Group) -> None:
    for version in group.versions or ():
        api_version = f"{group.metadata.name if group.metadata else ''}/{version.version}".removeprefix("/")
        if version.freshness == "Stale":
            found.failures[api_version] = "the server could not refresh its discovery"
            continue
        for row in version.resources or ():
            # A row without a kind only carries subresources.
            if row.response_kind and row.response_kind.kind:
                namespaced, verbs = row.scope == "Namespaced", frozenset(row.verbs or ())
                found.resources.append(
                    Resource(
                        api_version, row.response_kind.kind, row.resource, namespaced, verbs, row.short_names or ()
                    )
                )


def _api_versions(group: _Group) -> list[str]:
    versions = [*([group.preferred_version] if group.preferred_version else []), *(group.versions or ())]
    return list(dict.fromkeys(f"{group.name}/{version.version}" for version in versions))


async def discover_version(client: Client, api_version: str) -> Discovery:
    try:
        rows = (await client.get(api_path(api_version), _LegacyList)).resources or ()
    except KforkError as error:
        return Discovery(failures={api_version: error.cause})
    return Discovery(
        [
            Resource(api_version, r.kind, r.name, r.namespaced, frozenset(r.verbs or ()), r.short_names or ())
            for r in rows
            if "/" not in r.name
        ]
    )
