"""Several repositories that are rebased together: their order, and which still pin an old version."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname
from typing import Literal, NamedTuple

from ..core.config import Sibling, project_root, project_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.go import mod as gomod
from ..core.go.derived import vendoring_folder
from ..core.go.kubernetes_version import STAGED, kubernetes_of, version_of
from ..core.go.mod import GoMod, Module
from ..rebase.engine.state import Store


class Pin(NamedTuple):
    # The go.mod that has it.
    file: str
    module: str
    version: str
    why: str


class Standing(NamedTuple):
    name: str
    path: Path
    state: Literal["current", "stale", "unknown"]
    kubernetes: str | None = None
    # The repositories that come before it.
    needs: tuple[str, ...] = ()
    stale: tuple[Pin, ...] = ()
    rebasing: bool = False
    problem: str | None = None


class _Checkout:
    def __init__(self, name: str, path: Path, repo: Repository, ref: str) -> None:
        self.name, self.path, self.repo = name, path, repo
        self.tip = repo.resolve(ref, f"repository {name}")
        self.files: dict[str, GoMod] = {}
        for file in repo.objects.paths(self.tip):
            if basename(file) == "go.mod" and vendoring_folder(file) is None and "testdata" not in file.split("/"):
                try:
                    self.files[file] = gomod.parse(repo.objects.read_file(self.tip, file))
                except gomod.GoModError as error:
                    raise KforkError(f"{file}: {error}", "Correct the file.") from error
        if not self.files:
            raise KforkError(f"{ref} has no go.mod", "Name the fork's branch with `branch`.")

    @cached_property
    def modules(self) -> dict[str, str]:
        """The folder of each module that it holds."""
        return {file.module: dirname(path) for path, file in self.files.items() if file.module}

    @cached_property
    def kubernetes(self) -> str | None:
        return kubernetes_of(self.repo, self.tip)

    def requirements(self) -> Iterator[tuple[str, str, Module]]:
        """Of its main modules: tools and examples may lag, and often point back at a later repository."""
        top = min(path.count("/") for path in self.files)
        for path, file in self.files.items():
            if path.count("/") == top:
                yield from ((path, module, file.effective(module)) for module in file.requires)


def repositories(folder: Path, *, target: str | None = None) -> list[Standing]:
    """The repositories of kfork.toml, each after those that it needs. `target` defaults to the newest that any has."""
    root = project_root(folder)
    siblings = project_settings(root).repository
    if target is not None and version_of(target) is None:
        raise KforkError(f"--target: `{target}` is no Kubernetes version", "Write it like v1.33.0.")
    if not siblings:
        return []
    with ExitStack() as stack:
        opened = [_open(root, sibling, stack) for sibling in siblings]
        checkouts = [checkout for checkout in opened if isinstance(checkout, _Checkout)]
        versions = [checkout.kubernetes for checkout in checkouts if checkout.kubernetes]
        newest = version_of(target) if target else max(versions, key=lambda v: gomod.order(v) or (), default=None)
        rows = [row if isinstance(row, Standing) else _judge(row, checkouts, newest) for row in opened]
    return _in_order(rows)


def _open(root: Path, sibling: Sibling, stack: ExitStack) -> _Checkout | Standing:
    path = (root / sibling.path).resolve()
    try:
        repo = stack.enter_context(Repository(path))
        if repo.root not in (None, path):
            raise KforkError(f"{path} is not the top of a repository", "Clone it there.")
        return _Checkout(sibling.name or path.name, path, repo, sibling.branch)
    except KforkError as error:
        return Standing(sibling.name or path.name, path, "unknown", problem=error.cause)


def _judge(checkout: _Checkout, all_checkouts: Sequence[_Checkout], target: str | None) -> Standing:
    needs: list[str] = []
    stale: list[Pin] = []
    for file, module, actual in checkout.requirements():
        if module in checkout.modules:
            continue
        # Requiring k8s.io/api means upstream's, though the fork of Kubernetes holds a module of that name.
        is_upstreams = actual.path == module and module.startswith(("k8s.io/", "sigs.k8s.io/"))
        other = None if is_upstreams else next((c for c in all_checkouts if module in c.modules), None)
        why = None
        if other:
            needs.append(other.name)
            why = _lag(other, module, actual.version, target) if actual.version else None
        elif actual.version and module in STAGED and _is_older(pinned := version_of(actual.version), target):
            why = f"that is Kubernetes {pinned}"
        stale += [Pin(file, module, actual.version or "", why)] if why else []
    is_behind = _is_older(checkout.kubernetes, target)
    rebasing = False
    with suppress(KforkError):
        rebasing = Store(checkout.repo).load() is not None
    state = "stale" if stale or is_behind else "current"
    return Standing(
        checkout.name, checkout.path, state, checkout.kubernetes, tuple(dict.fromkeys(needs)), tuple(stale), rebasing
    )


def _lag(other: _Checkout, module: str, version: str, target: str | None) -> str | None:
    """Why a pin of another repository is old, if it is."""
    pseudo = re.search(r"\d{14}-([0-9a-f]{12})$", version)
    tag = "/".join(filter(None, ("refs/tags", other.modules[module], version.removesuffix("+incompatible"))))
    commit = other.repo.find(pseudo[1] if pseudo else tag)
    if commit is None:
        return f"{other.name} lacks that revision; fetch it there"
    if _is_older(pinned := kubernetes_of(other.repo, commit), target):
        return f"that is {other.name} for Kubernetes {pinned}"
    if not other.repo.history.is_ancestor(commit, other.tip):
        return f"the branch of {other.name} does not contain that revision"
    return None


def _is_older(version: str | None, target: str | None) -> bool:
    if version is None or target is None:
        return False
    if min(version.count("."), target.count(".")) < 2:
        version, target = (".".join(side.split(".")[:2]) for side in (version, target))
    return (gomod.order(version) or ()) < (gomod.order(target) or ())


def _in_order(rows: list[Standing]) -> list[Standing]:
    """Ties, and repositories that need each other, keep the order of kfork.toml."""
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(rows)))
    graph.add_edges_from(
        (a, b) for a, one in enumerate(rows) for b, other in enumerate(rows) if one.name in other.needs
    )
    groups = networkx.condensation(graph)
    members: dict[int, list[int]] = {group: sorted(groups.nodes[group]["members"]) for group in groups}
    first = {group: indexes[0] for group, indexes in members.items()}
    order = networkx.lexicographical_topological_sort(groups, key=first.__getitem__)
    return [rows[index] for group in order for index in members[group]]
