"""The steps of `kfork codegen verify`: copy the project, run the generators, compare, and report or write back."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...core.config import FILE_NAME, Generator, Settings, project_root, project_settings
from ...core.findings import Checked, Finding
from ...core.progress import Progress
from . import messages
from .compare import OutdatedFile, compare
from .generators import GeneratorRunner
from .temporary_copy import TemporaryCopy, matches_any, temporary_copy
from .write_back import may_be_hand_written, require_writable, write_back


def verify(
    here: Path, names: Sequence[str], *, write: bool, progress: Progress, project: Settings | None = None
) -> Checked:
    """Run the named generators, or all, and report outdated files with paths relative to the absolute folder `here`."""
    root = project_root(here)
    settings = (project or project_settings(root)).codegen
    generators = _select_generators(settings.generator, names)
    skipped_outputs = [glob for other in settings.generator if other not in generators for glob in other.outputs]
    with temporary_copy(root, settings.include_ignored) as copy:
        runner = GeneratorRunner(copy, skipped_outputs)
        for generator in generators:
            progress(f"Generating: {generator.name}")
            if failure := runner.run(generator):
                path = os.path.relpath(root / FILE_NAME, here)
                details = {"generator": generator.name}
                return Checked([Finding(failure.rule, "error", path, 1, str(failure.note), details)])
        compared = _files_to_compare(sorted(runner.touched), generators, copy)
        outdated = [file for name in compared if (file := compare(name, runner.touched[name], copy))]
        if write:
            for file in outdated:
                require_writable(file.name, copy)
        result = Checked(files=len(compared))
        # Orphans go first, because a file may have to make way for a folder.
        for file in sorted(outdated, key=lambda file: file.generated is not None):
            path = os.path.relpath(copy.original / file.name, here.resolve())
            result.diffs[path] = file.diff(path)
            result.findings.append(_report_or_write(file, path, copy, write=write))
    result.findings.sort(key=lambda finding: finding.path)
    return result


def _select_generators(declared: Sequence[Generator], names: Sequence[str]) -> list[Generator]:
    """Return the named generators, or all if none is named, in the order of kfork.toml."""
    known = [generator.name for generator in declared]
    if not known:
        raise messages.NO_GENERATORS()
    for name in names:
        if name not in known:
            raise messages.UNKNOWN_GENERATOR(name=name, known=known)
    return [generator for generator in declared if not names or generator.name in names]


def _files_to_compare(touched: list[str], generators: Sequence[Generator], copy: TemporaryCopy) -> list[str]:
    """Return the touched files without those that git ignores.

    An ignored file still counts if it is a declared output and the project has it, which a clean checkout does not.
    """
    outputs = [glob for generator in generators for glob in generator.outputs]
    ignored = copy.ignored(touched)
    return [
        name
        for name in touched
        if name not in ignored or (matches_any(name, outputs) and (copy.original / name).exists())
    ]


def _report_or_write(file: OutdatedFile, path: str, copy: TemporaryCopy, *, write: bool) -> Finding:
    """Return the finding for an outdated file. With `write`, first bring the file up to date if that is safe."""
    details = {"generator": file.generator}
    if not write:
        note = file.describe()
    elif may_be_hand_written(file, copy):
        note = messages.ORPHAN_KEPT(difference=file.describe())
    else:
        return Finding("generated-written", "note", path, 1, str(write_back(file, copy)), details)
    return Finding(file.rule, "error", path, file.first_changed_line(), str(note), details)
