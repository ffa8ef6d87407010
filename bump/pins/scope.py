"""Which modules a bump leaves as they are: those that kfork.toml excludes, and those unrelated to the project."""

from collections.abc import Collection, Sequence
from posixpath import dirname
from typing import NamedTuple

from ...core.config import Settings
from ...core.git import Repository
from ...core.globs import matches_glob
from ...core.go import layout
from ...core.go.mod import GoMod
from ...core.versions import require_version
from .. import messages
from . import family
from .module_files import ModuleFiles, module_paths, read_module_files, workspace_members


class Scope(NamedTuple):
    """The go.mod and go.work files of a commit, by what a bump does with them."""

    # The release of Kubernetes that the project is built on, if its modules tell.
    release: str | None
    moved: ModuleFiles
    # Those that are on another minor release, and have Kubernetes only through their dependencies.
    unrelated: ModuleFiles


def find_scope(
    repo: Repository, tree: str, settings: Settings, *, required: Collection[str] = (), release: str | None = None
) -> Scope:
    """Sort the files that kfork.toml does not exclude.

    A module that itself uses one of the modules `required` is moved. `release` is the project's, if that is known.
    """
    files = {path: file for path, file in read_module_files(repo, tree).items() if not is_excluded(path, settings)}
    own = {path: file for path, file in files.items() if path == "go.mod" or _uses_kubernetes(file)}
    release = release or next(filter(None, map(family.release_of, (*own.values(), *files.values()))), None)
    forks = set(filter(None, map(family.fork_of, own.values())))
    apart = {
        path
        for path, file in files.items()
        if path not in own and _is_other_minor(family.release_of(file), release)
        if family.fork_of(file) not in forks and direct_sources(file).isdisjoint(required)
    }
    if apart:
        # Go gives a module the versions of one that it takes from a folder, or with which it shares a workspace.
        moving = (dirname(path) for path, file in files.items() if path not in apart and family.members(file))
        tied = [path for path in layout.tidying_order(repo, tree, moving) if path in files]
        apart -= {*tied, *(member for path in tied for member in workspace_members(path, files[path]))}
    moved = {path: file for path, file in files.items() if path not in apart}
    return Scope(release, moved, {path: file for path, file in files.items() if path in apart})


def is_excluded(path: str, settings: Settings) -> bool:
    """Return whether kfork.toml leaves out a go.mod or go.work."""
    return any(matches_glob(path, glob) for glob in settings.bump.exclude)


def require_matches(repo: Repository, tree: str, globs: Sequence[str]) -> None:
    """Raise an error for a glob that excludes nothing, since a mistyped one would let its module move."""
    paths = module_paths(repo, tree) if globs else []
    for glob in globs:
        if not any(matches_glob(path, glob) for path in paths):
            raise messages.EXCLUDE_UNMATCHED(glob=glob)


def direct_sources(file: GoMod) -> set[str]:
    """Return the modules that a module itself uses, under their own paths and those of their replacements."""
    # Go marks the module of a `tool` as indirect.
    tools = {file.provider_of(line.words[0]) for line in file.of("tool")}
    names = [line.words[0] for line in file.of("require") if not line.is_indirect or line.words[0] in tools]
    return {*names, *(file.effective(name).path for name in names)}


def _uses_kubernetes(file: GoMod) -> bool:
    """Return whether a module itself uses one of Kubernetes' modules, or a workspace pins one."""
    members = family.members(file)
    return bool(members) if file.module is None else not direct_sources(file).isdisjoint(members)


def _is_other_minor(release: str | None, other: str | None) -> bool:
    return bool(release and other and require_version(release).minor != require_version(other).minor)
