"""Uses in Python: the `kubernetes` client's classes, methods and models, and APIs named by strings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Literal

import libcst as cst

from ...kube.paths import group_of
from ..model import ApiKind
from ..release import join, version_of
from .python_values import PythonFile
from .strings import uses_in_string
from .use import UNTRACED, Names, Spelling, Use, python_class

_METHOD = re.compile(
    r"(?:create|delete|list|patch|read|replace|watch|connect_[a-z]+)_(?:collection_)?(?:namespaced_)?(\w+)"
)
_MODEL = re.compile(r"(?P<group>[A-Z][a-z]+)?(?P<version>V\d+(?:(?:alpha|beta)\d+)?)(?P<name>(?!Api$)[A-Z]\w*)")
_MODEL_SUFFIX = re.compile(r"(?:List|Spec|Status)$")

_Reference = cst.Name | cst.Attribute


def python_uses(text: str, names: Names) -> list[Use]:
    finder = _Finder(PythonFile(text), names)
    return [
        finder.with_model_obstacle(use)
        for use in (*finder.classes(), *finder.models(), *finder.strings(), *finder.lone_strings())
    ]


class _Finder:
    def __init__(self, file: PythonFile, names: Names) -> None:
        self._file = file
        self._names = names
        # The strings that were understood as part of a call or a dictionary.
        self._read: set[cst.SimpleString] = set()
        self._references: dict[str, list[_Reference]] = defaultdict(list)
        for node in file.parents:
            if isinstance(node, cst.Name | cst.Attribute) and (name := file.client_name(node)):
                self._references[name].append(node)

    def _rename(self, node: _Reference, name: str, style: Literal["class", "model"]) -> tuple[Spelling, ...]:
        """What must change along with a reference. An imported name changes everywhere or nowhere; an alias stays."""
        imported = [other for other in self._references[name] if isinstance(other, cst.Name)]
        words = [node.attr] if isinstance(node, cst.Attribute) else imported
        offsets = [self._file.offset(word) for word in words if word.value == name]
        return () if None in offsets else tuple(Spelling(at, at + len(name), style) for at in offsets if at is not None)

    def _obstacle(self, name: str) -> str | None:
        versioned = any(re.search(r"[._]v\d", module) for module in self._file.modules_of(name))
        return "it comes from a module that is named after the version" if versioned else None

    @cached_property
    def _classes(self) -> dict[cst.CSTNode, str]:
        api_classes = self._references.keys() & self._names.by_python_class.keys()
        return {node: name for name in sorted(api_classes) for node in self._references[name]}

    def _origins(self, value: cst.BaseExpression) -> list[_Reference]:
        """The references to API classes that a value may be an instance of."""
        return [v for v in self._file.values(value) if isinstance(v, cst.Name | cst.Attribute) and v in self._classes]

    def classes(self) -> Iterator[Use]:
        """A class is judged by the methods that are called on it."""
        judged: set[str] = set()
        for node in self._file.parents if self._classes else ():
            if isinstance(node, cst.Attribute) and (method := _METHOD.fullmatch(node.attr.value)):
                origins = self._origins(node.value)
                if not origins:
                    yield from self._untraced(node, method[1])
                for origin in origins:
                    judged.add(name := self._classes[origin])
                    api_version = self._names.by_python_class[name]
                    yield Use(
                        api_version,
                        self._kind_of_method(api_version, method[1]),
                        self._file.line(node.attr),
                        spellings=self._rename(origin, name, "class"),
                        obstacle=self._obstacle(name) or self._hidden_calls(name),
                    )
        for name in set(self._classes.values()) - judged:
            yield from (
                Use(self._names.by_python_class[name], None, self._file.line(node)) for node in self._uses_of(name)
            )

    def _untraced(self, call: cst.Attribute, rest: str) -> Iterator[Use]:
        """A client's method on a value of unknown origin is taken for that of a class in this file that has it."""
        versions = (self._names.by_python_class[name] for name in dict.fromkeys(self._classes.values()))
        options = [(name, kind) for name in versions if (kind := self._kind_of_method(name, rest))]
        for api_version, kind in options:
            form = "mention" if options[1:] else "use"
            yield Use(api_version, kind, self._file.line(call.attr), form, obstacle=UNTRACED)

    def _uses_of(self, name: str) -> list[_Reference]:
        """The references to a name, less its import unless that is all there is."""
        nodes = self._references[name]
        return [node for node in nodes if not isinstance(self._file.parents[node], cst.ImportAlias)] or nodes

    def _hidden_calls(self, name: str) -> str | None:
        """A client of several kinds that leaves this file's sight may be asked for any of them."""
        if len(set(self._names.known[self._names.by_python_class[name]].values())) > 1:
            for node in self._file.parents:
                if isinstance(node, cst.Arg) and any(self._classes[o] == name for o in self._origins(node.value)):
                    return "the client is passed on, and may be used for other kinds"
        return None

    def _kind_of_method(self, api_version: str, rest: str) -> str | None:
        """`cron_job_status` is CronJob's. The longest kind wins, so `pod_template` is not Pod's."""
        words = rest.split("_")
        kinds = {kind.lower(): kind for kind in self._names.known[api_version].values()}
        return next(filter(None, (kinds.get("".join(words[:count])) for count in range(len(words), 0, -1))), None)

    def models(self) -> Iterator[Use]:
        troubled = {kind.key for kinds in self._names.target.troubled.values() for kind in kinds}
        for name in self._references:
            options = self._kinds_of_model(name)
            # A model's name has no group. Where several groups have the kind, it counts only if all are in trouble.
            if options and troubled.issuperset(options):
                obstacle = self._obstacle(name) or ("its model's name fits several groups" if options[1:] else None)
                for node in self._uses_of(name):
                    spellings = self._rename(node, name, "model")
                    yield Use(*options[0], self._file.line(node), spellings=spellings, obstacle=obstacle)

    def _kinds_of_model(self, name: str) -> list[ApiKind]:
        if (parts := _MODEL.fullmatch(name)) is None:
            return []
        kinds = dict.fromkeys((parts["name"], _MODEL_SUFFIX.sub("", parts["name"])))
        return [
            ApiKind(api_version, kind)
            for kind, api_version in product(kinds, self._names.known)
            if self._names.known[api_version].get(kind) == kind
            and version_of(api_version) == parts["version"].lower()
            and python_class(api_version).startswith(parts["group"] or "")
        ]

    def with_model_obstacle(self, use: Use) -> Use:
        """Parts of a kind, such as V2beta2MetricSpec, can't be traced to it, and so can't be renamed with it."""
        models = (parts for name in self._references if (parts := _MODEL.fullmatch(name)))
        same_version = (parts[0] for parts in models if parts["version"].lower() == version_of(use.api_version))
        if not use.obstacle and (left := [name for name in same_version if not self._kinds_of_model(name)]):
            return replace(use, obstacle=f"other models of its version, such as {left[0]}, must change with it")
        return use

    def strings(self) -> Iterator[Use]:
        found: list[tuple[Use, cst.BaseExpression]] = []
        for node in self._file.parents:
            if isinstance(node, cst.Dict):
                elements = [element for element in node.elements if isinstance(element, cst.DictElement)]
                found += self._of_arguments({key: e.value for e in elements for key, _ in self._file.strings(e.key)})
            elif isinstance(node, cst.Call):
                arguments = {argument.keyword.value: argument.value for argument in node.args if argument.keyword}
                found += self._of_arguments(self._positional(node) | arguments)
        understood = {written for _, written in found}
        for use, written in found:
            if isinstance(written, cst.SimpleString) or understood.issuperset(self._file.readers_of(written)):
                yield use
            else:
                yield replace(use, obstacle="its version is a constant that is also used elsewhere")

    def lone_strings(self) -> Iterator[Use]:
        for node, parent in self._file.parents.items():
            if isinstance(node, cst.SimpleString | cst.FormattedString) and node not in self._read:
                parts = node.parts if isinstance(node, cst.FormattedString) else ()
                value = "".join(part.value if isinstance(part, cst.FormattedStringText) else "{}" for part in parts)
                value = node.evaluated_value if isinstance(node, cst.SimpleString) else value
                # A string that stands alone is documentation.
                if isinstance(value, str) and not isinstance(parent, cst.Expr):
                    yield from uses_in_string(
                        value, self._file.line(node), self._names, spans_lines=len(node.quote) == 3
                    )

    def _positional(self, call: cst.Call) -> dict[str, cst.BaseExpression]:
        """The arguments of a CustomObjectsApi method, be it called or passed to `Watch().stream` ahead of them."""
        values = [call.func, *(argument.value for argument in call.args if not argument.keyword)]
        for index, value in enumerate(values[:2]):
            if isinstance(value, cst.Attribute) and "_custom_object" in value.attr.value:
                namespace = ["namespace"] if "_namespaced_" in value.attr.value else []
                return dict(zip(["group", "version", *namespace, "plural"], values[index + 1 :], strict=False))
        return {}

    def _of_arguments(self, arguments: Mapping[str, cst.BaseExpression]) -> Iterator[tuple[Use, cst.BaseExpression]]:
        """Each use, with the argument that gives its version."""

        def strings(*keys: str) -> list[tuple[str, cst.SimpleString]]:
            return self._file.strings(next((arguments[key] for key in keys if key in arguments), None))

        named = strings("kind", "plural", "resource_plural", "name")
        written = next((arguments[key] for key in ("apiVersion", "api_version", "version") if key in arguments), None)
        if written is None:
            return
        for version, literal in self._file.strings(written):
            for group in [text for text, _ in strings("group")] or [""]:
                api_version = version if "/" in version else join(group, version)
                if api_version not in self._names.known or ("version" in arguments and "group" not in arguments):
                    continue
                start = self._file.offset(literal)
                at = (start or 0) + literal.value.find(version)
                self._read.add(literal)
                spelling = Spelling(at, at + len(version), "apiVersion" if api_version == version else "version")
                spellings = (spelling,) if start is not None and at >= start else ()
                kinds = [self._names.kind(api_version, text) for text, _ in named]
                # A kind that is named and is no resource, such as Scale, is no finding.
                for kind in filter(None, kinds) if any(kinds) or strings("kind", "plural") else [None]:
                    if kind or group_of(api_version):
                        yield Use(api_version, kind, self._file.line(written), spellings=spellings), written
