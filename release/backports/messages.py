"""The wording of the errors and notes of backports."""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

# Choosing the commits.

ARGUMENTS_MISSING = ErrorTemplate(
    "backport-arguments-missing", "a backport needs a commit and a target", "Run `kfork backport COMMIT --to BRANCH`."
)
NUMBER_IS_NO_COMMIT = ErrorTemplate(
    "number-is-no-commit", "`{name}` names no commit", "For a pull request, write --pr {name}."
)
EMPTY_RANGE = ErrorTemplate(
    "backport-range-empty", "{name} holds no commits", "Check that its ends are the right way round."
)
RANGE_MERGE_UNCLEAR = ErrorTemplate(
    "backport-range-merge-unclear",
    "the merge {merge:short} rests on several branches that the range excludes, so its own changes can't be told",
    "Name the commits to pick, or ranges that leave that merge out.",
)
PULL_NOT_MERGED = ErrorTemplate(
    "pull-request-not-merged", "#{number} is not merged", "Wait until it is, or fetch it and name its commits."
)
PULL_NOT_FETCHED = ErrorTemplate(
    "pull-request-not-fetched", "#{number} was merged as {commit:short}, which is not here", "Run `git fetch`."
)
PULL_NOT_IN_LOG = ErrorTemplate(
    "pull-request-not-in-log",
    "no commit's subject says that it merges #{number}",
    "Run `git fetch`. A rebase merge leaves no number: set GH_TOKEN, or give its commits as a range.",
)
PULL_ONLY_IN_PART = ErrorTemplate(
    "pull-request-only-in-part",
    "{commit:short} is a backport of only some files of #{number}, and its original is not here",
    "Fetch the branch that has the original. To pick just that part, give the commit instead of the number.",
)
PULL_AMBIGUOUS = ErrorTemplate(
    "pull-request-ambiguous",
    "several commits say that they merge #{number}: {commits:list}",
    "They make different changes. Name the original, or set GH_TOKEN.",
)
ONLY_NOT_SELECTED = ErrorTemplate("only-not-selected", "--only: {name} is not among the commits", "They are {commits}.")
PATH_NOT_CHANGED = ErrorTemplate(
    "path-not-changed", "--path: the commits change nothing at {glob}", "Name a file or folder that they change."
)

# Planning.

SAME_BRANCH_NAME = ErrorTemplate(
    "backport-same-branch", "two targets would get the same new branch", "Put {{target}} in --name, and name each once."
)
CHANGES_NOTHING = NoteTemplate("pick-changes-nothing", "it changes nothing")
CHANGES_OTHER_PATHS = NoteTemplate("pick-changes-other-paths", "it changes none of the paths")
PRESENT = NoteTemplate("replay-changes-nothing", "replaying it changes nothing")
PRESENT_BEFORE_EDITS = NoteTemplate(
    "replay-changed-nothing-earlier", "replaying it on {commit:short} changes nothing, and its lines are as they were"
)
PRESENT_ADAPTED = NoteTemplate("adapted-copy", "{commits:short} is a copy that was adapted by hand, and is still there")
PRESENT_TOGETHER = NoteTemplate("present-as-reworked", "the branch has it as {commits:short} reworked it")
PRESENT_BY_DIRECTIVE = NoteTemplate("present-by-directive", "the directives of {paths:list} are the same or newer")
CANCELLED = NoteTemplate("pick-cancelled", "{commits:short} undoes it, and the branch has none of it")
PICKED_AS_ONE = NoteTemplate(
    "picked-as-one", "This is the net change of several commits. One by one, they would undo a change of the branch."
)
PRESENT_AS_ONE = NoteTemplate(
    "present-as-one",
    "the branch has its net change, and keeps lines in {paths:all} that are its own",
)
GATHERED = NoteTemplate(
    "pick-net-change-of-file",
    "The last commit to change {paths:list} has the net change there, which keeps the branch's own lines.",
)
NOTHING_BESIDE_GATHERED = NoteTemplate(
    "pick-left-to-net-change", "nothing is left of it in the net change of {paths:list}, which keeps the branch's lines"
)
LINES_DISPUTED = ErrorTemplate(
    "backport-lines-disputed",
    "the commits take back lines in {paths:list} that may be the branch's own",
    "Run it again with `--keep COMMIT` if the lines must stay, or `--take-back COMMIT` if not, for {commits:short}.",
    Refusal,
)
CANNOT_KEEP = ErrorTemplate(
    "backport-cannot-keep",
    "--keep: the commits have no net change in {paths:list}, since they conflict with others that lie between them",
    "Pick those too, or use --take-back and restore the lines on the new branch.",
    Refusal,
)
ANSWERS_CLASH = ErrorTemplate(
    "backport-answers-clash", "both --keep and --take-back name {commits:short}", "Give each commit to one of them."
)
DELETED_LINES_MOVED = NoteTemplate(
    "pick-deleted-lines-moved",
    "Lines that this removes are elsewhere on the branch, in {paths:list}. If they are the same code, fix it by hand.",
)
COPY_LEFT = NoteTemplate(
    "pick-leaves-copy",
    "This takes back a change that the branch has as {commits:short}, and picking leaves some of that in {paths:list}. "
    "If it belongs to the change, undo it by hand.",
)
NEW_CODE_ALTERED = NoteTemplate(
    "pick-new-code-altered", "The branch has some of the code that this adds to {paths:list} as a comment."
)
UPDATE_HELD_BACK = NoteTemplate(
    "pick-update-held-back",
    "This holds back a part of a module's update by hand, and the branch does not: {paths:list}.",
)
MODULES_OVERRIDDEN = NoteTemplate(
    "pick-modules-overridden", "The branch does not build this version of {modules:list}. Check its `replace` lines."
)
UNDONE = NoteTemplate("change-undone", "The branch had this, but {commits:short} undid some or all of it.")
REWORKED = NoteTemplate(
    "change-reworked",
    "The branch had this, but {commits:short} changed or moved its lines. If it still holds, leave this out.",
)
COPY_DIFFERS = NoteTemplate(
    "claimed-copy-differs",
    "{commits:short} looks like a copy, but git can't confirm that it makes this change. If it does, leave this out.",
)
VENDORED_FIX_UNCLEAR = NoteTemplate(
    "backport-vendored-fix-unclear",
    "The branch has another version of {paths:list} than the picks, and git does not find their change in it.",
)
NEEDS_A_HAND = ErrorTemplate(
    "backport-needs-a-hand",
    "picking does not bring all of {commits:short}, and the branch is not shown to have it",
    "Read any note on it, and make the change by hand if the branch needs it.",
    Refusal,
)

NOT_REGENERATED = ErrorTemplate(
    "backport-not-regenerated",
    "the changes to {paths:list} were left to a generator, and nobody has run it",
    "Regenerate them on the new branch, or on one of your own if none was made.",
    Refusal,
)

# Backports in progress.

BRANCH_IN_USE = ErrorTemplate(
    "backport-branch-in-use",
    "another backport is making {branch}",
    "Finish it with `{command}continue`, or give it up with `{command}abort`.",
    Refusal,
)
TARGET_CHANGED = ErrorTemplate(
    "backport-target-changed",
    "this backport was begun on an older {target}, and may now lack changes to {paths:list}",
    "Delete the branch that it made, and run it again.",
    Refusal,
)
MERGED_EARLIER = NoteTemplate(
    "backport-merged-earlier", "{target} has merged {branch}, but lacks some of it now, so this is a new branch."
)
MADE_EARLIER = NoteTemplate(
    "backport-made-earlier", "An earlier run made this branch. Delete it to pick again with other options."
)
CHANGED_SINCE_MADE = NoteTemplate(
    "backport-changed-since", "Commits that were added to it since then change what it picked, unchecked: {paths:list}."
)
NONE_IN_PROGRESS = ErrorTemplate(
    "no-backport-in-progress", "no backport is in progress", "Start one with `kfork backport COMMIT --to BRANCH`."
)
NOT_IN_PROGRESS = ErrorTemplate("backport-not-in-progress", "no backport to {name} is in progress", "{advice}")
ADVICE_TO_START = NoteTemplate("start-a-backport", "Start one with `kfork backport COMMIT --to BRANCH`.")
ADVICE_IN_PROGRESS = NoteTemplate("backports-in-progress", "In progress: {backports}.")
SEVERAL_STOPPED = ErrorTemplate(
    "several-backports-stopped",
    "several backports are stopped",
    "Name the target or the new branch with --to. {advice}",
)

# Publishing.

UNKNOWN_REMOTE = ErrorTemplate("unknown-remote", "--remote: there is no remote `{remote}`", "`git remote` lists them.")
NOT_PUBLISHED = ErrorTemplate("backport-not-published", "{cause}", "{hint} The branch is made, and stays.")

# Shallow clones.
_DEEPEN = "Run `git fetch --deepen=50`, or `git fetch --unshallow`."
HISTORY_CUT = ErrorTemplate(
    "backport-history-cut",
    "this shallow clone ends at {commit:short}, so what that commit changes is not known",
    _DEEPEN,
)
PULL_BEYOND_HISTORY = ErrorTemplate(
    "backport-pull-beyond-history", "no commit of this shallow clone merges #{number}", _DEEPEN
)
SHALLOW = NoteTemplate(
    "backport-in-shallow-clone",
    "This clone is shallow, so an older copy or revert of these commits on {target} may have gone unnoticed.",
)
