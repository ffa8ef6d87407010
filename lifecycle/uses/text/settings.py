"""Finding feature gates, flags, admission plugins and configuration files in the outline of a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...components.index import Setting
from ...components.model import ALL_COMPONENTS, API_SERVER
from ..setting_names import ConfigNames, SettingNames
from .commands import program_named
from .labels import holds_arguments, owner_of_name
from .outline import Entry
from .owners import SECTIONS, find_owner, label_of

# A name may follow the `:-` of a shell's default value.
_NAME = re.compile(r"(?:(?<![\w./-])|(?<=:-))(?P<dashes>--)?(?P<name>[A-Za-z][\w-]*)")
_GATE_VALUE = re.compile(r"""["']?\s*[=:]\s*["']?(?P<value>\w*)""")
# As Go's strconv.ParseBool reads them.
_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_MINIKUBE_FLAG = re.compile(r"""--extra-config[= ]["']?(?P<program>[\w-]+)\.(?P<name>[\w-]+)""")
_PLUGIN_LIST = r"admission[-_]?(?:plugins?|control(?:lers?)?)"
_PLUGIN_KEY = re.compile(rf"{_PLUGIN_LIST}\W*$", re.IGNORECASE)
_PLUGINS_SO_FAR = re.compile(rf"""{_PLUGIN_LIST}["']?[=: ]+["'\[(]*(?:[^\s,]+, ?["']?)*$""", re.IGNORECASE)
# As in k3s's `--kubelet-arg=name=value`.
_ARGUMENT_FLAG = re.compile(r"""-arg["']?(?:=|[\s\\]+)["']?$""")


class FoundSetting(NamedTuple):
    """A setting in a text. For a gate, `value` is what it is set to, if that is written out."""

    setting: Setting
    offset: int
    value: bool | None = None


def find_settings(root: Entry, path: str, names: SettingNames) -> Iterator[FoundSetting]:
    """Yield the settings that are given to a program of Kubernetes in the outline of the file `path`."""
    for entry in root.descendants:
        if entry.key == "kind" and entry.value in names.configs:
            yield from _config_settings(entry, names.configs[entry.value])
        if entry.key == "path" and (pointer := _pointed_at(entry)):
            yield from find_settings(pointer, path, names)
        for extra in _MINIKUBE_FLAG.finditer(entry.text):
            owner = SECTIONS.get(extra["program"].replace("-", "")) or program_named(extra["program"])
            if owner is not None and owner in names.flags.get(extra["name"], ()):
                yield FoundSetting(Setting("flag", owner, extra["name"]), entry.text_start + extra.start("name"))
        if found := _setting(entry, entry.key, None, f": {entry.text}", path, names):
            yield found
        for word in _NAME.finditer(entry.text):
            name = word["name"]
            if name in names.gates or name in names.plugins or name.replace("_", "-") in names.flags:
                before, after = entry.text[: word.start("name")], entry.text[word.end() :]
                if found := _setting(entry, name, before, after, path, names):
                    yield found


def _pointed_at(path: Entry) -> Entry | None:
    """Return the last key of a JSON patch's `path` with its value, below entries for the keys before it."""
    operation, value = path.sibling("op"), path.sibling("value")
    if operation is None or operation.value == "remove" or not path.value.startswith("/"):
        return None
    *holders, last = path.value.split("/")
    entry = Entry("", "", 0, 0)
    for key in holders:
        entry = entry.add(key, "", path.start, path.start)
    # A value that holds more settings is read where it stands.
    is_plain = value is not None and value.value.lower() in _BOOLEANS
    return entry.add(last, value.value if value and is_plain else "", path.start, path.start)


def _setting(
    entry: Entry, name: str, before: str | None, after: str, path: str, names: SettingNames
) -> FoundSetting | None:
    """Return the setting that a word of an entry is, if it is one. `before` is None if the word is the entry's key."""
    offset = entry.start if before is None else entry.text_start + len(before)
    if name in names.plugins and before is not None and _is_in_plugin_list(entry, before):
        return FoundSetting(Setting("plugin", API_SERVER, name), offset)
    if name in names.gates and (assigned := _GATE_VALUE.match(after)) and find_owner(entry, before, path):
        return FoundSetting(Setting("gate", ALL_COMPONENTS, name), offset, _BOOLEANS.get(assigned["value"].lower()))
    flag = name.replace("_", "-")
    if flag in names.flags and _is_written_as_flag(entry, before):
        # In a pair of `name` and `value`, the flag stands for the key.
        owner = find_owner(entry, None if entry.key.lower() == "name" else before and before.removesuffix("--"), path)
        if owner is not None and owner in names.flags[flag]:
            return FoundSetting(Setting("flag", owner, flag), offset)
    return None


def _is_in_plugin_list(entry: Entry, before: str) -> bool:
    """Return whether a word is in the value of a flag, a key or a variable that lists admission plugins."""
    labels = [label_of(level) for level in (entry, *entry.ancestors) if level.key]
    nearest = next((label for label in labels if label != "name"), "")
    return bool(_PLUGINS_SO_FAR.search(before) or _PLUGIN_KEY.search(nearest))


def _is_written_as_flag(entry: Entry, before: str | None) -> bool:
    """Return whether a word has dashes, or is a name in a list or a mapping of arguments, as in kubeadm's extraArgs."""
    if before and (before.endswith("--") or _ARGUMENT_FLAG.search(before)):
        return True
    if before is not None and before.strip("\"'"):
        return False
    if before is not None and entry.key.lower() not in ("", "name"):
        # As in k3s's `kubelet-arg: name=value`.
        return holds_arguments(entry.key) and owner_of_name(entry.key) is not None
    return holds_arguments(next((label_of(level) for level in entry.ancestors if level.key), ""))


def _config_settings(kind: Entry, config: ConfigNames) -> Iterator[FoundSetting]:
    """Yield the version and the fields of the configuration whose `kind` is the given entry.

    A patch may have no version, and a template may fill it in later. Then the fields belong to no particular version.
    """
    written = kind.sibling("apiVersion")
    group, slash, version = written.value.partition("/") if written else ("", "", "")
    if slash and group != config.group:
        return
    api_version = f"{group}/{version}" if re.fullmatch(r"v\d\w*", version) else ""
    if written and api_version:
        yield FoundSetting(Setting("config", config.component, kind.value, api_version), written.text_start)
    pending = [(entry, "") for entry in kind.mapping]
    while pending:
        entry, parent = pending.pop()
        path = f"{parent}.{entry.key}".strip(".")
        if entry.key and path not in config.fields:
            continue
        if entry.key:
            yield FoundSetting(Setting("field", config.component, path, api_version, kind.value), entry.start)
        pending += [(child, path) for child in entry.children]
