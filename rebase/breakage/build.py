"""`--build`: having Go type-check every module of a checkout, tests included."""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from ...core.git import Repository
from ...core.go.derived import is_go_module
from ...core.go.typecheck import CompileError, type_check
from ...core.progress import Progress
from ..model import Break, Patch, Plan
from . import messages
from .find import find_breaks


class Build(NamedTuple):
    """What to build."""

    plan: Plan
    patches: Sequence[Patch]
    # The tree, and the folder in which it is checked out.
    tree: str
    root: Path
    # The files that were merged on the condition that a build confirms them.
    unconfirmed: Collection[str] = ()
    # The modules whose go.mod, go.sum and vendor are not tidy yet, so that Go may complete them in the checkout.
    untidy: Collection[str] = ()
    # The modules whose tidying a person has skipped. One that Go then can't even load is left out.
    excused: Collection[str] = ()


class BuildResult(NamedTuple):
    """What came of a build."""

    # Go's errors, and then the breaks that syntax shows in the files which Go did not compile.
    breaks: tuple[Break, ...]
    # The folders of the excused modules that were left out.
    left_out: tuple[str, ...]

    @property
    def passes(self) -> bool:
        """Whether Go reported no error."""
        return not any(found.is_from_build for found in self.breaks)


def require_go() -> None:
    """Raise an error unless Go can be run."""
    if shutil.which("go") is None:
        raise messages.NO_GO()


def build_result(repo: Repository, build: Build, progress: Progress) -> BuildResult:
    """Build each module, and trace each error to its patch and its upstream commit."""
    require_go()
    modules = sorted(dirname(path) for path in repo.objects.paths(build.tree) if is_go_module(path))
    breaks = [] if modules else [Break(".", 0, "", messages.NO_MODULE(), is_from_build=True)]
    errors: list[CompileError] = []
    compiled: set[str] = set()
    left_out: list[str] = []
    for module in modules:
        progress(f"Building {module or 'the root module'}")
        checked = type_check(repo, build.root, module, is_tidy=module not in build.untidy)
        # A build that leaves out every module would pass for nothing.
        if not checked.is_loaded and module in build.excused and len(left_out) + 1 < len(modules):
            left_out.append(module or ".")
            continue
        errors += checked.errors
        compiled |= checked.files
        if checked.failure:
            note = messages.GO_FAILED(failure=checked.failure, output=checked.output.strip())
            breaks.append(Break(module or ".", 0, "", note, is_from_build=True))
    if errors:
        # tree-sitter is loaded only by a rebase that needs it.
        from .tracing import Tracer

        breaks += map(Tracer(repo, build.plan, build.patches, build.tree).trace, dict.fromkeys(errors))
    # Go's own file for a package's tests is outside the checkout.
    strays = (path for path in sorted(compiled) if not (path.startswith("../") or repo.objects.entry(build.tree, path)))
    breaks += (Break(path, 0, "", messages.NOT_COMMITTED(), is_from_build=True) for path in strays)
    for path in sorted(set(build.unconfirmed) - compiled) if not breaks else ():
        patch = next((p.commit for p in build.patches if any(file.path == path for file in p.automatic)), None)
        if repo.objects.file(build.tree, path):
            breaks.append(Break(path, 0, "", messages.NOT_COMPILED(), patch=patch, is_from_build=True))
    if errors:
        # Go compiles no package whose imports have errors.
        failed = {dirname(error.path) for error in errors}
        compiled = {path for path in compiled if dirname(path) in failed}
    by_syntax = find_breaks(repo, build.plan, build.patches, build.tree, skipped=compiled)
    return BuildResult((*breaks, *by_syntax), tuple(left_out))
