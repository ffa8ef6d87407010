"""Finding which release of Kubernetes a commit is, or is built on."""

import re

from ..git import Repository
from ..versions import parse_version
from . import mod as gomod

# Modules whose v0.N.P goes with Kubernetes 1.N.P, and Kubernetes itself.
STAGED = (
    "k8s.io/api",
    "k8s.io/apimachinery",
    "k8s.io/client-go",
    "k8s.io/apiserver",
    "k8s.io/code-generator",
    "k8s.io/kubernetes",
)
# Below this, a module's version is a placeholder or a pseudo-version, such as v0.0.0, or is a fork's own.
_OLDEST_MINOR = 10


def version_of(text: str) -> str | None:
    """Return the Kubernetes release that a version stands for, or None.

    That is v1.33.0 for v0.33.0 or v1.33.0-k3s1, and v1.33 for 1.33.
    """
    version = parse_version(text)
    return version.tag if version and version.minor >= _OLDEST_MINOR else None


def kubernetes_of(repo: Repository, commit: str) -> str | None:
    """Return the Kubernetes release of a commit, judging by its root go.mod, or None if that does not tell."""
    try:
        file = gomod.parse(repo.objects.read_file(commit, "go.mod"))
    except gomod.GoModError:
        return None
    own_release = _own_release(repo, commit) if file.module in STAGED else None
    return own_release or required_release(file)


def release_depended_on(repo: Repository, commit: str) -> str | None:
    """Return the release that a commit's root go.mod requires, unless that is Kubernetes or one of its libraries."""
    try:
        file = gomod.parse(repo.objects.read_file(commit, "go.mod"))
    except gomod.GoModError:
        return None
    return None if file.module in STAGED else required_release(file)


def _own_release(repo: Repository, commit: str) -> str | None:
    """Return the newest release in the history of Kubernetes itself, or of one of its libraries."""
    releases = [release for release in map(version_of, repo.history.tags(merged_into=commit)) if release]
    if not releases:
        # Without tags, the changelogs still tell the minor release.
        changelogs = (re.search(r"CHANGELOG-(1\.\d+)\.md$", path) for path in repo.objects.paths(commit, "CHANGELOG"))
        releases = [f"v{found[1]}" for found in changelogs if found]
    return max(releases, key=_sort_key, default=None)


def required_release(file: gomod.GoMod) -> str | None:
    """Return the release of the first Kubernetes module that a go.mod requires."""
    for module in STAGED:
        if module not in file.requires:
            continue
        actual = file.effective(module)
        # If a fork replaces the module, its version numbers are its own, and only the requirement tells.
        replaced_release = version_of(actual.version or "") if actual.path == module else None
        if release := replaced_release or version_of(file.requires[module]):
            return release
    return None


def _sort_key(version: str) -> gomod.Order:
    return gomod.order(version) or ()
