"""One run of `copies find`: gathering the project's copies, reporting on each, and declaring the new ones."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ....core.config import FILE_NAME, Settings, project_root, project_settings
from ....core.files import write_atomically
from ....core.findings import Finding
from ....core.progress import Progress
from ...results import FoundCopies, FoundCopy
from ..comparing.doubts import doubts
from ..comparing.missed import missed_changes
from ..lock import FILE_NAME as LOCK_NAME
from ..lock import read_lock, write_lock
from ..merging import changed_lines
from ..packages import Packages
from .adopting import Adoption, adopt_declared, adopt_new
from .declaring import append_declarations, declaration_text
from .globbing import Globber
from .survey import Survey


def find(
    here: Path,
    paths: Sequence[str],
    *,
    write: bool,
    progress: Progress,
    settings: Settings | None = None,
    modules: Callable[[str], bool] = lambda _: True,
) -> FoundCopies:
    """Find the copies at `paths`, which are relative to the absolute folder `here`, or else all in the project.

    Only the modules that `modules` accepts are read. `settings` are used in place of the project's kfork.toml.
    """
    root = project_root(here)
    declared = (settings or project_settings(root)).codegen.copy
    lock = read_lock(root)
    packages = Packages(root)

    def shown(name: str) -> str:
        return os.path.relpath(root / name, here)

    survey = Survey(root, [os.path.normpath(here / path) for path in paths], modules, progress)
    known = [adopt_declared(file, lock.get(file.name), packages) for file in survey.declared_copies(declared, lock)]
    undeclared = survey.undeclared_copies(declared)
    new = [adopt_new(file, undeclared, packages) for file in undeclared]
    releases = {each.file.name: (each.release, each.file.history.required) for each in new if each.release}
    declarations = Globber(releases, declared, packages).shorten([each.copy for each in new])

    adoptions = sorted([*known, *new], key=lambda each: each.file.name)
    findings = [finding for each in adoptions for finding in _findings(each, shown(each.file.name), packages)]
    findings += [replace(finding, path=shown(finding.path)) for finding in survey.problems()]
    written: list[str] = []
    if write:
        config = root / FILE_NAME
        stored = config.read_bytes() if config.exists() else b""
        content = append_declarations(stored, declarations) if declarations else stored
        bases = lock | {each.file.name: each.base for each in adoptions}
        # The lock comes first. After a kill in between, the copies are still undeclared, and are found again.
        if bases != lock:
            write_lock(root, bases)
            written.append(shown(LOCK_NAME))
        if content != stored:
            write_atomically(config, content)
            written.append(shown(FILE_NAME))
    copies = [_result(each, shown(each.file.name)) for each in adoptions]
    return FoundCopies(copies, findings, survey.files_read, declaration_text(declarations), written)


def _findings(adoption: Adoption, path: str, packages: Packages) -> Iterator[Finding]:
    file = adoption.file
    yield from doubts(path, adoption.base_name, adoption.fit, file.lineage.closest)
    module = file.history.requirement.module
    yield from missed_changes(file.lineage, file.declaration, path, module, packages.own(file.name))


def _result(adoption: Adoption, path: str) -> FoundCopy:
    file = adoption.file
    added, removed = changed_lines(adoption.base.data, file.content)
    return FoundCopy(
        to=path,
        module=file.history.requirement.module,
        source=file.source,
        base=adoption.base_name,
        closest=file.lineage.closest.release.name,
        required=file.history.required.name,
        declared=file.declaration is not None,
        similarity=round(adoption.fit.similarity, 2),
        added=added,
        removed=removed,
    )
