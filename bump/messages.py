"""The wording of a bump's errors, findings and steps."""

from ..core.errors import ErrorTemplate, Refusal
from ..core.notes import NoteTemplate

# Starting.
BRANCH_MISSING = ErrorTemplate(
    "bump-branch-missing", "a bump needs the name of its new branch", "Give `to`, or ask for a dry run."
)
NO_GO = ErrorTemplate("bump-no-go", "a bump needs `go`", "Install Go, and put it on PATH.")
GO_TOO_OLD = ErrorTemplate(
    "bump-go-too-old",
    "Kubernetes {release} needs Go {needed}, and this is Go {installed}",
    "Install a newer Go, or set GOTOOLCHAIN=auto.",
)
NOT_A_DEPENDENT = ErrorTemplate(
    "bump-no-kubernetes",
    "no go.mod of {branch} requires a module of Kubernetes",
    "Commit the go.mod that does, and do not exclude it. To move a fork of Kubernetes itself, use `kfork rebase`.",
)
IS_A_FORK = ErrorTemplate(
    "bump-of-fork", "this repository is {module} itself", "Move a fork with `kfork rebase plan --onto TAG`."
)
INVALID_GO_MOD = ErrorTemplate("bump-invalid-go-mod", "{path} can't be read: {reason}", "Correct it, and commit it.")
NOT_A_REVISION = ErrorTemplate(
    "bump-not-module-at-version", "{flag}: `{text}` is not MODULE@VERSION", "Write it as in example.com/lib@v1.2.3."
)
UNAVAILABLE = ErrorTemplate(
    "bump-version-unavailable", "{revision} can't be had: {reason}", "Check the version, and GOPROXY."
)
WANTED_BY = NoteTemplate("bump-wanted-by", "for {paths:list}: {cause}")
NOT_USED = ErrorTemplate(
    "bump-module-not-used",
    "--require: no go.mod that the bump moves and no [[bump.pin]] names {module}",
    "Check the module's path, with any /v2 at its end.",
)
REQUIRES_KUBERNETES = ErrorTemplate(
    "bump-require-kubernetes", "--require: {module} is a module of Kubernetes", "--kubernetes moves all of those."
)
DOWNGRADE = ErrorTemplate(
    "bump-downgrade", "{branch} is built on {old}, which is newer than {release}", "Name {old} or a later release."
)
FORK_NOT_GIVEN = ErrorTemplate(
    "bump-fork-not-given",
    "{path} takes Kubernetes from {module}, which would stay at the old release",
    "Name the fork's new revision with --fork {module}@VERSION.",
)
NOT_KUBERNETES = ErrorTemplate(
    "bump-fork-not-kubernetes",
    "--fork: the go.mod of {revision} is not that of k8s.io/kubernetes",
    "Name the fork's root module. For the fork of a single module, use --require.",
)
FORK_OF_OTHER_RELEASE = ErrorTemplate(
    "bump-fork-of-other-release",
    "--fork: {revision} is Kubernetes {found}, not {release}",
    "Name a revision of the fork that is rebased onto {release}.",
)
PIN_UNMATCHED = ErrorTemplate(
    "bump-pin-unmatched",
    "[[bump.pin]]: `{pattern}` matches nothing in {path}",
    "Correct the pattern or the path in kfork.toml.",
)
EXCLUDE_UNMATCHED = ErrorTemplate(
    "bump-exclude-unmatched",
    "bump.exclude: `{glob}` matches no go.mod or go.work",
    "In kfork.toml, name a module's folder or its go.mod, from the repository's root.",
)
LOCK_NOT_COMMITTED = ErrorTemplate(
    "bump-lock-not-committed",
    "kfork-copies.lock has changes that are not committed, and a bump starts from the last commit",
    "Commit it together with the copies.",
    Refusal,
)
ALREADY_IN_PROGRESS = ErrorTemplate(
    "bump-in-progress",
    "a bump to {release} is already in progress here",
    "See `kfork bump status`, then run `kfork bump continue` or `kfork bump abort`.",
    Refusal,
)
RECORD_TOO_NEW = ErrorTemplate(
    "bump-record-too-new", "this bump was started by a newer kfork", "Upgrade kfork to finish or abort it."
)
NOTHING_TO_REPORT = ErrorTemplate(
    "bump-nothing-to-report", "no bump is in progress, and none has finished here", "Start one with `kfork bump`."
)
UNCOMMITTED_LEFT_OUT = NoteTemplate(
    "bump-uncommitted-left-out", "The bump starts from the last commit, without your changes to {paths:list}."
)
MADE_EARLIER = NoteTemplate("bump-made-earlier", "An earlier run made this branch.")

# Steps that fail. Each of these follows the step's name.
STEP_FAILED = NoteTemplate("bump-step-failed", "failed: {cause}")
GO_FAILED = ErrorTemplate("bump-go-failed", "`{command}` {failure} for {path}:\n{output}", "Fix what go reports.")
PIN_OVERRULED = ErrorTemplate(
    "bump-pin-overruled",
    "in {path}, Go selects {module} {found} rather than {wanted}, because another module requires that",
    "`go mod graph` shows which. Use an older version of it, or bump to that release.",
)
COPIES_FAILED = NoteTemplate("bump-copies-failed", "needs a person: {problems:all}")

# Findings.
NO_FOLLOWER = NoteTemplate(
    "bump-no-follower", "No release of {module} is built on {release} or an earlier patch release of it. It stays."
)
FOLLOWER_UNKNOWN = NoteTemplate("bump-follower-unknown", "The releases of {module} can't be listed: {reason}")
REPLACED_ELSEWHERE = NoteTemplate(
    "bump-replaced-elsewhere",
    "{module} is replaced by {replacement}, which stays as it is. Move it with --require MODULE@VERSION.",
)
PIN_WOULD_FALL = NoteTemplate(
    "bump-pin-would-fall", "`{written}` stays as it is, since `{version}` would lower a version in it."
)
AHEAD = NoteTemplate("bump-module-ahead", "It is built on {found}, which is newer than {release}, and stays so.")
UNRELATED = NoteTemplate(
    "bump-module-unrelated",
    "It stays on {release}: that is not the project's release, and it uses Kubernetes only indirectly.",
)
EXCLUDED = NoteTemplate("bump-module-excluded", "It is in bump.exclude, so it is not moved, tidied or built.")
PIN_TO_REVIEW = NoteTemplate("bump-pin-to-review", "Choose a version for {release} in: {line}")
OLD_VERSION = NoteTemplate("bump-old-version", "This still spells the old {what}: {line}")
NOT_TIDY = NoteTemplate("bump-not-tidy", "`go mod tidy` fails, so go.mod and go.sum may be incomplete: {output}")
PACKAGE_MOVED = NoteTemplate("bump-package-moved", "Rewrote the import of {old} to {new}, where it moved.")
NOT_REGENERATED = NoteTemplate(
    "bump-not-regenerated", "Copies were not synced and generators were not run, because of --no-regenerate."
)
NO_GENERATOR = NoteTemplate(
    "bump-no-generator",
    "{files:count generated file} may be stale, such as this one. Declare a [[codegen.generator]] to have them made.",
)
GENERATED = NoteTemplate("bump-generated", "`{name}` wrote {written:count file}, and removed {removed}.")
ORPHANS_REMOVED = NoteTemplate("bump-orphans-removed", "Removed {paths:all}, which `{name}` no longer writes.")
EXPANSION_KEPT = NoteTemplate("bump-expansion-kept", "Its kind is gone, but somebody has filled it in, so it stays.")
CONSTRAINTS_FIXED = NoteTemplate("bump-constraints-fixed", "Removed the build constraint from {files:count file}.")
NOT_SCANNED = NoteTemplate("bump-not-scanned", "The scan for {release} could not run: {cause}")
OLD_FINDINGS = NoteTemplate(
    "bump-old-findings", "Left out {number:count finding} that a scan for {old} has too. `lifecycle scan` lists them."
)
COPIES_NOT_REVIEWED = NoteTemplate("bump-copies-not-reviewed", "Copies of upstream code were not looked for: {cause}")
COPY_SOURCE_GONE = NoteTemplate(
    "bump-copy-source-gone",
    "It was a copy of {source} of {module}, and is no longer compared with it: "
    "the new release has moved, removed or rewritten that file, or go.mod no longer requires the module.",
)
TEST_DATA_OLD = NoteTemplate("bump-test-data-old", "It is test data, so it stays on {release}, and is not built.")
TEST_DATA_NOT_TIDIED = NoteTemplate(
    "bump-test-data-not-tidied",
    "It is test data, so it is not built. It takes {module} from a folder, and may need `go mod tidy`.",
)
STILL_OLD = NoteTemplate("bump-still-old", "It is still built on {release}.")
STEP_SKIPPED = NoteTemplate("bump-step-skipped", "The step `{name}` was skipped, so its work is still to be done.")
NOT_COMMITTED = NoteTemplate("bump-file-not-committed", "Go compiles this file, but git ignores it.")

# The headings of what is new.
NEW_KINDS = NoteTemplate("bump-news-kinds", "Kinds, {change}")
NEWS_UNKNOWN = NoteTemplate("bump-news-unknown", "Not known")
OLD_RELEASE_UNKNOWN = NoteTemplate("bump-old-release-unknown", "No go.mod tells which release this was built on.")

# Several repositories.
REPOSITORY_UNREADABLE = ErrorTemplate(
    "bump-repository-unreadable", "the repository {name} can't be read: {problem}", "Correct its [[repository]]."
)
IN_REPOSITORY = NoteTemplate("bump-in-repository", "{name}: {cause}")
TAG_MISSING = ErrorTemplate(
    "bump-tag-missing", "the fork {name} has no tag {tag}", "Fetch upstream's tags in {path}, and run this again."
)
FORK_GIVEN_TWICE = ErrorTemplate(
    "bump-fork-given-twice", "--fork: {name} is the fork, and is among the repositories", "Leave out one of the two."
)
WORKTREE_FOR_SEVERAL = ErrorTemplate(
    "bump-worktree-for-several", "--worktree is for one repository", "Leave it out, or add --branch HEAD for this one."
)
FORK_UNUSED = ErrorTemplate(
    "bump-fork-unused",
    "--fork: none of the repositories requires k8s.io/kubernetes or replaces its modules",
    "Leave it out, or bump the one that is to take the fork by itself, with --branch HEAD.",
)
PIN_ABANDONED = ErrorTemplate(
    "bump-pin-abandoned",
    "{branch} of {name} pins {other} at {commit:short}, which is no longer on that one's {branch}",
    "Rename or delete {branch} in {name}, and run the same command again.",
    Refusal,
)
REPORT_OF_SEVERAL = ErrorTemplate(
    "bump-report-of-several", "each repository has a report of its own", "Run `kfork -C {path:quoted} bump report`."
)
NOT_PACKED = ErrorTemplate(
    "bump-module-not-packed", "Go can't make the module {module} of {commit:short}: {reason}", "Fix what go reports."
)
JOINT_RECORD_DAMAGED = ErrorTemplate(
    "bump-joint-record-damaged", "{path} is damaged: {reason}", "Delete it, and run the same `kfork bump` again."
)
