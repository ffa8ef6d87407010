"""Telling whether a go.mod has a change by its directives, where a newer requirement includes an older one."""

from dataclasses import replace
from pathlib import PurePosixPath

from ....core.git import Commit, Repository
from ....core.go import mod as gomod
from ....core.go.mod_merge import ModMergeError, merge_module_file

_SET_BY_GO = ("module", "go", "toolchain", "require")


def satisfies(base: bytes, ours: bytes, theirs: bytes) -> bool:
    """Return whether the module file `ours` has every directive that `theirs` changes in `base`, or a newer one."""
    try:
        if merge_module_file(base, ours, theirs) != ours:
            return False
    except ModMergeError:
        return False
    in_base, in_ours, in_theirs = (
        {directive.key for directive in gomod.parse(text.replace(b"\r\n", b"\n")).directives}
        for text in (base, ours, theirs)
    )
    # The merge keeps a requirement that one side removes and the other changes, and leaves it to tidying.
    return in_ours.isdisjoint(in_base - in_theirs)


def keeps_deleted_directive(old: bytes, new: bytes, on_tip: bytes) -> bool:
    """Return whether a module file has, in any place, a directive that a change deletes and Go does not set."""
    try:
        in_old, in_new, in_tip = (gomod.parse(text.replace(b"\r\n", b"\n")).directives for text in (old, new, on_tip))
    except gomod.GoModError:
        return False
    deleted = {one.key for one in in_old if one.verb not in _SET_BY_GO} - {one.key for one in in_new}
    return any(one.key in deleted for one in in_tip)


def overridden_modules(repo: Repository, change: Commit, path: str, tip: str, path_on_tip: str) -> tuple[str, ...]:
    """Return the modules that a change to a go.mod updates, and that the tree `tip` resolves to something else.

    A `replace` overrides a requirement, and one for a single version ends when another is required.
    """
    try:
        old, new = (_resolved(repo, tree, path) for tree in (repo.objects.parent_tree(change), change.tree))
    except gomod.GoModError:
        # It is a template or a test's input, which only its lines can judge.
        return ()
    updated = [name for name in new if new[name] != old.get(name)]
    try:
        now = _resolved(repo, tip, path_on_tip)
    except gomod.GoModError:
        return tuple(updated)
    return tuple(name for name in updated if name in now and not _includes(now[name], new[name], old.get(name)))


def _resolved(repo: Repository, tree: str, path: str) -> dict[str, gomod.Module]:
    """Return what each requirement of a go.mod resolves to, after its own `replace`s and those of its workspace."""

    def parsed(name: str) -> gomod.GoMod:
        return gomod.parse(repo.objects.read_file(tree, name).replace(b"\r\n", b"\n"))

    file = parsed(path)
    workspaces = (str(folder / "go.work") for folder in PurePosixPath(path).parents)
    if workspace := next((name for name in workspaces if repo.objects.file(tree, name)), None):
        file = replace(file, directives=[*file.directives, *parsed(workspace).of("replace")])
    return {name: file.effective(name) for name in file.requires}


def _includes(have: gomod.Module, wanted: gomod.Module, before: gomod.Module | None) -> bool:
    """Return whether a module is the wanted one, or a newer version of it where the change was no step back."""
    if have.path != wanted.path or have == wanted:
        return have == wanted
    now, new = (gomod.order(module.version or "") for module in (have, wanted))
    old = gomod.order(before.version or "") if before and before.path == wanted.path else None
    return now is not None and new is not None and now > new and (old is None or old < new)


def sum_file_of(module_file: str) -> str:
    """Return the path of the checksums of a go.mod or a go.work."""
    return module_file.removesuffix(".mod") + ".sum"


def lacks_checksums(repo: Repository, change: Commit, module_file: str, tip: str) -> bool:
    """Return whether the tree `tip` needs a checksum that a change corrects, or adds for a version that it keeps."""
    trees = repo.objects.parent_tree(change), change.tree, tip
    old, new, now = (_checksums(repo.objects.read_file(tree, sum_file_of(module_file))) for tree in trees)
    written = [key for key in new if new[key] != old.get(key)]
    if any(key in now and now[key] != new[key] for key in written):
        return True
    try:
        in_use = set[gomod.Module].intersection(*(set(_resolved(repo, tree, module_file).values()) for tree in trees))
    except gomod.GoModError:
        return True
    absent = (key for key in written if key not in now)
    return any(gomod.Module(path, version.removesuffix("/go.mod")) in in_use for path, version in absent)


def _checksums(content: bytes) -> dict[tuple[str, str], set[str]]:
    """Return the hashes of a go.sum, by module and version."""
    found: dict[tuple[str, str], set[str]] = {}
    for line in content.decode(errors="replace").splitlines():
        match line.split():
            case [path, version, checksum]:
                found.setdefault((path, version), set()).add(checksum)
            case _:
                pass
    return found
