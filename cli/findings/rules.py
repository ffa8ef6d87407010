"""What each rule of a check means, for the formats that describe a rule apart from its findings."""

from typing import NamedTuple


class Description(NamedTuple):
    """A rule in words. None of the three may be empty."""

    title: str
    meaning: str
    remedy: str


def describe(rule: str) -> Description:
    """Return a rule's description, or a general one if it has none."""
    return DESCRIPTIONS.get(rule) or Description(rule, f"kfork's rule {rule}.", "See the message of the finding.")


DESCRIPTIONS = {
    # kfork check, and --new-since.
    "check-failed": Description(
        "A check could not run",
        "One of the checks of `kfork check` could not run, so what it would find is not known.",
        "Correct what the message names, and run the check again.",
    ),
    "target-behind": Description(
        "The target release is behind go.mod",
        "go.mod requires a newer Kubernetes than lifecycle.target, so a scan passes APIs that it does not serve.",
        "Raise lifecycle.target in kfork.toml.",
    ),
    "baseline-unchecked": Description(
        "The merge base could not be checked",
        "--new-since could not run the check on the merge base, so old findings are reported too.",
        "Correct what the message names on the base branch.",
    ),
    # Any check of files.
    "excluded": Description(
        "Excluded file",
        "The file was named, but kfork.toml excludes it, so it was not checked.",
        "To check it, take it out of `exclude` in kfork.toml.",
    ),
    "unreadable": Description(
        "Unreadable file or resource",
        "A file, a folder or a resource of the cluster could not be read, so it was not checked.",
        "Correct the file or exclude it in kfork.toml. For a resource, get the right to list it.",
    ),
    # kfork lifecycle.
    "api-not-served": Description(
        "API that the target does not serve",
        "The target release has removed this API, or does not have it yet.",
        "Move to the API that the message names. `kfork lifecycle scan --fix` does so where only the name changes.",
    ),
    "api-deprecated": Description(
        "Deprecated API",
        "The target release serves this API, and deprecates it.",
        "Move to its replacement before the release that removes it.",
    ),
    "api-opt-in": Description(
        "API that is off by default",
        "The target release serves this API only with --runtime-config, or with a feature gate too.",
        "Switch the API on in every cluster, or use one that is on by default.",
    ),
    "api-unknown": Description(
        "Unknown API of a built-in group",
        "A manifest names a built-in group with a version or a kind that no known release has.",
        "Check the spelling of apiVersion and kind.",
    ),
    "api-unresolved": Description(
        "API version that is filled in later",
        "The apiVersion of a built-in kind is a variable of a template or of the shell.",
        "Scan the rendered file, and waive this finding.",
    ),
    "api-fixed": Description(
        "Rewritten API",
        "--fix rewrote this use to an API that the target release serves.",
        "Review the change, and commit it.",
    ),
    "not-understood": Description(
        "API in a form that kfork can't read",
        "The file spells an API that the target removes or discourages, in a form that kfork can't read.",
        "Check the use yourself, or scan the rendered file. Then waive this finding.",
    ),
    "gate-unknown": Description(
        "Feature gate that the target lacks",
        "The target release has removed this feature gate, or does not have it yet.",
        "Stop setting the gate, or check its spelling.",
    ),
    "gate-locked": Description(
        "Feature gate set against its locked value",
        "The target release locks this feature gate, and it is set to the other value.",
        "Stop setting the gate, and prepare for the locked behaviour.",
    ),
    "flag-unknown": Description(
        "Flag that the target does not take",
        "The program of the target release does not take this flag.",
        "Remove the flag, or use the setting that replaces it.",
    ),
    "plugin-unknown": Description(
        "Admission plugin that the target lacks",
        "The API server of the target release has no admission plugin of this name.",
        "Take the plugin out of the list, or check its spelling.",
    ),
    "config-version-unknown": Description(
        "Configuration version that the target does not take",
        "The target's kubeadm, kubelet or scheduler does not take this version of its configuration file.",
        "Convert the file to a version that the target takes.",
    ),
    "config-field-unknown": Description(
        "Configuration field that the target does not take",
        "The target's kubeadm, kubelet or scheduler does not take this field of its configuration file.",
        "Remove the field, or use the one that replaces it.",
    ),
    "settings-unchecked": Description(
        "Gates and flags were not checked",
        "kfork has no data on the feature gates and flags of the target release.",
        "Upgrade kfork, or compare them with the target's release notes.",
    ),
    "written-through-unserved-api": Description(
        "Object written through an unserved API",
        "A client last wrote this object through a version that the target release does not serve.",
        "Upgrade that client before the cluster.",
    ),
    "owner-of-unserved-api": Description(
        "Owner named through an unserved API",
        "The object names its owner through a version that the target release does not serve.",
        "Update the owner reference, and the controller that writes it.",
    ),
    "object-of-unserved-api": Description(
        "Object of an unserved kind",
        "The target release serves this object's kind in no version.",
        "Replace or delete the object before the upgrade.",
    ),
    "helm-release-of-unserved-api": Description(
        "Helm release with an unserved API",
        "The stored manifest of a Helm release uses an API that the target release does not serve.",
        "Upgrade the release to a chart with served APIs before the cluster.",
    ),
    # kfork codegen constraints.
    "constraint-hides-code": Description(
        "Build constraint that hides generated code",
        "`!ignore_autogenerated` hides this generated code, or this template's output, from other generators.",
        "Run `kfork codegen constraints --fix`, and correct the generator's template or header.",
    ),
    "package-hidden": Description(
        "Package that generators can't see",
        "No file of this package is built under the tag `ignore_autogenerated`, so a generator can't import it.",
        "Run `kfork codegen constraints --fix`.",
    ),
    "constraint-fixed": Description(
        "Removed build constraint",
        "--fix removed `!ignore_autogenerated` from this file.",
        "Review the change, and commit it.",
    ),
    "producer-unknown": Description(
        "Build constraint of an unknown generator",
        "kfork does not know this file's generator, so it can't tell whether `!ignore_autogenerated` belongs here.",
        "Name the generator under [codegen.constraints] in kfork.toml.",
    ),
    "constraint-tangled": Description(
        "Build constraint that --fix can't edit",
        "`ignore_autogenerated` does not belong here, but is not a plain `&&` term.",
        "Edit the constraint by hand.",
    ),
    "constraint-missing": Description(
        "Missing build constraint",
        "This generator must not see its own output, which lacks `//go:build !ignore_autogenerated`.",
        "Add the constraint to the generator's header file.",
    ),
    "constraint-misplaced": Description(
        "Misplaced build constraint",
        "Go ignores this constraint where it is, but gofmt would move it to where it counts.",
        "Delete the line, or move it to the top of the file.",
    ),
    "constraints-disagree": Description(
        "Build constraints that disagree",
        "The `// +build` and `//go:build` lines mean different things, and Go obeys the second.",
        "Delete the `// +build` line, or run gofmt.",
    ),
    "constraint-doubled": Description(
        "Two //go:build lines", "Go refuses a file with more than one `//go:build` line.", "Join the lines with `&&`."
    ),
    "constraint-invalid": Description(
        "Invalid build constraint", "Go can't parse this constraint, and refuses the file.", "Correct the expression."
    ),
    # kfork codegen verify.
    "generated-stale": Description(
        "Stale generated file",
        "The file differs from what its generator writes.",
        "Run `kfork codegen verify --write`, and commit the result.",
    ),
    "generated-missing": Description(
        "Missing generated file",
        "A generator writes this file, but the project lacks it.",
        "Run `kfork codegen verify --write`, and commit the result.",
    ),
    "generated-orphan": Description(
        "File that is no longer generated",
        "The file is among a generator's outputs, but the generator does not write it.",
        "Delete the file, or list it in the generator's `hand-written`.",
    ),
    "generated-written": Description(
        "Updated generated file", "--write brought this file up to date.", "Review the change, and commit it."
    ),
    "generator-failed": Description(
        "Generator that failed",
        "A generator failed, so no generated file was compared.",
        "Read the generator's output in the log, and correct it or its entry in kfork.toml.",
    ),
    "generator-silent": Description(
        "Generator that wrote nothing",
        "A generator wrote nothing that matches one of its outputs, so no generated file was compared.",
        "Correct the generator's `outputs` in kfork.toml.",
    ),
    # kfork codegen copies.
    "copy-edited": Description(
        "Copy with local edits",
        "The copy is up to date with upstream, and has local edits.",
        "Nothing is needed. A sync keeps the edits.",
    ),
    "copy-drifted": Description(
        "Copy that upstream has changed",
        "Upstream has changed the file from which this one was copied.",
        "Run `kfork codegen copies sync`.",
    ),
    "copy-missing": Description(
        "Missing copy",
        "Upstream has a file that is declared as a copy, and the project lacks it.",
        "Run `kfork codegen copies sync`.",
    ),
    "copy-synced": Description(
        "Synced copy",
        "A sync merged upstream's changes into this file, or created it.",
        "Review the change, and commit it with kfork-copies.lock.",
    ),
    "copy-conflict": Description(
        "Copy with conflict markers",
        "Local edits conflict with upstream's changes, and the file has conflict markers.",
        "Resolve the markers, as in any merge.",
    ),
    "copy-unlocked": Description(
        "Copy with no base",
        "kfork-copies.lock has no base for this copy, so edits can't be told from drift.",
        "Run `kfork codegen copies sync`, with --base if the copy differs from upstream.",
    ),
    "copy-deleted": Description(
        "Deleted copy",
        "The file is declared as a copy, and was deleted here.",
        "Leave it out in kfork.toml, or run `kfork codegen copies sync --restore`.",
    ),
    "copy-undeclared": Description(
        "Copy that is no longer declared",
        "kfork-copies.lock has this file, but kfork.toml does not declare it.",
        "Run `kfork codegen copies sync` to drop it from the lock.",
    ),
    "copy-found": Description(
        "Copy that is not declared",
        "The file is a copy of one in a required module, and kfork.toml does not declare it.",
        "Run `kfork codegen copies find --write`.",
    ),
    "copy-change-missed": Description(
        "Upstream change that a copy lacks",
        "The copy still has code that upstream has changed since, in or before the version that go.mod requires.",
        "Run `kfork codegen copies sync` if the copy's base is older than the change. Otherwise make it by hand.",
    ),
    "copy-change-differs": Description(
        "Upstream change that a copy has in another form",
        "Upstream changed this place, and the copy has neither the older form nor all of the newer one.",
        "Compare the two. Nothing is needed if it is a local edit.",
    ),
    "copy-predates-source": Description(
        "File that upstream seems to have copied",
        "The file shares its text with one in a required module, but has an older copyright of another holder.",
        "Nothing is needed. If it is a copy after all, declare it in kfork.toml.",
    ),
    "copy-base-doubtful": Description(
        "Base that fits its copy badly",
        "The copy has little in common with its base, or another version is clearly closer to it.",
        "Check where the copy came from, and name that with `kfork codegen copies sync --base`.",
    ),
    "copy-not-searched": Description(
        "Module or file that was not searched for copies",
        "A module could not be downloaded, or a file could not be read, so a copy may have been overlooked.",
        "Check GOPROXY, or correct the file.",
    ),
    "copy-version-unavailable": Description(
        "Earlier version that could not be had",
        "Earlier versions of a module could not be listed or downloaded, so copies were not compared with them.",
        "Check GOPROXY, or name the copy's base with `kfork codegen copies sync --base`.",
    ),
    "copy-part-unmatched": Description(
        "Part of a copy that upstream lacks",
        "The copy's `only` or `omit` has a name that upstream's file does not declare.",
        "Correct or remove the name in kfork.toml.",
    ),
    "copy-needs-file": Description(
        "Copy that needs more of upstream",
        "The copy uses a name that upstream's package declares and its own package does not.",
        "Copy the declaration too, or qualify the name if it is exported.",
    ),
    "source-gone": Description(
        "Copy whose source is gone",
        "Upstream no longer has the file or the function from which this was copied.",
        "Point kfork.toml at its new place, or leave it out there.",
    ),
    "transform-unmatched": Description(
        "Transform that finds nothing",
        "A transform of this copy matches nothing in upstream's files, so the copy was not compared.",
        "Correct the transform in kfork.toml.",
    ),
    # kfork rebase lint.
    "tag-missing": Description(
        "Commit with no tag",
        "The subject has no tag that says what a rebase should do with the commit.",
        "Start the subject with a tag, such as `UPSTREAM: <carry>:`.",
    ),
    "tag-unknown": Description(
        "Commit with an unknown tag",
        "The subject has a tag that kfork does not know.",
        "Correct the tag, or add it to [rebase.tags] in kfork.toml.",
    ),
    "drop-misplaced": Description(
        "Misplaced drop tag",
        "The subject mentions `<drop>`, but not as its tag, so a rebase would carry the commit.",
        "Make `<drop>` the tag, or reword the subject.",
    ),
    "title-missing": Description(
        "Commit with no title", "The subject has a tag and nothing else.", "Say after the tag what the commit does."
    ),
    "range-empty": Description(
        "Empty range of commits",
        "The range has no commit but merges, so nothing was checked.",
        "Check that the range's ends are the right way round.",
    ),
    # kfork rebase audit.
    "hunk-lost": Description(
        "Lost hunk",
        "Neither the new series nor upstream has this hunk of the old series.",
        "Restore the hunk, or accept the loss with an override in kfork.toml that drops the patch.",
    ),
    "path-lost": Description(
        "Lost file or folder",
        "A file or folder that the old series changed is gone.",
        "Restore the changes, or accept the loss with an override in kfork.toml that drops the patch.",
    ),
    "hunk-changed": Description(
        "Reworked hunk",
        "The new series has this hunk only in a similar form, or in another file.",
        "Check that it still does the same.",
    ),
    "upstream-undone": Description(
        "Upstream change that is undone",
        "The new series removes what upstream added between the bases, or brings back what it removed.",
        "Restore upstream's change, unless the fork means to undo it.",
    ),
    "conflict-markers": Description(
        "Conflict that was committed unresolved",
        "A file of the new series has conflict markers that neither side had.",
        "Resolve the conflict, and commit the file.",
    ),
    "dead-replace": Description(
        "Replace directive that no longer fits",
        "A `replace` in go.mod no longer applies, or holds a module too low.",
        "Update or remove the directive.",
    ),
    "derived-unchecked": Description(
        "Derived files that were not compared",
        "Vendored files, go.sum or kfork-copies.lock differ between the series, and their lines are not compared.",
        "Generate them again, and check that no edit by hand is lost.",
    ),
    # kfork patches check.
    "patch-unreadable": Description(
        "Unreadable patch", "The file is no patch, or is damaged.", "Restore the file, or export the series again."
    ),
    "patch-missing": Description(
        "Missing patch",
        "The manifest or the `series` file lists a patch that is not in the folder.",
        "Restore the file, or export the series again.",
    ),
    "patch-unlisted": Description(
        "Unlisted patch",
        "The manifest does not list this patch, so its place in the series is not known.",
        "Commit the change to the fork, and run `kfork patches export`.",
    ),
    "patch-edited": Description(
        "Edited patch",
        "The file was changed after the export.",
        "Commit the change to the fork, and run `kfork patches export`.",
    ),
    "patch-fails": Description(
        "Patch that does not apply",
        "The patch does not apply on the base of the series.",
        "Run `kfork patches apply`, resolve the conflict, and export again.",
    ),
    "patch-doubtful": Description(
        "Doubtful patch",
        "The patch applies, but something in it suggests that it is not as its author wrote it.",
        "Compare the patch with its source.",
    ),
    "patch-left-out": Description(
        "File that is not applied",
        "The file is in the folder of patches, but is not part of the series.",
        "If it should be applied, add it to the series.",
    ),
    "tree-differs": Description(
        "Patches that give another tree",
        "The patches do not give the tree that was exported.",
        "Run `kfork patches export` again.",
    ),
    "export-stale": Description(
        "Stale export",
        "The patches do not give the tree of the branch.",
        "Run `kfork patches export`, and commit the result.",
    ),
}
