"""Telling the packages in vendor/modules.txt that Go would not have listed, because nothing uses them."""

import os
from collections.abc import Set
from posixpath import join

from ..git import Repository
from . import mod as gomod

_GREP = ("--no-literal-pathspecs", "grep", "-F", "-o", "-h", "--text", "--no-color", "--no-line-number", "--no-column")


def unused_packages(repo: Repository, commit: str, folder: str, packages: Set[str]) -> set[str]:
    """Return those of the packages that no Go file of a commit names, and that are no tool of the folder's module.

    Any string counts as an import, so a package that is used is never returned.
    """
    if not packages:
        return set()
    quoted = "".join(f"{quote}{package}{quote}\n" for package in sorted(packages) for quote in '"`')
    found = repo.git.run(*_GREP, "-f", "-", commit, "--", ":(top)*.go", stdin=os.fsencode(quoted), ok=(0, 1))
    named = {line[1:-1] for line in os.fsdecode(found).split("\n")}
    return set(packages) - named - _tools(repo.objects.read_file(commit, join(folder, "go.mod")))


def _tools(go_mod: bytes) -> set[str]:
    try:
        return {word for directive in gomod.parse(go_mod).of("tool") for word in directive.words}
    except gomod.GoModError:
        return set()
