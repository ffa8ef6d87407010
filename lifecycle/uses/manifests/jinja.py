"""Turning a Jinja2 template into text with choices. Jinja2 parses it, and nothing in it is run."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes

from ....core.versions import parse_version
from .. import messages
from ..branches import UNKNOWN_VALUE, Choice, Rendering, TemplateBody, TextPiece, renderings
from ..model import UnreadableSourceError

# With this first line, a template changes Ansible's settings, as in `#jinja2: lstrip_blocks: True`.
_ANSIBLE_HEADER = re.compile(r"#jinja2:(?P<settings>[^\r\n]*)")
_HEADER_SETTING = re.compile(r"(\w+_(?:blocks|string)) *: *(True|False|'[^']+'|\"[^\"]+\")")
_KNOWN_SETTINGS = re.compile(r"(?:trim|lstrip)_blocks|(?:block|variable|comment)_(?:start|end)_string")
_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n")
_FILTERS_THAT_KEEP_A_NAME = ("string", "trim", "quote", "safe", "indent", "to_json", "tojson", "mandatory")
_KUBERNETES_VERSION = re.compile(r"(?:kube|kubernetes|k8s)_?(?:major_)?version", re.IGNORECASE)
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    **dict.fromkeys(("<", "lt", "<=", "le"), operator.lt),
    **dict.fromkeys((">", "gt", ">=", "ge"), operator.gt),
    **dict.fromkeys(("==", "=", "eq"), operator.eq),
    **dict.fromkeys(("!=", "<>", "ne"), operator.ne),
}
# A variable that is built from itself in a row of `set` statements doubles each time. Past this it counts as unknown.
_MAX_PIECES = 2_000


class JinjaTemplate:
    """A parsed template, less the branches that Kubernetes 1.`minor` rules out.

    Raises `UnreadableSourceError` if Jinja2 can't parse it.
    """

    def __init__(self, text: str, minor: int) -> None:
        self._text = text
        self._minor = minor
        self._line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
        self._lines = re.split(r"\r\n?|\n", text)
        self._variables: dict[str, TemplateBody] = {}
        # The bodies of macros and of `set` blocks, which may be used where this file does not show it.
        self._fragments: list[TemplateBody] = []
        try:
            tree = _environment(text).parse(_ANSIBLE_HEADER.sub("", text, 1) if _ANSIBLE_HEADER.match(text) else text)
        except TemplateSyntaxError as error:
            raise UnreadableSourceError(messages.INVALID_JINJA(problem=error.message), error.lineno) from error
        self._body = self._statements(tree.body)

    def renderings(self) -> Iterator[Rendering]:
        """Yield plain texts that together take every branch."""
        for body in (self._body, *self._fragments):
            yield from renderings(body)

    def _statements(self, statements: Sequence[nodes.Node]) -> TemplateBody:
        return [part for statement in statements for part in self._statement(statement)]

    def _statement(self, node: nodes.Node) -> TemplateBody:
        match node:
            case nodes.Output():
                return self._output(node)
            case nodes.If():
                return self._conditional(node)
            case nodes.For():
                return [Choice(f"for {node.lineno}", [self._statements(node.body), self._statements(node.else_)])]
            case nodes.Assign(target=nodes.Name(name=name)):
                self._assign(name, self._value(node.node))
            case nodes.AssignBlock(target=nodes.Name(name=name)) | nodes.Macro(name=name):
                self._fragments.append(self._statements(node.body))
                self._assign(name, self._fragments[-1])
            case nodes.With():
                for target, value in zip(node.targets, node.values, strict=True):
                    self._statement(nodes.Assign(target, value))
                return self._statements(node.body)
            case _:
                # A block, a filter or a call writes its body where it stands.
                return self._statements(getattr(node, "body", ()))
        return []

    def _assign(self, name: str, value: TemplateBody) -> None:
        self._variables[name] = value if _size(value) <= _MAX_PIECES else [TextPiece(UNKNOWN_VALUE, 0)]

    def _output(self, output: nodes.Output) -> TemplateBody:
        body: TemplateBody = []
        previous = "\n"
        for node in output.nodes:
            if isinstance(node, nodes.TemplateData):
                line_start = self._offset(node)
                body.append(TextPiece(node.data, max(self._text.find(node.data, line_start), line_start), True))
                previous = node.data
                continue
            value = self._value(node)
            line = self._lines[node.lineno - 1].strip()
            fills_line = not previous.rpartition("\n")[2].strip() and line.endswith("}}") and line.count("{{") == 1
            # Such an expression writes a whole block. Leaving that out keeps the text around it valid.
            body += [] if fills_line and value == self._unknown(node) else value
            previous = UNKNOWN_VALUE
        return body

    def _conditional(self, node: nodes.If) -> TemplateBody:
        """Return the branches that the target allows, and let each variable that they set have any of its values."""
        possible: list[list[nodes.Node]] = []
        for arm in (node, *node.elif_):
            holds = self._truth(arm.test)
            if holds is not False:
                possible.append(arm.body)
            if holds:
                break
        else:
            possible.append(node.else_)
        if len(possible) == 1:
            return self._statements(possible[0])
        before = self._variables
        branches: list[TemplateBody] = []
        outcomes: list[dict[str, TemplateBody]] = []
        for statements in possible:
            self._variables = dict(before)
            branches.append(self._statements(statements))
            outcomes.append(self._variables)
        # Choices with the same condition go the same way.
        key = repr([arm.test for arm in (node, *node.elif_)])
        self._variables = dict(before)
        for name in {name for outcome in outcomes for name in outcome if outcome[name] is not before.get(name)}:
            self._assign(name, [Choice(key, [outcome.get(name, self._unknown(node)) for outcome in outcomes])])
        return [Choice(key, branches)]

    def _value(self, node: nodes.Node) -> TemplateBody:
        """Return the texts that an expression can give, with `UNKNOWN_VALUE` for those that this file does not tell."""
        match node:
            case nodes.Const(value=str() | bool() | int() as constant):
                return [TextPiece(str(constant), self._offset(node))]
            case nodes.Name(name=name) | nodes.Call(node=nodes.Name(name=name)) if name in self._variables:
                return self._variables[name]
            case nodes.Concat():
                return [piece for part in node.nodes for piece in self._value(part)]
            case nodes.Add():
                return self._value(node.left) + self._value(node.right)
            case nodes.CondExpr():
                return self._either(node.test, node.expr1, node.expr2 or nodes.Const("", lineno=node.lineno))
            case nodes.Filter(name="ternary", node=nodes.Expr() as test, args=[first, second, *_]):
                return self._either(test, first, second)
            case nodes.Filter(name="default" | "d", node=nodes.Expr() as given, args=[fallback, *_]):
                value = self._value(given)
                return self._value(fallback) if value == self._unknown(given) else value
            case nodes.Filter(node=nodes.Expr() as given) if node.name in _FILTERS_THAT_KEEP_A_NAME:
                return self._value(given)
            case _:
                return self._unknown(node)

    def _either(self, test: nodes.Node, first: nodes.Node, second: nodes.Node) -> TemplateBody:
        holds = self._truth(test)
        if holds is None:
            return [Choice(repr([test]), [self._value(first), self._value(second)])]
        return self._value(first if holds else second)

    def _truth(self, node: nodes.Node) -> bool | None:
        """Return whether a condition holds for the target, or None if that depends on anything else."""
        match node:
            case nodes.Not():
                holds = self._truth(node.node)
                return None if holds is None else not holds
            case nodes.And() | nodes.Or():
                decisive = isinstance(node, nodes.Or)
                sides = {self._truth(node.left), self._truth(node.right)}
                return decisive if decisive in sides else None if None in sides else not decisive
            case nodes.Filter(name="bool", node=nodes.Expr() as given):
                return self._truth(given)
            case nodes.Test(name="version" | "version_compare", node=nodes.Name(name=name)):
                return self._compare_version(node) if _KUBERNETES_VERSION.fullmatch(name) else None
            case _:
                return None

    def _compare_version(self, test: nodes.Test) -> bool | None:
        """Decide Ansible's `kube_version is version('1.30', '>=')`, if every patch release of the target agrees."""
        arguments = [*test.args, *(keyword.value for keyword in test.kwargs)]
        written, comparison = [*(str(getattr(argument, "value", "")) for argument in arguments), "eq", ""][:2]
        version = parse_version(written)
        if version is None or comparison not in _COMPARISONS:
            return None
        if version.minor != self._minor:
            return _COMPARISONS[comparison](self._minor, version.minor)
        return None if version.patch else {"<": False, "lt": False, ">=": True, "ge": True}.get(comparison)

    def _unknown(self, node: nodes.Node) -> TemplateBody:
        return [TextPiece(UNKNOWN_VALUE, self._offset(node))]

    def _offset(self, node: nodes.Node) -> int:
        """Return where a node's line starts. Jinja2 keeps no columns."""
        return self._line_starts[node.lineno - 1]


def _environment(text: str) -> Environment:
    """Return an environment with Ansible's defaults, and with the settings of the template's header."""
    header = _ANSIBLE_HEADER.match(text)
    written = _HEADER_SETTING.findall(header["settings"]) if header else []
    # Jinja2 rewrites every line end. With the file's own, its text can still be found in the file.
    line_end = re.search(r"\r\n?|\n", text)
    settings: dict[str, Any] = {"trim_blocks": True, "newline_sequence": line_end[0] if line_end else "\n"}
    settings |= {name: ast.literal_eval(value) for name, value in written if _KNOWN_SETTINGS.fullmatch(name)}
    return Environment(extensions=_EXTENSIONS, keep_trailing_newline=True, **settings)


def _size(body: TemplateBody) -> int:
    return sum(1 if isinstance(part, TextPiece) else sum(map(_size, part.branches)) for part in body)
