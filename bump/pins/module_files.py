"""Reading the go.mod and go.work files of a commit, and comparing the versions in those of two commits."""

from collections.abc import Iterator
from posixpath import basename, dirname, join, normpath

from ...core.git import Repository
from ...core.go import mod as gomod
from ...core.go.derived import MODULE_FILES, vendoring_folder
from ...core.go.mod import GoMod
from .. import messages
from ..model import Pin, Target
from . import family

ModuleFiles = dict[str, GoMod]


def read_module_files(repo: Repository, tree: str) -> ModuleFiles:
    """Return each go.mod and go.work by its path, those nearest the root first.

    `vendor` is left out, and so is test data that no workspace uses.
    """
    paths = module_paths(repo, tree)
    files = {
        path: parse(repo.objects.read_file(tree, path), path) for path in paths if "testdata" not in path.split("/")
    }
    used = {member for path, file in files.items() for member in workspace_members(path, file)}
    return {
        path: files.get(path) or parse(repo.objects.read_file(tree, path), path)
        for path in paths
        if path in files or path in used
    }


def module_paths(repo: Repository, tree: str) -> list[str]:
    """Return the path of each go.mod and go.work outside `vendor`, those nearest the root first."""
    paths = (path for path in repo.objects.paths(tree) if basename(path) in MODULE_FILES)
    return sorted((path for path in paths if vendoring_folder(path) is None), key=lambda path: (path.count("/"), path))


def workspace_members(path: str, file: GoMod) -> list[str]:
    """Return the go.mod files that the file at a path uses, if it is a go.work."""
    return [normpath(join(dirname(path), use.words[0], "go.mod")) for use in file.of("use")]


def parse(data: bytes, path: str) -> GoMod:
    """Parse a go.mod or go.work, or raise an error that names it."""
    try:
        return gomod.parse(data)
    except gomod.GoModError as error:
        raise messages.INVALID_GO_MOD(path=path, reason=error) from error


def changed_pins(old: ModuleFiles, new: ModuleFiles, target: Target) -> Iterator[Pin]:
    """Yield what differs in the `go` lines, the replacements, and the direct requirements or those of Kubernetes."""
    for path in (path for path in new if path in old):
        before, after = (_versions(side[path], target) for side in (old, new))
        shown = {key for side in (before, after) for key, (_, is_shown) in side.items() if is_shown}
        for kind, name in sorted(shown):
            was, now = (side.get((kind, name), (None, False))[0] for side in (before, after))
            if was != now:
                yield Pin(path, name, was, now, "go" if kind == "go" else "replace" if kind == "replace" else "require")


def _versions(file: GoMod, target: Target) -> dict[tuple[str, str], tuple[str, bool]]:
    """Return each version of a file by its kind and its name, with whether a change to it is worth listing."""
    named = {*family.members(file, target), *target.others}
    versions = {("go", line.verb): (line.words[0], True) for verb in ("go", "toolchain") for line in file.of(verb)}
    for line in file.of("require"):
        versions["require", line.words[0]] = line.words[1], line.words[0] in named or not line.is_indirect
    for old, new in family.replacements(file):
        versions["replace", old.path] = (new.version or "" if new.path == old.path else family.revision(new)), True
    return versions
