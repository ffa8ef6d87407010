"""The repositories of kfork.toml, in the order in which to take them, and what each takes from the others."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import permutations
from pathlib import Path
from posixpath import dirname

from ... import project
from ...core.config import Settings, project_settings
from ...core.git import Repository
from .. import messages
from ..job import settings_of
from ..model import Pin
from ..pins import family
from ..pins.module_files import ModuleFiles, read_module_files
from ..pins.queries import pinned_commit
from ..pins.scope import Scope, direct_sources, find_scope
from ..results import BumpResult, UnpublishedPin

# How many commits of a repository's remotes are searched for one that a merge made of an unpublished commit.
_MAX_SEARCHED = 500


class Member:
    """One repository, at the branch that kfork.toml names."""

    def __init__(self, name: str, path: Path, repo: Repository, branch: str) -> None:
        self.name = name
        self.path = path
        self.repo = repo
        self.branch = branch

    @cached_property
    def files(self) -> ModuleFiles:
        """Its go.mod and go.work files before the move."""
        return read_module_files(self.repo, self._start)

    @cached_property
    def scope(self) -> Scope:
        """Those files, by what a bump does with them."""
        return find_scope(self.repo, self._start, self._settings)

    @cached_property
    def _start(self) -> str:
        return self.repo.resolve(self.branch, f"repository {self.name}")

    @cached_property
    def _settings(self) -> Settings:
        return settings_of(self.repo, str(self.path) if self.repo.find("HEAD") == self._start else None, self._start)

    @cached_property
    def modules(self) -> dict[str, str]:
        """The folder of each module that it holds."""
        return {file.module: dirname(path) for path, file in self.files.items() if file.module}

    @property
    def is_fork(self) -> bool:
        """Whether it is a fork of Kubernetes, and so is rebased."""
        return self.modules.get(family.ROOT) == ""

    @property
    def fork(self) -> str | None:
        """The root module of the fork from which it takes Kubernetes, if it does."""
        return next(filter(None, map(family.fork_of, self.scope.moved.values())), None)

    @property
    def wants_fork(self) -> bool:
        """Whether it is one to be given a fork, rather than a library that keeps to upstream's modules."""
        return any(map(family.wants_fork, self.scope.moved.values()))

    @cached_property
    def uses(self) -> set[str]:
        """The modules that it pins by version, in a go.mod or in a declared pin."""
        required = [file.effective(name) for file in self.scope.moved.values() for name in file.requires]
        for file in self.scope.unrelated.values():
            required += map(file.effective, direct_sources(file) & file.requires.keys())
        return {
            *(each.path for each in required if each.version),
            *(pin.module for pin in self._settings.bump.pin if pin.module),
        }

    def takes_from(self, other: "Member") -> dict[str, str]:
        """Return the folders of the modules that it pins of another repository, unless that is the fork.

        They are given by the path under which it takes them, which a `replace` may have changed.
        """
        sources = {name: name for name in other.modules}
        for file in self.files.values():
            sources |= {new.path: old.path for old, new in family.replacements(file) if old.path in other.modules}
        return {path: other.modules[name] for path, name in sources.items() if path in self.uses and not other.is_fork}


@contextmanager
def open_members(root: Path) -> Generator[list[Member]]:
    """Yield the repositories of the project at `root`, each after those that it needs."""
    branches = {(root / entry.path).resolve(): entry.branch for entry in project_settings(root).repository}
    with ExitStack() as stack:
        members: list[Member] = []
        statuses = project.repositories(root)
        for status in statuses:
            if status.problem:
                raise messages.REPOSITORY_UNREADABLE(name=status.name, problem=status.problem)
            repo = stack.enter_context(Repository(status.path))
            members.append(Member(status.name, status.path, repo, branches[status.path]))
        yield _in_order(members, {status.name: status.needs for status in statuses})


def _in_order(members: list[Member], needs: Mapping[str, Sequence[str]]) -> list[Member]:
    """Also put a repository after those that only its examples or tools use, wherever that makes no cycle."""
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(members)))
    pairs = list(permutations(range(len(members)), 2))
    required = [(a, b) for a, b in pairs if a < b and members[a].name in needs[members[b].name]]
    wanted = [(a, b) for a, b in pairs if members[b].takes_from(members[a])]
    for first, second in (*required, *wanted):
        if not networkx.has_path(graph, second, first):
            graph.add_edge(first, second)
    return [members[index] for index in networkx.lexicographical_topological_sort(graph)]


def _pins_of_others(result: BumpResult, others: Sequence[Member]) -> Iterator[tuple[Pin, Member, str]]:
    """Yield the new pins of the other repositories' commits, with the repository and the commit, once for each file."""
    seen: set[tuple[str, str]] = set()
    # The fork's root module stands for its staging modules.
    for pin in sorted(result.pins, key=lambda pin: pin.name != family.ROOT):
        short = pinned_commit(pin.new or "")
        if short and (pin.path, short) not in seen:
            seen.add((pin.path, short))
            yield from ((pin, other, commit) for other in others if (commit := other.repo.find(short)))


def _is_published(repo: Repository, commit: str) -> bool:
    return bool(repo.git.text("for-each-ref", "--count=1", f"--contains={commit}", "refs/remotes"))


def unpublished_pins(result: BumpResult, others: Sequence[Member]) -> Iterator[UnpublishedPin]:
    """Yield the new pins of the other repositories' commits that no remote-tracking branch contains."""
    for pin, other, commit in _pins_of_others(result, others):
        if not _is_published(other.repo, commit):
            version = (pin.new or "").rpartition("@")[2]
            yield UnpublishedPin(pin.path, pin.name, version, other.name, _published_twin(other.repo, commit))


def require_pins_on_branch(member: Member, result: BumpResult, others: Sequence[Member]) -> None:
    """Refuse a finished bump that pins a commit which another repository's new branch has since been made without."""
    for _, other, commit in _pins_of_others(result, others):
        is_on_branch = other.repo.history.is_ancestor(commit, f"refs/heads/{result.run.to}")
        if not (is_on_branch or _is_published(other.repo, commit)):
            raise messages.PIN_ABANDONED(name=member.name, other=other.name, commit=commit, branch=result.run.to)


def _published_twin(repo: Repository, commit: str) -> str | None:
    """Return a commit of a remote that has the same files."""
    lines = repo.git.text("rev-list", "--remotes", f"--max-count={_MAX_SEARCHED}", "--format=%T %H").split("\n")
    tree = repo.objects.tree_id(commit)
    return next((line.split()[1] for line in lines if line.startswith(tree)), None)
