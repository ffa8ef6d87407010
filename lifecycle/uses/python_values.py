"""What the names of one Python module stand for. libcst resolves imports; assignments are followed here."""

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

from .use import UnreadableError

_PACKAGES = ("kubernetes", "kubernetes_asyncio")


class PythonFile:
    def __init__(self, text: str) -> None:
        try:
            wrapper = MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        except cst.ParserSyntaxError as error:
            raise UnreadableError("not valid Python", error.editor_line) from error
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
        self.parents = wrapper.resolve(ParentNodeProvider)
        self._scopes = wrapper.resolve(ScopeProvider)
        self._qualified = wrapper.resolve(QualifiedNameProvider)
        self._positions = wrapper.resolve(PositionProvider)
        self._star = any(
            isinstance(node, cst.ImportFrom)
            and isinstance(node.names, cst.ImportStar)
            and _is_clients(_dotted(node.module))
            for node in self.parents
        )
        self._classes = {node.name.value: node for node in self.parents if isinstance(node, cst.ClassDef)}
        # `self.api = ...` is set in one method and used in another, so attributes are known by class and spelling.
        self._attributes: dict[tuple[cst.CSTNode | None, str], list[cst.BaseExpression]] = defaultdict(list)
        for node in self.parents:
            if isinstance(node, cst.Attribute):
                self._attributes[self._class_of(node), _dotted(node)] += self._bound_to(node)

    def line(self, node: cst.CSTNode) -> int:
        return self._positions[node].start.line

    def offset(self, node: cst.Name | cst.SimpleString) -> int | None:
        """libcst's positions are in the code that it would print, which odd white space can set off from the file."""
        start = self._positions[node].start
        at = self._line_starts[min(start.line, len(self._line_starts)) - 1] + start.column
        return at if self._text.startswith(node.value, at) else None

    def client_name(self, node: cst.CSTNode) -> str | None:
        """The name in the `kubernetes` package that a node refers to, through any import alias."""
        parent = self.parents.get(node)
        if isinstance(parent, cst.Attribute) and parent.attr is node:
            return None
        if isinstance(parent, cst.ImportAlias) and parent.name is node and isinstance(node, cst.Name):
            statement = self.parents[parent]
            return (
                node.value
                if isinstance(statement, cst.ImportFrom)
                and not statement.relative
                and _is_clients(_dotted(statement.module))
                else None
            )
        qualified = self._qualified_names(node)
        if not qualified and self._star and isinstance(node, cst.Name):
            return node.value
        return next((name.rpartition(".")[2] for name in qualified if _is_clients(name)), None)

    def _qualified_names(self, node: cst.CSTNode) -> list[str]:
        found: Any = self._qualified.get(node, ())
        # libcst computes these lazily.
        names: Any = found() if callable(found) else found
        return [name.name for name in names]

    def modules_of(self, name: str) -> set[str]:
        """The modules through which this file reaches a name."""
        full = (
            full
            for node in self.parents
            if isinstance(node, cst.Name | cst.Attribute)
            for full in self._qualified_names(node)
        )
        return {module for module, _, last in (dotted.rpartition(".") for dotted in full) if last == name}

    def values(self, node: cst.BaseExpression) -> list[cst.BaseExpression]:
        """The expressions that a node may stand for: itself, and what was assigned or annotated to it."""
        found, seen = [node], {node}
        for value in found:
            found += [source for source in dict.fromkeys(self._sources(value)) if source not in seen]
            seen.update(found)
        return found

    def _sources(self, node: cst.BaseExpression) -> Sequence[cst.BaseExpression]:
        if isinstance(node, cst.Name):
            return self._assigned(node)
        if isinstance(node, cst.Attribute):
            return [*self._attributes.get((self._class_of(node), _dotted(node)), ()), *self._class_member(node)]
        if isinstance(node, cst.Call):
            # An instance stands for its class, and a function's result for what that returns.
            return [node.func]
        if isinstance(node, cst.IfExp):
            return [node.body, node.orelse]
        if isinstance(node, cst.BooleanOperation | cst.BinaryOperation) and not isinstance(node.operator, cst.Add):
            return [node.left, node.right]
        if isinstance(node, cst.Subscript):
            # Such as Optional[Api].
            return (
                [element.slice.value for element in node.slice if isinstance(element.slice, cst.Index)][:1]
                if _dotted(node.value).endswith("Optional")
                else []
            )
        return [node.expression] if isinstance(node, cst.Await) else []

    def _class_member(self, node: cst.Attribute) -> list[cst.BaseExpression]:
        """What `self.name` or `Class.name` is in the class's own body: a constant, a method or a property."""
        owner = _dotted(node.value)
        body = self._class_of(node) if owner in ("self", "cls") else self._classes.get(owner)
        scope = self._scopes.get(body.body.body[0]) if isinstance(body, cst.ClassDef) else None
        bindings = scope.assignments[node.attr.value] if scope else ()
        return [value for found in bindings if isinstance(found, Assignment) for value in self._bound_to(found.node)]

    def strings(self, node: cst.BaseExpression | None) -> list[tuple[str, cst.SimpleString]]:
        found = [value for value in self.values(node) if isinstance(value, cst.SimpleString)] if node else []
        return [(text, value) for value in found if isinstance(text := value.evaluated_value, str)]

    def readers_of(self, expression: cst.BaseExpression) -> Iterator[cst.CSTNode]:
        """Every name in the file that may stand for one of the strings that `expression` does."""
        literals = {literal for _, literal in self.strings(expression)}
        for node, parent in self.parents.items():
            is_label = (isinstance(parent, cst.Attribute) and parent.attr is node) or (
                isinstance(parent, cst.Arg) and parent.keyword is node
            )
            is_name = isinstance(node, cst.Name | cst.Attribute) and not is_label and not isinstance(parent, cst.Param)
            if (
                is_name
                and isinstance(node, cst.BaseExpression)
                and not self._bound_to(node)
                and literals.intersection(self.values(node))
            ):
                yield node

    def _assigned(self, name: cst.Name) -> list[cst.BaseExpression]:
        scope = self._scopes.get(name)
        bindings = [found for found in scope[name.value] if isinstance(found, Assignment)] if scope else []
        targets = sorted((binding.node for binding in bindings), key=self.line)
        if bindings and bindings[0].scope is scope:
            targets = [target for target in targets if self.line(target) <= self.line(name)] or targets
            # An assignment in a block around the use hides those before it.
            around = set(self._ancestors(name))
            sure = [index for index, target in enumerate(targets) if self._block_of(target) in around]
            targets = targets[max(sure, default=0) :]
        return [value for target in targets for value in self._bound_to(target)]

    def _bound_to(self, target: cst.CSTNode) -> list[cst.BaseExpression]:
        parent = self.parents.get(target)
        owner = self.parents.get(parent) if parent else None
        if isinstance(target, cst.Param):
            return [
                *([target.annotation.annotation] if target.annotation else []),
                *([target.default] if target.default else []),
            ]
        if isinstance(target, cst.FunctionDef):
            returns = (
                node for node in self.parents if isinstance(node, cst.Return) and target in self._ancestors(node)
            )
            return [node.value for node in returns if node.value]
        if isinstance(parent, cst.Element) and isinstance(owner, cst.Tuple):
            place = owner.elements.index(parent)
            wholes = (value for value in self._bound_to(owner) if isinstance(value, cst.Tuple))
            return [whole.elements[place].value for whole in wholes if len(whole.elements) == len(owner.elements)]
        if isinstance(parent, cst.AssignTarget) and isinstance(owner, cst.Assign):
            return [owner.value]
        if isinstance(parent, cst.AnnAssign) and parent.target is target:
            return [parent.annotation.annotation, *([parent.value] if parent.value else [])]
        if isinstance(parent, cst.NamedExpr) and parent.target is target:
            return [parent.value]
        return [owner.item] if isinstance(parent, cst.AsName) and isinstance(owner, cst.WithItem) else []

    def _ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while parent := self.parents.get(node):
            yield (node := parent)

    def _block_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return next((above for above in self._ancestors(node) if isinstance(above, cst.BaseSuite | cst.Module)), None)

    def _class_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return next((above for above in self._ancestors(node) if isinstance(above, cst.ClassDef)), None)


def _is_clients(dotted: str) -> bool:
    return dotted.partition(".")[0] in _PACKAGES


def _dotted(node: cst.CSTNode | None) -> str:
    if isinstance(node, cst.Attribute):
        return f"{_dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""
