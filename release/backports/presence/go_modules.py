"""Telling whether a go.mod has a change by its directives, where a newer requirement includes an older one."""

from dataclasses import replace
from pathlib import PurePosixPath

from ....core.git import Commit, Repository
from ....core.go import mod as gomod
from ....core.go.mod_merge import ModMergeError, merge_module_file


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
