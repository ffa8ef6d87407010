"""The `kfork patches` commands as functions.

In each, `folder` is any folder of the repository, and `patches` is the folder of patch files, relative to `folder`.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from ...core.config import RebaseSettings, load_settings
from ...core.findings import Checked, Finding
from ...core.git import Repository
from ...core.notes import Note
from ...core.progress import Progress, quiet
from ..ends import Ends, named, resolve_ends
from ..engine import RebaseResult, exec_commands
from ..engine import dry_run as dry_run_plan
from ..model import Doubt, ForkBase, Patch, Plan, Ref
from ..operation import Request, settings_for, start_rebase
from ..planning.planner import make_plan
from . import messages
from .check import check_series
from .export import Exporter
from .folder import LEFT_OUT_RULE, FileProblem, PatchFolder, read_folder
from .importing import find_base, import_patches, read_series
from .linearize import linearize, without_paths
from .log import find_export_folders, find_patch
from .manifest import FILE_NAME
from .merged_upstream import restore_merges
from .own_files import own_paths
from .results import ExportResult, PatchHistory


def export_patches(
    folder: Path, patches: Path, *, old_base: str, branch: str = "HEAD", force: bool = False, dry_run: bool = False
) -> ExportResult:
    """Write the commits of `old_base..branch` into `patches` as `git format-patch` files, with a manifest.

    `folder` is any folder of the repository, and `patches` is relative to it. The file of a patch that did not change
    stays as it is. The result says what happened to each file or, with `dry_run`, what would.

    Raises Refusal if a file that was edited by hand would be overwritten, unless `force` is set, and if the folder has
    patches that no export wrote. Raises KforkError if `branch` does not contain `old_base`, or has no patches.
    """
    path = folder / patches
    with Repository(folder) as repo:
        base = named(repo, old_base, "--from")
        tip = resolve_ends(repo, old_base, None, branch).branch
        if not repo.history.is_ancestor(base.commit, tip.commit):
            raise messages.BASE_NOT_CONTAINED(branch=tip.name, base=base.name)
        if path.exists() and not path.is_dir():
            raise messages.NOT_A_FOLDER(path=patches)
        settings = load_settings(repo, tip.commit).rebase
        series = linearize(repo, base.commit, tip.commit, settings)
        existing = read_folder(repo, path)
        # A fork may commit the export on its own branch, and the patches must not contain themselves.
        own = own_paths(repo, existing, (base.commit, *(patch.commit.tree for patch in series.patches)))
        series = without_paths(repo, series, base.commit, own)
        if not series.patches:
            raise messages.SERIES_EMPTY(base=base.name, branch=tip.name)
        exporter = Exporter(repo, existing, base, series, settings)
        exporter.refuse_foreign_patches()
        if not force:
            exporter.refuse_to_overwrite_edits()
        result = exporter.describe()
        if not dry_run:
            exporter.write(result.manifest)
        return result


def apply_patches(
    folder: Path,
    patches: Path,
    *,
    onto: str,
    to: str | None = None,
    old_base: str | None = None,
    dry_run: bool = False,
    regenerate: bool = True,
    worktree: Path | None = None,
    recorded: bool = True,
    command: str | Sequence[str] | None = None,
    build: bool | None = None,
    progress: Progress = quiet,
) -> RebaseResult:
    """Make a new branch `to` by applying the patch files in `patches` on the commit `onto`.

    `folder` is any folder of the repository, and `patches` is relative to it. `old_base` is the commit that the patches
    were made on, by default the manifest's. On that commit they come back exactly as they are. On any other this is a
    rebase, which may stop at a conflict and go on with `resume`. With `dry_run`, the result is a plan, nothing
    changes and `to` is not needed. The other arguments and the result are those of `apply`.

    Raises KforkError if the folder is damaged or does not apply on its own base. Raises Refusal if that base is not
    known and a patch does not apply on `onto` as it is.
    """
    with Repository(folder) as repo:
        series = read_series(repo, folder, patches)
        problem = next(series.problems(), None)
        if problem:
            raise messages.FOLDER_DAMAGED(path=patches / problem.file, problem=problem.note, folder=patches)
        ends, commits, notes, remarks = _import_series(repo, series, patches, onto, old_base)
        is_on_own_base = ends.old_base is not None and ends.old_base.commit == ends.onto.commit

        def planner(settings: RebaseSettings, settings_notes: list[Note]) -> Plan:
            if settings.strict and (doubt := next((one for one in remarks if one.rule == "patch-doubtful"), None)):
                raise messages.DOUBTFUL_AND_STRICT(path=patches / doubt.file, remark=doubt.note)
            if is_on_own_base:
                return _plan_unchanged(repo, ends, commits, [*settings_notes, *notes])
            repo.require_full_history()
            plan = make_plan(repo, ends, settings, [*settings_notes, *notes], known_as=series.origins(commits))
            return replace(plan, doubts=tuple(_doubts(series, commits)))

        if dry_run:
            settings, settings_notes = settings_for(repo, ends.branch)
            planned = planner(settings, settings_notes)
            build = (settings.build and not is_on_own_base) if build is None else build
            return dry_run_plan(repo, planned, settings, recorded=recorded, build=build, progress=progress)
        if to is None:
            raise messages.BRANCH_MISSING()
        request = Request(
            ends,
            to,
            regenerate=regenerate,
            # On its own base the series must come back exactly, so with no sign-off and no regeneration commit.
            signoff=False if is_on_own_base else None,
            configured_steps=not is_on_own_base,
            worktree=folder / worktree if worktree else None,
            recorded=recorded,
            commands=exec_commands(command),
            build=build,
        )
        return start_rebase(repo, request, planner, folder, progress)


def _import_series(
    repo: Repository, series: PatchFolder, name: Path, onto: str, old_base: str | None
) -> tuple[Ends, list[str], list[Note], list[FileProblem]]:
    """Commit the patches on their own base or, if that is not known, on `onto`. `name` is the folder as it was given.

    Return the ends of their rebase onto `onto`, the commits, what the user should know about the folder, and the
    remarks on its files that are among that.
    """
    new_base = named(repo, onto, "--onto")
    own_base = find_base(repo, series, old_base)
    base = own_base or new_base
    commits, failure, remarks = import_patches(
        repo, series.patches, base.commit, fuzzy=bool(series.series_file), is_own_base=own_base is not None
    )
    if failure and own_base:
        raise messages.FAILS_ON_OWN_BASE(path=name / failure.file, base=base.name, reason=failure.error)
    if failure:
        raise messages.FAILS_ON_NEW_BASE(path=name / failure.file, base=base.name, reason=failure.error)
    remarks = [*series.remarks, *remarks]
    notes = [_as_note(remark, name) for remark in remarks]
    if edited := series.edited_files():
        notes.append(messages.EDITED_SINCE_EXPORT(files=edited))
    if own_base is None:
        notes.append(messages.APPLIED_WITHOUT_BASE())
    commits, tip = restore_merges(repo, series, commits, base.commit, new_base.commit)
    return Ends(base, Ref(f"{name}/", tip), new_base), commits, notes, remarks


def _doubts(series: PatchFolder, commits: list[str]) -> Iterator[Doubt]:
    """Yield what the export knew against dropping patches from the folder."""
    for file in series.manifest.unlike_a_rebase if series.manifest else ():
        yield Doubt(file.path, file.lines, file.more_lines)
    for commit, entry in series.entries(commits).items():
        yield from (Doubt(path, patch=commit) for path in entry.entangled)


def _as_note(remark: FileProblem, patches: Path) -> Note:
    if remark.rule == LEFT_OUT_RULE:
        return messages.FILE_LEFT_OUT(path=patches / remark.file, reason=remark.note, reason_code=remark.note.code)
    return messages.FILE_REMARK(path=patches / remark.file, remark=remark.note)


def _plan_unchanged(repo: Repository, ends: Ends, commits: list[str], notes: list[Note]) -> Plan:
    """Return the plan that picks every commit on its own base. Each is forced, so that no rule drops or folds it."""
    return Plan(
        branch=ends.branch,
        onto=ends.onto,
        fork=ForkBase(ends.onto, ends.onto.commit),
        upstream_range=(ends.onto.commit, f"^{ends.onto.commit}"),
        patches=tuple(Patch(commit, repo.objects.commit(commit).subject, forced=True) for commit in commits),
        typed_notes=tuple(notes),
    )


def check_patches(folder: Path, patches: Path, *, old_base: str | None = None, branch: str | None = None) -> Checked:
    """Check that the patch files in `patches` are complete, are as they were exported, and apply on their base.

    `folder` is any folder of the repository, and `patches` and the findings' paths are relative to it. `old_base`
    replaces the manifest's base. With `branch`, the patches must also give that branch's tree.

    Raises KforkError if there are no patch files, or if their base is not known or not in the repository.
    """
    with Repository(folder) as repo:
        series = read_series(repo, folder, patches)
        base = find_base(repo, series, old_base)
        if base is None:
            raise messages.BASE_UNKNOWN(folder=patches, manifest=FILE_NAME)
        tip = Ref(branch, repo.resolve(branch, "--branch")) if branch else None
        # An incomplete series is not applied, because each later failure would only repeat that problem.
        problems = list(series.problems()) or check_series(repo, series, base, tip)
    findings = [_as_finding(problem, series.path, folder) for problem in (*problems, *series.remarks)]
    return Checked(findings, len(series.patches))


def _as_finding(problem: FileProblem, patches: Path, folder: Path) -> Finding:
    return Finding(
        problem.rule, problem.severity, os.path.relpath(patches / problem.file, folder), 1, str(problem.note)
    )


def patch_log(folder: Path, patch: str, *, patches: Path | None = None) -> PatchHistory:
    """Return what each export recorded about one patch, which may since have left the series.

    `folder` is any folder of the repository. `patch` is the patch's file, number or id, or words of its subject.
    `patches` is the export's folder, relative to `folder`. By default it is the file's, or is searched for.

    Raises KforkError if no manifest is found, or unless exactly one patch matches.
    """
    if patches is not None:
        exports = [folder / patches]
    elif patch.endswith(".patch") and (folder / patch).is_file():
        exports = [(folder / patch).parent]
    else:
        exports = find_export_folders(folder)
    return find_patch(exports, patch)
