"""The wording of the errors, findings and notes about patch files."""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

# Reading a folder.
NO_PATCH_FILES = ErrorTemplate(
    "patches-folder-empty", "{folder} holds no .patch files", "Name the folder that `kfork patches export` wrote."
)
ALL_LEFT_OUT = ErrorTemplate(
    "patches-all-left-out",
    "{folder} holds no patches to apply, and these files are left out: {files:list}",
    "List the patches in a file named `series`, or end their names in .patch.",
)
SERIES_OPTION_UNKNOWN = ErrorTemplate(
    "patches-series-option-unknown",
    "{path}:{line}: cannot apply a patch with `{options}`",
    "A line has a file's name, and may have -pN, -R and a # comment.",
)
SERIES_LEAVES_FOLDER = ErrorTemplate(
    "patches-series-leaves-folder", "{path}:{line}: {file} is outside the folder", "Move the patch into the folder."
)
SERIES_REPEATS_FILE = ErrorTemplate(
    "patches-series-repeats-file", "{path}:{line}: {file} is listed twice", "Delete one of the two lines."
)
MANIFEST_TOO_NEW = ErrorTemplate("patches-manifest-too-new", "{path} was written by a newer kfork", "Upgrade kfork.")
MANIFEST_DAMAGED = ErrorTemplate(
    "patches-manifest-damaged", "{path} is damaged: {problem}", "Restore it from git, or correct it."
)
BASE_NOT_FOUND = ErrorTemplate(
    "patches-base-not-found",
    "the base of the patches, {name} ({commit:short}), is not in this repository",
    "Fetch it from upstream, or name another with --from.",
)
MANIFEST_LACKS_FIELD = NoteTemplate("patches-manifest-lacks-field", "it has no {field}")
MANIFEST_FILES_NOT_UNIQUE = NoteTemplate("patches-manifest-files-not-unique", "each patch needs a `file` of its own")

# Why a folder cannot be applied. `check` reports each as a finding.
FILE_NOT_A_PATCH = NoteTemplate("patch-file-not-a-patch", "This cannot be read as a patch: {reason}.")
FILE_MISSING = NoteTemplate("patch-file-missing", "The manifest lists this file, but it is not there.")
FILE_MISSING_FROM_SERIES = NoteTemplate(
    "patch-file-missing-from-series", "`series` lists this file, but it is not there."
)
FILE_UNLISTED = NoteTemplate(
    "patch-file-unlisted", "The manifest does not list this file, so its place in the series is not known."
)

# The `reason` of FILE_NOT_A_PATCH.
IN_MAILBOX = NoteTemplate("mail-in-mailbox", "in mail {position}, {reason}")
MAILBOX_CUT_SHORT = NoteTemplate(
    "mailbox-cut-short",
    "it ends after patch {last} of {total}. Get it again or, if that is intended, correct the numbers in its subjects",
)
MAILBOX_ENDS_IN_SEPARATOR = NoteTemplate(
    "mailbox-ends-in-separator", "it is cut short in the first line of a further mail. Get it again"
)
MAIL_EMPTY = NoteTemplate("mail-empty", "it is empty")
MAIL_INVALID = NoteTemplate("mail-invalid", "git cannot read it as a mail: {error}")
MAIL_DATE_INVALID = NoteTemplate("mail-date-invalid", "its date, `{date}`, is not valid")
MAIL_WITHOUT_DIFF = NoteTemplate("mail-without-diff", "it has no unified diff")
MAIL_LACKS_DIFF = NoteTemplate("mail-lacks-diff", "it lists changed files, but has no diff")
MAIL_PART_UNREAD = NoteTemplate(
    "mail-part-unread", "git cannot read its attachment `{name}`. Save that as a plain patch file, or remove it"
)
MAIL_HUNK_TOO_LONG = NoteTemplate("mail-hunk-too-long", "a hunk has more lines than its @@ line says, from `{line}`")
DIFF_CORRUPT = NoteTemplate(
    "diff-corrupt", "it is cut short or damaged. Counting from the start of its diff, git says: {reason}"
)
DIFF_ENDS_IN_A_LINE = NoteTemplate(
    "diff-ends-in-a-line", "it ends in the middle of a line. Get it again or, if that line is whole, add a line feed"
)
DIFF_LACKS_CHANGE = NoteTemplate("diff-lacks-change", "it is cut short or damaged below `{line}`")
DIFF_PART_UNREAD = NoteTemplate(
    "diff-part-unread", "git would pass over the change at `{line}`. Make the diff again with `git diff --binary`"
)
DIFF_SUBMODULE_UNREAD = NoteTemplate(
    "diff-submodule-unread",
    "git would pass over the change at `{line}`. Make the diff again with `git diff --submodule=short`",
)
DIFF_READ_IN_PART = NoteTemplate("diff-read-in-part", "git reads {read} of the {files:count file} in its diff")
DIFF_CUT_SHORT = NoteTemplate(
    "diff-cut-short", "it is cut short: {difference}. Get it again or, if that is intended, delete the diffstat"
)
DIFFSTAT_DIFFERS = NoteTemplate(
    "diffstat-differs",
    "its diffstat lists {listed_lines:count line} in {listed_files:count file}, "
    "and its diff changes {lines} in {files:count file}",
)
DIFFSTAT_LISTS_MORE = NoteTemplate(
    "diffstat-lists-more", "its diffstat lists a binary change, a mode or a new file that its diff does not have"
)

# Why a file, or a mail in it, is not applied.
LEFT_OUT_UNLISTED = NoteTemplate("patch-left-out-unlisted", "It is left out, because `{list}` does not list it.")
LEFT_OUT_COMMENTED = NoteTemplate("patch-left-out-commented", "It is left out, because `series` comments it out.")
LEFT_OUT_IN_SUBFOLDER = NoteTemplate(
    "patch-left-out-in-subfolder", "It is left out, because only a `series` file can bring in a subfolder."
)
LEFT_OUT_BY_NAME = NoteTemplate(
    "patch-left-out-by-name", "It is left out, because it is not named as a patch, and no `series` file lists it."
)
LEFT_OUT_COVER_LETTER = NoteTemplate("patch-left-out-cover-letter", "The cover letter `{subject}` is left out.")
LEFT_OUT_REPLY = NoteTemplate("patch-left-out-reply", "The reply `{subject}` has no diff, and is left out.")

# Doubts about a patch that is applied.
DIFFSTAT_STALE = NoteTemplate("diffstat-stale", "A part may be missing: {difference}.")
DIFF_LACKS_FILE = NoteTemplate("diff-lacks-file", "It says `{line}`, and has no diff for that file.")
DIFF_TEXT_IGNORED = NoteTemplate("diff-text-ignored", "The text from `{line}` is in no hunk, and is ignored.")
DIFF_TEXT_AS_MESSAGE = NoteTemplate(
    "diff-text-as-message", "The text from `{line}` is taken as its message. If that names a change, it is not applied."
)
DIFF_ENDS_AT_NEW_FILE = NoteTemplate(
    "diff-ends-at-new-file", "It may be cut short: it ends in the header `{line}`, which leaves that file empty."
)
NAMES_TWO_FILES = NoteTemplate(
    "patch-names-two-files",
    "One of its diffs names two files. It changes {chosen}, and not {other}. Give both its lines the right name.",
)
DIFF_QUOTED = NoteTemplate("diff-quoted", "A diff above its diffstat is kept in the message, and is not applied.")
MAIL_PART_WITHOUT_DIFF = NoteTemplate(
    "mail-part-without-diff", "Its attachment `{name}` has no unified diff, and is not applied."
)
NUMBERS_ABSENT = NoteTemplate(
    "patch-numbers-absent", "Its series has {total} patches, and these are absent: {numbers:list}."
)
APPLIED_WITH_FUZZ = NoteTemplate(
    "patch-applied-with-fuzz", "It applies only with less context. Check where its hunks went, and refresh it."
)
APPLIED_INEXACTLY = NoteTemplate(
    "patch-applied-inexactly",
    "It was made for another version of {paths:list}, and the places of its hunks have changed. Check where they went.",
)
SETS_AGAIN = NoteTemplate(
    "patch-sets-again", "It adds a setting that {paths:list} has in that block already. Only one of the two will count."
)
FITS_TWICE = NoteTemplate(
    "patch-fits-twice", "The context of a hunk fits more than one place in {paths:list}. Check where it went."
)
FOLDER_IS_GONE = NoteTemplate(
    "patch-folder-is-gone",
    "It adds files to {folders:list}, which upstream has moved or deleted. Check where they belong.",
)
RESULT_DIFFERS = NoteTemplate(
    "patch-result-differs", "It was edited or cut short: {paths:list} does not come out as its `index` line says."
)

# `patches export`.
BASE_NOT_CONTAINED = ErrorTemplate(
    "export-base-not-contained", "{branch} does not contain {base}", "Give --from the commit that it rests on."
)
NOT_A_FOLDER = ErrorTemplate("export-not-a-folder", "{path} is not a folder", "Name a folder for the patch files.")
SERIES_EMPTY = ErrorTemplate(
    "export-series-empty", "{base}..{branch} holds no patches", "Check that --branch is the fork's branch."
)
WOULD_OVERWRITE_EDITS = ErrorTemplate(
    "export-would-overwrite-edits",
    "{folder} has files that were edited by hand, and that the branch differs from: {files:list}",
    "Bring them onto a branch with `kfork patches apply`, or overwrite them with --force.",
    Refusal,
)
HAS_FOREIGN_PATCHES = ErrorTemplate(
    "export-has-foreign-patches",
    "{folder} has patch files that no export wrote: {files:list}",
    "Move them away, or export to another folder. Not even --force touches them.",
    Refusal,
)
SUPERSEDED_LEFT_OUT = NoteTemplate(
    "export-superseded-left-out", "Left out, as merges replaced them: {copies} old copies of patches."
)
MERGED_BY_HAND = NoteTemplate(
    "export-merged-by-hand", "{commit:short} was merged by hand in {paths:list}; its file has its own side."
)
LEFT_TO_A_DROP = NoteTemplate(
    "export-left-to-a-drop",
    "A carry shares lines in {path} with {commit:short}, but only the file of that dropped patch has them: "
    "{lines:list}. Applying the folder on another base stops as unproven.",
)
UNLIKE_A_REBASE = NoteTemplate(
    "export-unlike-a-rebase",
    "Once the dropped patches are left out, the folder and a rebase of the branch differ in {paths:all}. "
    "Applying it on another base stops as unproven. A rebase of the branch itself avoids that.",
)
MERGE_CHANGES_ADDED = NoteTemplate(
    "export-merge-changes-added", "A last patch holds what merge commits changed in {paths:list}."
)

# The details of a patch's history, which the manifest stores as text.
SUBJECT_WAS = NoteTemplate("patch-history-subject-was", "was: {subject}")
FOLDED_INTO = NoteTemplate("patch-history-folded-into", "into {id}")
CHANGES_LOST = NoteTemplate("patch-history-changes-lost", "neither the series nor upstream has all of its changes")
FATE_UNKNOWN = NoteTemplate("patch-history-fate-unknown", "what became of its changes is not known")

# `patches apply`.
BRANCH_MISSING = ErrorTemplate(
    "patches-branch-missing", "the new branch has no name", "Give --to NEW_BRANCH, or --dry-run to make none."
)
FOLDER_DAMAGED = ErrorTemplate(
    "patches-folder-damaged", "{path}: {problem}", "`kfork patches check {folder}` lists all problems."
)
DOUBTFUL_AND_STRICT = ErrorTemplate(
    "patch-doubtful-and-strict",
    "{path} is in doubt, and `strict` is set: {remark}",
    "Give --from the commit that the patches were made on, or refresh the file.",
    Refusal,
)
FAILS_ON_OWN_BASE = ErrorTemplate(
    "patch-fails-on-own-base",
    "{path} does not apply on its base, {base}: {reason}",
    "Give --from the commit that the patches were made on, or correct the file.",
)
FAILS_ON_NEW_BASE = ErrorTemplate(
    "patch-fails-on-new-base",
    "{path} does not apply on {base}: {reason}",
    "Give --from the commit that the patches were made on, and they are merged three ways.",
    Refusal,
)
LAST_LINE_CUT_OFF = NoteTemplate(
    "patch-last-line-cut-off",
    "it is cut short: by its `index` line, {path} ends without a line feed, but the line that says so is missing",
)
FILE_LEFT_OUT = NoteTemplate("patches-file-left-out", "{path}: {reason}")
FILE_REMARK = NoteTemplate("patches-file-remark", "{path}: {remark}")
EDITED_SINCE_EXPORT = NoteTemplate("patches-edited-since-export", "Edited since the export: {files:list}.")
APPLIED_WITHOUT_BASE = NoteTemplate(
    "patches-applied-without-base",
    "With no manifest or --from, the patches are taken as they are, and none is dropped.",
)

# `patches check`.
BASE_UNKNOWN = ErrorTemplate(
    "patches-base-unknown", "{folder} has no {manifest} to name its base", "Name the base with --from."
)
FILE_EDITED = NoteTemplate(
    "patch-file-edited", "It was edited since the export. Apply the folder, and export it again."
)
FILE_FAILS = NoteTemplate("patch-file-fails", "It does not apply on {base}: {reason}.")
TREE_DIFFERS = NoteTemplate("patches-tree-differs", "The patches do not give the tree that was exported.")
EXPORT_STALE = NoteTemplate("patches-export-stale", "{branch} differs from the patches in {paths:list}.")

# `patches log`.
MANIFEST_NOT_FOUND = ErrorTemplate(
    "patches-manifest-not-found", "found no {manifest}", "Name the folder of an export with --dir."
)
PATCH_AMBIGUOUS = ErrorTemplate(
    "patch-name-ambiguous", "`{query}` matches several patches: {patches:list}", "Give one of those ids, or --dir."
)
PATCH_NOT_FOUND = ErrorTemplate(
    "patch-name-not-found", "`{query}` matches no patch", "Give a patch's file, number or id, or words of its subject."
)

# Where a patch's changes go.
DIFF_MIXES_PREFIXES = NoteTemplate(
    "diff-mixes-prefixes", "only some of its paths have a prefix such as `a/`. Split it, or make it again"
)
DIFF_REMOVES_EDITED = NoteTemplate(
    "diff-removes-edited", "it changes {path} and then deletes or renames it. Split it into one patch for each commit"
)
DIFF_COPIES_EDITED = NoteTemplate(
    "diff-copies-edited",
    "it changes {path} and then copies it, and nothing shows that the copy is of the old version. "
    "Split it into one patch for each commit, or make it again with `--no-renames`",
)
PREFIX_UNCLEAR = NoteTemplate(
    "patch-prefix-unclear",
    "its paths start with `{folder}/`, which may be a prefix or the folder of that name. "
    "List it in a `series` file, with -p0 for the folder or -p1 for a prefix",
)
PLACE_UNKNOWN = NoteTemplate(
    "patch-place-unknown", "it has no context to place its changes by, and was made for another version of {paths:list}"
)
PLACE_CHANGED = NoteTemplate(
    "patch-place-changed", "the lines that it was made for have changed, and it only fits others that look like them"
)
MERGED_WRONGLY = NoteTemplate(
    "patch-merged-wrongly", "it was made for another version of {paths:list}, and would be misplaced or have no effect"
)
PLACE_IN_ANOTHER_BLOCK = NoteTemplate(
    "patch-place-in-another-block", "it was made for `{heading}` in {path}, and git puts it in a block that looks alike"
)
PLACED_BY_NUMBER = NoteTemplate(
    "patch-placed-by-number",
    "It has no context, so its changes to {paths:list} went by their line numbers. Check them, or give --from.",
)
