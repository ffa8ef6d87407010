"""Telling the packages in vendor/modules.txt that Go would not have listed, because nothing uses them."""

import os
import re
from collections.abc import Set
from posixpath import join

from ..git import Repository
from . import mod as gomod

_GREP = ("--no-literal-pathspecs", "grep", "-F", "-o", "-z", "--text", "--no-color", "--no-line-number", "--no-column")
# A line of its output: the file, and the package in its quotes.
_MATCH = re.compile(r"([^\0]*)\0.(.*).\n")


def unused_packages(repo: Repository, commit: str, folder: str, packages: Set[str]) -> set[str]:
    """Return those of the packages that no Go file of a commit names, and that are no tool of the folder's module.

    Any string counts as an import, so a package that is used is never returned.
    """
    if not packages:
        return set()
    named = {package for _, package in files_naming(repo, commit, "", packages)}
    return set(packages) - named - _tools(repo.objects.read_file(commit, join(folder, "go.mod")))


def files_naming(repo: Repository, treeish: str, folder: str, packages: Set[str]) -> set[tuple[str, str]]:
    """Return each Go file below a folder that has one of the packages as a string, with that package."""
    if not packages:
        return set()
    quoted = "".join(f"{quote}{package}{quote}\n" for package in sorted(packages) for quote in '"`')
    arguments = ("--full-name", "-f", "-", treeish, "--", ":(top)*.go")
    found = os.fsdecode(repo.git.run(*_GREP, *arguments, stdin=os.fsencode(quoted), ok=(0, 1)))
    matches = ((name.removeprefix(f"{treeish}:"), package) for name, package in _MATCH.findall(found))
    return {(path, package) for path, package in matches if path.startswith(join(folder, ""))}


def _tools(go_mod: bytes) -> set[str]:
    try:
        return {word for directive in gomod.parse(go_mod).of("tool") for word in directive.words}
    except gomod.GoModError:
        return set()
