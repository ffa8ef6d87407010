"""The status of repositories that are rebased together: the order in which to update them, and their stale pins.

A pin is the version of a module that a go.mod requires, after `replace`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname

from ..core.config import load_settings, project_root, project_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.go import mod as gomod
from ..core.go.derived import vendoring_folder
from ..core.go.kubernetes_version import STAGED, kubernetes_of, version_of
from ..core.notes import Note
from ..core.versions import require_version
from . import messages
from .results import RepositoryStatus, StalePin

_PSEUDO_VERSION = re.compile(r"\d{14}-(?P<commit>[0-9a-f]{12})$")
_UPSTREAM_MODULE_PREFIXES = ("k8s.io/", "sigs.k8s.io/")


def repositories(folder: Path, *, target: str | None = None) -> list[RepositoryStatus]:
    """Return the status of each [[repository]] in the kfork.toml of the project that holds `folder`.

    Each comes after the repositories that it needs. `target` is the Kubernetes release that all of them move to, such
    as v1.33.0. By default, it is the newest that any of them is built on.

    A repository that can't be read has the state "unknown". Raises KforkError if kfork.toml or `target` is invalid.
    """
    root = project_root(folder)
    siblings = project_settings(root).repository
    if target is not None and version_of(target) is None:
        raise messages.INVALID_TARGET(target=target)
    if not siblings:
        return []
    with ExitStack() as stack:
        opened: list[_Checkout | RepositoryStatus] = []
        for sibling in siblings:
            path = (root / sibling.path).resolve()
            name = sibling.name or path.name
            try:
                opened.append(_Checkout(name, path, stack.enter_context(Repository(path)), sibling.branch))
            except KforkError as error:
                opened.append(RepositoryStatus(name, path, "unknown", problem=error.cause))
        checkouts = [entry for entry in opened if isinstance(entry, _Checkout)]
        release = version_of(target) if target else _newest_release(checkouts)
        statuses = [_status(entry, checkouts, release) if isinstance(entry, _Checkout) else entry for entry in opened]
    return _in_dependency_order(statuses)


class _Checkout:
    """One repository, with the go.mod files that it has at `ref`. Raises KforkError if it can't be read."""

    def __init__(self, name: str, path: Path, repo: Repository, ref: str) -> None:
        if repo.root not in (None, path):
            raise messages.NOT_REPOSITORY_ROOT(path=path)
        self.name = name
        self.path = path
        self.repo = repo
        self.tip = repo.resolve(ref, f"repository {name}")
        self._go_mods: dict[str, gomod.GoMod] = {}
        for file in repo.objects.paths(self.tip):
            if basename(file) == "go.mod" and vendoring_folder(file) is None and "testdata" not in file.split("/"):
                try:
                    self._go_mods[file] = gomod.parse(repo.objects.read_file(self.tip, file))
                except gomod.GoModError as error:
                    raise messages.INVALID_GO_MOD(file=file, error=error) from error
        if not self._go_mods:
            raise messages.NO_GO_MOD(ref=ref)
        # The modules whose versions stand in other files, such as a generator's in a Makefile.
        self.declared_pins = [pin.module for pin in load_settings(repo, self.tip).bump.pin if pin.module]

    @cached_property
    def modules(self) -> dict[str, str]:
        """The folder of each module that the repository holds, by module path."""
        return {go_mod.module: dirname(file) for file, go_mod in self._go_mods.items() if go_mod.module}

    @cached_property
    def kubernetes(self) -> str | None:
        """The Kubernetes release that the repository is built on, if that is known."""
        return kubernetes_of(self.repo, self.tip)

    def requirements(self) -> Iterator[tuple[str, str, gomod.Module]]:
        """Yield the go.mod's path, the module and its pin, for each module that is required from elsewhere.

        Only the go.mod files nearest the root count. Those of tools and examples may lag, and often require a
        repository that comes later in the order.
        """
        min_depth = min(file.count("/") for file in self._go_mods)
        for file, go_mod in self._go_mods.items():
            if file.count("/") == min_depth:
                for module in go_mod.requires:
                    if module not in self.modules:
                        yield file, module, go_mod.effective(module)


def _newest_release(checkouts: Sequence[_Checkout]) -> str | None:
    releases = [checkout.kubernetes for checkout in checkouts if checkout.kubernetes]
    return max(releases, key=_sort_key, default=None)


def _status(checkout: _Checkout, checkouts: Sequence[_Checkout], target: str | None) -> RepositoryStatus:
    """Work out which of the other checkouts a repository needs, and which of its pins are stale."""
    needs: list[str] = []
    stale: list[StalePin] = []
    for file, module, pin in checkout.requirements():
        provider = _find_provider(module, pin, checkouts)
        if provider and provider.name not in needs:
            needs.append(provider.name)
        # A module that is replaced by a folder has no version to be stale.
        if not pin.version:
            continue
        if provider:
            reason = _check_sibling_pin(provider, module, pin.version, target)
        else:
            reason = _check_kubernetes_pin(module, pin.version, target)
        if reason:
            stale.append(StalePin(file, module, pin.version, reason))
    for module in checkout.declared_pins:
        provider = _find_provider(module, gomod.Module(module, None), checkouts)
        if provider and provider is not checkout and provider.name not in needs:
            needs.append(provider.name)
    return RepositoryStatus(
        checkout.name,
        checkout.path,
        state="stale" if stale or _is_older(checkout.kubernetes, target) else "current",
        kubernetes=checkout.kubernetes,
        needs=tuple(needs),
        stale=tuple(stale),
        rebasing=_has_rebase_in_progress(checkout.repo),
    )


def _has_rebase_in_progress(repo: Repository) -> bool:
    from ..rebase.internal import is_rebasing

    # A damaged record of a rebase does not make the pins unknown.
    with suppress(KforkError):
        return is_rebasing(repo)
    return False


def _find_provider(module: str, pin: gomod.Module, checkouts: Sequence[_Checkout]) -> _Checkout | None:
    """Return the checkout from which a required module comes, if it comes from one."""
    # Without a `replace`, k8s.io/api means upstream's module, even though a fork of Kubernetes holds one of that name.
    if pin.path == module and module.startswith(_UPSTREAM_MODULE_PREFIXES):
        return None
    return next((checkout for checkout in checkouts if module in checkout.modules), None)


def _check_kubernetes_pin(module: str, version: str, target: str | None) -> Note | None:
    """Return why a pin is stale, if it is a module of Kubernetes from a release before `target`."""
    if module in STAGED and _is_older(version_of(version), target):
        return messages.PINS_OLD_KUBERNETES(kubernetes=version_of(version))
    return None


def _check_sibling_pin(provider: _Checkout, module: str, version: str, target: str | None) -> Note | None:
    """Return why the pin of another repository's module is stale, if it is."""
    commit = provider.repo.find(_git_revision(version, provider.modules[module]))
    if commit is None:
        return messages.PIN_NOT_FETCHED(repository=provider.name)
    built_on = kubernetes_of(provider.repo, commit)
    if _is_older(built_on, target):
        return messages.PINS_OLD_SIBLING(repository=provider.name, kubernetes=built_on)
    if not provider.repo.history.is_ancestor(commit, provider.tip):
        return messages.PIN_NOT_ON_BRANCH(repository=provider.name)
    return None


def _git_revision(version: str, module_folder: str) -> str:
    """Return the commit id or the tag that a module's version stands for. Go prefixes tags with the module's folder."""
    if pseudo_version := _PSEUDO_VERSION.search(version):
        return pseudo_version["commit"]
    tag = version.removesuffix("+incompatible")
    return f"refs/tags/{module_folder}/{tag}" if module_folder else f"refs/tags/{tag}"


def _is_older(release: str | None, target: str | None) -> bool:
    """Return whether both releases are known, and the first is older. Patch numbers count only if both have one."""
    if release is None or target is None:
        return False
    actual = require_version(release)
    wanted = require_version(target)
    if actual.patch is None or wanted.patch is None:
        return actual.minor < wanted.minor
    return _sort_key(release) < _sort_key(target)


def _sort_key(release: str) -> gomod.Order:
    return gomod.order(release) or ()


def _in_dependency_order(statuses: list[RepositoryStatus]) -> list[RepositoryStatus]:
    """Put each repository after those that it needs. Ties, and those that need each other, keep their given order."""
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(statuses)))
    for earlier, needed in enumerate(statuses):
        graph.add_edges_from((earlier, later) for later, status in enumerate(statuses) if needed.name in status.needs)
    # Each cycle becomes one node, so that the graph can be sorted.
    groups = networkx.condensation(graph)
    members: dict[int, list[int]] = {group: sorted(groups.nodes[group]["members"]) for group in groups}
    first_member = {group: indexes[0] for group, indexes in members.items()}
    order = networkx.lexicographical_topological_sort(groups, key=first_member.__getitem__)
    return [statuses[index] for group in order for index in members[group]]
