"""The functions behind the `kfork lifecycle` commands.

A release can be written as 1.32, v1.32.3 or v0.32.3. `source` is a checkout of k8s.io/api or of Kubernetes. If it is
given, the release's APIs are predicted from it instead of being looked up in the catalog. Without it, a release that is
newer than the catalog is predicted if the go.mod of the project in `folder` requires that release or a later one.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..core.config import Settings, project_root, project_settings
from ..core.progress import Progress, quiet
from . import messages
from .assessment import TargetRelease, load_target
from .catalog.model import ApiKind, CatalogEntry
from .results import ApiDiff, ClusterFindings, Recommendation, ScanResult, ServedApis
from .scanning.scanner import STANDARD_INPUT, Scanner


def served(version: str, *, source: Path | None = None, folder: Path = Path()) -> ServedApis:
    """Return the APIs that the release `version` serves, by default or with flags.

    `source` is a k8s.io/api checkout from which to predict them. Raises `KforkError` if `version` is not a release,
    if it is neither in the catalog nor predictable, or if `source` can't be read.
    """
    return _served_apis(load_target(version, source, _absolute(folder)))


def diff(old: str, new: str, *, source: Path | None = None, folder: Path = Path()) -> ApiDiff:
    """Compare the APIs that two releases serve, and return what `new` removes, adds, deprecates and switches.

    `source` is a k8s.io/api checkout from which to predict `new`. Raises `KforkError` as `served` does.
    """
    old_release = load_target(old, folder=_absolute(folder)).release
    target = load_target(new, source, _absolute(folder))
    before = {resource.key: resource for resource in old_release.served}
    after = {resource.key: resource for resource in target.release.served}
    kept = [resource for key, resource in after.items() if key in before]
    return ApiDiff(
        old_release,
        _served_apis(target, other_kinds=before),
        removed=[resource for key, resource in before.items() if key not in after],
        added=[resource for key, resource in after.items() if key not in before],
        deprecated=[
            resource for resource in kept if old_release.minor < (resource.deprecated or 0) <= target.release.minor
        ],
        switched=[resource for resource in kept if resource.is_default != before[resource.key].is_default],
    )


def scan(
    folder: Path,
    paths: Sequence[str] = (".",),
    *,
    version: str | None = None,
    source: Path | None = None,
    fix: bool = False,
    dry_run: bool = False,
    stdin: bytes | None = None,
    new_since: str | None = None,
) -> ScanResult:
    """Find uses of the APIs, gates, flags, plugins and configuration that a release does not take as they are.

    `folder` is any folder of the project; `paths` and the findings' paths are relative to it. `stdin` is scanned as
    YAML or JSON, under the path `-`. `version` is the target release, by default `lifecycle.target` of the project's
    kfork.toml, and `source` is a k8s.io/api checkout from which to predict it. With `new_since`, a ref, the findings
    that its merge base with HEAD has too are left out.

    With `fix`, uses are rewritten where only the API's name has to change, and the result holds the diffs. With
    `dry_run` as well, no file is written.

    A file that can't be read is a finding. Raises `KforkError` if there is no known target, if a path does not exist,
    or if `paths` has `-` while `stdin` is empty or `fix` is set.
    """
    folder = _absolute(folder)
    if STANDARD_INPUT in paths and fix:
        raise messages.CANNOT_FIX_STDIN()
    if STANDARD_INPUT in paths and not (stdin or b"").strip():
        raise messages.EMPTY_STDIN()

    def run(here: Path, names: Sequence[str]) -> ScanResult:
        release = _configured_target(here) if version is None else version
        # A fork may keep the APIs in its own tree, and then the merge base is checked against those that it has.
        own = here / os.path.relpath(source, folder) if source and here != folder else None
        target = load_target(release, own if own and own.exists() else source, folder)
        checked, coverage = Scanner(here, target, fix=fix, dry_run=dry_run).scan(names, stdin)
        return ScanResult(checked.findings, checked.files, checked.diffs, version=release, coverage=coverage)

    def relevant_settings(settings: Settings) -> object:
        return (version or settings.lifecycle.target) and settings.lifecycle

    if new_since is None:
        return run(folder, paths)
    from ..core.baseline import only_new

    return only_new(folder, new_since, run, paths, relevant_settings, fix=fix)


def cluster(
    version: str | None = None,
    *,
    source: Path | None = None,
    kubeconfig: Path | None = None,
    context: str | None = None,
    logical_cluster: str | None = None,
    folder: Path = Path(),
    all_clusters: bool = False,
) -> ClusterFindings:
    """Return a list of findings for the live objects that depend on an API that a release does not serve.

    `version` is the target release, by default `lifecycle.target` of the project that holds `folder`, and `source` is
    a k8s.io/api checkout from which to predict it. `kubeconfig` and `context` choose the server, as for kubectl, and
    `logical_cluster` chooses a logical cluster of kcp, or `all_clusters` every one. Only metadata and Helm's release
    records are read, and nothing is changed.

    A resource that can't be listed is a finding. Raises `KforkError` if there is no known target, or if the server
    can't be reached. This runs an event loop of its own, so a coroutine must call it in a thread.
    """
    import asyncio

    from ..kube.client import connect
    from ..kube.kubeconfig import find_access
    from .cluster_check import check_all_clusters, check_cluster

    if logical_cluster and all_clusters:
        raise messages.CLUSTER_AND_ALL_CLUSTERS()
    if version is None:
        version = _configured_target(_absolute(folder))
    target = load_target(version, source, _absolute(folder))

    async def check() -> ClusterFindings:
        async with connect(find_access(kubeconfig, context)) as server:
            client = server.cluster(logical_cluster) if logical_cluster else server
            return ClusterFindings(
                await (check_all_clusters if all_clusters else check_cluster)(client, target), version
            )

    return asyncio.run(check())


def record(programs: Path, *, source: Path | None = None, progress: Progress = quiet) -> CatalogEntry:
    """Start a real kube-apiserver on loopback, and return what it serves as an entry for the catalog.

    `programs` is a folder with `etcd` and `kube-apiserver`. `source` is the same release's k8s.io/api, which adds
    announced removals and the kinds that are not served. `progress` is told of each of the three starts of the server.
    Raises `KforkError` if the server does not start, if its discovery fails, or if `source` can't be read.
    """
    from .catalog.record import record_release

    return record_release(programs.absolute(), source, progress)


def _served_apis(target: TargetRelease, other_kinds: Iterable[ApiKind] = ()) -> ServedApis:
    """Return the target's catalog entry, with recommendations for the catalog's kinds and for `other_kinds`."""
    recommendations = tuple(
        Recommendation(key, replacement)
        for key in sorted({*target.catalog.history, *other_kinds})
        if target.discourages(key) and (replacement := target.replacement(key))
    )
    entry = target.release
    return ServedApis(entry.minor, entry.source, entry.origin, entry.kinds, entry.non_resources, recommendations)


def _configured_target(folder: Path) -> str:
    """Return `lifecycle.target` from the kfork.toml of the project that holds `folder`, or raise an error."""
    target = project_settings(project_root(folder)).lifecycle.target
    if target is None:
        raise messages.NO_TARGET()
    return target


def _absolute(folder: Path) -> Path:
    """Return an absolute path without `..`, so that its parents are the folders that hold it."""
    return Path(os.path.normpath(folder.absolute()))
