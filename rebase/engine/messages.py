"""The wording of the engine's errors and notes.

`{operation}` is the operation's name, and `{command}` is what a person types in front of `continue`, `skip` or `abort`.
"""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

# Starting and finding an operation.

EMPTY_EXEC = ErrorTemplate("exec-empty", "--exec: the command is empty", "Give one, such as --exec 'go build ./...'.")
WORKTREE_OCCUPIED = ErrorTemplate(
    "worktree-occupied", "--worktree: {path} exists and is not an empty folder", "Name a new or empty folder."
)
LOCKED = ErrorTemplate(
    "operation-running", "another kfork {operation} is running in this repository", "Wait for it to end.", Refusal
)
ALREADY_IN_PROGRESS = ErrorTemplate(
    "operation-in-progress",
    "a {operation} of {branch} onto {onto} is already in progress here",
    "See `{command}status`, then run `{command}continue` or `{command}abort`.",
    Refusal,
)
NOT_IN_PROGRESS = ErrorTemplate(
    "operation-not-in-progress", "no kfork {operation} is in progress", "Start one with `{start_command}`."
)
NOT_STOPPED = ErrorTemplate(
    "operation-not-stopped", "the {operation} is not stopped at a patch or a step", "Run `{command}continue`.", Refusal
)
STATE_TOO_NEW = ErrorTemplate(
    "state-too-new", "{path} was written by a newer kfork", "Upgrade kfork to finish or abort this {operation}."
)
STATE_DAMAGED = ErrorTemplate(
    "state-damaged",
    "the record of the {operation}, {path}, is damaged: {reason}",
    "Move that file away and start again. The commits made so far are at a `tip` under refs/kfork.",
)
UNKNOWN_SETTINGS = NoteTemplate(
    "unknown-stored-settings", "A newer kfork started this with settings that this one ignores: {keys:all}."
)
ONLY_STEPS_REREAD = NoteTemplate(
    "only-steps-reread", "Of the changes to {file}, only those to steps apply to this {operation}."
)

# Skipping.

REASON_MISSING = ErrorTemplate(
    "skip-reason-missing",
    "accepting an unproven result takes a reason",
    "Run `{command}skip --reason TEXT`, or commit a fix in the worktree and run `{command}continue`.",
    Refusal,
)
REASON_FOR_SKIP = NoteTemplate("reason-for-skip", "The reason for skipping {skipped}: {reason}")

# Replaying.

EMPTY = NoteTemplate("already-applied", "the new branch already has all that it changes")
EMPTY_OR_DISCARDED = NoteTemplate(
    "already-applied-or-discarded", "the new branch already has all that it changes, or a merge driver discards it"
)
ALL_DEFERRED = NoteTemplate("all-deferred", "all that is left of it is deferred to regeneration")
RESOLVED_TO_NOTHING = NoteTemplate("resolved-to-nothing", "the resolution of its conflict left nothing of it")
ONLY_UNDOES_BACKPORTS = NoteTemplate(
    "only-undoes-backports", "it only undoes {commits:short}, and would now undo upstream's own change"
)
UNDOING_LEFT_OUT = NoteTemplate(
    "undoing-left-out",
    "In {paths:list} it undoes {commits:short}, which upstream now has. "
    "That part is not replayed; force a pick in kfork.toml if it is meant.",
)
ONLY_UNDOES_SKIPPED = NoteTemplate("only-undoes-skipped", "it only undoes {commits:short}, which was skipped")
UNDOING_OF_SKIPPED = NoteTemplate(
    "undoing-of-skipped", "In {paths:list} it undoes {commits:short}, which was skipped, so nothing is there to undo."
)
FOLD_TARGET_NOT_LAST = NoteTemplate(
    "fold-target-not-last", "Not folded: its target did not become the commit before it."
)
GIT_REMARK = NoteTemplate("git-conflict-remark", "{text}")

# A person's answer to a conflict.

RESOLVED_BY_HAND = NoteTemplate("resolved-by-hand", "It was resolved by hand in {paths:list}.")
COMMITTED_BY_HAND = NoteTemplate("committed-by-hand", "It was resolved and committed by hand.")
EMPTIED_BY_HAND = NoteTemplate("emptied-by-hand", "the resolution of its conflict left nothing of it")
SKIPPED = NoteTemplate("skipped-at-conflict", "it was skipped at its conflict")
SKIPPED_FOR_REASON = NoteTemplate("skipped-at-conflict-for-reason", "it was skipped at its conflict: {reason}")
LEFT_OUT = NoteTemplate("skipped-at-stop", "a person skipped it: {reason}")
RESOLUTION_OMITS_FILES = NoteTemplate(
    "resolution-omits-files", "Its resolution keeps none of its changes to {paths:list}."
)
RESOLUTION_OMITS_LINES = NoteTemplate(
    "resolution-omits-lines", "What was done by hand has none of its lines. Check that its change is not lost."
)
RESOLUTION_OMITS_UNTRACKED = NoteTemplate(
    "resolution-omits-untracked", "Untracked files are not part of its resolution: {paths:list}."
)
DROPPED_LINES_LEFT_OUT = NoteTemplate(
    "dropped-lines-left-out",
    "The lines that it has from dropped patches are left out, or marked if reworked.",
)
WORKTREE_GONE = NoteTemplate("worktree-gone", "The worktree was gone, so the conflict is checked out again.")
PICK_UNDONE = NoteTemplate("pick-undone", "The pick was undone, so it is tried again. `{command}skip` drops a patch.")
HEAD_DIVERGED = ErrorTemplate(
    "head-diverged",
    "HEAD in {worktree} no longer builds on the patches replayed so far",
    "Run `git reset --soft {tip:short}` there, then `{command}continue`.",
    Refusal,
)
MARKERS_LEFT = ErrorTemplate(
    "conflict-markers-left",
    "conflict markers are left in {paths:list}",
    "Edit and `git add` those files in {worktree}, then run `{command}continue`.",
    Refusal,
)
UNMERGED_FILES = ErrorTemplate(
    "unmerged-files",
    "not marked as resolved: {paths:list}",
    "Run `git add` or `git rm` on each in {worktree}, then `{command}continue`.",
    Refusal,
)
UNSTAGED_FILES = ErrorTemplate(
    "unstaged-files",
    "changed but not staged: {paths:list}",
    "Run `git add` or `git rm` on each in {worktree}, then `{command}continue`.",
    Refusal,
)
PATCH_FILES_UNTRACKED = ErrorTemplate(
    "patch-files-untracked",
    "files of the patch are not staged: {paths:list}",
    "Run `git add` on each in {worktree}, or delete it, then `{command}continue`.",
    Refusal,
)
STAND_IN_STAGED = ErrorTemplate(
    "stand-in-staged",
    "git's stand-in for a file that clashed with a folder is staged: {paths:list}",
    "Run `git mv` or `git rm` on it in {worktree}, then `{command}continue`.",
    Refusal,
)
STAGED_AFTER_COMMIT = ErrorTemplate(
    "staged-after-commit",
    "there are staged changes on top of the commit that you made",
    "Commit them in {worktree}, or amend that commit, then run `{command}continue`.",
    Refusal,
)
UNCOMMITTED_FILES = ErrorTemplate(
    "uncommitted-files",
    "changed but not committed: {paths:list}",
    "Commit or undo that in {worktree}, then run the command again.",
    Refusal,
)
SKIP_WOULD_LOSE_COMMITS = ErrorTemplate(
    "skip-would-lose-commits",
    "{worktree} has commits made by hand, which skipping would leave behind",
    "Keep them with `{command}continue`, or first run `git reset --soft {tip:short}` there.",
    Refusal,
)

# Regeneration and --exec.

FAILED = NoteTemplate("step-or-exec-failed", "`{name}` {failure}")
NO_STEP_CONFIGURED = NoteTemplate(
    "no-step-configured", "No step in kfork.toml makes {paths:list}, so you will be asked to regenerate at the end."
)
CHANGE_NOT_REGENERATED = NoteTemplate(
    "change-not-regenerated",
    "Regeneration did not bring back all that {commit:short} changed in {path}. "
    "If that was a fix by hand, make it again.",
)
EDITS_JOIN_STEP = NoteTemplate("edits-join-step", "Your edits to {paths:list} go into the commit of `{step}`.")
EDITS_JOIN_DROPPED_STEP = NoteTemplate(
    "edits-join-dropped-step",
    "Your edits to {paths:list} go into the commit of `{step}`, which the next rebase drops. "
    "A fix that must last needs a commit of its own.",
)
VENDOR_EDITS_KEPT = NoteTemplate(
    "vendor-edits-kept", "The hand edits to {paths:list} were carried over to what is vendored now."
)
VENDOR_EDITS_NOT_CARRIED = NoteTemplate(
    "vendor-edits-not-carried", "The hand edits to {paths:list} do not fit what is vendored now, and were not carried."
)
MODULE_UNAVAILABLE = NoteTemplate(
    "vendored-module-unavailable", "The vendored files of {modules:list} were not checked for hand edits: {reason}"
)
TIDYING_SKIPPED = NoteTemplate(
    "tidying-skipped", "`{step}` was left out, so go.mod, go.sum and vendor may not agree there."
)
REGENERATION_SKIPPED = NoteTemplate(
    "regeneration-skipped", "Not regenerated, and so without some of the fork's changes: {paths:list}."
)
EXEC_FAILURE_ACCEPTED = NoteTemplate("exec-failure-accepted", "`{command}` fails on the result.")
EXEC_SKIPPED = NoteTemplate("exec-skipped", "The run of {commands:list} was interrupted, and then skipped.")

# Building, and folding fixes.

BUILD_ACCEPTED = NoteTemplate("build-failure-accepted", "The build was skipped, and is not known to pass.")
NEVER_CONFIRMED = NoteTemplate(
    "token-merge-not-confirmed", "No build has confirmed the merge of two changes to one line in {paths:list}."
)
PLAN_NOT_BUILT = NoteTemplate(
    "plan-not-built", "The plan is not built, since a person or a generator has yet to write some of its Go code."
)
NOTHING_TO_FOLD = ErrorTemplate(
    "fold-at-wrong-stop",
    "--fold is for a fix at a failed build or command",
    "Run `{command}continue` without it.",
    Refusal,
)
FIX_FOLDED = NoteTemplate("fix-folded", "A fix to {paths:list} is folded into it: {subject}")
FIX_IN_STEP = NoteTemplate(
    "fix-in-step", "`{subject}` is folded into the commit of the step `{step}`, which the next rebase drops."
)
FIX_HAS_NO_TARGET = NoteTemplate(
    "fix-has-no-target", "`{subject}` stays a commit of its own, since no single patch is known to need it."
)
FIX_NOT_FOLDED = NoteTemplate(
    "fix-not-folded", "`{subject}` stays a commit of its own, since it does not apply to its patch."
)

# The worktree.

COMMITS_KEPT = NoteTemplate(
    "commits-kept-after-interruption", "Kept what you committed while the check was interrupted: {subjects:list}."
)
CHANGES_SET_ASIDE = NoteTemplate(
    "changes-set-aside",
    "Changes to {paths:list} are not on the new branch. They are kept in commit {commit:short}.",
)
WORK_SAVED = NoteTemplate("work-saved", "The work so far is kept in commit {commit:short} until git prunes it.")
CALLER_FOLDER_DELETED = NoteTemplate(
    "caller-folder-deleted", "{worktree} is deleted; change back to your own checkout."
)
WORKTREE_STAYS = NoteTemplate(
    "worktree-stays", "The worktree {worktree} stays, as {reason}. `git worktree remove --force` deletes it."
)
HOLDS_REPOSITORY = NoteTemplate("worktree-holds-repository", "it holds another repository")
HOLDS_UNTRACKED = NoteTemplate("worktree-holds-untracked", "it holds untracked files: {paths:list}")
HOLDS_CALLER = NoteTemplate("worktree-holds-caller", "you are in it")

# Finishing and aborting.

BRANCH_MOVED = NoteTemplate("branch-moved", "{branch} has moved meanwhile; commits after {commit:short} are left out.")
EARLIER_WORK = NoteTemplate(
    "earlier-work-not-repeated",
    "The rebase that made {to} had changes of your own, which this one does not repeat: {commits:short}.",
)
BRANCH_DIVERGED = NoteTemplate("branch-diverged", "{branch} has commits that {commit:short} lacks, which are left out.")
BRANCH_TAKEN = ErrorTemplate(
    "branch-taken", "{cause}", "Rename that branch, then run `{command}continue`. The result is {tip}.", Refusal
)
ALREADY_FINISHED = NoteTemplate(
    "already-finished", "The {operation} had already made {branch}; `git branch -D` deletes it."
)
SKIPS_TAKEN_BACK = NoteTemplate("skips-taken-back", "The records of your skips were deleted: {ids:all}.")
DROPS_NOT_RECORDED = NoteTemplate(
    "drops-not-recorded",
    "The next run asks again about the patches that you gave up, since your own commits may have replaced them.",
)
SKIPS_KEPT = NoteTemplate(
    "skips-kept",
    "These skips stay recorded, and will drop their patches again at the same conflicts: {ids:all}. "
    "`kfork rebase resolutions --forget ID` deletes one.",
)
RESOLUTIONS_KEPT = NoteTemplate(
    "resolutions-kept",
    "Your resolutions stay recorded, and will be used again: {ids:all}. "
    "`kfork rebase resolutions --forget ID` deletes one.",
)

# Lines that were added to vendor/modules.txt by hand.

VENDOR_PACKAGES_UNLISTED = NoteTemplate(
    "vendor-packages-unlisted",
    "{path} no longer lists {packages:list}, which nothing imported. Go keeps a package only if a file imports it.",
)

# Using the answers of an earlier attempt.

ANSWER_UNUSED = NoteTemplate(
    "answer-unused", "What {by} did to it before no longer fits. It is kept in commit {commit:short}."
)
EARLIER_SKIP_UNUSED = NoteTemplate(
    "earlier-skip-unused", "{by} left it out before, but it, its override or its conflict has changed since."
)
ANSWER_HAS_NO_PATCH = NoteTemplate(
    "answer-has-no-patch", "The series no longer has {patch:short}. What was done at it is kept in {commit:short}."
)
EDITS_UNUSED = NoteTemplate(
    "edits-unused", "The edits that {by} made for `{step}` were not made again. They are kept in {commit:short}."
)
OWN_FIXUP_DROPPED = NoteTemplate(
    "own-fixup-dropped",
    "{commit:short} ({subject}) was committed by hand in an earlier attempt, and is dropped with its patch.",
)
OWN_COMMIT_MISFITS = NoteTemplate(
    "own-commit-misfits",
    "{commit:short} ({subject}) was committed by hand in an earlier attempt, and no longer applies.",
)
RECORD_REPLACED = NoteTemplate(
    "record-replaced", "The recorded resolution {id} gives way to another answer. It is kept in commit {commit:short}."
)
RECORDS_WITHDRAWN = NoteTemplate("records-withdrawn", "These recorded resolutions are taken back: {ids:all}.")

# Undoing.

NO_JOURNAL = ErrorTemplate(
    "no-journal",
    "an older kfork began this rebase, and kept no list of its answers",
    "Abort it if it is in progress, and start it again. Its resolutions are recorded, and will be used.",
    Refusal,
)
NOTHING_TO_UNDO = ErrorTemplate(
    "nothing-to-undo", "nobody has answered an earlier stop", "Name a patch to go back to, with --to.", Refusal
)
PATCH_UNKNOWN = ErrorTemplate(
    "undo-patch-unknown",
    "--to: `{name}` names no patch of this rebase",
    "Give a patch's old or new commit id, or words of its subject.",
)
PATCH_AMBIGUOUS = ErrorTemplate(
    "undo-patch-ambiguous", "--to: `{name}` names several patches: {commits:short}", "Give one of those ids."
)
PATCH_NOT_REACHED = ErrorTemplate(
    "undo-patch-not-reached",
    "--to: {commit:short} has not been replayed yet",
    "Name the present patch or an earlier one.",
)
BRANCH_REWRITTEN = ErrorTemplate(
    "finished-branch-rewritten",
    "the branch `{name}` has been rewritten since the rebase made it",
    "Rename that branch to keep it, then run the command again.",
    Refusal,
)
COMMITS_PRUNED = ErrorTemplate(
    "rebase-commits-pruned",
    "git has pruned the commits of the last rebase",
    "Start it again with `kfork rebase apply`.",
)
ANSWER_TAKEN_BACK = NoteTemplate("answer-taken-back", "The earlier answer here is kept in commit {commit:short}.")
COMMIT_TAKEN_BACK = NoteTemplate("commit-taken-back", "{commit:short} ({subject}) is taken out, and kept.")
TAKEN_OUT_EARLIER = NoteTemplate("taken-out-earlier", "it was taken out of an earlier attempt, and has landed since")
SKIP_HAS_NO_PATCH = NoteTemplate(
    "skip-has-no-patch", "The series no longer has {patch:short}, which {by} had left out. Check that it is not back."
)
COMMITS_STAY = NoteTemplate(
    "commits-stay", "The other commits made there will follow the last patch: {commits:short}. `--to` takes one out."
)
ANSWER_PASSED = NoteTemplate(
    "answer-passed", "The answer at the stop that you have just left will be used again, if it still fits."
)
UNFINISHED_WORK_KEPT = NoteTemplate(
    "unfinished-work-kept", "What was begun at the last stop, and not finished, is kept in commit {commit:short}."
)
BRANCH_WILL_MOVE = NoteTemplate("branch-will-move", "{name} stays at {commit:short} until this rebase finishes.")
