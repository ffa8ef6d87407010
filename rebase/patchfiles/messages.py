"""The wording of the errors, findings and notes about patch files."""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

# Reading a folder.
NO_PATCH_FILES = ErrorTemplate(
    "patches-folder-empty", "{folder} holds no .patch files", "Name the folder that `kfork patches export` wrote."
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
FILE_NOT_A_PATCH = NoteTemplate("patch-file-not-a-patch", "This is not a `git format-patch` file: {reason}.")
FILE_MISSING = NoteTemplate("patch-file-missing", "The manifest lists this file, but it is not there.")
FILE_UNLISTED = NoteTemplate(
    "patch-file-unlisted", "The manifest does not list this file, so its place in the series is not known."
)

# The `reason` of FILE_NOT_A_PATCH.
MAIL_EMPTY = NoteTemplate("mail-empty", "it is empty")
MAIL_LACKS_HEADER = NoteTemplate("mail-lacks-header", "it has no `{name}:` line")
MAIL_MULTIPART = NoteTemplate("mail-multipart", "its diff is an attachment")
MAIL_INVALID = NoteTemplate("mail-invalid", "its date or its encoding is not valid: {error}")
MAIL_DIFF_INVALID = NoteTemplate("mail-diff-invalid", "its diff is cut short, or is not in git's format")
MAIL_LACKS_DIFF = NoteTemplate("mail-lacks-diff", "it lists changed files, but has no diff")
MAIL_HUNK_WITHOUT_HEADER = NoteTemplate("mail-hunk-without-header", "it has a hunk with no `diff --git` line")
MAIL_HUNK_TOO_LONG = NoteTemplate("mail-hunk-too-long", "a hunk has more lines than its @@ line says, from `{line}`")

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
    "{folder} has files that were written or edited by hand, and that the branch differs from: {files:list}",
    "Bring them onto a branch with `kfork patches apply`, or overwrite them with --force.",
    Refusal,
)
SUPERSEDED_LEFT_OUT = NoteTemplate(
    "export-superseded-left-out", "Left out, as merges replaced them: {copies} old copies of patches."
)
MERGED_BY_HAND = NoteTemplate(
    "export-merged-by-hand", "{commit:short} was merged by hand in {paths:list}; its file has its own side."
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
FOLDER_DAMAGED = ErrorTemplate(
    "patches-folder-damaged", "{path}: {problem}", "`kfork patches check {folder}` lists all problems."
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
