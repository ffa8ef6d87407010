"""What the names of one Python module stand for. libcst resolves imports, and assignments are followed here."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import libcst as cst
from libcst.metadata import (
    Assignment,
    MetadataWrapper,
    ParentNodeProvider,
    PositionProvider,
    QualifiedNameProvider,
    ScopeProvider,
)

from .. import messages
from ..model import UnreadableSourceError

_CLIENT_PACKAGES = ("kubernetes", "kubernetes_asyncio")


class ParsedPythonFile:
    """A module's syntax tree, with lookups of its imports and values. Raises `UnreadableSourceError` if invalid."""

    def __init__(self, text: str) -> None:
        try:
            wrapper = MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        except cst.ParserSyntaxError as error:
            raise UnreadableSourceError(messages.INVALID_PYTHON(), error.editor_line) from error
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
        # The parent of each node. Its keys also serve as the list of all nodes.
        self.parents = wrapper.resolve(ParentNodeProvider)
        self._scopes = wrapper.resolve(ScopeProvider)
        self._qualified = wrapper.resolve(QualifiedNameProvider)
        self._positions = wrapper.resolve(PositionProvider)
        self._has_star_import = any(
            isinstance(node, cst.ImportFrom)
            and isinstance(node.names, cst.ImportStar)
            and _is_in_client(_dotted_name(node.module))
            for node in self.parents
        )
        self._classes = {node.name.value: node for node in self.parents if isinstance(node, cst.ClassDef)}
        # `self.api = ...` is set in one method and used in another, so attributes are keyed by class and spelling.
        self._attribute_values: dict[tuple[cst.CSTNode | None, str], list[cst.BaseExpression]] = defaultdict(list)
        for node in self.parents:
            if isinstance(node, cst.Attribute):
                self._attribute_values[self._enclosing_class(node), _dotted_name(node)] += self._bound_values(node)

    def line(self, node: cst.CSTNode) -> int:
        """Return the line, counted from 1, on which a node starts."""
        return self._positions[node].start.line

    def offset(self, node: cst.Name | cst.SimpleString) -> int | None:
        """Return where a node starts in the text, or None if it is not where libcst says.

        libcst's positions refer to the code that it would print, which unusual white space can shift from the file.
        """
        position = self._positions[node].start
        line = min(position.line, len(self._line_starts))
        start = self._line_starts[line - 1] + position.column
        return start if self._text.startswith(node.value, start) else None

    def client_name(self, node: cst.CSTNode) -> str | None:
        """Return the name in the `kubernetes` package to which a node refers, through any import alias."""
        parent = self.parents.get(node)
        if isinstance(parent, cst.Attribute) and parent.attr is node:
            # The whole attribute is the reference, and not its last word.
            return None
        if isinstance(parent, cst.ImportAlias) and parent.name is node and isinstance(node, cst.Name):
            statement = self.parents[parent]
            if not isinstance(statement, cst.ImportFrom) or statement.relative:
                return None
            return node.value if _is_in_client(_dotted_name(statement.module)) else None
        qualified = self._qualified_names(node)
        if not qualified and self._has_star_import and isinstance(node, cst.Name):
            return node.value
        return next((name.rpartition(".")[2] for name in qualified if _is_in_client(name)), None)

    def modules_of(self, name: str) -> set[str]:
        """Return the modules through which this file reaches a name."""
        modules: set[str] = set()
        for node in self.parents:
            if isinstance(node, cst.Name | cst.Attribute):
                for qualified in self._qualified_names(node):
                    module, _, last = qualified.rpartition(".")
                    if last == name:
                        modules.add(module)
        return modules

    def values(self, node: cst.BaseExpression) -> list[cst.BaseExpression]:
        """Return the expressions that a node may stand for: itself, and all that is assigned or annotated to those."""
        found = [node]
        seen = {node}
        # A breadth-first search: the loop goes on over what it appends.
        for value in found:
            for source in self._direct_values(value):
                if source not in seen:
                    seen.add(source)
                    found.append(source)
        return found

    def strings(self, node: cst.BaseExpression | None) -> list[tuple[str, cst.SimpleString]]:
        """Return the strings that an expression may stand for, each with its literal."""
        if node is None:
            return []
        literals = (value for value in self.values(node) if isinstance(value, cst.SimpleString))
        evaluated = ((literal.evaluated_value, literal) for literal in literals)
        return [(text, literal) for text, literal in evaluated if isinstance(text, str)]

    def readers_of(self, expression: cst.BaseExpression) -> Iterator[cst.CSTNode]:
        """Yield every name in the file that reads one of the string literals that `expression` may stand for."""
        literals = {literal for _, literal in self.strings(expression)}
        for node, parent in self.parents.items():
            if not isinstance(node, cst.Name | cst.Attribute) or _is_label(node, parent):
                continue
            is_assignment_target = bool(self._bound_values(node))
            if not is_assignment_target and literals.intersection(self.values(node)):
                yield node

    def _qualified_names(self, node: cst.CSTNode) -> list[str]:
        found: Any = self._qualified.get(node, ())
        # libcst computes these lazily.
        names: Any = found() if callable(found) else found
        return [name.name for name in names]

    def _direct_values(self, node: cst.BaseExpression) -> Sequence[cst.BaseExpression]:
        """Return the expressions from which a node takes its value in one step."""
        if isinstance(node, cst.Name):
            return self._variable_values(node)
        if isinstance(node, cst.Attribute):
            assigned = self._attribute_values.get((self._enclosing_class(node), _dotted_name(node)), ())
            return [*assigned, *self._class_member_values(node)]
        if isinstance(node, cst.Call):
            # An instance stands for its class, and a function's result for what the function returns.
            return [node.func]
        if isinstance(node, cst.IfExp):
            return [node.body, node.orelse]
        if isinstance(node, cst.BooleanOperation | cst.BinaryOperation) and not isinstance(node.operator, cst.Add):
            # As in `api or Api()` and `Api | None`. A concatenation is neither of its parts.
            return [node.left, node.right]
        if isinstance(node, cst.Subscript) and _dotted_name(node.value).endswith("Optional"):
            return [element.slice.value for element in node.slice if isinstance(element.slice, cst.Index)][:1]
        if isinstance(node, cst.Await):
            return [node.expression]
        return []

    def _class_member_values(self, node: cst.Attribute) -> list[cst.BaseExpression]:
        """Return what `self.name` or `Class.name` is in the class's own body: a constant, a method or a property."""
        owner = _dotted_name(node.value)
        definition = self._enclosing_class(node) if owner in ("self", "cls") else self._classes.get(owner)
        scope = self._scopes.get(definition.body.body[0]) if definition else None
        if scope is None:
            return []
        bindings = (binding for binding in scope.assignments[node.attr.value] if isinstance(binding, Assignment))
        return [value for binding in bindings for value in self._bound_values(binding.node)]

    def _variable_values(self, name: cst.Name) -> list[cst.BaseExpression]:
        """Return the values of the assignments that can reach one use of a variable."""
        scope = self._scopes.get(name)
        bindings = [found for found in scope[name.value] if isinstance(found, Assignment)] if scope else []
        targets = sorted((binding.node for binding in bindings), key=self.line)
        # The order of lines tells something only within one scope.
        if bindings and bindings[0].scope is scope:
            targets = [target for target in targets if self.line(target) <= self.line(name)] or targets
            # An assignment in a block around the use is sure to run, and so hides those before it.
            around = set(self._ancestors(name))
            certain = [index for index, target in enumerate(targets) if self._enclosing_block(target) in around]
            targets = targets[max(certain, default=0) :]
        return [value for target in targets for value in self._bound_values(target)]

    def _bound_values(self, target: cst.CSTNode) -> list[cst.BaseExpression]:
        """Return the values and annotations that are bound to a node, or nothing if it is not the target of any."""
        if isinstance(target, cst.Param):
            annotation = target.annotation.annotation if target.annotation else None
            return [value for value in (annotation, target.default) if value]
        if isinstance(target, cst.FunctionDef):
            returns = (node for node in self.parents if isinstance(node, cst.Return))
            return [node.value for node in returns if node.value and target in self._ancestors(node)]
        parent = self.parents.get(target)
        grandparent = self.parents.get(parent) if parent else None
        if isinstance(parent, cst.Element) and isinstance(grandparent, cst.Tuple):
            # As in `group, version = "batch", "v1"`.
            index = grandparent.elements.index(parent)
            tuples = (value for value in self._bound_values(grandparent) if isinstance(value, cst.Tuple))
            return [value.elements[index].value for value in tuples if len(value.elements) == len(grandparent.elements)]
        if isinstance(parent, cst.AssignTarget) and isinstance(grandparent, cst.Assign):
            return [grandparent.value]
        if isinstance(parent, cst.AnnAssign) and parent.target is target:
            return [value for value in (parent.annotation.annotation, parent.value) if value]
        if isinstance(parent, cst.NamedExpr) and parent.target is target:
            return [parent.value]
        if isinstance(parent, cst.AsName) and isinstance(grandparent, cst.WithItem):
            return [grandparent.item]
        return []

    def _ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        """Yield the nodes around a node, innermost first."""
        parent = self.parents.get(node)
        while parent:
            yield parent
            parent = self.parents.get(parent)

    def _enclosing_block(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return next((outer for outer in self._ancestors(node) if isinstance(outer, cst.BaseSuite | cst.Module)), None)

    def _enclosing_class(self, node: cst.CSTNode) -> cst.ClassDef | None:
        return next((outer for outer in self._ancestors(node) if isinstance(outer, cst.ClassDef)), None)


def _is_label(node: cst.CSTNode, parent: cst.CSTNode) -> bool:
    """Return whether a name reads no variable, because it is an attribute's last word, a keyword or a parameter's."""
    if isinstance(parent, cst.Attribute):
        return parent.attr is node
    if isinstance(parent, cst.Arg):
        return parent.keyword is node
    return isinstance(parent, cst.Param)


def _is_in_client(dotted_name: str) -> bool:
    """Return whether a module or a qualified name belongs to a Kubernetes client package."""
    return dotted_name.partition(".")[0] in _CLIENT_PACKAGES


def _dotted_name(node: cst.CSTNode | None) -> str:
    """Return the text of a name or of a chain of attributes. Any other expression counts as empty."""
    if isinstance(node, cst.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""
