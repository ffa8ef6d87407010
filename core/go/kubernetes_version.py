"""Which release of Kubernetes a commit is, or is built on."""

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
    """v1.33.0 for v0.33.0 or v1.33.0-k3s1, and v1.33 for 1.33."""
    version = parse_version(text)
    return version.tag if version and version.minor >= _OLDEST_MINOR else None


def kubernetes_of(repo: Repository, commit: str) -> str | None:
    try:
        file = gomod.parse(repo.objects.read_file(commit, "go.mod"))
    except gomod.GoModError:
        return None
    if file.module in STAGED:
        tagged = filter(None, map(version_of, repo.history.tags(merged_into=commit)))
        logs = (re.search(r"CHANGELOG-(1\.\d+)\.md$", path) for path in repo.objects.paths(commit, "CHANGELOG"))
        logged = (f"v{found[1]}" for found in logs if found)
        # Without tags, the changelogs still tell the minor release.
        if newest := max(tagged, key=_rank, default=None) or max(logged, key=_rank, default=None):
            return newest
    for module in (module for module in STAGED if module in file.requires):
        actual = file.effective(module)
        # A fork's own version numbers say nothing.
        spellings = (actual.version or "" if actual.path == module else "", file.requires[module])
        if found := next(filter(None, map(version_of, spellings)), None):
            return found
    return None


def _rank(version: str) -> gomod.Order:
    return gomod.order(version) or ()
