"""Finding what a name in Go source refers to, as far as syntax alone can be sure."""

import re
from typing import NamedTuple

from tree_sitter import Node

from . import syntax
from .declarations import declared_names, local_declaration, member_names
from .packages import Declaration, GoFile, GoTree

NAME_TYPES = ("identifier", "type_identifier", "field_identifier", "package_identifier")

# Deeper than any real chain of variables, fields and embedded types. Broken code may have a cycle.
_MAX_DEPTH = 12
# The names that Go itself declares. These types have no fields or methods.
_BASIC_TYPE = re.compile(r"any|bool|byte|rune|string|u?int(8|16|32|64)?|uintptr|float(32|64)|complex(64|128)")
_BUILT_IN = re.compile(
    rf"{_BASIC_TYPE.pattern}|append|cap|clear|close|comparable|complex|copy|delete|error|imag|len|make|max|min|new|"
    "panic|print|println|real|recover|_"
)


class Missing(NamedTuple):
    """A name is certainly not declared where it is looked for."""

    # The type or the imported package that lacks it, as the source spells that. Empty for a plain name.
    owner: str = ""


class Imported(NamedTuple):
    """A name stands for an imported package."""

    path: str


# None means that it can't be told, as for anything that another module declares.
Referent = Declaration | Imported | Missing | None


class Resolver:
    """Resolves the names in the files of one tree."""

    def __init__(self, tree: GoTree) -> None:
        self._tree = tree

    def resolve(self, file: GoFile, name: Node, depth: int = 0) -> Referent:
        """Return what an identifier of a file refers to. One that itself declares something gives None."""
        parent = name.parent
        if parent is None or depth > _MAX_DEPTH or _is_declared_here(name):
            return None
        if parent.type in ("selector_expression", "qualified_type") and name != parent.named_children[0]:
            return self._selected(file, parent.named_children[0], syntax.text(name), depth + 1)
        if name.type == "field_identifier" or parent.type in ("package_clause", "import_spec"):
            return None
        if (element := parent.parent) and element.type == "keyed_element" and element.named_children[0] == parent:
            # Only the literal's type tells a field from a variable that is the key of a map.
            literal = element.parent.parent if element.parent else None
            owner = self._named_type(file, syntax.field(literal, "type"), depth + 1)
            return self._member(owner, syntax.text(name), depth + 1) if owner and _is_struct(owner) else None
        return self._plain(file, name)

    def _plain(self, file: GoFile, name: Node) -> Referent:
        text = syntax.text(name)
        if local := local_declaration(name):
            return Declaration(file, local)
        if path := next((path for names, path in file.imports if text in names), None):
            return Imported(path)
        if found := self._tree.declarations(file.folder, text, syntax.text(file.package), with_tests=file.is_test):
            return _only(found)
        return None if _BUILT_IN.fullmatch(text) or any("." in names for names, _ in file.imports) else Missing()

    def _selected(self, file: GoFile, operand: Node, name: str, depth: int) -> Referent:
        """Resolve what follows a dot."""
        imported = self.resolve(file, operand, depth) if operand.type in NAME_TYPES else None
        if not isinstance(imported, Imported):
            owner = self._type_of(file, operand, depth)
            return self._member(owner, name, depth) if owner else None
        folder = self._tree.folder_of(imported.path, file)
        if folder is None or not self._tree.files(folder):
            return None
        # A package's own tests may export more to its external tests.
        found = self._tree.declarations(folder, name, with_tests=file.is_test and folder == file.folder)
        return _only(found) if found else Missing(syntax.text(operand))

    def _member(self, owner: Declaration, name: str, depth: int) -> Referent:
        """Find a field or a method of a type, its own or one that an embedded type has."""
        file, type_name = owner.file, syntax.text(owner.name)
        if found := self._tree.declarations(file.folder, f"{type_name}.{name}", with_tests=True):
            return _only(found)
        definition = syntax.field(owner.name.parent, "type")
        members = _members(definition)
        for member in members:
            if name in member_names(member):
                names = (node for node in syntax.walk(member) if node.type in NAME_TYPES and syntax.text(node) == name)
                return Declaration(file, next(names))
        embedded = [syntax.field(member, "type") or syntax.parts(member)[0] for member in members if _embeds(member)]
        if definition and definition.type in ("type_identifier", "qualified_type", "generic_type", "pointer_type"):
            embedded.append(definition)
        is_sure = True
        candidates: list[Declaration] = []
        for type_node in embedded:
            if _BASIC_TYPE.fullmatch(syntax.text(type_node)):
                continue
            inner = self._named_type(file, type_node, depth + 1)
            promoted = self._member(inner, name, depth + 1) if inner else None
            if isinstance(promoted, Declaration):
                candidates.append(promoted)
            # A type of another package can't promote a name that is not exported.
            is_foreign = any(node.type == "qualified_type" for node in syntax.walk(type_node))
            is_sure &= promoted is not None or (is_foreign and not name[0].isupper())
        if candidates:
            return _only(candidates)
        return Missing(type_name) if is_sure else None

    def _named_type(self, file: GoFile, node: Node | None, depth: int) -> Declaration | None:
        """Return the declaration of the type that a type expression names or points to."""
        if node is None:
            return None
        if node.type in ("pointer_type", "generic_type", "parenthesized_type"):
            return self._named_type(file, syntax.parts(node)[0], depth)
        name = syntax.field(node, "name") if node.type == "qualified_type" else node
        found = self.resolve(file, name, depth + 1) if name and name.type == "type_identifier" else None
        spec = found.name.parent if isinstance(found, Declaration) else None
        if not (isinstance(found, Declaration) and spec):
            return None
        if spec.type == "type_alias":
            return self._named_type(found.file, syntax.field(spec, "type"), depth + 1)
        return found if spec.type == "type_spec" else None

    def _type_of(self, file: GoFile, node: Node, depth: int, position: int = 0) -> Declaration | None:
        """Return the named type of an expression, or of the result at `position` if it is a call."""
        match node.type:
            case "composite_literal" | "type_assertion_expression" if position == 0:
                return self._named_type(file, syntax.field(node, "type"), depth)
            case "parenthesized_expression":
                return self._type_of(file, syntax.parts(node)[0], depth)
            case "unary_expression" if syntax.text(syntax.field(node, "operator")) in ("&", "*"):
                return self._type_of(file, syntax.parts(node)[0], depth)
            case "call_expression":
                called = self.resolve(file, name, depth + 1) if (name := called_name(node)) else None
                if isinstance(called, Declaration) and is_function(called):
                    types = result_types(called)
                    return self._named_type(called.file, types[position], depth) if position < len(types) else None
            case "identifier" | "selector_expression" if position == 0:
                found = self.resolve(file, syntax.field(node, "field") or node, depth + 1)
                return self._declared_type(found, depth + 1) if isinstance(found, Declaration) else None
            case _:
                pass
        return None

    def _declared_type(self, variable: Declaration, depth: int) -> Declaration | None:
        """Return the named type of a variable, a parameter or a field."""
        file, name = variable
        holder = name.parent
        if holder and holder.type == "expression_list":
            holder = holder.parent
        if holder is None:
            return None
        if holder.type in ("parameter_declaration", "field_declaration", "var_spec") and syntax.field(holder, "type"):
            return self._named_type(file, syntax.field(holder, "type"), depth)
        if holder.type not in ("var_spec", "short_var_declaration"):
            return None
        names = declared_names(holder)
        values = syntax.parts(syntax.field(holder, "value") or syntax.field(holder, "right"))
        if holder.type == "short_var_declaration" and len(names) > 1 and local_declaration(name):
            # It may be assigned to here, and have its type from an earlier declaration.
            return None
        if len(values) == len(names):
            return self._type_of(file, values[names.index(name)], depth)
        return self._type_of(file, values[0], depth, names.index(name)) if values else None


def is_plain(name: Node) -> bool:
    """Return whether an identifier is looked up in its own scopes and package, whatever the types around it are."""
    parent = name.parent
    if parent is None or name.type == "field_identifier" or parent.type == "literal_element":
        return False
    return parent.type != "qualified_type" or name.type == "package_identifier"


def called_name(call: Node) -> Node | None:
    """Return the identifier of the function or method that a call names, if it names one."""
    function = syntax.field(call, "function")
    name = syntax.field(function, "field") or function
    return name if name and name.type in NAME_TYPES else None


def is_function(declared: Declaration) -> bool:
    """Return whether a declaration is that of a function or a method."""
    holder = declared.name.parent
    return holder is not None and holder.type in ("function_declaration", "method_declaration", "method_elem")


def is_type(declared: Declaration) -> bool:
    """Return whether a declaration is that of a type or a type parameter."""
    holder = declared.name.parent
    return declared.name.type == "type_identifier" or (
        holder is not None and holder.type == "type_parameter_declaration"
    )


def parameter_types(parameters: Node | None) -> list[Node]:
    """Return the type of each entry of a list of parameters or results."""
    return [
        type_node
        for entry in syntax.parts(parameters)
        if (type_node := syntax.field(entry, "type"))
        for _ in declared_names(entry) or [entry]
    ]


def result_types(function: Declaration) -> list[Node]:
    """Return the type of each value that a function returns."""
    result = syntax.field(function.name.parent, "result")
    return [result] if result and result.type != "parameter_list" else parameter_types(result)


def _is_declared_here(name: Node) -> bool:
    parent = name.parent
    outer = parent.parent if parent and parent.type == "expression_list" else parent
    if outer and outer.type == "type_switch_statement":
        return parent == syntax.field(outer, "alias")
    is_own_name = syntax.field(parent, "name") == name and parent is not None and parent.type != "qualified_type"
    return is_own_name or name in declared_names(outer)


def _only(found: list[Declaration]) -> Declaration | None:
    """Return the one declaration. Of several, as for two systems or at two depths, none is known to be right."""
    return found[0] if len(found) == 1 else None


def _is_struct(owner: Declaration) -> bool:
    definition = syntax.field(owner.name.parent, "type")
    return definition is not None and definition.type == "struct_type"


def _members(definition: Node | None) -> list[Node]:
    if definition and definition.type == "struct_type":
        return syntax.parts(syntax.parts(definition)[0])
    return syntax.parts(definition) if definition and definition.type == "interface_type" else []


def _embeds(member: Node) -> bool:
    return syntax.field(member, "name") is None
