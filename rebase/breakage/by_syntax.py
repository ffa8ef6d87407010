"""Finding breaks from syntax alone. Each is something that is sure to be wrong now, and was right on the old branch."""

from collections.abc import Iterator, Sequence, Set

from msgspec.structs import replace
from tree_sitter import Node

from ...core.git import Repository
from ...core.go import syntax
from ...core.go.declarations import REPEATABLE_NAMES, declared_names
from ...core.go.duplicates import duplicates
from ...core.go.packages import Declaration, GoFile, GoTree
from ...core.go.references import (
    NAME_TYPES,
    Imported,
    Missing,
    Referent,
    called_name,
    is_function,
    is_type,
    parameter_types,
    result_types,
)
from ...core.notes import Note
from ..model import Break, Patch, Plan
from . import messages
from .culprits import Cause, Culprits
from .versions import Versions, line_of


class SyntaxCheck:
    """Compares what the fork's lines refer to in the rebased tree with what they did on the old branch."""

    def __init__(self, repo: Repository, plan: Plan, patches: Sequence[Patch], tree: str, unsettled: Set[str]) -> None:
        """`unsettled` holds the files that may still get back a declaration of the fork's, by a person or a step."""
        self._versions = Versions(repo, plan, patches, tree)
        self._culprits = Culprits(repo, plan)
        self._unsettled = unsettled

    def breaks_in(self, path: str, rows: Set[int]) -> list[Break]:
        """Return the breaks on some lines of a file. A problem that is on several is given at the first."""
        file = self._versions.new.file(path)
        old = self._versions.old_file(path)
        if not (file and old) or file.root.has_error or old.root.has_error or _is_never_built(file):
            return []
        found = [*self._packages(file, old, rows), *self._duplicates(file, old, rows), *self._uses(file, old, rows)]
        first = {(own.patch, own.note): own for own in sorted(found, key=lambda own: -own.line) if own.patch}
        return sorted(first.values(), key=lambda own: own.line)

    def _uses(self, file: GoFile, old: GoFile, rows: Set[int]) -> Iterator[Break]:
        versions = self._versions
        for name in syntax.leaves_on(file.root, rows):
            if name.type not in NAME_TYPES or not versions.may_differ(file, name, old):
                continue
            if (problem := _problem(name, versions.new_names.resolve(file, name))) is None:
                continue
            twin = versions.counterpart(file, name, old)
            before = versions.old_names.resolve(old, twin) if twin else None
            if isinstance(before, Imported) and all(path != before.path for _, path in file.imports):
                if not self._has_unknown_import(file, old):
                    yield self._break(file, name, problem, Cause())
            elif twin and isinstance(before, Declaration) and not _problem(twin, before):
                cause = self._culprits.of_declaration(before)
                if cause.commit or self._unsettled.isdisjoint((before.file.path, *self._unsettled_beside(before))):
                    found = self._break(file, name, problem, cause)
                    yield found if found.patch else replace(found, patch=versions.writer_of(old, twin.start_point.row))

    def _unsettled_beside(self, declared: Declaration) -> Iterator[str]:
        return (file.path for file in self._versions.new.files(declared.file.folder) if file.path in self._unsettled)

    def _has_unknown_import(self, file: GoFile, old: GoFile) -> bool:
        """Return whether a file has gained an import, whose package may have any name."""
        return not {path for _, path in file.imports} <= {path for _, path in old.imports}

    def _packages(self, file: GoFile, old: GoFile, rows: Set[int]) -> Iterator[Break]:
        """Yield the imports of packages that are gone, and a package clause that no longer suits its folder."""
        new_tree, old_tree = self._versions.new, self._versions.old
        for _, path, spec in syntax.imports(file.root):
            old_folder = old_tree.folder_of(path, old) if spec.start_point.row in rows else None
            if old_folder is None or not old_tree.files(old_folder):
                continue
            folder, (_, module) = new_tree.folder_of(path, file), new_tree.module_of(file)
            is_required = module is None or module.provider_of(path) is not None
            if not (is_required if folder is None else new_tree.files(folder)):
                cause = self._culprits.of_package(old_folder) if folder is not None else Cause()
                if cause.commit or not any(own.path in self._unsettled for own in old_tree.files(old_folder)):
                    yield self._break(file, spec, messages.PACKAGE_GONE(symbol=path), cause, path)
        if file.package and file.package.start_point.row in rows:
            other = _other_package(file, new_tree.files(file.folder))
            if other and not _other_package(old, old_tree.files(old.folder)):
                problem = messages.OTHER_PACKAGE(symbol=syntax.text(file.package), other=syntax.text(other.package))
                yield self._break(file, file.package, problem, self._culprits.of_line(other, other.package))

    def _duplicates(self, file: GoFile, old: GoFile, rows: Set[int]) -> Iterator[Break]:
        versions = self._versions
        if file is not old and (repeated := list(duplicates(file.root))):
            sides = (old, versions.upstream.file(file.path))
            known = {found.key for side in sides if side for found in duplicates(side.root)}
            for found in (found for found in repeated if found.key not in known):
                own, upstreams = sorted((found.node, found.first), key=lambda node: node.start_point.row not in rows)
                is_upstreams = upstreams.start_point.row not in rows
                cause = self._culprits.of_line(file, upstreams) if is_upstreams else Cause()
                yield self._break(file, own, messages.DECLARED_TWICE(symbol=found.name), cause, found.name)
        for name, node in file.declarations:
            if node.start_point.row not in rows or name in REPEATABLE_NAMES:
                continue
            for other in _namesakes(versions.new, file, name):
                if other.file.path not in self._unsettled and not _namesakes(versions.old, old, name):
                    problem = messages.ALSO_DECLARED(symbol=name, other=other.file.path)
                    yield self._break(file, node, problem, self._culprits.of_line(*other), name)

    def _break(self, file: GoFile, node: Node, problem: Note, cause: Cause, symbol: str | None = None) -> Break:
        code = line_of(file, node.start_point.row)
        return Break(
            path=file.path,
            line=node.start_point.row + 1,
            symbol=symbol or syntax.text(node),
            note=problem,
            hint=cause.hint,
            code=code.decode(errors="replace"),
            patch=self._versions.writer_of(file, node.start_point.row),
            upstream_commit=cause.commit,
            upstream_subject=self._culprits.subject_of(cause),
            new_name=cause.new_name or cause.new_folder,
        )


def _problem(name: Node, referent: Referent) -> Note | None:
    """Return what seems wrong with a use of a name. It counts only if the same use seemed right before."""
    symbol = syntax.text(name)
    if isinstance(referent, Missing) and referent.owner:
        return messages.NO_SUCH_MEMBER(symbol=symbol, owner=referent.owner)
    if isinstance(referent, Missing):
        return messages.UNDECLARED(symbol=symbol)
    if not isinstance(referent, Declaration):
        return None
    # A call may as well be a conversion.
    if is_type(referent) and name.type == "identifier" and syntax.field(name.parent, "function") != name:
        return messages.NOW_A_TYPE(symbol=symbol)
    return _miscount(name, referent)


def _miscount(name: Node, function: Declaration) -> Note | None:
    """Return the problem if a name is called with the wrong number of arguments, or for that of results."""
    call = next((node for node in syntax.ancestors(name) if node.type != "selector_expression"), None)
    if not (call and call.type == "call_expression" and called_name(call) == name and is_function(function)):
        return None
    parameters = syntax.field(function.name.parent, "parameters")
    arguments = syntax.parts(syntax.field(call, "arguments"))
    wanted = len(parameter_types(parameters))
    is_variadic = any(entry.type == "variadic_parameter_declaration" for entry in syntax.parts(parameters))
    # A call that is the only argument may give several values.
    may_be_several = len(arguments) == 1 and arguments[0].type == "call_expression"
    if not may_be_several and (len(arguments) < wanted - 1 if is_variadic else len(arguments) != wanted):
        return messages.OTHER_ARGUMENTS(symbol=syntax.text(name), wanted=wanted - is_variadic, given=len(arguments))
    values = call.parent
    statement = values.parent if values and values.type == "expression_list" else None
    if statement is None or len(syntax.parts(values)) != 1 or syntax.field(statement, "left") == values:
        return None
    is_assignment = statement.type in ("assignment_statement", "short_var_declaration")
    targets = syntax.parts(syntax.field(statement, "left")) if is_assignment else []
    given = len(declared_names(statement) if statement.type == "var_spec" else targets)
    returned = len(result_types(function))
    return (
        messages.OTHER_RESULTS(symbol=syntax.text(name), wanted=returned, given=given)
        if 0 < given != returned
        else None
    )


def _is_never_built(file: GoFile) -> bool:
    return any("ignore" in constraint.split() for constraint in file.constraint)


def _are_built_together(file: GoFile, other: GoFile) -> bool:
    """Return whether two different files are surely both part of some build."""
    is_compatible = file.constraint == other.constraint or not (file.constraint and other.constraint)
    return file.path != other.path and is_compatible and not _is_never_built(other)


def _namesakes(tree: GoTree, file: GoFile, name: str) -> list[Declaration]:
    """Return the declarations of a name in the other files that are built with a file, tests included."""
    found = tree.declarations(file.folder, name, syntax.text(file.package), with_tests=True)
    return [other for other in found if _are_built_together(file, other.file)]


def _other_package(file: GoFile, neighbours: Sequence[GoFile]) -> GoFile | None:
    """Return a file of the same folder that names another package, if there is one."""
    own = syntax.text(file.package).removesuffix("_test")
    # A generator or a tool may be a package of its own, behind a build tag that no build sets.
    others = (other for other in neighbours if not other.is_test and other.constraint == file.constraint)
    return next((other for other in others if other.package and syntax.text(other.package) != own), None)
