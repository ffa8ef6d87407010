"""`kfork check` as a function. A check that can't run stops no other."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from .. import codegen
from ..core.config import FILE_NAME, Settings, project_root, project_settings
from ..core.errors import KforkError
from ..core.findings import Checked, Finding
from ..core.git import Repository

# Each with what switches it on.
CHECKS = {
    "series": "check.series",
    "patches": "patches.dir",
    "constraints": "check.constraints",
    "generated": "[[codegen.generator]]",
    "copies": "[[codegen.copy]]",
    "lifecycle": "lifecycle.target",
}


class Ran(NamedTuple):
    name: str
    outcome: Literal["passed", "failed", "could-not-run", "not-configured", "skipped"]
    result: Checked


def check(
    folder: Path,
    names: Sequence[str] = (),
    *,
    skip: Sequence[str] = (),
    base: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> list[Ran]:
    """The whole project, from any of its folders. `base` is where the series starts, as for a pull request."""
    if unknown := [name for name in (*names, *skip) if name not in CHECKS]:
        raise KforkError(f"there is no check called `{unknown[0]}`", f"They are: {', '.join(CHECKS)}.")
    root = project_root(folder)
    configured = _configured(folder, root, project_settings(root), base, progress)
    if absent := [name for name in names if name not in configured]:
        raise KforkError(f"the check `{absent[0]}` is not configured", f"Add {CHECKS[absent[0]]} to {FILE_NAME}.")
    chosen = [name for name in configured if name not in skip and (name in names or not names)]
    if not chosen:
        raise KforkError("there is nothing to check", f"Run `kfork init`, or switch a check on in {FILE_NAME}.")
    return [
        _run(name, configured[name], os.path.relpath(root / FILE_NAME, folder))
        if name in chosen
        else Ran(name, "skipped" if name in configured else "not-configured", Checked())
        for name in CHECKS
    ]


def _configured(
    here: Path, root: Path, settings: Settings, base: str | None, progress: Callable[[str], None]
) -> dict[str, Callable[[], Checked]]:
    """Each imports its own package, so that a project pays only for what it uses."""
    top = os.path.relpath(root, here)

    def patches() -> Checked:
        from ..rebase.patchfiles.commands import check_patches

        return check_patches(here, Path(top, settings.patches.dir or ""))

    def apis() -> Checked:
        from .. import lifecycle

        target = settings.lifecycle.target or ""
        result = lifecycle.scan(here, [top], version=target)
        result.findings += _lagging_target(root, target, os.path.relpath(root / FILE_NAME, here))
        return result

    checks: dict[str, tuple[object, Callable[[], Checked]]] = {
        "series": (base or settings.check.series, lambda: _series(here, settings, base)),
        "patches": (settings.patches.dir, patches),
        "constraints": (settings.check.constraints, lambda: codegen.check_constraints(here, [top])),
        "generated": (settings.codegen.generator, lambda: codegen.verify_generated(here, progress=progress)),
        "copies": (settings.codegen.copy, lambda: codegen.check_copies(here)),
        "lifecycle": (settings.lifecycle.target, apis),
    }
    return {name: run for name, (is_on, run) in checks.items() if is_on}


def _series(here: Path, settings: Settings, base: str | None) -> Checked:
    from ..rebase import lint
    from ..rebase.series.old_base import base_of_series, newest_release
    from ..rebase.series.subject_tags import TagReader

    with Repository(here) as repo:
        repo.require_full_history()
        tip, reader = repo.resolve("HEAD", "the series"), TagReader(settings.rebase)
        tag = newest_release(repo, tip, reader)
        release = base_of_series(repo, tip, tag, reader) or tag
    configured = settings.check.series if isinstance(settings.check.series, str) else release and release.name
    if not (base or configured):
        hint = "Fetch upstream's tags, give --base, or set check.series to the commit that the fork rests on."
        raise KforkError("neither a tag of upstream nor a tagged patch shows where the series starts", hint)
    # The pull request of a rebase brings upstream's commits too.
    upstream = [configured] if configured and base else []
    return Checked(lint(here, f"{base or configured}..HEAD", upstream=upstream).findings)


def _lagging_target(root: Path, target: str, settings_file: str) -> list[Finding]:
    """After a rebase, the old target would pass what the new release no longer serves."""
    from ..core.go.kubernetes_version import kubernetes_of
    from ..core.versions import require_version

    with suppress(KforkError), Repository(root) as repo:
        built_on = kubernetes_of(repo, repo.resolve("HEAD", "the project"))
        if built_on and require_version(built_on).minor > require_version(target).minor:
            said = f"lifecycle.target is {target}, but this is built on Kubernetes {built_on}. Raise it."
            return [Finding("target-behind", "warning", settings_file, None, said)]
    return []


def _run(name: str, run: Callable[[], Checked], settings_file: str) -> Ran:
    try:
        result = run()
    except (KforkError, OSError) as error:
        why = f"{error.cause}. {error.hint}" if isinstance(error, KforkError) else f"{error}."
        said = f"The check `{name}` could not run: {why}"
        return Ran(
            name,
            "could-not-run",
            Checked([Finding("check-failed", "error", settings_file, None, said, {"check": name})]),
        )
    result.findings = [replace(found, details={**found.details, "check": name}) for found in result.findings]
    return Ran(name, "failed" if any(found.severity == "error" for found in result.findings) else "passed", result)
