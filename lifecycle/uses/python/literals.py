"""Finding uses in Python that name an API with strings: in a call's arguments, in a dictionary, or in one string."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import libcst as cst

from ....kube.paths import group_of
from ...api_versions import join_api_version
from .. import messages
from ..model import Spelling, Use
from ..names import ApiNames
from ..strings import find_string_uses
from .values import ParsedPythonFile

# The arguments of a call by name, or the values of a dictionary by key.
_NamedValues = Mapping[str, cst.BaseExpression]


class LiteralFinder:
    """The search of one file for APIs that are named by string literals."""

    def __init__(self, file: ParsedPythonFile, names: ApiNames) -> None:
        self._file = file
        self._names = names
        # The literals that were understood as the version in a call or a dictionary.
        self._version_literals: set[cst.SimpleString] = set()

    def uses(self) -> list[Use]:
        """Return the uses in calls and dictionaries, and then those in the strings that remain."""
        return [*self._structured_uses(), *self._lone_string_uses()]

    def _structured_uses(self) -> Iterator[Use]:
        """Yield the uses in calls and dictionaries."""
        # Each use, with the expression that gives its version.
        found: list[tuple[Use, cst.BaseExpression]] = []
        for node in self._file.parents:
            if not isinstance(node, cst.Dict | cst.Call):
                continue
            values = self._dictionary_values(node) if isinstance(node, cst.Dict) else _call_arguments(node)
            if version := _first_value(values, "apiVersion", "api_version", "version"):
                found += [(use, version) for use in self._uses_in(values, version)]
        understood = {version for _, version in found}
        for use, version in found:
            # Rewriting a constant is safe only if all that reads it is such a use.
            if isinstance(version, cst.SimpleString) or understood.issuperset(self._file.readers_of(version)):
                yield use
            else:
                yield replace(use, obstacle=messages.SHARED_CONSTANT())

    def _dictionary_values(self, dictionary: cst.Dict) -> _NamedValues:
        """Return the values of a dictionary whose keys are known strings."""
        elements = (element for element in dictionary.elements if isinstance(element, cst.DictElement))
        return {key: element.value for element in elements for key, _ in self._file.strings(element.key)}

    def _uses_in(self, values: _NamedValues, version_node: cst.BaseExpression) -> Iterator[Use]:
        """Yield a use for each version, group and kind that the values of one call or dictionary may stand for."""
        if "version" in values and "group" not in values:
            # Without a group, a `version` is most likely not that of an API.
            return
        for version, literal in self._file.strings(version_node):
            for group in self._texts(values, "group") or [""]:
                api_version = version if "/" in version else join_api_version(group, version)
                if api_version not in self._names.api_versions:
                    continue
                self._version_literals.add(literal)
                spellings = self._spellings(literal, version, api_version)
                for kind in self._kinds_in(values, api_version):
                    yield Use(api_version, kind, self._file.line(version_node), spellings=spellings)

    def _kinds_in(self, values: _NamedValues, api_version: str) -> list[str | None]:
        """Return the kinds that the values may name, or `[None]` for a use of the API version without a kind."""
        names = self._texts(values, "kind", "plural", "resource_plural", "name")
        kinds: list[str | None] = [kind for name in names if (kind := self._names.kind(api_version, name))]
        if kinds:
            return kinds
        # A kind that is named and is not a resource, such as Scale, is no finding. Nor is a bare v1.
        if self._texts(values, "kind", "plural") or not group_of(api_version):
            return []
        return [None]

    def _texts(self, values: _NamedValues, *keys: str) -> list[str]:
        """Return the strings that the value of the first of these keys may be."""
        return [text for text, _ in self._file.strings(_first_value(values, *keys))]

    def _spellings(self, literal: cst.SimpleString, version: str, api_version: str) -> tuple[Spelling, ...]:
        """Return where a literal spells its version, or nothing if it can't be located or is written with escapes."""
        literal_start = self._file.offset(literal)
        if literal_start is None or version not in literal.value:
            return ()
        start = literal_start + literal.value.index(version)
        return (Spelling(start, start + len(version), "apiVersion" if version == api_version else "version"),)

    def _lone_string_uses(self) -> Iterator[Use]:
        """Yield the uses inside the strings that `_structured_uses` did not take for a version."""
        for node, parent in self._file.parents.items():
            if not isinstance(node, cst.SimpleString | cst.FormattedString) or node in self._version_literals:
                continue
            value = _value_of(node)
            # A string that is a whole statement is documentation.
            if isinstance(value, str) and not isinstance(parent, cst.Expr):
                is_triple_quoted = len(node.quote) == 3
                yield from find_string_uses(value, self._file.line(node), self._names, spans_lines=is_triple_quoted)


def _first_value(values: _NamedValues, *keys: str) -> cst.BaseExpression | None:
    """Return the value of the first of these keys that is present."""
    return next((values[key] for key in keys if key in values), None)


def _call_arguments(call: cst.Call) -> _NamedValues:
    """Return a call's keyword arguments, and its positional ones if they are those of a CustomObjectsApi method."""
    by_keyword = {argument.keyword.value: argument.value for argument in call.args if argument.keyword}
    expressions = [call.func, *(argument.value for argument in call.args if not argument.keyword)]
    # The method is either called, or passed ahead of its arguments as in `Watch().stream(method, ...)`.
    for index, method in enumerate(expressions[:2]):
        if isinstance(method, cst.Attribute) and "_custom_object" in method.attr.value:
            namespace = ["namespace"] if "_namespaced_" in method.attr.value else []
            parameters = ["group", "version", *namespace, "plural"]
            return dict(zip(parameters, expressions[index + 1 :], strict=False)) | by_keyword
    return by_keyword


def _value_of(string: cst.SimpleString | cst.FormattedString) -> str | bytes:
    """Return a literal's value, with `{}` for each expression in an f-string."""
    if isinstance(string, cst.SimpleString):
        return string.evaluated_value
    return "".join(part.value if isinstance(part, cst.FormattedStringText) else "{}" for part in string.parts)
