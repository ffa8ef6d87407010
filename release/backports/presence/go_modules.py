"""Telling whether a go.mod has a change by its directives, where a newer requirement includes an older one."""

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


def sum_file_of(module_file: str) -> str:
    """Return the path of the checksums of a go.mod or a go.work."""
    return module_file.removesuffix(".mod") + ".sum"
