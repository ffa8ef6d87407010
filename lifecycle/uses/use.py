"""A use of an API, and the names by which code refers to one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ...kube.paths import group_of
from ..release import version_of
from ..target import Target

# Groups whose Go package and client accessor are not named after their first label.
_GO_PACKAGES = {"": "core", "internal.apiserver.k8s.io": "apiserverinternal"}

UNTRACED = "its client can't be traced"


class UnreadableError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


class Spelling(NamedTuple):
    """A stretch of the text that names the API, and the style in which its replacement must be written."""

    start: int
    end: int
    style: Literal["apiVersion", "version", "class", "model"]


@dataclass(frozen=True)
class Use:
    api_version: str
    kind: str | None
    line: int
    # "mention" may be harmless, "disabled" is `=false` in runtime-config, and "unresolved" has no known api_version.
    form: Literal["use", "mention", "disabled", "unresolved"] = "use"
    conditional: bool = False
    # What --fix would rewrite. Empty if it can't, and then `obstacle` may say why.
    spellings: tuple[Spelling, ...] = ()
    obstacle: str | None = None


def go_package(api_version: str) -> str:
    group = group_of(api_version)
    return _GO_PACKAGES.get(group) or group.partition(".")[0]


def python_class(api_version: str) -> str:
    group = group_of(api_version).removesuffix(".k8s.io") or "core"
    return "".join(part.capitalize() for part in (*group.split("."), version_of(api_version))) + "Api"


class Names:
    """The catalog's APIs, indexed by what code calls them."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.known = target.catalog.names

    def kind(self, api_version: str, name: str) -> str | None:
        """The kind that a kind's name, its list's, its plural or a subresource's path stands for."""
        names = self.known.get(api_version, {})
        return names.get(name) or names.get(name.removesuffix("List")) or names.get(name.partition("/")[0])

    @cached_property
    def by_go_package(self) -> dict[tuple[str, str], str]:
        found = {(go_package(api_version), version_of(api_version)): api_version for api_version in self.known}
        # client-go's accessor for internal.apiserver.k8s.io.
        return found | {
            ("internal", version): name for (package, version), name in found.items() if package == "apiserverinternal"
        }

    @cached_property
    def by_python_class(self) -> dict[str, str]:
        return {python_class(api_version): api_version for api_version in self.known}
