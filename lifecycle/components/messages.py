"""The wording of what is wrong with a setting, and of what is not known about a release's programs."""

from ...core.notes import NoteTemplate

# What the target does with a setting that it lacks. A history follows each of these.
GATE_UNKNOWN = NoteTemplate("setting-gate-unknown", "{target} has no feature gate {name}: {history}.")
FLAG_UNKNOWN = NoteTemplate("setting-flag-unknown", "{component} {target} has no flag --{name}: {history}.")
PLUGIN_UNKNOWN = NoteTemplate("setting-plugin-unknown", "{target} has no admission plugin {name}: {history}.")
CONFIG_UNKNOWN = NoteTemplate(
    "setting-config-unknown", "{component} {target} does not read {api_version} {name}: {history}."
)
FIELD_UNKNOWN = NoteTemplate("setting-field-unknown", "In {target}, {owner} has no field {name}: {history}.")

REMOVED = NoteTemplate("setting-removed", "it was removed in {release}")
REMOVED_AFTER = NoteTemplate("setting-removed-after", "it was removed after {release}")
ADDED = NoteTemplate("setting-added", "it first comes in {release}")
ADDED_BY = NoteTemplate("setting-added-by", "it comes later, by {release}")
NEVER_TAKEN = NoteTemplate("setting-never-taken", "no release that kfork knows does")
IN_OTHER_VERSIONS = NoteTemplate("setting-in-other-versions", "it belongs to {api_versions:all}")

USE_CONFIG_VERSION = NoteTemplate("setting-use-config-version", "Use {api_version}.")
GATE_LOCKED = NoteTemplate(
    "setting-gate-locked", "The feature gate {name} is locked to {value} since {release}, and can't be changed."
)

# A release with no record.
MAY_BE_REMOVED = NoteTemplate(
    "setting-may-be-removed", "{before} has {setting} and {after} does not. kfork has no record of {target} itself."
)
MAY_BE_MISSING = NoteTemplate(
    "setting-may-be-missing", "{after} has {setting} and {before} does not. kfork has no record of {target} itself."
)
GATE_DUE_TO_GO = NoteTemplate(
    "setting-gate-due-to-go",
    "The feature gate {name} is due to go after {before}. kfork has no record of whether {target} still has it.",
)
USES_UNCHECKED = NoteTemplate(
    "settings-unchecked",
    "kfork has no record of the gates, flags, plugins and configuration of {target}. "
    "Those in this file were checked only against {before}.",
)
NOT_COMPARED = NoteTemplate(
    "settings-not-compared",
    "Changes to gates, flags, plugins and configuration from {old} to {new} are not known: "
    "kfork has no record of the programs of {missing:all}.",
)
