"""Finding uses of the `kubernetes` client's API classes, such as BatchV1Api, and models, such as V1CronJob."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Literal

import libcst as cst

from ....core.notes import Note
from ...api_versions import version_of
from ...catalog.model import ApiKind
from .. import messages
from ..model import Spelling, Use
from ..names import ApiNames, python_class
from .values import ParsedPythonFile

# The subject starts with the kind in snake case, as in read_namespaced_cron_job_status.
_METHOD = re.compile(
    r"(?:create|delete|list|patch|read|replace|watch|connect_[a-z]+)_(?:collection_)?(?:namespaced_)?(?P<subject>\w+)"
)
_MODEL = re.compile(r"(?P<group>[A-Z][a-z]+)?(?P<version>V\d+(?:(?:alpha|beta)\d+)?)(?P<name>(?!Api$)[A-Z]\w*)")
_MODEL_SUFFIX = re.compile(r"(?:List|Spec|Status)$")
_VERSIONED_MODULE = re.compile(r"[._]v\d")

_Reference = cst.Name | cst.Attribute


class ClientNameFinder:
    """The search of one file for the API classes and the models of the `kubernetes` client."""

    def __init__(self, file: ParsedPythonFile, names: ApiNames) -> None:
        self._file = file
        self._names = names
        # For each name from the client, the nodes that refer to it.
        self._references: dict[str, list[_Reference]] = defaultdict(list)
        for node in file.parents:
            if isinstance(node, cst.Name | cst.Attribute) and (name := file.client_name(node)):
                self._references[name].append(node)
        self._class_names = sorted(self._references.keys() & names.by_python_class.keys())
        # For each node that refers to an API class, the class's name.
        self._class_by_node = {node: name for name in self._class_names for node in self._references[name]}

    def class_uses(self) -> Iterator[Use]:
        """Yield a use for each method of an API class, which tells the kind. A class without any has no kind."""
        if not self._class_names:
            return
        called: set[str] = set()
        for node in self._file.parents:
            if not isinstance(node, cst.Attribute) or not (method := _METHOD.fullmatch(node.attr.value)):
                continue
            classes = self._classes_of(node.value)
            if not classes:
                yield from self._untraced_uses(node, method["subject"])
            for reference in classes:
                called.add(self._class_by_node[reference])
                yield self._method_use(node, method["subject"], reference)
        for name in self._class_names:
            if name not in called:
                for node in self._reported_references(name):
                    yield Use(self._names.by_python_class[name], None, self._file.line(node))

    def model_uses(self) -> Iterator[Use]:
        """Yield a use for each reference to the model of a flagged kind."""
        flagged = {resource.key for resources in self._names.target.flagged.values() for resource in resources}
        for name in self._references:
            kinds = self._kinds_of_model(name)
            # Most models' names have no group. If several groups have the kind, it counts only if all are flagged.
            if not kinds or not flagged.issuperset(kinds):
                continue
            obstacle = self._module_obstacle(name)
            if obstacle is None and len(kinds) > 1:
                obstacle = messages.AMBIGUOUS_MODEL()
            for node in self._reported_references(name):
                spellings = self._spellings(node, name, "model")
                yield Use(*kinds[0], self._file.line(node), spellings=spellings, obstacle=obstacle)

    def with_model_obstacle(self, use: Use) -> Use:
        """Return the use with an obstacle if the file has a model of the same version that belongs to no kind.

        A part of a kind, such as V2beta2MetricSpec, can't be traced to that kind, and so can't be renamed with it.
        """
        if use.obstacle:
            return use
        for name in self._references:
            model = _MODEL.fullmatch(name)
            if model and model["version"].lower() == version_of(use.api_version) and not self._kinds_of_model(name):
                return replace(use, obstacle=messages.RELATED_MODELS(model=name))
        return use

    def _classes_of(self, value: cst.BaseExpression) -> list[_Reference]:
        """Return the references to the API classes of which a value may be an instance."""
        values = self._file.values(value)
        return [node for node in values if isinstance(node, cst.Name | cst.Attribute) and node in self._class_by_node]

    def _method_use(self, method: cst.Attribute, subject: str, class_reference: _Reference) -> Use:
        """Return the use for a method of a known API class. A fix renames the class, and not the method."""
        name = self._class_by_node[class_reference]
        api_version = self._names.by_python_class[name]
        return Use(
            api_version,
            self._kind_of_method(api_version, subject),
            self._file.line(method.attr),
            spellings=self._spellings(class_reference, name, "class"),
            obstacle=self._module_obstacle(name) or self._passing_obstacle(name),
        )

    def _untraced_uses(self, method: cst.Attribute, subject: str) -> Iterator[Use]:
        """Attribute a method on a value of unknown origin to each API class of this file that has such a method."""
        api_versions = (self._names.by_python_class[name] for name in self._class_names)
        kinds = [ApiKind(version, kind) for version in api_versions if (kind := self._kind_of_method(version, subject))]
        form = "mention" if len(kinds) > 1 else "use"
        for api_version, kind in kinds:
            yield Use(api_version, kind, self._file.line(method.attr), form, obstacle=messages.UNTRACED_CLIENT())

    def _kind_of_method(self, api_version: str, subject: str) -> str | None:
        """Return the longest kind with which a method's subject starts: PodTemplate, not Pod, for `pod_template`."""
        words = subject.split("_")
        kinds = {kind.lower(): kind for kind in self._names.kinds_of(api_version)}
        for length in range(len(words), 0, -1):
            if kind := kinds.get("".join(words[:length])):
                return kind
        return None

    def _kinds_of_model(self, name: str) -> list[ApiKind]:
        """Return the kinds, in any group, that a model may stand for, itself or as their list, spec or status."""
        model = _MODEL.fullmatch(name)
        if model is None:
            return []
        kinds = dict.fromkeys((model["name"], _MODEL_SUFFIX.sub("", model["name"])))
        return [
            ApiKind(api_version, kind)
            for kind, api_version in product(kinds, self._names.api_versions)
            if version_of(api_version) == model["version"].lower()
            and self._names.kind(api_version, kind) == kind
            and python_class(api_version).startswith(model["group"] or "")
        ]

    def _reported_references(self, name: str) -> list[_Reference]:
        """Return the references to a name without its import, unless the import is the only one."""
        nodes = self._references[name]
        return [node for node in nodes if not isinstance(self._file.parents[node], cst.ImportAlias)] or nodes

    def _spellings(self, reference: _Reference, name: str, style: Literal["class", "model"]) -> tuple[Spelling, ...]:
        """Return the text that must change in order to rename a reference, or nothing if some can't be located.

        An imported name changes everywhere or nowhere. An alias stays as it is, and only its import changes.
        """
        if isinstance(reference, cst.Attribute):
            words = [reference.attr]
        else:
            words = [node for node in self._references[name] if isinstance(node, cst.Name)]
        spellings: list[Spelling] = []
        for word in words:
            if word.value == name:
                start = self._file.offset(word)
                if start is None:
                    return ()
                spellings.append(Spelling(start, start + len(name), style))
        return tuple(spellings)

    def _module_obstacle(self, name: str) -> Note | None:
        """Return an obstacle if a name is imported from a module such as `batch_v1beta1_api`."""
        is_versioned = any(_VERSIONED_MODULE.search(module) for module in self._file.modules_of(name))
        return messages.VERSIONED_MODULE() if is_versioned else None

    def _passing_obstacle(self, class_name: str) -> Note | None:
        """Return an obstacle if a client for several kinds is passed to a function, which may use any of them."""
        if len(self._names.kinds_of(self._names.by_python_class[class_name])) < 2:
            return None
        for node in self._file.parents:
            if isinstance(node, cst.Arg):
                passed = {self._class_by_node[reference] for reference in self._classes_of(node.value)}
                if class_name in passed:
                    return messages.CLIENT_PASSED_ON()
        return None
