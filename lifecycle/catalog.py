"""The releases that kfork knows, as shipped in data/."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from ..core.errors import KforkError
from ..kube.paths import group_of
from .model import ApiKind, Kind, Release
from .release import minor_of, release_name

DATA = Path(__file__).parent / "data"


class Catalog:
    def __init__(self, releases: Iterable[Release]) -> None:
        self.releases = {release.minor: release for release in sorted(releases, key=lambda release: release.minor)}
        # Every kind of every release, as each release has it, oldest first.
        self.history: dict[ApiKind, dict[int, Kind]] = {}
        for release in self.releases.values():
            for kind in release.kinds:
                self.history.setdefault(kind.key, {})[release.minor] = kind
        self.non_resources = {key for release in self.releases.values() for key in release.non_resources}
        self.non_resources -= self.history.keys()
        # By group version, then by kind and by plural.
        self.names: dict[str, dict[str, str]] = {key.api_version: {} for key in self.non_resources}
        for key, seen in self.history.items():
            self.names.setdefault(key.api_version, {}).update(
                {key.kind: key.kind} | {k.resource: key.kind for k in seen.values()}
            )
        self.groups = {group_of(api_version) for api_version in self.names}

    def release(self, name: str) -> Release:
        minor = minor_of(name)
        if minor not in self.releases:
            raise KforkError(
                f"kfork does not know Kubernetes {release_name(minor)}; it knows {release_name(min(self.releases))} "
                f"to {release_name(max(self.releases))}",
                "Check the number. For another release, name a checkout of k8s.io/api with --source.",
            )
        return self.releases[minor]


@cache
def shipped() -> Catalog:
    return Catalog(msgspec.json.decode(path.read_bytes(), type=Release) for path in DATA.glob("*.json"))


def catalog_for(name: str, source: Path | None) -> tuple[Catalog, Release]:
    """The named release, predicted from `source` if that is given, and a catalog that holds it."""
    if source is None:
        return shipped(), shipped().release(name)
    from .predict import predict

    predicted = predict(minor_of(name), source, str(source))
    return Catalog((shipped().releases | {predicted.minor: predicted}).values()), predicted


def serialise(release: Release) -> str:
    """JSON with one kind a line, so that a new recording gives a readable diff."""
    document = msgspec.to_builtins(release)
    lists = {key: ",\n".join(f"  {json.dumps(row)}" for row in document.pop(key)) for key in ("kinds", "nonResources")}
    head = json.dumps(document).removesuffix("}")
    return head + "".join(f',\n "{key}": [\n{rows}\n ]' for key, rows in lists.items()) + "}\n"
