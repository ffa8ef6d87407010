"""Kubernetes' version-skew policy, as pure functions."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.errors import KforkError
from ..core.findings import Finding

_VERSION = re.compile(r"v?1\.([0-9]{1,3})(?:\.([0-9]{1,4})(?:[-+_].*)?)?")
SERVER = "kube-apiserver"


class Version(NamedTuple):
    minor: int
    patch: int | None


class Component(NamedTuple):
    kind: str
    # The node, or the URL, where it runs.
    place: str
    version: str


def version_in(text: str) -> Version | None:
    found = _VERSION.fullmatch(text.strip())
    return found and Version(int(found[1]), int(found[2]) if found[2] else None)


def parse_version(text: str) -> Version:
    if version := version_in(text):
        return version
    raise KforkError(f"`{text}` is not a Kubernetes release", "Write it as v1.33.2 or 1.33.")


def is_release(running: str, wanted: str) -> bool:
    """With a suffix, such as -rc.1, only that very build is."""
    has, wants = version_in(running), parse_version(wanted)
    if re.search(r"[-+_]", wanted):
        return running.removeprefix("v").replace("_", "+") == wanted.removeprefix("v")
    is_early = re.search(r"-(?:alpha|beta|rc)", running) is not None
    return has is not None and has.minor == wants.minor and wants.patch in (None, has.patch) and not is_early


def check_path(components: Sequence[Component], target: Version) -> Iterator[Finding]:
    """Whether the API servers can go to the target in one step."""
    for server in (component for component in components if component.kind == SERVER):
        has = version_in(server.version)
        if has and target.minor > has.minor + 1:
            between = ", then ".join(f"1.{minor}" for minor in range(has.minor + 1, target.minor))
            yield _finding("minor-skipped", server, f"and can't skip a minor release. Upgrade to {between} first.")
        elif has and (target.minor, target.patch if target.patch is not None else 10**6) < (has.minor, has.patch or 0):
            yield _finding("downgrade", server, "which is newer than the target.")


def check_skew(components: Sequence[Component], target: Version) -> Iterator[Finding]:
    """Whether the others fit the API servers, both now and once those are at the target."""
    servers = [has.minor for c in components if c.kind == SERVER and (has := version_in(c.version))]
    for component in components:
        has = version_in(component.version)
        if has is None:
            yield _finding("version-unknown", component, "which can't be compared.")
        elif component.kind != SERVER and has.minor > min(servers, default=has.minor):
            yield _finding("version-skew", component, f"which is newer than an API server, at 1.{min(servers)}.")
        elif component.kind != SERVER and target.minor - has.minor > (lag := _most_lag(component.kind, has)):
            oldest = f"1.{target.minor - lag}"
            yield _finding(
                "version-skew", component, f"and 1.{target.minor} needs at least {oldest}. Upgrade it first."
            )


def _most_lag(kind: str, has: Version) -> int:
    return 1 if kind not in ("kubelet", "kube-proxy") else 3 if has.minor >= 25 else 2


def _finding(rule: str, component: Component, said: str) -> Finding:
    version = component.version or "of no version"
    return Finding(rule, "error", component.place, None, f"Its {component.kind} is {version}, {said}")
