"""Having Go check the result of a bump, and grouping its errors by their cause."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from ..core.errors import KforkError
from ..core.go.typecheck import type_check
from . import messages
from .go_api.causes import cause_of
from .go_api.type_errors import find_type_errors
from .model import BrokenApi, GoError
from .workspace import Workspace

# The path of a file of another module, in Go's module cache or in `vendor`.
_DEPENDENCY = re.compile(r"^\.\./(?:.*?/)?(?P<cached>[\w!-]+\.[a-z]+/[^@]*@[^/]+)/|(?:^|/)vendor/(?P<vendored>.*)/")


def find_broken(space: Workspace) -> tuple[BrokenApi, ...]:
    """Return Go's errors in all modules, grouped by cause. Those with no known cause are last."""
    groups: dict[BrokenApi, list[GoError]] = {}
    # Compiling takes far longer, and would stop at the first broken package.
    for find in (_type_errors, _compile_errors):
        for cause, error in (
            () if groups else [pair for folder in space.modules.folders for pair in find(space, folder)]
        ):
            groups.setdefault(cause, []).append(replace(error, code=_line(space, error)))
    causes = sorted(groups, key=lambda cause: (cause.change == "unknown", cause.name))
    return tuple(replace(cause, errors=tuple(dict.fromkeys(groups[cause]))) for cause in causes)


def _type_errors(space: Workspace, folder: str) -> Iterator[tuple[BrokenApi, GoError]]:
    space.progress(f"Type-checking {folder or 'the root module'}")
    change = space.change_in(folder)
    for problem in find_type_errors(space.root, folder, space.repo.scratch):
        cause = BrokenApi()
        # If the old version can't be had any more, the error is still one.
        with suppress(KforkError):
            cause = cause_of(problem, change)
        yield cause, GoError(problem.path, problem.line, problem.message)


def _compile_errors(space: Workspace, folder: str) -> Iterator[tuple[BrokenApi, GoError]]:
    space.progress(f"Compiling {folder or 'the root module'}")
    compiled = type_check(space.repo, space.root, folder)
    for error in compiled.errors:
        other = _DEPENDENCY.search(error.path)
        cause = BrokenApi(package=other["cached"] or other["vendored"], change="dependency") if other else BrokenApi()
        path = error.path[other.start("cached") :] if other and other["cached"] else error.path
        yield cause, GoError(path, error.line, error.message)
    if compiled.failure:
        yield BrokenApi(), GoError(folder or ".", 0, compiled.output.strip() or str(compiled.failure))
    # Go's own file for a package's tests is outside the checkout.
    for path in sorted(path for path in compiled.files if not path.startswith("../")):
        if not space.repo.objects.entry(space.tip, path):
            yield BrokenApi(), GoError(path, 0, str(messages.NOT_COMMITTED()))


def _line(space: Workspace, error: GoError) -> str:
    lines = space.repo.objects.read_file(space.tip, error.path).split(b"\n") if error.line else []
    return b"".join(lines[error.line - 1 : error.line]).decode(errors="replace").strip()
