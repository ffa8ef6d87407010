"""Loading what the catalog knows about the programs, and looking a setting up across releases."""

from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from .model import ALL_COMPONENTS, API_SERVER, ComponentEntry

COMPONENTS_FOLDER = Path(__file__).parent.parent / "data" / "components"

SettingType = Literal["gate", "flag", "plugin", "config", "field"]


class Setting(NamedTuple):
    """Something that the programs of a release either take or refuse."""

    type: SettingType
    component: str
    # For a kind of configuration, this is the kind. For a field, it is the path, such as `apiServer.certSANs`.
    name: str
    # These two are only for a kind of configuration, which has no `kind` of its own, and for its fields.
    api_version: str = ""
    kind: str = ""

    @property
    def full_name(self) -> str:
        """The name, after the version and the kind if it has those."""
        return " ".join(part for part in (self.api_version, self.kind, self.name) if part)

    @property
    def label(self) -> str:
        """The setting as a sentence names it, such as `kubelet --port`."""
        return f"{self.component} --{self.name}" if self.type == "flag" else self.full_name

    @property
    def holder(self) -> "Setting":
        """For a field, the field or the kind of configuration that holds it."""
        parent = self.name.rpartition(".")[0]
        return self._replace(name=parent) if parent else Setting("config", self.component, self.kind, self.api_version)


def settings_of(entry: ComponentEntry) -> set[Setting]:
    """Return all that the programs of a release take."""
    settings = {Setting("gate", ALL_COMPONENTS, gate.name) for gate in entry.gates}
    settings.update(Setting("plugin", API_SERVER, plugin.name) for plugin in entry.plugins)
    settings.update(Setting("flag", component, name) for component, names in entry.flags.items() for name in names)
    for config in entry.configs:
        settings.add(Setting("config", config.component, config.kind, config.api_version))
        settings.update(
            Setting("field", config.component, path, config.api_version, config.kind) for path in config.fields
        )
    return settings


class ComponentCatalog:
    """The entries of the recorded releases, oldest first. Between them there may be releases with no record."""

    def __init__(self, entries: Iterable[ComponentEntry]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.minor)

    @cached_property
    def history(self) -> dict[Setting, list[int]]:
        """For each setting, the recorded releases that take it, oldest first."""
        history: dict[Setting, list[int]] = {}
        for entry in self.entries:
            for setting in settings_of(entry):
                history.setdefault(setting, []).append(entry.minor)
        return history

    @cached_property
    def config_versions(self) -> list[str]:
        """The API version of every kind of configuration in any release."""
        return sorted({config.api_version for entry in self.entries for config in entry.configs})

    def at_or_before(self, minor: int) -> ComponentEntry | None:
        """Return the entry of a release, or else of the nearest older one that is recorded."""
        return next((entry for entry in reversed(self.entries) if entry.minor <= minor), None)

    def at_or_after(self, minor: int) -> ComponentEntry | None:
        """Return the entry of a release, or else of the nearest newer one that is recorded."""
        return next((entry for entry in self.entries if entry.minor >= minor), None)


@cache
def shipped_components() -> ComponentCatalog:
    """Return the entries that are installed with kfork."""
    files = COMPONENTS_FOLDER.glob("*.json")
    return ComponentCatalog(msgspec.json.decode(path.read_bytes(), type=ComponentEntry) for path in files)
