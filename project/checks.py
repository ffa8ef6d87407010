"""`kfork check` as a function: running every check that kfork.toml enables.

Each check imports its own package when it runs, so that a project pays only for the checks that it uses.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .. import codegen
from ..core.baseline import Baseline, open_baseline
from ..core.config import FILE_NAME, Settings, project_root, project_settings
from ..core.errors import KforkError
from ..core.findings import Checked, Finding
from ..core.git import Repository
from ..core.go.kubernetes_version import kubernetes_of
from ..core.progress import Progress, quiet
from ..core.versions import require_version
from . import messages
from .results import CheckRun


class _Check(NamedTuple):
    """One check, as it applies to a project."""

    # The setting of kfork.toml that enables it.
    setting: str
    is_enabled: bool
    run: Callable[[], Checked]
    # Runs it, and leaves out what the baseline has too.
    run_since: Callable[[Baseline], Checked]


def check(
    folder: Path,
    names: Sequence[str] = (),
    *,
    skip: Sequence[str] = (),
    base: str | None = None,
    new_since: str | None = None,
    progress: Progress = quiet,
) -> list[CheckRun]:
    """Run the checks that kfork.toml enables on the whole project that holds `folder`.

    The checks are series, patches, constraints, generated, copies and lifecycle. `names` selects some of them, and
    `skip` leaves some out. `base` enables the series check, and limits it to the commits above that ref, as for a pull
    request. `new_since` leaves out the findings that the merge base of that ref and HEAD has too, and enables nothing.
    `progress` is called with a line of text as each generator starts, and if there is no kfork.toml.

    The result has an entry for each of the six, in that order, with paths relative to `folder`. A check that can't run
    is reported there, and does not stop the others. Raises KforkError if kfork.toml is invalid, a name is unknown, a
    selected check is not configured, no check is left to run, or `new_since` has no merge base with HEAD.
    """
    project = _ProjectChecks(folder, base, progress)
    checks = project.checks()
    selected = _select_checks(checks, names, skip)
    if not names and not (project_root(folder) / FILE_NAME).exists():
        progress(str(messages.NO_SETTINGS()))
    runs: list[CheckRun] = []
    with nullcontext() if new_since is None else open_baseline(folder, new_since, progress) as baseline:
        for name, entry in checks.items():
            if name in selected:
                runs.append(_run_check(name, entry, project.settings_path, baseline))
            else:
                runs.append(CheckRun(name, "skipped" if entry.is_enabled else "not-configured", Checked()))
    return runs


def _select_checks(checks: dict[str, _Check], names: Sequence[str], skip: Sequence[str]) -> set[str]:
    """Return the names of the checks to run: `names`, or else all that are enabled, without those in `skip`."""
    for name in (*names, *skip):
        if name not in checks:
            raise messages.UNKNOWN_CHECK(name=name, known=list(checks))
    for name in names:
        if not checks[name].is_enabled:
            raise messages.CHECK_NOT_CONFIGURED(name=name, setting=checks[name].setting)
    enabled = [name for name, entry in checks.items() if entry.is_enabled]
    selected = set(names or enabled) - set(skip)
    if not selected:
        raise messages.NOTHING_TO_CHECK()
    return selected


def _run_check(name: str, entry: _Check, settings_path: str, baseline: Baseline | None) -> CheckRun:
    """Run one check, and label its findings with its name. If it can't run, report that against kfork.toml."""
    try:
        result = entry.run_since(baseline) if baseline else entry.run()
    except KforkError as error:
        note = messages.CHECK_FAILED(name=name, cause=error.cause, hint=error.hint)
    except OSError as error:
        note = messages.CHECK_OS_ERROR(name=name, error=error)
    else:
        result.findings = [replace(finding, details={**finding.details, "check": name}) for finding in result.findings]
        has_errors = any(finding.severity == "error" for finding in result.findings)
        return CheckRun(name, "failed" if has_errors else "passed", result)
    failure = Finding("check-failed", "error", settings_path, None, str(note), {"check": name})
    return CheckRun(name, "could-not-run", Checked([failure], new_since=baseline.summary() if baseline else None))


def _patch_settings(settings: Settings) -> object:
    return settings.patches.dir


def _constraint_settings(settings: Settings) -> object:
    return settings.check.constraints and settings.codegen.constraints


def _generator_settings(settings: Settings) -> object:
    return settings.codegen.generator and (settings.codegen.generator, settings.codegen.include_ignored)


def _copy_settings(settings: Settings) -> object:
    return settings.codegen.copy


def _lifecycle_settings(settings: Settings) -> object:
    return settings.lifecycle.target and settings.lifecycle


class _ProjectChecks:
    """Applies each package's check to the whole project that holds `folder`, with the settings of its kfork.toml."""

    def __init__(self, folder: Path, base: str | None, progress: Progress) -> None:
        self._here = Path(os.path.normpath(folder.absolute()))
        self._root = project_root(self._here)
        self._settings = project_settings(self._root)
        self._base = base
        self._progress = progress
        # Like the paths of all findings, these two are relative to `folder`.
        self._root_path = os.path.relpath(self._root, self._here)
        self.settings_path = os.path.relpath(self._root / FILE_NAME, self._here)

    def checks(self) -> dict[str, _Check]:
        """Return every check by name, in the order in which they run."""
        settings = self._settings
        has_series = bool(self._base or settings.check.series)
        return {
            "series": _Check("check.series", has_series, self._check_series, self._check_new_commits),
            "patches": _Check("patches.dir", bool(settings.patches.dir), self._check_patches, self._check_new_patches),
            "constraints": _Check(
                "check.constraints", settings.check.constraints, self._check_constraints, self._check_new_constraints
            ),
            "generated": self._file_check(
                "[[codegen.generator]]", _ProjectChecks._check_generated, _generator_settings
            ),
            "copies": self._file_check("[[codegen.copy]]", _ProjectChecks._check_copies, _copy_settings),
            "lifecycle": self._file_check("lifecycle.target", _ProjectChecks._check_lifecycle, _lifecycle_settings),
        }

    def _file_check(
        self, setting: str, run: "Callable[[_ProjectChecks], Checked]", reads: Callable[[Settings], object]
    ) -> _Check:
        """Describe a check that can run on any tree. `reads` gives its settings, or a false value if it is off."""

        def run_since(baseline: Baseline) -> Checked:
            return baseline.only_new(lambda here, _: run(self._at(here)), [self._root_path], reads)

        return _Check(setting, bool(reads(self._settings)), lambda: run(self), run_since)

    def _at(self, folder: Path) -> "_ProjectChecks":
        """Return the checks of the project that holds another folder."""
        return _ProjectChecks(folder, self._base, self._progress)

    def _check_new_commits(self, baseline: Baseline) -> Checked:
        """Check the series, and leave out the findings about commits that the baseline contains."""
        found = self._check_series().findings
        commits = {None, *baseline.new_commits()}
        new = [finding for finding in found if finding.details["commit"] in commits]
        return Checked(new, new_since=baseline.summary(left_out=len(found) - len(new)))

    def _check_new_patches(self, baseline: Baseline) -> Checked:
        # The check stops at the first patch that fails, so an old finding could hide what a change does to a later one.
        folder = str(Path(self._root_path, self._settings.patches.dir or ""))
        if baseline.has_changed(folder):
            return replace(self._check_patches(), new_since=baseline.summary())
        return baseline.only_new(lambda here, _: self._at(here)._check_patches(), [folder], _patch_settings)

    def _check_new_constraints(self, baseline: Baseline) -> Checked:
        def run(here: Path, paths: Sequence[str]) -> Checked:
            # A file has one finding however many of its templates are at fault, so only the diff shows one more.
            return codegen.check_constraints(here, paths, fix=True, dry_run=True)

        return replace(baseline.only_new(run, [self._root_path], _constraint_settings), diffs={})

    def _check_series(self) -> Checked:
        from .. import rebase

        inferred = self._infer_series_start()
        configured = self._settings.check.series
        series_start = configured if isinstance(configured, str) else inferred
        start = self._base or series_start
        if not start:
            raise messages.SERIES_START_UNKNOWN()
        # The pull request of a rebase also brings upstream's commits, which need no tags.
        upstream = [series_start] if self._base and series_start else []
        return Checked(rebase.lint(self._here, f"{start}..HEAD", upstream=upstream).findings)

    def _infer_series_start(self) -> str | None:
        """Return the upstream commit or tag that the fork's patches are based on, if the history shows it."""
        from ..rebase.internal import TagReader, base_of_series, newest_release

        with Repository(self._here) as repo:
            repo.require_full_history()
            tip = repo.resolve("HEAD", "the series")
            reader = TagReader(self._settings.rebase)
            release = newest_release(repo, tip, reader)
            start = base_of_series(repo, tip, release, reader) or release
        return start.name if start else None

    def _check_patches(self) -> Checked:
        from ..rebase import check_patches

        return check_patches(self._here, Path(self._root_path, self._settings.patches.dir or ""))

    def _check_constraints(self) -> Checked:
        return codegen.check_constraints(self._here, [self._root_path])

    def _check_generated(self) -> Checked:
        return codegen.verify_generated(self._here, progress=self._progress)

    def _check_copies(self) -> Checked:
        return codegen.check_copies(self._here)

    def _check_lifecycle(self) -> Checked:
        from .. import lifecycle

        target = self._settings.lifecycle.target or ""
        result = lifecycle.scan(self._here, [self._root_path], version=target)
        result.findings += self._check_target(target)
        return result

    def _check_target(self, target: str) -> list[Finding]:
        """Warn if the project is built on a newer Kubernetes than `target`.

        That happens after a rebase, and the scan would then pass APIs that the new release does not serve.
        """
        # Without a repository or a commit, there is no release to compare with.
        with suppress(KforkError), Repository(self._root) as repo:
            built_on = kubernetes_of(repo, repo.resolve("HEAD", "the project"))
            if built_on and require_version(built_on).minor > require_version(target).minor:
                note = messages.TARGET_BEHIND(target=target, built_on=built_on)
                return [Finding("target-behind", "warning", self.settings_path, None, str(note))]
        return []
