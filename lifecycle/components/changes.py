"""Comparing the gates, flags, admission plugins and configuration of two releases."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...core.versions import release_name
from . import messages
from .index import Setting, settings_of, shipped_components
from .model import ALL_COMPONENTS, API_SERVER, ComponentEntry

# `on` and `off` are changes of the default.
Change = Literal["removed", "locked", "on", "off", "added"]
_ORDER: tuple[Change, ...] = ("removed", "locked", "on", "off", "added")


class SettingChange(NamedTuple):
    """One way in which a gate, a flag, a plugin, a kind of configuration or one of its fields changes."""

    name: str
    component: str
    change: Change
    # For a gate or a plugin that the new release has, whether it is on by default.
    default: bool | None = None
    # For a gate that the new release has: alpha, beta, ga or deprecated.
    stage: str | None = None


class ComponentChanges(NamedTuple):
    """How the programs of two releases differ, as far as it is known."""

    gates: tuple[SettingChange, ...] = ()
    flags: tuple[SettingChange, ...] = ()
    plugins: tuple[SettingChange, ...] = ()
    configs: tuple[SettingChange, ...] = ()
    # A sentence for each stretch between the two releases that could not be compared. The lists leave that out.
    unknown: tuple[str, ...] = ()

    def by_heading(self) -> dict[str, list[str]]:
        """Return the names of what changes, under headings for people such as "Flags of kubelet, removed"."""
        verbs = {"on": "now on by default", "off": "now off by default"}
        titles = ("Feature gates", "Flags of {}", "Admission plugins", "Configuration of {}")
        groups: dict[str, list[str]] = {}
        for title, changes in zip(titles, (self.gates, self.flags, self.plugins, self.configs), strict=True):
            for each in changes:
                verb = "added and on by default" if each.change == "added" and each.default else each.change
                groups.setdefault(f"{title.format(each.component)}, {verbs.get(verb, verb)}", []).append(each.name)
        return groups


def compare_components(old: int, new: int) -> ComponentChanges:
    """Compare the programs of releases 1.`old` and 1.`new`, as far as the recorded releases between them reach."""
    if old == new:
        return ComponentChanges()
    recorded = {entry.minor: entry for entry in shipped_components().entries}
    step = 1 if old < new else -1
    between = [minor for minor in range(old, new + step, step) if minor in recorded]
    stretches = [(old, between[0]), (between[-1], new)] if between else [(old, new)]
    unknown = tuple(
        str(messages.NOT_COMPARED(old=release_name(start), new=release_name(end), missing=missing))
        for start, end in stretches
        if (missing := [release_name(minor) for minor in (start, end) if minor not in recorded]) and start != end
    )
    if not between:
        return ComponentChanges(unknown=unknown)
    first, last = recorded[between[0]], recorded[between[-1]]
    changes = sorted(_changes(first, last), key=lambda pair: (_ORDER.index(pair[1].change), pair[0]))

    def of(*types: str) -> tuple[SettingChange, ...]:
        return tuple(change for setting, change in changes if setting.type in types)

    return ComponentChanges(of("gate"), of("flag"), of("plugin"), of("config", "field"), unknown)


def _changes(old: ComponentEntry, new: ComponentEntry) -> Iterator[tuple[Setting, SettingChange]]:
    before, after = settings_of(old), settings_of(new)
    states_before, states_after = _states(old), _states(new)
    for setting in before ^ after:
        # A field is not listed if what holds it comes or goes too.
        if setting.type != "field" or (setting.holder in before and setting.holder in after):
            state = states_after.get(setting, _State())
            change = "added" if setting in after else "removed"
            yield setting, SettingChange(setting.full_name, setting.component, change, state.default, state.stage)
    for setting in states_before.keys() & states_after.keys():
        was, state = states_before[setting], states_after[setting]
        kinds: list[Change] = ["locked"] if state.locked and not was.locked else []
        if {was.default, state.default} == {True, False}:
            kinds.append("on" if state.default else "off")
        for change in kinds:
            yield setting, SettingChange(setting.name, setting.component, change, state.default, state.stage)


class _State(NamedTuple):
    """What a release says of a gate or a plugin, beyond having it."""

    default: bool | None = None
    stage: str | None = None
    locked: bool = False


def _states(entry: ComponentEntry) -> dict[Setting, _State]:
    gates = {Setting("gate", ALL_COMPONENTS, g.name): _State(g.default, g.stage, g.locked) for g in entry.gates}
    return gates | {Setting("plugin", API_SERVER, plugin.name): _State(plugin.default) for plugin in entry.plugins}
