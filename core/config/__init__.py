"""kfork.toml: its schema, and how it is found and loaded."""

from .load import FILE_NAME, load_settings, parse_settings, project_root, project_settings, read_settings, settings_file
from .schema import (
    ConstraintSettings,
    Copy,
    Generator,
    Override,
    RebaseSettings,
    RegenerationStep,
    ReleaseSettings,
    Settings,
    Sibling,
    Step,
    TagWords,
    Tracked,
    Transform,
    Waiver,
)

__all__ = [
    "FILE_NAME",
    "ConstraintSettings",
    "Copy",
    "Generator",
    "Override",
    "RebaseSettings",
    "RegenerationStep",
    "ReleaseSettings",
    "Settings",
    "Sibling",
    "Step",
    "TagWords",
    "Tracked",
    "Transform",
    "Waiver",
    "load_settings",
    "parse_settings",
    "project_root",
    "project_settings",
    "read_settings",
    "settings_file",
]
