"""What a bump is asked to do, and what it has found, as plain data.

A `Record` is stored with the operation's state, so a new field needs a default.
"""

from typing import Literal

from msgspec import Struct

from ..core.findings import Finding
from ..core.versions import require_version

RECORD_VERSION = 1


class Request(Struct, frozen=True, kw_only=True):
    """What the user asked for."""

    kubernetes: str
    # Empty for a dry run that names no branch.
    to: str
    # MODULE@VERSION of a fork of Kubernetes.
    fork: str | None = None
    # MODULE@VERSION of other modules to move to.
    require: tuple[str, ...] = ()
    regenerate: bool = True
    build: bool = True
    # The modules whose versions exist only on this machine so far, so that no checksum database knows them.
    unpublished: tuple[str, ...] = ()


class Fork(Struct, frozen=True):
    """A fork of Kubernetes, with the versions of its root module and of its staging modules."""

    module: str
    version: str
    staging_version: str


class Target(Struct, frozen=True, kw_only=True):
    """The versions that a bump moves to, each confirmed by Go."""

    # Such as v1.32.3.
    release: str
    # The oldest Go that it builds with, such as 1.23.0. Empty if its modules name none.
    go: str = ""
    # The modules that are released with it. None unless the project uses k8s.io/kubernetes or a fork.
    staging: tuple[str, ...] | None = None
    fork: Fork | None = None
    # The versions of other modules: those that were asked for, and those that follow Kubernetes.
    others: dict[str, str] = {}

    @property
    def minor(self) -> int:
        """The number of its minor release, such as 32."""
        return require_version(self.release).minor


class Pin(Struct, frozen=True):
    """One version that a bump changed. A side is None if the pin is new, or was removed."""

    path: str
    name: str
    old: str | None
    new: str | None
    kind: Literal["require", "replace", "go", "text"] = "require"


class GoError(Struct, frozen=True):
    """One error that Go reports. `line` is 0 if it has none."""

    path: str
    line: int
    message: str
    # The text of the line.
    code: str = ""


class BrokenApi(Struct, frozen=True, kw_only=True):
    """A change in another module, with the errors that it causes."""

    # Empty for the errors that no such change is known to cause.
    package: str = ""
    # Such as `Run` or `Collector.Run`. Empty if the whole package is concerned.
    symbol: str = ""
    change: Literal["changed", "removed", "moved", "dependency", "unknown"] = "unknown"
    # Its declaration in the old and in the new version.
    old: str | None = None
    new: str | None = None
    # The packages that declare it now, and did not before.
    moved_to: tuple[str, ...] = ()
    errors: tuple[GoError, ...] = ()

    @property
    def name(self) -> str:
        """The symbol after its package."""
        return f"{self.package}.{self.symbol}" if self.symbol else self.package


class Record(Struct, kw_only=True):
    """A bump's inputs, and what its steps and its check have found."""

    version: int = RECORD_VERSION
    request: Request
    # The release that the project is built on, if that can be told.
    old_release: str | None
    target: Target
    # The go.mod files that stay on another release, since they have Kubernetes only through their dependencies.
    unrelated: tuple[str, ...] = ()
    # The checkout that was at the starting commit, whose kfork.toml may have changes that are not committed.
    checkout: str | None = None
    # The findings of resolving the target, of each step, and of the check.
    findings: dict[str, list[Finding]] = {}
    # The steps that failed without stopping the bump.
    failed_steps: tuple[str, ...] = ()
    text_pins: tuple[Pin, ...] = ()
    broken: tuple[BrokenApi, ...] = ()
    # How often a person has gone on from a failed build.
    fixes: int = 0
