"""What the catalog knows about one release. These types also define the format of the files in `lifecycle/data`.

A release is identified by its minor number: 32 is Kubernetes 1.32.
"""

import json
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from ...core.versions import release_name

# What a server needs in order to serve a resource: nothing, --runtime-config, or that and a feature gate.
Serving = Literal["default", "runtime-config", "gate"]


class ApiKind(NamedTuple):
    """A kind in one API version, such as `batch/v1 CronJob`."""

    api_version: str
    kind: str

    def __str__(self) -> str:
        return f"{self.api_version} {self.kind}"


class ApiResource(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A top-level resource in one API version, which a release serves or only has in its source."""

    api_version: str
    kind: str
    # The plural that names it in URLs.
    resource: str
    # None if no flag makes the release serve it.
    serving: Serving | None = None
    # The minor releases of its deprecation and removal as announced, which is not always when they happen.
    deprecated: int | None = None
    removed: int | None = None
    # The announced replacement, which this release may not serve.
    replacement: ApiKind | None = None
    # The compatible API versions: those of its group that accept every field of this one, and require no more.
    fits: tuple[str, ...] = ()

    @property
    def key(self) -> ApiKind:
        """The API version and kind, which identify the resource across releases."""
        return ApiKind(self.api_version, self.kind)

    @property
    def is_default(self) -> bool:
        """Whether the release serves it without any flag."""
        return self.serving == "default"


class CatalogEntry(Struct, frozen=True, rename="camel"):
    """The APIs of one release."""

    minor: int
    # Whether a real server was asked, or only the Go source was read.
    source: Literal["recorded", "predicted"]
    # The server or the checkout that the entry came from.
    origin: str
    # Every resource, including those that the release has only in its source.
    kinds: tuple[ApiResource, ...]
    # Types such as Scale and Eviction, which have no endpoint of their own.
    non_resources: tuple[ApiKind, ...] = ()

    @property
    def name(self) -> str:
        """The name of the release, such as 1.32."""
        return release_name(self.minor)

    @property
    def served(self) -> list[ApiResource]:
        """The resources that the release serves, by default or with flags."""
        return [resource for resource in self.kinds if resource.serving]

    def to_json(self) -> str:
        """Return the entry as a file of the catalog. Each kind has a line, so a new recording gives a readable diff."""
        head = json.dumps({"minor": self.minor, "source": self.source, "origin": self.origin}).removesuffix("}")
        return f'{head},\n "kinds": {_json_rows(self.kinds)},\n "nonResources": {_json_rows(self.non_resources)}}}\n'


def _json_rows(rows: Iterable[object]) -> str:
    """Return a JSON array with one item on each line."""
    lines = ",\n".join(f"  {json.dumps(msgspec.to_builtins(row))}" for row in rows)
    return f"[\n{lines}\n ]"
