"""Finding the deployed Helm releases whose stored manifest uses an API that the target does not serve."""

from collections.abc import AsyncIterator, Iterator

from msgspec import Struct

from ...core.findings import Finding
from ...kube.client import Client
from ...kube.paths import resource_path
from ...kube.resources import Resource
from ..assessment import TargetRelease
from . import messages
from .records import stored_kinds

_LABELS = {"labelSelector": "owner=helm,status=deployed"}
_SELECTORS = {"secrets": _LABELS | {"fieldSelector": "type=helm.sh/release.v1"}, "configmaps": _LABELS}
# A record may be as large as a mebibyte.
_PAGE_SIZE = 20


class _Metadata(Struct):
    """The name of a record, and the labels that name its release and revision."""

    name: str
    namespace: str = ""
    labels: dict[str, str] = {}


class _Record(Struct):
    """A Secret or a ConfigMap in which Helm stores one revision of a release."""

    metadata: _Metadata
    data: dict[str, str] | None = None

    @property
    def release(self) -> str:
        """The name of the release."""
        return self.metadata.labels.get("name", self.metadata.name)

    @property
    def revision(self) -> int:
        """The number of the revision, or 0 if the label has none."""
        label = self.metadata.labels.get("version", "")
        return int(label) if label.isdecimal() else 0


def holds_releases(resource: Resource) -> bool:
    """Return whether Helm can store its records in a resource."""
    return resource.name in _SELECTORS


async def check_releases(client: Client, resource: Resource, target: TargetRelease) -> AsyncIterator[Finding]:
    """Yield the findings for the deployed revision of each release in a resource. Only those records are fetched."""
    # An interrupted upgrade can leave two revisions marked as deployed, and then Helm reads the later one.
    latest: dict[tuple[str, str], tuple[int, list[Finding]]] = {}
    path = resource_path(resource.api_version, resource.plural)
    async for page in client.pages(path, _Record, size=_PAGE_SIZE, selectors=_SELECTORS[resource.name]):
        for record in page.items or ():
            key = (record.metadata.namespace, record.release)
            if key not in latest or latest[key][0] < record.revision:
                latest[key] = (record.revision, list(_check_record(record, resource, target)))
    for _, findings in latest.values():
        for finding in findings:
            yield finding


def _check_record(record: _Record, resource: Resource, target: TargetRelease) -> Iterator[Finding]:
    path = f"{resource.name}/{record.metadata.namespace}/{record.metadata.name}"
    release = {"release": record.release, "revision": record.revision}
    kinds = stored_kinds((record.data or {}).get("release", ""), in_secret=resource.name == "secrets")
    if kinds is None:
        details = {"apiVersion": resource.api_version, "kind": resource.kind, **release}
        yield Finding("unreadable", "error", path, None, str(messages.DAMAGED_RECORD()), details)
    for key in sorted(kinds or ()):
        assessment = target.assess(key)
        if assessment and assessment.severity == "error":
            note = messages.STORED_IN_RELEASE(problem=assessment.message, **release)
            details = {"apiVersion": key.api_version, "kind": key.kind, **release}
            yield Finding("helm-release-of-unserved-api", "error", path, None, str(note), details)
