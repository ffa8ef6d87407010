"""The wording of the errors and notes of sharing a rebase."""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

TOO_NEW = ErrorTemplate("shared-rebase-too-new", "a newer kfork shared the rebase `{name}`", "Upgrade kfork.")
DAMAGED = ErrorTemplate(
    "shared-rebase-damaged",
    "the shared rebase `{name}` is damaged: {reason}",
    "Share it again, with `kfork rebase share --force`, from a clone that has it.",
)
INCONSISTENT = NoteTemplate("shared-rebase-inconsistent", "its parts do not belong together")

NOTHING_TO_SHARE = ErrorTemplate(
    "nothing-to-share", "no rebase is in progress, or has been made here", "Start one with `kfork rebase apply`."
)
NOT_SHAREABLE = ErrorTemplate(
    "rebase-not-shareable",
    "this rebase is of patch files, and has checks that only their folder can give",
    "Have the other person run `kfork patches apply`, and share your resolutions with git.",
    Refusal,
)
SHARED_BY_ANOTHER = ErrorTemplate(
    "shared-by-another",
    "{by} has shared work on `{name}` to {remote} that this clone does not have, so nothing was pushed",
    "Run `kfork rebase take-over`, which joins their answers and yours, then share again. --force replaces theirs.",
    Refusal,
)
REPLACED = NoteTemplate("shared-rebase-replaced", "What {by} had shared is replaced. It was commit {commit:short}.")
OVERRIDES_NOT_SHARED = NoteTemplate(
    "overrides-not-shared", "Overrides are not shared, and the kfork.toml of {branch} has others. Pass yours on."
)
UNTRACKED_NOT_SHARED = NoteTemplate(
    "untracked-not-shared", "Untracked files are not shared: {paths:list}. `git add` those that belong to the rebase."
)

NOTHING_SHARED = ErrorTemplate(
    "nothing-shared", "{remote} has no shared rebase", "Run `kfork rebase share` in the clone that has it."
)
NOT_SHARED = ErrorTemplate("not-shared", "{remote} has no shared rebase `{name}`", "Name one of {names:all}.")
SEVERAL_SHARED = ErrorTemplate("several-shared", "{remote} has several shared rebases", "Name one of {names:all}.")
IN_THE_WORKTREE = ErrorTemplate(
    "take-over-in-worktree", "this folder is the rebase's worktree", "Run the command in your own checkout.", Refusal
)
UNSHARED_WORK = ErrorTemplate(
    "unshared-work",
    "the worktree of the rebase in progress has changes that are not shared",
    "Finish that stop with `kfork rebase continue`, or give the changes up with `kfork rebase abort`. Then try again.",
    Refusal,
)
TAKEN_OVER = NoteTemplate("taken-over", "This goes on from what {by} shared.")
OWN_END_KEPT = NoteTemplate(
    "own-end-kept", "Your {name} at {commit:short} is newer than the shared {shared:short}, and stays."
)
OWN_END_GIVEN_UP = NoteTemplate(
    "own-end-given-up",
    "Your attempt had {name} at {commit:short}. The shared {shared:short} does not contain that, and takes its place.",
)
SHARE_AGAIN = NoteTemplate("share-again", "Run `kfork rebase share` to send any new answers back to {remote}.")
OWN_SETTINGS = NoteTemplate(
    "shared-settings-not-used",
    "The kfork.toml of {branch} at {commit:short} differs from this checkout's, and only this checkout's is used.",
)
COMMANDS_NOT_SHARED = NoteTemplate(
    "commands-not-shared",
    "The result had to pass {count:count command}, and commands are not shared. Give yours with `take-over --exec`.",
)
RESULT_DIFFERS = NoteTemplate(
    "shared-result-differs",
    "In this clone the result has other files than the shared one. See `git diff {tip:short} {to:quoted}`.",
)
ANSWER_OVERRULED = NoteTemplate(
    "answer-overruled",
    "{patch:short} was answered twice, and the shared answer stands. That of {by} is kept in commit {commit:short}.",
)
SKIP_OVERRULED = NoteTemplate(
    "skip-overruled", "{patch:short} was answered twice, and the shared answer stands. {by} had left it out."
)
ATTEMPT_LEFT_BEHIND = NoteTemplate(
    "attempt-left-behind",
    "The fork has moved on without this clone's last attempt, which is kept in commit {commit:short}.",
)
ANSWER_WITHDRAWN = NoteTemplate(
    "shared-answer-withdrawn", "An answer of {by} that was shared before is withdrawn. It is about {commit:short}."
)
BRANCH_DELETED = ErrorTemplate(
    "shared-branch-deleted",
    "the last rebase made `{name}`, and that branch has been deleted",
    "Run `kfork rebase take-over` to go on from what is shared, or start the rebase again.",
    Refusal,
)
