"""The names of the settings of all recorded releases, and the signs that a file may hold one."""

import re
from functools import cached_property
from typing import NamedTuple

from ..components.index import shipped_components
from ..components.model import ComponentEntry

# In lower case. Without one of these, a setting can't be told from another program's.
_OWNER_SIGNS = (b"kubelet", b"kubeadm", b"apiserver", b"admission", b"clusterconfig", b"featuregate")
_SPLIT_OWNER_SIGNS = re.compile(rb"kube[-_]?(?:api|controller|scheduler|proxy|feature)|api[-_]server|feature[-_]gate")
# What Go has beside a setting: a package of gates, dashes, a value, a map of arguments or a kind of configuration.
_GO_SIGNS = re.compile(
    rb"/pkg/features\"|[\"` ]--[a-z]|=true|=false|extraargs|featuregates|admissionplugins|kind\"?: \"?\w+config"
    rb"|configuration\{|configure\(\)|setfrommap"
)
_WORD = re.compile(r"\w[\w-]*")


def may_hold_settings(lowered: bytes) -> bool:
    """Return whether a file's name and content, in lower case, name a program or a kind of setting."""
    if any(map(lowered.__contains__, _OWNER_SIGNS)):
        return True
    return any(map(lowered.__contains__, (b"kube", b"_gate", b"-gate", b"api_", b"api-"))) and bool(
        _SPLIT_OWNER_SIGNS.search(lowered)
    )


def go_may_hold_settings(lowered: bytes) -> bool:
    """Return whether a Go file, in lower case, may hold a setting. Many name a program, so this asks for more."""
    return (b"/pkg/features" in lowered or may_hold_settings(lowered)) and _GO_SIGNS.search(lowered) is not None


class SettingNames:
    """The names of the settings. The catalog is loaded when one is first asked for."""

    @cached_property
    def _entries(self) -> list[ComponentEntry]:
        return shipped_components().entries

    def appear_in(self, text: str) -> bool:
        """Return whether a text names a gate, a plugin or a flag. A flag of one word counts only with its dashes."""
        words = set(_WORD.findall(text))
        flags = (word for word in words & self.flags.keys() if "-" in word or f"--{word}" in text)
        return any(flags) or not words.isdisjoint(self.gates) or not words.isdisjoint(self.plugins)

    @cached_property
    def gates(self) -> set[str]:
        """The feature gates."""
        return {gate.name for entry in self._entries for gate in entry.gates}

    @cached_property
    def plugins(self) -> set[str]:
        """The admission plugins."""
        return {plugin.name for entry in self._entries for plugin in entry.plugins}

    @cached_property
    def flags(self) -> dict[str, set[str]]:
        """The programs that have each flag."""
        programs: dict[str, set[str]] = {}
        for entry in self._entries:
            for program, names in entry.flags.items():
                for name in names:
                    programs.setdefault(name, set()).add(program)
        return programs

    @cached_property
    def configs(self) -> dict[str, "ConfigNames"]:
        """The kinds of configuration, by name."""
        kinds: dict[str, ConfigNames] = {}
        for entry in self._entries:
            for config in entry.configs:
                group = config.api_version.partition("/")[0]
                kinds.setdefault(config.kind, ConfigNames(config.component, group, set())).fields.update(config.fields)
        return kinds

    @cached_property
    def every_name(self) -> set[bytes]:
        """The gates, plugins, flags and kinds of configuration together."""
        return {name.encode() for name in (*self.gates, *self.plugins, *self.flags, *self.configs)}


class ConfigNames(NamedTuple):
    """A kind of configuration: its program, its API group, and the fields that it has in any version."""

    component: str
    group: str
    fields: set[str]
