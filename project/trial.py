"""Trying a proposed kfork.toml with the checks that run none of the project's code, and summing up what fails."""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..core.config import FILE_NAME
from ..core.findings import Finding
from ..core.git import Repository
from ..core.notes import Note
from ..core.sources import own_files
from . import messages
from .checks import check
from .results import InitProblem

# `generated` runs the project's commands, and `copies` may download modules.
_NOT_TRIED = ("generated", "copies")
_OWN_STEPS = {
    ("constraints", "constraint-hides-code"): messages.FIX_CONSTRAINTS,
    ("lifecycle", "unreadable"): messages.WAIVE_UNREADABLE,
}
_USUAL_STEPS = {
    "series": messages.TAG_COMMITS,
    "patches": messages.EXPORT_PATCHES,
    "constraints": messages.EXCLUDE_FROM_CONSTRAINTS,
    "lifecycle": messages.WAIVE_APIS,
}


def try_written(root: Path, folder: Path) -> tuple[InitProblem, ...]:
    """Return what fails with the kfork.toml at `root`, with paths relative to `folder`."""
    return _problems(root, os.path.relpath(folder.resolve(), root))


def try_unwritten(repo: Repository, root: Path, folder: Path, text: str) -> tuple[InitProblem, ...]:
    """Return what would fail if `text` were the kfork.toml at `root`. Nothing there changes."""
    return _problems(_copy_with_settings(repo, root, text), os.path.relpath(folder.resolve(), root))


def _copy_with_settings(repo: Repository, root: Path, text: str) -> Path:
    """Copy the files that checks read into the scratch folder, since their settings must lie beside those."""
    copy = repo.scratch.resolve() / "trial" / root.name
    copy.mkdir(parents=True)
    for path in own_files(root, lambda _: None):
        source = Path(path)
        destination = copy / source.relative_to(root)
        if destination == copy / FILE_NAME:
            continue
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            if source.is_symlink():
                destination.symlink_to(os.path.realpath(source))
            else:
                shutil.copyfile(source, destination)
        except OSError:
            # The check then meets the same failure as in the original, and reports it.
            destination.unlink(missing_ok=True)
            destination.symlink_to(source)
    (copy / FILE_NAME).write_bytes(text.encode())
    # The checks only read the history and the index, so they can share the original's.
    (copy / ".git").write_bytes(b"gitdir: " + repo.git.run("rev-parse", "--absolute-git-dir"))
    return copy


def _problems(root: Path, inside: str) -> tuple[InitProblem, ...]:
    """Run the checks, and group their errors by rule. Paths are made relative to the folder `inside` the root."""
    causes: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for run in check(root, skip=_NOT_TRIED):
        for finding in run.result.findings:
            if finding.severity == "error":
                causes[run.name, finding.rule].append(finding)
    problems: list[InitProblem] = []
    for (name, rule), errors in causes.items():
        paths = list(dict.fromkeys(error.path for error in errors))
        steps = _next_steps(root, inside, name, rule, paths)
        if "commit" not in errors[0].details:
            paths = [os.path.relpath(root / path, root / inside) for path in paths]
        problems.append(InitProblem(name, rule, len(errors), tuple(paths), errors[0].message, steps))
    return tuple(problems)


def _next_steps(root: Path, inside: str, name: str, rule: str, paths: Sequence[str]) -> tuple[Note, ...]:
    """Return what a person can do about one rule's errors in these files."""
    if rule == "check-failed":
        return ()
    # The commands that fix work on the folder that they are given, which must be the whole project.
    way_to_root = os.path.relpath(root, root / inside)
    steps = [_OWN_STEPS.get((name, rule), _USUAL_STEPS[name])(root=way_to_root)]
    if name == "lifecycle" and rule != "unreadable":
        from .. import lifecycle

        if fixes := lifecycle.scan(root, [f"./{path}" for path in paths], fix=True, dry_run=True).diffs:
            steps.insert(0, messages.FIX_APIS(root=way_to_root, files=len(fixes)))
    return (*steps, messages.ADOPT_GRADUALLY())
