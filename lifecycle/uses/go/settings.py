"""Finding the feature gates that a Go file takes from Kubernetes' packages, and the settings in its strings."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from ....core.go import syntax as go
from ....core.go.declarations import base_name
from ...components.index import Setting
from ...components.model import ALL_COMPONENTS
from ..model import SettingUse
from ..setting_names import SettingNames
from ..text.outline import Entry, outline
from ..text.settings import find_settings
from .nodes import keyed_values, line_of, parent_of_type
from .values import ParsedGoFile

# client-go has gates of its own, which no server's flag sets.
_GATE_PACKAGE = re.compile(
    r"k8s\.io/(?:kubernetes|apiserver|apiextensions-apiserver|kube-aggregator|controller-manager)/pkg/features"
)
# The types of a configuration, by the group that they have in a file.
_CONFIG_PACKAGES = {
    "k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm": "kubeadm.k8s.io",
    "k8s.io/kube-scheduler/config": "kubescheduler.config.k8s.io",
    "k8s.io/kubelet/config": "kubelet.config.k8s.io",
    "k8s.io/kube-proxy/config": "kubeproxy.config.k8s.io",
}
_PROGRAM_PACKAGE = re.compile(r"k8s\.io/kubernetes/cmd/(?P<program>[\w-]+)/app\b")
# The methods that set gates, and envtest's that set a flag.
_SETTERS = ("Set", "SetFromMap", "Append")
_SHARED_GATES_PACKAGE = "k8s.io/apiserver/pkg/util/feature"
_BOOLEANS = {"true": True, "false": False}
_WORD = re.compile(rb"\w[\w-]*")
# The nodes that give a name to a value, each with the field that holds the name.
_NAMING = {"short_var_declaration": "left", "assignment_statement": "left", "var_spec": "name", "const_spec": "name"}


def find_go_settings(file: ParsedGoFile, names: SettingNames) -> Iterator[SettingUse]:
    """Yield the settings that a file uses."""
    imports = {path: local_name for local_name, path, _ in go.imports(file.root)}
    for path, local_name in imports.items():
        if _GATE_PACKAGE.fullmatch(path):
            yield from _gate_constants(file, local_name, names)
        package, _, version = path.rpartition("/")
        if package in _CONFIG_PACKAGES and re.fullmatch(r"v\d\w*", version):
            yield from _config_types(file, local_name, f"{_CONFIG_PACKAGES[package]}/{version}", names)
    programs = {name: found["program"] for path, name in imports.items() if (found := _PROGRAM_PACKAGE.match(path))}
    # Looking up the places of the names is far cheaper than walking the tree.
    places = (file.node_at(*word.span()) for word in _WORD.finditer(file.source) if word[0] in names.every_name)
    for string in dict.fromkeys(parent_of_type(node, *go.STRINGS) for node in places):
        if string:
            yield from _string_settings(string, names, programs, has_shared_gates=_SHARED_GATES_PACKAGE in imports)


def _gate_constants(file: ParsedGoFile, package: str, names: SettingNames) -> Iterator[SettingUse]:
    """Yield each `features.Name`, with the value that follows it in a call or in a map."""
    for node in file.occurrences(package):
        member = parent_of_type(node, "selector_expression")
        name = go.text(go.field(member, "field"))
        if member and name in names.gates:
            # As in `string(features.Name): true`.
            arguments = parent_of_type(member, "argument_list")
            outer = arguments.parent if arguments and len(go.parts(arguments)) == 1 else member
            following = (parent_of_type(outer, "literal_element") or member).next_named_sibling
            is_in_list = following is not None and following.parent and following.parent.type == "literal_value"
            value = None if is_in_list else _BOOLEANS.get(go.text(following))
            yield SettingUse(Setting("gate", ALL_COMPONENTS, name), line_of(member), value)


def _config_types(file: ParsedGoFile, package: str, api_version: str, names: SettingNames) -> Iterator[SettingUse]:
    """Yield each kind of configuration that the file takes from the package of one version."""
    for node in file.occurrences(package):
        member = parent_of_type(node, "qualified_type")
        kind = go.text(go.field(member, "name"))
        if member and kind in names.configs:
            yield SettingUse(Setting("config", names.configs[kind].component, kind, api_version), line_of(member))


def _string_settings(
    string: Node, names: SettingNames, programs: Mapping[str, str], *, has_shared_gates: bool
) -> Iterator[SettingUse]:
    """Yield the settings in a string, read as text that stands below the names which the code gives it.

    `programs` are those whose own packages the file imports, by the name of the import.
    """
    value = go.string_value(string)
    pair = parent_of_type(parent_of_type(string, "literal_element"), "keyed_element")
    key, *_, held = go.parts(pair) if pair else (None, None)
    is_key = key is not None and key == string.parent
    # A string that is the key of a map reads as `key: true`. Any other value is looked at by itself.
    text = outline(f"{value}: {_BOOLEANS.get(go.text(held), '')}" if is_key else value)
    holder = Entry("", "", 0, 0)
    for label, command in reversed(list(_surroundings(pair if pair and is_key else string, programs))):
        is_foreign_gate = label.endswith("FeatureGate") and not has_shared_gates
        holder = holder.add("other" if is_foreign_gate else label, command, -1, -1)
    holder.adopt(text.children)
    for found in find_settings(text, "", names):
        lines_before = value.count("\n", 0, found.offset) if string.type == "raw_string_literal" else 0
        yield SettingUse(found.setting, line_of(string) + lines_before, found.value)


def _surroundings(node: Node, programs: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield what holds a node within its statement, nearest first: a name, or else the strings before it in a list."""
    for outer in go.ancestors(node):
        if outer.type in ("argument_list", "literal_value"):
            earlier = [item for item in go.parts(outer) if item.end_byte <= node.start_byte]
            strings = [part for item in earlier for part in (item, *item.named_children) if part.type in go.STRINGS]
            kind = base_name(go.field(outer.parent, "type"))
            yield kind if kind.endswith("Configuration") else "", " ".join(map(go.string_value, strings))
        elif outer.type == "keyed_element":
            key = go.parts(outer)[0]
            # In a pair of a name and a value, the name is the value's key.
            if go.text(key) == "Value" and outer.parent:
                key = keyed_values(outer.parent).get("name", key)
            command = keyed_values(outer.parent).get("command") if go.text(key) == "Args" and outer.parent else None
            words = (go.string_value(part) for part in go.walk(command) if part.type in go.STRINGS)
            yield go.text(key).strip('"'), " ".join(words)
        elif outer.type == "call_expression":
            function = go.field(outer, "function")
            receiver = go.text(go.field(function, "operand"))
            if receiver in programs:
                yield f"{programs[receiver]}-args", ""
            elif go.text(go.field(function, "field")) in _SETTERS:
                is_envtest = receiver.replace("()", "").endswith("APIServer.Configure")
                yield "kube-apiserver-args" if is_envtest else receiver.rpartition(".")[2], ""
        elif outer.type in _NAMING:
            yield from ((name, "") for name in reversed(go.text(go.field(outer, _NAMING[outer.type])).split(".")))
            return
        elif outer.type == "block":
            return
        node = outer
