"""The wording of the errors and notes of `project`."""

from ..core.errors import ErrorTemplate, Refusal
from ..core.notes import NoteTemplate

# kfork init.
NO_WORKTREE = ErrorTemplate("init-no-worktree", "this repository has no worktree", "Run `kfork init` in a checkout.")
SETTINGS_EXIST = ErrorTemplate(
    "init-settings-exist",
    "{path} exists already",
    "See what kfork would write with --dry-run, or give --force.",
    Refusal,
)
BACKUP_EXISTS = ErrorTemplate("init-backup-exists", "{path} exists already", "Move that away first.", Refusal)

# The next steps for the checks that fail on what `kfork init` proposes.
FIX_CONSTRAINTS = NoteTemplate("init-fix-constraints", "Fix: `kfork codegen constraints --fix {root:quoted}`.")
EXCLUDE_FROM_CONSTRAINTS = NoteTemplate(
    "init-exclude-from-constraints", "Correct the files, or list them in codegen.constraints.exclude."
)
FIX_APIS = NoteTemplate(
    "init-fix-apis", "Fix: `kfork lifecycle scan --fix {root:quoted}` rewrites uses in {files:count file}."
)
WAIVE_APIS = NoteTemplate(
    "init-waive-apis", "Change the code, or waive what must stay: [[lifecycle.waive]] with a `path` and a `reason`."
)
WAIVE_UNREADABLE = NoteTemplate(
    "init-waive-unreadable", "Correct the files, or waive them: [[lifecycle.waive]] with a `path` and a `reason`."
)
TAG_COMMITS = NoteTemplate(
    "init-tag-commits", "Reword the commits. If they are upstream's, set check.series to upstream's last commit."
)
EXPORT_PATCHES = NoteTemplate("init-export-patches", "Export the series again: `kfork patches export DIR --from BASE`.")
ADOPT_GRADUALLY = NoteTemplate(
    "init-adopt-gradually", "Or fail only on new findings: `kfork check --new-since REF`, with your main branch as REF."
)

# kfork check.
UNKNOWN_CHECK = ErrorTemplate("check-unknown", "there is no check called `{name}`", "The checks are: {known:all}.")
CHECK_NOT_CONFIGURED = ErrorTemplate(
    "check-not-configured",
    "the check `{name}` is not configured",
    "Add {setting} to kfork.toml. If there is no such file, `kfork init` writes one.",
)
NOTHING_TO_CHECK = ErrorTemplate(
    "check-none-selected", "there is nothing to check", "Run `kfork init`, or enable a check in kfork.toml."
)
NO_SETTINGS = NoteTemplate(
    "check-no-settings", "There is no kfork.toml, so most checks are off. `kfork init` writes one for this repository."
)
SERIES_START_UNKNOWN = ErrorTemplate(
    "check-series-start-unknown",
    "neither a tag of upstream nor a tagged patch shows where the series starts",
    "Fetch upstream's tags, give --base, or set check.series to the commit that the fork is based on.",
)
CHECK_FAILED = NoteTemplate("check-failed", "The check `{name}` could not run: {cause}. {hint}")
CHECK_OS_ERROR = NoteTemplate("check-os-error", "The check `{name}` could not run: {error}.")
TARGET_BEHIND = NoteTemplate(
    "target-behind", "lifecycle.target is {target}, but this is built on Kubernetes {built_on}. Raise it."
)

# Repositories that are rebased together.
INVALID_TARGET = ErrorTemplate(
    "repositories-invalid-target", "--target: `{target}` is not a Kubernetes version", "Write it like v1.33.0."
)
NOT_REPOSITORY_ROOT = ErrorTemplate("sibling-not-root", "{path} is not the top of a repository", "Clone it there.")
INVALID_GO_MOD = ErrorTemplate("sibling-invalid-go-mod", "{file}: {error}", "Correct the file.")
NO_GO_MOD = ErrorTemplate("sibling-no-go-mod", "{ref} has no go.mod", "Name the fork's branch with `branch`.")

# Why a pin is stale.
PINS_OLD_KUBERNETES = NoteTemplate("pin-old-kubernetes", "that is Kubernetes {kubernetes}")
PINS_OLD_SIBLING = NoteTemplate("pin-old-sibling", "that is {repository} for Kubernetes {kubernetes}")
PIN_NOT_FETCHED = NoteTemplate("pin-not-fetched", "{repository} lacks that revision; fetch it there")
PIN_NOT_ON_BRANCH = NoteTemplate("pin-not-on-branch", "the branch of {repository} does not contain that revision")

# Other commands that `init` suggests.
OFFER_BUMP = NoteTemplate(
    "init-offer-bump",
    "This depends on Kubernetes {release}. `kfork bump --kubernetes VERSION --to NEW_BRANCH` moves it on.",
)
OFFER_COPIES = NoteTemplate(
    "init-offer-copies",
    "{files:count file} may be copied from upstream. `kfork codegen copies find` says from where, and what they lack.",
)
