"""Tracing a compiler's error to the patch and the upstream commit that clash in it."""

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname, join

from tree_sitter import Node

from ...core.git import Repository
from ...core.go import syntax
from ...core.go.packages import Declaration, GoFile
from ...core.go.references import NAME_TYPES, Imported
from ...core.go.typecheck import CompileError
from ..model import Break, Patch, Plan
from . import messages
from .culprits import Cause, Culprits, Symbol
from .find import added_rows
from .versions import Versions, line_of


class Tracer:
    """Traces errors by the names that they quote, whatever else they say."""

    def __init__(self, repo: Repository, plan: Plan, patches: Sequence[Patch], tree: str) -> None:
        self._repo = repo
        self._versions = Versions(repo, plan, patches, tree)
        self._culprits = Culprits(repo, plan)
        self._forks_rows = added_rows(repo, plan, tree)

    def trace(self, error: CompileError) -> Break:
        """Return an error as a break. One side wrote its line, and the other changed what the line refers to."""
        problem = messages.COMPILER_SAYS(text=error.message)
        file = self._versions.new.file(error.path) if error.line else None
        if file is None:
            return Break(error.path, error.line, "", problem, is_from_build=True)
        code = line_of(file, error.line - 1)
        quoted = re.findall(r"[^\W\d]\w*", error.message)
        names = _names_at(file, error, quoted)
        if error.line - 1 in self._forks_rows.get(file.path, ()):
            patch = self._versions.writer_of(file, error.line - 1)
            symbol, cause = next(self._upstream_causes(file, error, names, quoted), ("", Cause()))
        else:
            cause = Cause(self._culprits.last_to_add(file.path, lambda line: line.split() == code.split()))
            symbol, patch = next(self._fork_causes(file, names, quoted), ("", None))
        return Break(
            path=file.path,
            line=error.line,
            symbol=symbol or (syntax.text(names[0]) if names else ""),
            note=problem,
            hint=cause.hint,
            code=code.decode(errors="replace"),
            patch=patch or self._last_to_change(file.path),
            upstream_commit=cause.commit,
            upstream_subject=self._culprits.subject_of(cause),
            new_name=cause.new_name or cause.new_folder,
            is_from_build=True,
        )

    def _upstream_causes(
        self, file: GoFile, error: CompileError, names: Sequence[Node], quoted: Sequence[str]
    ) -> Iterator[tuple[str, Cause]]:
        """Yield each symbol of an error that upstream changed, with that change, the likeliest first."""
        versions, culprits = self._versions, self._culprits
        old = versions.old_file(file.path)
        imported = [path for _, path, spec in syntax.imports(file.root) if spec.start_point.row == error.line - 1]
        for name in names if old else ():
            twin = versions.counterpart(file, name, old) if old else None
            before = versions.old_names.resolve(old, twin) if old and twin else None
            if isinstance(before, Declaration) and (cause := culprits.of_declaration(before)).commit:
                yield syntax.text(name), cause
            elif isinstance(before, Imported):
                imported.append(before.path)
        for symbol in self._symbols(file, names, quoted):
            if (cause := culprits.of_symbol(symbol)).commit:
                yield symbol.name, cause
        for path in imported:
            folder = versions.old.folder_of(path, old or file)
            cause = self._bump_of(file, path) if folder is None else culprits.of_package(folder)
            if cause.commit:
                yield "" if names else path, cause

    def _fork_causes(self, file: GoFile, names: Sequence[Node], quoted: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield each symbol of an error whose declaration a patch changes, with the last such patch."""
        for symbol in self._symbols(file, names, quoted):
            for patch in reversed(self._versions.carried):
                changes = self._repo.diffs.of(patch.commit).items()
                own = {path: change for path, change in changes if dirname(path) == symbol.folder}
                if self._culprits.changes_declaration(own, symbol):
                    yield symbol.name, patch.commit

    def _symbols(self, file: GoFile, names: Sequence[Node], quoted: Sequence[str]) -> Iterator[Symbol]:
        """Yield an error's names, for the file's own package and for each of the repository's that it imports."""
        imported = (self._versions.new.folder_of(path, file) for _, path in file.imports)
        folders = dict.fromkeys(folder for folder in (file.folder, *imported) if folder is not None)
        # A word that is not on the line may be plain English, unless it has a capital.
        words = (*map(syntax.text, names), *(word for word in reversed(quoted) if not word.islower()))
        return (Symbol(folder, word) for word in dict.fromkeys(words) for folder in folders)

    def _bump_of(self, file: GoFile, import_path: str) -> Cause:
        """Return the last commit that gave another version to the module that has a package."""
        folder, module = self._versions.new.module_of(file)
        name = ((module and module.provider_of(import_path)) or "").encode()
        return Cause(self._culprits.last_to_add(join(folder, "go.mod"), lambda line: name in line.split()))

    def _last_to_change(self, path: str) -> str | None:
        changing = (patch for patch in reversed(self._versions.carried) if path in self._repo.diffs.of(patch.commit))
        return next((patch.commit for patch in changing), None)


def _names_at(file: GoFile, error: CompileError, quoted: Sequence[str]) -> list[Node]:
    """Return the identifiers on an error's line that it quotes, those nearest to its column first."""
    on_line = (node for node in syntax.walk(file.root) if node.start_point.row == error.line - 1)
    names = [node for node in on_line if node.type in NAME_TYPES and syntax.text(node) in quoted]
    return sorted(names, key=lambda node: abs(node.start_point.column + 1 - error.column))
