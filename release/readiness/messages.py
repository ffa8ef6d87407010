"""The wording of the errors, notes and item details of `release status`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

_NAME_THE_BRANCH = "Name the release branch with --branch."
NOT_A_BRANCH = ErrorTemplate("release-not-a-branch", "{name} is not a branch", _NAME_THE_BRANCH)
ENTRIES_NEED_A_BRANCH = ErrorTemplate(
    "release-entries-need-a-branch",
    "kfork.toml has entries for certain branches, and {name} is not a branch",
    _NAME_THE_BRANCH,
)
# What needs GitHub, in the error that says so.
LABEL_LOOKUP = NoteTemplate("release-label-lookup", "looking up labels or a milestone")

ONLY_SETTINGS_READ = NoteTemplate(
    "release-only-settings-read", "Only kfork.toml was read, and GitHub was not asked, as {reason}."
)
NOTHING_CHECKED = NoteTemplate(
    "release-nothing-checked",
    "Nothing was checked: kfork.toml lists nothing for it, and GitHub was not asked, as {reason}.",
)
NOTHING_ON_GITHUB = NoteTemplate(
    "release-nothing-on-github",
    "Nothing was checked: no milestone was given, and the repository has none of the labels that kfork looks for.",
)
UNUSED_WAIVER = NoteTemplate("release-unused-waiver", "The waiver of {name} matches nothing.")
OTHER_OPEN_PULL = NoteTemplate(
    "release-other-open-pull", "#{number} ({title}) is open against the branch, but does not look like a backport."
)

# Where an item comes from.
FROM_GIT = NoteTemplate("release-from-git", "git")
FROM_SETTINGS = NoteTemplate("release-from-settings", "kfork.toml")
FROM_LABEL = NoteTemplate("release-from-label", "label {label}")
FROM_MILESTONE = NoteTemplate("release-from-milestone", "milestone {milestone}")
FROM_OPEN_PULL = NoteTemplate("release-from-open-pull", "a pull request to the branch")

# Why an issue, or an entry with only a title, has its state.
OPEN = NoteTemplate("release-item-open", "it is open")
CLOSED = NoteTemplate("release-item-closed", "it is closed")
CLOSED_UNMERGED = NoteTemplate("release-item-closed-unmerged", "it was given up: closed without being merged")
OPEN_UNTIL_REMOVED = NoteTemplate("release-item-open-until-removed", "it stays open until it is removed or waived")
NEEDS_GITHUB = NoteTemplate("release-item-needs-github", "only GitHub can tell whether it is closed")

# Why a change has its state.
PRESENT = NoteTemplate("release-change-present", "{evidence}")
EMPTY = NoteTemplate("release-change-empty", "it changes nothing")
NOT_APPLIED = NoteTemplate("release-change-not-applied", "it would still change {paths:list}")
CONFLICTS = NoteTemplate("release-change-conflicts", "it conflicts in {paths:list}")
PARTIAL_COPY = NoteTemplate(
    "release-change-partial-copy",
    "{copies:short} looks like a copy, but git can't confirm it in {paths:list}; waive this if it will do",
)
MOVED = NoteTemplate("release-change-lines-moved", "lines that it deletes are elsewhere in {paths:list}")
COPY_LEFT = NoteTemplate(
    "release-change-copy-left",
    "it takes back what {copies:short} copied, and some of that copy is left in {paths:list}",
)
ALTERED = NoteTemplate("release-change-altered", "code that it adds to {paths:list} is commented out")
HELD_BACK = NoteTemplate("release-change-held-back", "the branch lacks its hand edits of {paths:list}")
OVERRIDDEN = NoteTemplate("release-change-overridden", "the branch does not build its version of {modules:list}")
UNDONE = NoteTemplate("release-change-undone", "the branch had it, but {commits:short} undid some or all of it")
REWORKED = NoteTemplate(
    "release-change-reworked",
    "the branch had it, but {commits:short} changed or moved its lines; check that it still holds",
)
DISPUTED = NoteTemplate(
    "release-change-lines-disputed",
    "it takes back lines in {paths:list} that the branch has from {commits:short}; waive this if those must stay",
)
ADAPTED_COPY = NoteTemplate(
    "release-change-adapted-copy", "the branch has a copy that was adapted by hand: {copies:short}"
)
COPY_WITHOUT_ORIGINAL = NoteTemplate(
    "release-change-copy-without-original",
    "{copy:short} says that it backports it, but the original is not here; fetch that, or waive this",
)
NOT_FOUND = NoteTemplate("release-change-not-found", "{cause}. {hint}")

LABEL_UNKNOWN = NoteTemplate("release-label-unknown", "the repository has no such label; correct it, or create it")

# Version files.
TAG_HAS_NO_VERSION = ErrorTemplate("release-tag-invalid", "--tag: `{tag}` has no version", "Write it like v1.2.1.")
NO_VERSION_FILES = NoteTemplate(
    "release-no-version-files", "No file was compared with the tag, as kfork.toml has no [[release.version]]."
)
TAG_TAKEN = NoteTemplate("release-tag-taken", "this tag exists already, at {commit:short}")
TAG_UNKNOWN = NoteTemplate("release-tag-unknown", "name the tag to compare it with, with --tag")
VERSION_NOT_FOUND = NoteTemplate("release-version-not-found", "no version is found there; correct `path` or `pattern`")
VERSION_DIFFERS = NoteTemplate("release-version-differs", "{path} says {found}, and the tag says {wanted}")
VERSION_AGREES = NoteTemplate("release-version-agrees", "it says {wanted}, as the tag does")
