"""The wording of the errors and notes of `--new-since`."""

from ..errors import ErrorTemplate
from ..notes import NoteTemplate

WITH_FIX = ErrorTemplate(
    "new-since-with-fix",
    "--fix rewrites old findings too, so it does not go with --new-since",
    "Run --fix by itself, on the files that you want changed.",
)
NO_WORKTREE = ErrorTemplate("new-since-no-worktree", "--new-since: {folder} is not in a checkout", "Run kfork in one.")
SHALLOW = ErrorTemplate(
    "new-since-shallow-clone",
    "--new-since: this shallow clone lacks the merge base of `{ref}` and HEAD",
    "Run `git fetch --unshallow`, and fetch that ref. In GitHub Actions, check out with `fetch-depth: 0`.",
)
UNRELATED = ErrorTemplate(
    "new-since-unrelated", "--new-since: `{ref}` and HEAD share no commit", "Name the branch that the change is for."
)

CHECKING = NoteTemplate("baseline-checking", "Checking the merge base, {commit:short}")
UNCHECKED = NoteTemplate(
    "baseline-unchecked", "The merge base {commit:short} could not be checked, so every finding counts as new: {cause}"
)
