"""The wording of the planner's errors, of its evidence for each action, and of its notes.

Evidence is a phrase that is shown below a patch. A note is one or more whole sentences.
"""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

# The plan as a whole.
UNRELATED_HISTORIES = ErrorTemplate(
    "unrelated-histories",
    "{option}: {other} and {branch} have unrelated histories, with no common ancestor",
    "Name a commit of the upstream that this branch was forked from.",
)
RELEASE_BRANCH_NOT_REPLAYED = NoteTemplate(
    "release-branch-not-replayed",
    "Taken for upstream's release branch and not replayed: {commits:list}. "
    "`git log {onto:short}..{start:short}` shows all. If any is the fork's, pass --from.",
)
PATCHES_BELOW_BASE = NoteTemplate(
    "patches-below-base",
    "{onto} has merged these commits of the branch, so they are not replayed: {commits:list}. "
    "If upstream has changed or reverted them since, that stands.",
)
OLD_BASE_NOT_IN_BRANCH = NoteTemplate(
    "old-base-not-in-branch", "{branch} does not contain {old_base}; the series starts where they part, {start:short}."
)
SERIES_EMPTY = NoteTemplate("series-empty", "{old_base}..{branch} holds no patches. Is --branch the fork's branch?")

# Single patches.
ONLY_IN_MERGES = NoteTemplate("changes-only-in-merges", "no patch holds these changes to {paths:list}")
STANDS_IN = NoteTemplate("repeat-picked", "it made the same change as {commits:short}, which is dropped")
CHANGES_NOTHING = NoteTemplate("patch-changes-nothing", "it changes nothing")
DROP_LISTS_OTHERS = NoteTemplate(
    "drop-lists-other-patches",
    "Its message lists patches that are not tagged drop: {subjects:list}. If it is a squash of them, force a pick.",
)
DROP_NOT_A_TAG = NoteTemplate("drop-not-a-tag", "Its subject mentions <drop>, but not as its tag, so it is carried.")

# Overrides in kfork.toml.
OVERRIDDEN = NoteTemplate("override-applied", "kfork.toml: {reason}")
OVERRIDE_UNUSED = NoteTemplate(
    "override-unused", "The override for `{name}` in kfork.toml matches no patch of this series."
)
OVERRIDE_OF_SUPERSEDED = NoteTemplate(
    "override-of-superseded",
    "Only superseded commits have that subject. To mean one, give its `commit`: {commits:short}.",
)
OVERRIDE_OUTDATED = NoteTemplate(
    "override-outdated",
    "The override for `{name}` in kfork.toml is ignored, since a later rebase has picked that patch as {copy:short}.",
)
OVERRIDE_AMBIGUOUS = ErrorTemplate(
    "override-ambiguous",
    "kfork.toml: the override for `{name}` matches {commits:short}",
    "Name the one that you mean by its full id in `commit`.",
)
OVERRIDES_DISAGREE = ErrorTemplate(
    "overrides-disagree", "kfork.toml: overrides both pick and drop {commit:short}", "Remove one of the two."
)

# Evidence that upstream has a patch.
PULL_REQUEST_MERGED = NoteTemplate("upstream-merged-pull-request", "#{number} is merged in {commit:short} ({subject})")
PICKED_FROM_UPSTREAM = NoteTemplate("picked-from-upstream", "it was picked from {commit:short} ({subject})")
PICKED_BY_UPSTREAM = NoteTemplate("picked-by-upstream", "upstream picked it as {commit:short} ({subject})")
SAME_CHANGE_UPSTREAM = NoteTemplate("upstream-has-same-change", "the same change is in {commit:short} ({subject})")
MERGED_SINCE = NoteTemplate(
    "upstream-merged-since", "the fork has since merged {fork_point:short}, which has the same change"
)
IN_SEVERAL_COMMITS = NoteTemplate("upstream-in-several-commits", "{first}; {second}")

# Notes from the comparison with upstream.
EXTRA_CHANGES_DROPPED = NoteTemplate(
    "extra-changes-dropped", "It has changes to {paths:list} that upstream's version lacks."
)
CARRIED_BEYOND_UPSTREAM = NoteTemplate(
    "carried-beyond-upstream", "The new base has {merged:list}, but not this patch's other changes to {paths:list}."
)
PARTLY_MERGED = NoteTemplate("upstream-partly-merged", "The new base has {merged:list}, but not {missing:list}.")
NOT_MERGED = NoteTemplate(
    "upstream-not-merged", "The new base has not merged {missing:list} since this patch was written."
)
REVERTED_UPSTREAM = NoteTemplate(
    "upstream-reverted", "Upstream took this in {commit:short} and reverted it in {revert:short}."
)
UNDOES_UPSTREAM_REVERT = NoteTemplate(
    "undoes-upstream-revert", "It brings back a change that upstream reverted in {commit:short} ({subject})."
)
REVERT_NOT_BACKPORT = NoteTemplate(
    "revert-not-backport", "This reads as a revert of upstream's {commit:short}, not as a backport of it."
)
FOLLOW_UP_NOT_BACKPORT = NoteTemplate(
    "follow-up-not-backport", "This takes back lines of upstream's {commit:short}, so it is no backport of it."
)
REVERTS_MERGE_OF_UPSTREAM = NoteTemplate(
    "reverts-merge-of-upstream",
    "It reverts the merge {merge:short}, and with that upstream's changes. Drop it if those are wanted now.",
)
SAME_TITLE_UPSTREAM = NoteTemplate("upstream-has-same-title", "Upstream's {commit:short} has the same title.")

# Pairs of a patch and its exact revert.
UNDONE_BY = NoteTemplate("revert-pair-undone", "{revert:short} undoes it")
ONLY_UNDOES = NoteTemplate("revert-pair-undoes", "it only undoes {commit:short}")
WOULD_UNDO_UPSTREAM = NoteTemplate(
    "revert-pair-would-undo-upstream", "it only undoes {commit:short}, and would now undo upstream's own change"
)
REVERT_DROPPED = NoteTemplate(
    "revert-pair-revert-dropped", "{revert:short} undid this patch and is dropped, so the change comes back."
)

# Fixups.
FOLDED_BY_NAME = NoteTemplate("fixup-folded-by-name", "into {target:short}, which it names")
FOLDED_BY_FILES = NoteTemplate("fixup-folded-by-files", "into {target:short}, the only patch that changed its files")
DROPPED_WITH_TARGET = NoteTemplate("fixup-dropped-with-target", "it is a fixup of {target:short}, which is dropped")
FIXUP_TARGET_UNCERTAIN = NoteTemplate("fixup-target-uncertain", "Not folded: its target is not certain.")
FIXUP_TARGET_DROPPED = NoteTemplate("fixup-target-dropped", "Not folded: its target {target:short} is dropped.")
FIXUP_NEEDS_LATER_PATCHES = NoteTemplate(
    "fixup-needs-later-patches", "Not folded: it builds on patches after its target {target:short}."
)
