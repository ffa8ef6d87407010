"""The patches commands as functions. `folder` is any folder of the repository, and `patches` is relative to it."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.config import RebaseSettings, load_settings, project_root, project_settings
from ...core.errors import KforkError, Refusal
from ...core.findings import Checked, Finding, Severity
from ...core.git import Repository
from ...core.notes import Note
from ...core.progress import Progress, quiet
from ...core.text import listing, short
from ..ends import Ends, named, resolve_ends
from ..engine import RebaseResult, exec_commands
from ..engine import dry_run as try_plan
from ..model import ForkBase, Patch, Plan, Ref
from ..operation import Request, settings_for, start_rebase
from ..planning.planner import make_plan
from .export import Export, Exported
from .folder import Folder, import_patches, read_folder
from .linear import straighten, without
from .manifest import FILE_NAME, Tracked, load


class Story(NamedTuple):
    folder: Path
    patch: Tracked


def export_patches(
    folder: Path, patches: Path, *, old_base: str, branch: str = "HEAD", force: bool = False, dry_run: bool = False
) -> Exported:
    with Repository(folder) as repo:
        base, tip = named(repo, old_base, "--from"), resolve_ends(repo, old_base, None, branch).branch
        if not repo.history.is_ancestor(base.commit, tip.commit):
            raise KforkError(f"{tip.name} does not contain {base.name}", "Give --from the commit that it rests on.")
        if (folder / patches).exists() and not (folder / patches).is_dir():
            raise KforkError(f"{patches} is not a folder", "Name a folder for the patch files.")
        settings, notes = load_settings(repo, tip.commit).rebase, list[str]()
        series = straighten(repo, base.commit, tip.commit, settings, notes)
        series = without(repo, series, base.commit, _own_files(repo, folder / patches))
        if not series:
            raise KforkError(f"{base.name}..{tip.name} holds no patches", "Check that --branch is the fork's branch.")
        export = Export(repo, read_folder(folder / patches), base, series, settings)
        if not force:
            export.require_nothing_lost()
        exported = export.describe(notes)
        if not dry_run:
            export.write(exported)
        return exported


def apply_patches(
    folder: Path,
    patches: Path,
    *,
    onto: str,
    to: str,
    old_base: str | None = None,
    dry_run: bool = False,
    regenerate: bool = True,
    worktree: Path | None = None,
    recorded: bool = True,
    command: str | Sequence[str] | None = None,
    progress: Progress = quiet,
) -> RebaseResult:
    """On their own base the patches come back as they are. On another, this is a rebase."""
    stored = _existing(folder, patches)
    if problem := next(_problems(stored), None):
        raise KforkError(
            f"{patches / problem[1]}: {problem[2]}", f"`kfork patches check {patches}` lists all problems."
        )
    with Repository(folder) as repo:
        new_base = named(repo, onto, "--onto")
        known = _base(repo, stored, old_base)
        base = known or new_base
        commits, misfit = import_patches(repo, stored.patches, base.commit)
        if misfit and known:
            hint = "Give --from the commit that the patches were made on, or correct the file."
            raise KforkError(f"{patches / misfit.file} does not apply on its base, {base.name}: {misfit.why}", hint)
        if misfit:
            hint = "Give --from the commit that the patches were made on, and they are merged three ways."
            raise Refusal(f"{patches / misfit.file} does not apply on {base.name}: {misfit.why}", hint)
        ends = Ends(base, Ref(f"{patches}/", commits[-1]), new_base)
        edited = [f"Edited since the export: {listing(files)}."] if (files := _edited(stored)) else []
        if known is None:
            edited.append("With no manifest or --from, the patches are taken as they are, and none is dropped.")
        is_whole = base.commit == new_base.commit

        def planner(settings: RebaseSettings, notes: list[Note]) -> Plan:
            if is_whole:
                return _as_they_are(repo, ends, commits, [*notes, *(Note("uncoded", text) for text in edited)])
            repo.require_full_history()
            return make_plan(repo, ends, settings, [*notes, *(Note("uncoded", text) for text in edited)])

        if dry_run:
            settings, notes = settings_for(repo, ends.branch)
            return try_plan(repo, planner(settings, notes), settings, recorded=recorded)
        request = Request(
            ends,
            to,
            regenerate,
            # A sign-off would change the messages.
            signoff=False if is_whole else None,
            worktree=worktree and folder / worktree,
            recorded=recorded,
            commands=exec_commands(command),
            configured_steps=not is_whole,
        )
        return start_rebase(repo, request, planner, folder, progress)


def _as_they_are(repo: Repository, ends: Ends, commits: list[str], notes: list[Note]) -> Plan:
    return Plan(
        branch=ends.branch,
        onto=ends.onto,
        fork=ForkBase(ends.onto, ends.onto.commit),
        upstream_range=(ends.onto.commit, f"^{ends.onto.commit}"),
        patches=tuple(Patch(commit, repo.objects.commit(commit).subject, forced=True) for commit in commits),
        typed_notes=tuple(notes),
    )


def check_patches(folder: Path, patches: Path, *, old_base: str | None = None, branch: str | None = None) -> Checked:
    """Whether the files apply on their base, are as exported and, with `branch`, give that branch's tree."""
    stored = _existing(folder, patches)
    findings: list[Finding] = []

    def add(rule: str, file: str, message: str, severity: Severity = "error") -> None:
        findings.append(Finding(rule, severity, os.path.relpath(folder / patches / file, folder), 1, message))

    for rule, file, message in _problems(stored):
        add(rule, file, f"{message[0].upper()}{message[1:]}.")
    with Repository(folder) as repo:
        base = _base(repo, stored, old_base)
        if base is None:
            raise KforkError(f"{patches} has no {FILE_NAME} to name its base", "Name the base with --from.")
        tip = branch and repo.resolve(branch, "--branch")
        if not findings:
            commits, misfit = import_patches(repo, stored.patches, base.commit)
            for file in _edited(stored):
                add("patch-edited", file, "It was edited since the export. Apply the folder, and export it again.")
            tree = repo.objects.commit(commits[-1] if commits else base.commit).tree
            listed = stored.manifest if stored.manifest and stored.manifest.base.commit == base.commit else None
            if misfit:
                add("patch-fails", misfit.file, f"It does not apply on {base.name}: {misfit.why}.")
            elif listed and listed.tree != tree and not findings:
                add("tree-differs", FILE_NAME, "The patches do not give the tree that was exported.")
            is_own = _own_files(repo, folder / patches)
            if tip and not misfit and (differing := [p for p in repo.diffs.between(tree, tip) if not is_own(p)]):
                add(
                    "export-stale",
                    stored.patches[-1].file,
                    f"{branch} differs from the patches in {listing(differing)}.",
                )
    return Checked(findings, len(stored.patches))


def patch_log(folder: Path, patch: str, *, patches: Path | None = None) -> Story:
    """`patch` is a patch's file, its id, or words of its subject."""
    path = folder / patch
    if patches is None and patch.endswith(".patch") and path.is_file():
        patches = path.parent
    places = [folder / patches] if patches else _manifest_folders(folder)
    stories = [Story(place, p) for place in places if (m := load(place)) for p in (*m.patches, *m.retired)]
    if not stories:
        raise KforkError(f"found no {FILE_NAME}", "Name the folder of an export with --dir.")
    for fits in (
        [s for s in stories if patch in (s.patch.id, s.patch.subject) or path.name == s.patch.file],
        [s for s in stories if (s.patch.file or "").startswith(f"{patch:0>4}-")],
        [s for s in stories if s.patch.id.startswith(patch) or patch.lower() in s.patch.subject.lower()],
    ):
        if len(fits) == 1:
            return fits[0]
        if fits:
            names = listing([f"{story.patch.id} ({story.patch.subject})" for story in fits])
            raise KforkError(f"`{patch}` fits several patches: {names}", "Give one of those ids, or --dir.")
    raise KforkError(f"`{patch}` fits no patch", "Give a patch's file, number or id, or words of its subject.")


def _own_files(repo: Repository, place: Path) -> Callable[[str], bool]:
    """Tells the paths of the repository that are the folder's patches or manifest."""
    inside = Path(os.path.relpath(place.resolve(), repo.root)) if repo.root else None
    return lambda path: path.endswith((".patch", FILE_NAME)) and Path(path).parent == inside


def _manifest_folders(folder: Path) -> list[Path]:
    root = project_root(folder)
    if (folder / FILE_NAME).exists():
        return [folder]
    if configured := project_settings(root).patches.dir:
        return [root / configured]
    return [path.parent for pattern in ("", "*/", "*/*/") for path in sorted(root.glob(pattern + FILE_NAME))]


def _existing(folder: Path, patches: Path) -> Folder:
    stored = read_folder(folder / patches)
    if not (stored.patches or stored.unreadable or stored.missing):
        raise KforkError(f"{patches} holds no .patch files", "Name the folder that `kfork patches export` wrote.")
    return stored


def _problems(stored: Folder) -> Iterator[tuple[str, str, str]]:
    for file, why in stored.unreadable.items():
        yield "patch-unreadable", file, f"this is not a `git format-patch` file: {why}"
    for file in stored.missing:
        yield "patch-missing", file, f"{FILE_NAME} lists this file, but it is not there"
    for file in stored.unlisted:
        yield "patch-unlisted", file, f"{FILE_NAME} does not list this file, so its place in the series is not known"


def _edited(stored: Folder) -> list[str]:
    digests = {patch.file: patch.digest for patch in stored.manifest.patches} if stored.manifest else {}
    return list(dict.fromkeys(p.file for p in stored.patches if digests.get(p.file) and not p.fits(digests[p.file])))


def _base(repo: Repository, stored: Folder, given: str | None) -> Ref | None:
    if given is not None:
        return named(repo, given, "--from")
    if stored.manifest is None:
        return None
    base = stored.manifest.base
    if repo.find(base.commit) is None:
        raise KforkError(
            f"the base of the patches, {base.name} ({short(base.commit)}), is not in this repository",
            "Fetch it from upstream, or name another with --from.",
        )
    return Ref(base.name, base.commit)
