"""What is known about one release. Releases are named by their minor number: 32 is 1.32."""

from typing import Literal, NamedTuple

from msgspec import Struct

Serving = Literal["default", "runtime-config", "gate"]


class ApiKind(NamedTuple):
    api_version: str
    kind: str

    def __str__(self) -> str:
        return f"{self.api_version} {self.kind}"


class Kind(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """A top-level resource that a release serves, or only has in its source."""

    api_version: str
    kind: str
    resource: str
    # What it takes to have it served. None if nothing does.
    serving: Serving | None = None
    deprecated: int | None = None
    # As announced, which is not always when it happens.
    removed: int | None = None
    replacement: ApiKind | None = None
    # The other versions of its group that take every field of this one, and require no more.
    fits: tuple[str, ...] = ()

    @property
    def key(self) -> ApiKind:
        return ApiKind(self.api_version, self.kind)


class Release(Struct, frozen=True, rename="camel"):
    minor: int
    source: Literal["recorded", "predicted"]
    # The server or the checkout that this came from.
    origin: str
    kinds: tuple[Kind, ...]
    # Types such as Scale and Eviction, which have no endpoint of their own.
    non_resources: tuple[ApiKind, ...] = ()

    @property
    def served(self) -> list[Kind]:
        return [kind for kind in self.kinds if kind.serving]
