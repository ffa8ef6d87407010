"""The wording of the lifecycle commands' errors, of assessments, and of findings in a live cluster."""

from ..core.errors import ErrorTemplate
from ..core.notes import NoteTemplate

NO_TARGET = ErrorTemplate(
    "lifecycle-no-target",
    "there is no target release to check against",
    "Give --target, or set lifecycle.target in kfork.toml.",
)
CANNOT_FIX_STDIN = ErrorTemplate(
    "scan-cannot-fix-stdin", "--fix can't rewrite standard input", "Save it to a file, and scan that."
)
CLUSTER_AND_ALL_CLUSTERS = ErrorTemplate(
    "lifecycle-cluster-flags-conflict", "--cluster and --all-clusters exclude each other", "Give one of them."
)
EMPTY_STDIN = ErrorTemplate(
    "scan-empty-stdin", "standard input is empty", "Check that the command before the pipe succeeded."
)

# The `target` and the `flags` of the templates below.
RECORDED_TARGET = NoteTemplate("target-recorded", "{release}")
PREDICTED_TARGET = NoteTemplate("target-predicted", "{release} (predicted)")
RUNTIME_CONFIG_FLAG = NoteTemplate("api-flag-runtime-config", "--runtime-config")
FEATURE_GATE_FLAGS = NoteTemplate("api-flag-feature-gate", "--runtime-config and a feature gate")

# What is wrong with a kind.
NOT_SERVED = NoteTemplate("api-kind-not-served", "{api} is not served by {target}.")
REMOVED = NoteTemplate("api-kind-removed", "{api} is not served by {target}: it was removed in {release}.")
REMOVED_AFTER = NoteTemplate(
    "api-kind-removed-after", "{api} is not served by {target}: it was removed after {release}."
)
NOT_YET_ADDED = NoteTemplate("api-kind-not-yet-added", "{api} is not served by {target}: it first comes in {release}.")
GROUP_REMOVED = NoteTemplate("api-group-removed", "{api} is not served by {target}: its whole group is gone.")
UNKNOWN_KIND = NoteTemplate("api-kind-unknown", "No release that kfork knows has {api}. Check the spelling.")
OFF_BY_DEFAULT = NoteTemplate("api-kind-off-by-default", "{api} is off by default in {target}, and needs {flags}.")
DEPRECATED = NoteTemplate("api-kind-deprecated", "{api} is {deprecation}.")
DEPRECATED_AND_OFF = NoteTemplate("api-kind-deprecated-and-off", "{api} is {deprecation}; it needs {flags}.")
DEPRECATION = NoteTemplate("api-deprecation", "deprecated since {since}")
DEPRECATION_WITH_REMOVAL = NoteTemplate(
    "api-deprecation-with-removal", "deprecated since {since}, and is due to go in {removal}"
)

# What is wrong with a whole API version.
VERSION_NOT_SERVED = NoteTemplate("api-version-not-served", "{target} serves no kind of {api_version}.")
VERSION_DEPRECATED = NoteTemplate(
    "api-version-deprecated", "In {target}, all of {api_version} is deprecated: {kinds:all}."
)
VERSION_OFF_BY_DEFAULT = NoteTemplate(
    "api-version-off-by-default", "In {target}, {api_version} is off by default and has only {kinds:all}."
)

# What to use instead.
USE_REPLACEMENT = NoteTemplate("api-use-replacement", "Use {api}.")
USE_OPT_IN_REPLACEMENT = NoteTemplate("api-use-opt-in-replacement", "Use {api}, which needs {flags}.")
NO_REPLACEMENT = NoteTemplate("api-no-replacement", "Nothing that it serves replaces it.")

# How a live object depends on an API.
WRITTEN_THROUGH = NoteTemplate("object-written-through", "Written by {managers:all} through {api_version}.")
UNNAMED_MANAGER = NoteTemplate("object-manager-unnamed", "a client")
OWNED_THROUGH = NoteTemplate("object-owned-through", "It names its owner {owner} through {api_version}.")
LOST_AFTER_UPGRADE = NoteTemplate("object-lost-after-upgrade", "The object can't be read after the upgrade.")
RESOURCE_UNREADABLE = NoteTemplate("lifecycle-resource-unreadable", "Could not be read: {cause}")
