"""Finding the upstream commit behind a break, and what it did to the symbol. No commit is built for that."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from posixpath import dirname
from typing import NamedTuple

from tree_sitter import Node

from ...core.git import Change, Changes, Hunk, Repository
from ...core.go import syntax
from ...core.go.declarations import all_declared, enclosing_name, is_local
from ...core.go.derived import is_go_source
from ...core.go.packages import Declaration, GoFile
from ...core.go.references import parameter_types
from ...core.notes import Note
from ..model import Plan
from . import messages

_TOKENS_PER_OTHER_CHANGE = 15
_MIN_SIMILARITY = 0.7
_MIN_NAME_SIMILARITY = 0.6


class Cause(NamedTuple):
    """What upstream did to a symbol, as far as it can be told."""

    commit: str | None = None
    new_name: str | None = None
    new_folder: str | None = None

    @property
    def hint(self) -> Note | None:
        """The symbol's new name or place in words, if there is one."""
        if self.new_name:
            return messages.RENAMED(new_name=self.new_name)
        return messages.MOVED(new_name=self.new_folder) if self.new_folder else None


class Symbol(NamedTuple):
    """What to look for in the declarations of a folder."""

    folder: str
    name: str
    # The top-level declaration that holds it, or is it, as `enclosing_name` gives that. None stands for any.
    within: str | None = None


class Culprits:
    """Searches the commits that upstream made since the fork point."""

    def __init__(self, repo: Repository, plan: Plan) -> None:
        self._repo = repo
        self._onto = plan.onto.commit
        self._range = (plan.onto.commit, f"^{plan.fork_point}")
        self.of_symbol = cache(self._of_symbol)

    def subject_of(self, cause: Cause) -> str | None:
        """Return the subject of a cause's commit."""
        return self._repo.objects.commit(cause.commit).subject if cause.commit else None

    def of_declaration(self, old: Declaration) -> Cause:
        """Return the last commit that removed or changed something that the old branch declares."""
        return self.of_symbol(Symbol(old.file.folder, syntax.text(old.name), enclosing_name(old.name)))

    def of_package(self, folder: str) -> Cause:
        """Return the commit that removed the last Go file of a folder."""
        for commit, changes in self._commits(folder):
            parent = self._repo.objects.parent_tree(self._repo.objects.commit(commit))
            if not any(map(is_go_source, self._repo.objects.files_in(commit, folder))):
                renames = self._repo.diffs.renames(parent, commit, skipped_folder="vendor")
                homes = {dirname(new) for old, new in renames.items() if old in changes}
                # Upstream may have moved it again.
                is_plain = len(homes) == 1 and any(
                    map(is_go_source, self._repo.objects.files_in(self._onto, min(homes)))
                )
                return Cause(commit, new_folder=homes.pop() if is_plain else None)
        return Cause()

    def of_line(self, file: GoFile, node: Node | None) -> Cause:
        """Return the last commit that added the first line of a node to a file."""
        words = file.source.split(b"\n")[node.start_point.row].split() if node else []
        return Cause(self.last_to_add(file.path, lambda line: line.split() == words))

    def last_to_add(self, path: str, is_wanted: Callable[[bytes], bool]) -> str | None:
        """Return the last commit that added a line to a file for which a test holds."""
        commits = self._repo.history.commits_changing(path, *self._range)
        self._repo.diffs.load(commits)
        for commit in commits:
            sides = self._repo.diffs.of(commit).get(path, (None, None))
            texts = (self._repo.objects.read(side.id) if side and side.is_file else b"" for side in sides)
            before, after = (Counter(filter(is_wanted, text.split(b"\n"))) for text in texts)
            if after - before:
                return commit
        return None

    def changes_declaration(self, changes: Changes, symbol: Symbol) -> bool:
        """Return whether some changes add, remove or alter a declaration of a symbol."""
        before, after = (Counter(self._signatures(changes, symbol, side)) for side in (0, 1))
        return before != after

    def _of_symbol(self, symbol: Symbol) -> Cause:
        for commit, changes in self._commits(symbol.folder):
            if self.changes_declaration(changes, symbol):
                if any(self._signatures(changes, symbol, 1)):
                    return Cause(commit)
                return Cause(commit, self._new_name(commit, changes, symbol), self._new_folder(commit, symbol))
        return Cause()

    def _commits(self, folder: str) -> Iterator[tuple[str, Changes]]:
        """Yield each commit that changes Go files directly in a folder, newest first, with those changes."""
        commits = self._repo.history.commits_changing_any([folder or "."], *self._range)[::-1]
        self._repo.diffs.load(commits)
        for commit in commits:
            changes = self._repo.diffs.of(commit).items()
            if own := {path: change for path, change in changes if dirname(path) == folder and is_go_source(path)}:
                yield commit, own

    def _declared(self, changes: Changes, name: str, side: int) -> Iterator[Declaration]:
        """Yield the declarations of a name in the old (0) or the new (1) version of the changed files."""
        for path, change in changes.items():
            entry = change[side]
            source = self._repo.objects.read(entry.id) if entry and entry.is_file and is_go_source(path) else b""
            if name.encode() in source:
                file = GoFile(path, source)
                yield from (Declaration(file, node) for node in all_declared(file.root) if syntax.text(node) == name)

    def _signatures(self, changes: Changes, symbol: Symbol, side: int) -> Iterator[tuple[str, ...]]:
        for _, name in self._declared(changes, symbol.name, side):
            within = enclosing_name(name)
            if within == symbol.within or (symbol.within is None and not is_local(name)):
                parts = (syntax.field(name.parent, field) for field in ("parameters", "result", "type"))
                # Of a struct or an interface, each member counts by itself.
                shown = (part for part in parts if part and part.type not in ("struct_type", "interface_type"))
                yield within, *map(_without_names, shown)

    def _new_name(self, commit: str, changes: Changes, symbol: Symbol) -> str | None:
        """Return the one name that a commit put in a symbol's place, on the line that declares it."""
        parent = self._repo.objects.parent_tree(self._repo.objects.commit(commit))
        hunks = self._repo.diffs.hunks(parent, commit, changes)
        all_hunks = [hunk for own in hunks.values() for hunk in own]
        # Each new name, with the top-level declaration that holds it.
        found: set[tuple[str, str]] = set()
        for file, node in self._declared(changes, symbol.name, 0):
            if symbol.within in (None, enclosing_name(node)):
                row = node.start_point.row
                added = (line for hunk in hunks[file.path] if row in hunk.old for line in hunk.added)
                for name in _substitutes(symbol.name, file.source.split(b"\n")[row], added):
                    known = {enclosing_name(old) for _, old in self._declared(changes, name, 0)}
                    successors = (
                        new for _, new in self._declared(changes, name, 1) if _is_renaming(node, new, all_hunks)
                    )
                    found.update((name, within) for new in successors if (within := enclosing_name(new)) not in known)
        names = {name for name, _ in found}
        if len(names) != 1:
            return None
        # Upstream may have renamed it again.
        files = self._repo.objects.files_in(self._onto, symbol.folder)
        latest = self._declared({path: Change(None, entry) for path, entry in files.items()}, min(names), 1)
        return names.pop() if any((syntax.text(node), enclosing_name(node)) in found for _, node in latest) else None

    def _new_folder(self, commit: str, symbol: Symbol) -> str | None:
        """Return the one other folder to which a commit added a top-level declaration of a symbol's name."""
        changes = self._repo.diffs.of(commit) if symbol.within in (None, symbol.name) else {}
        before, after = (
            {
                file.folder
                for file, node in self._declared(changes, symbol.name, side)
                if enclosing_name(node) == symbol.name
            }
            for side in (0, 1)
        )
        folders = after - before
        return (folders.pop() or ".") if len(folders) == 1 else None


def _without_names(part: Node) -> str:
    """Return a type, or the types of a list of parameters or results, without spaces."""
    types = parameter_types(part) if part.type == "parameter_list" else [part]
    is_variadic = any(entry.type == "variadic_parameter_declaration" for entry in syntax.parts(part))
    return "".join(",".join(map(syntax.text, types)).split()) + ("..." if is_variadic else "")


def _is_renaming(old: Node, new: Node, hunks: Sequence[Hunk]) -> bool:
    """Return whether more than its place shows that a declaration is another one under a new name."""
    if syntax.field(old.parent, "body"):
        return _are_alike(old, new)
    old_name, new_name = syntax.text(old), syntax.text(new)
    if SequenceMatcher(None, old_name.lower(), new_name.lower()).ratio() >= _MIN_NAME_SIMILARITY:
        return True
    # The declaration is one such line, and a use must be another.
    removed = ((line, hunk) for hunk in hunks for line in hunk.removed if old_name.encode() in line)
    return sum(new_name in _substitutes(old_name, line, hunk.added) for line, hunk in removed) > 1


def _are_alike(old: Node, new: Node) -> bool:
    """Return whether two identifiers are those of functions with similar bodies."""
    before, after = (
        list(map(syntax.text, syntax.tokens(body))) if (body := syntax.field(name.parent, "body")) else []
        for name in (old, new)
    )
    return SequenceMatcher(None, before, after, autojunk=False).ratio() >= _MIN_SIMILARITY


def _substitutes(name: str, line: bytes, candidates: Iterable[bytes]) -> Iterator[str]:
    """Yield the word that stands in the place of `name`, for each of the candidate lines that is otherwise the same."""
    old = _tokens(line)
    for new in map(_tokens, candidates):
        pairs = {pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]} if len(old) == len(new) else ()
        # A long line, such as a function's first, may have had another name changed as well.
        if len(pairs) <= 1 + len(old) // _TOKENS_PER_OTHER_CHANGE:
            yield from (word for replaced, word in pairs if replaced == name and word.isidentifier())


def _tokens(line: bytes) -> Sequence[str]:
    return [syntax.text(token) for token in syntax.tokens(syntax.parse(line)) if token.type != "comment"]
