"""`--build`: having Go type-check every module of a checkout, tests included."""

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


def build_result(repo: Repository, build: Build, progress: Progress) -> tuple[Break, ...]:
    """Return each error of the build, traced to its patch and its upstream commit.

    The breaks that syntax shows in files which the build leaves out, such as those for other systems, follow.
    """
    modules = sorted(dirname(path) for path in repo.objects.paths(build.tree) if is_go_module(path))
    breaks = [] if modules else [Break(".", 0, "", messages.NO_MODULE(), is_from_build=True)]
    errors: list[CompileError] = []
    compiled: set[str] = set()
    for module in modules:
        progress(f"Building {module or 'the root module'}")
        checked = type_check(repo, build.root, module, is_tidy=module not in build.untidy)
        errors += checked.errors
        compiled |= checked.files
        if checked.failure:
            note = messages.GO_FAILED(failure=checked.failure, output=checked.output.strip())
            breaks.append(Break(module or ".", 0, "", note, is_from_build=True))
    if errors:
        # tree-sitter is loaded only by a rebase that needs it.
        from .tracing import Tracer

        breaks += map(Tracer(repo, build.plan, build.patches, build.tree).trace, dict.fromkeys(errors))
    for path in sorted(set(build.unconfirmed) - compiled) if not breaks else ():
        patch = next((p.commit for p in build.patches if any(file.path == path for file in p.automatic)), None)
        if repo.objects.file(build.tree, path):
            breaks.append(Break(path, 0, "", messages.NOT_COMPILED(), patch=patch, is_from_build=True))
    by_syntax = find_breaks(repo, build.plan, build.patches, build.tree, skipped=compiled)
    return (*breaks, *by_syntax)
