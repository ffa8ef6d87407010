"""Go functions that both a patch and upstream changed. Git merges by line, and can't see a change of sense."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from ...core.git import Change, Repository
from ...core.go import syntax as gosyntax
from ...core.go.derived import is_derived
from ..model import Plan


class SharedFunctions:
    def __init__(self, repo: Repository, plan: Plan) -> None:
        self._repo, self._plan = repo, plan
        self._upstream = repo.diffs.between(plan.fork_point, plan.onto.commit)
        self._functions = lru_cache(maxsize=256)(self._read)

    @cached_property
    def _moves(self) -> dict[str, str]:
        return self._repo.diffs.renames(self._plan.fork_point, self._plan.onto.commit, skipped_folder="vendor")

    def of(self, commit: str) -> Iterator[tuple[str, list[str]]]:
        """Each file in which there are such functions, and their names."""
        for path, change in self._repo.diffs.of(commit).items():
            if path.endswith(".go") and path in self._upstream and not is_derived(path):
                old, new = self._upstream[path]
                if new is None and path in self._moves:
                    new = self._repo.objects.entry(self._plan.onto.commit, self._moves[path])
                if names := sorted(self._changed(change) & self._changed(Change(old, new))):
                    yield path, names

    def _changed(self, change: Change) -> set[str]:
        old, new = (self._functions(side.id) if side and side.is_file else {} for side in change)
        return {name for name in old if old[name] != new.get(name)}

    def _read(self, blob: str) -> dict[str, str]:
        functions: dict[str, str] = {}
        for node in gosyntax.parse(self._repo.objects.read(blob)).named_children:
            if node.type in ("function_declaration", "method_declaration"):
                name = gosyntax.text(gosyntax.field(node, "name"))
                for receiver in gosyntax.parts(gosyntax.field(node, "receiver")):
                    name = f"{gosyntax.text(gosyntax.field(receiver, 'type')).lstrip('*').partition('[')[0]}.{name}"
                # A file may have several `init` functions.
                functions[name] = functions.get(name, "") + gosyntax.text(node)
        return functions
