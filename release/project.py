"""What each release command starts from: the repository, its settings, GitHub, and release branches by name."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..core.config import Settings, load_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.github.access import GitHubOptions, Site, find_site
from ..core.progress import Progress
from ..rebase.ends import named
from ..rebase.model import Ref


class Project(NamedTuple):
    repo: Repository
    settings: Settings
    site: Site


@contextmanager
def open_project(folder: Path, github: GitHubOptions | None, progress: Progress) -> Generator[Project]:
    with Repository(folder) as repo:
        repo.require_full_history()
        settings = load_settings(repo, repo.find("HEAD") or repo.objects.empty_tree)
        site = find_site(repo, settings.release, github or GitHubOptions(), progress)
        try:
            yield Project(repo, settings, site)
        finally:
            if site.api:
                site.api.close()


def find_branch(repo: Repository, name: str, role: str) -> Ref:
    """Named as on GitHub, without a remote. As for `git switch`, it need not have been checked out."""
    remotes = repo.remotes()
    if name == "HEAD":
        name = repo.current_branch() or name
    if repo.find(name) is None:
        found = {remote: tip for remote in remotes if (tip := repo.find(f"refs/remotes/{remote}/{name}"))}
        if len(set(found.values())) > 1 and "origin" not in found:
            raise KforkError(f"{role}: several remotes have a branch `{name}`", f"Write it as {min(found)}/{name}.")
        if found:
            return Ref(name, found.get("origin") or min(found.values()))
    ref = named(repo, name, role)
    plain = ref.name.removeprefix("refs/").removeprefix("heads/").removeprefix("remotes/").removeprefix("tags/")
    remote = next((r for r in remotes if plain.startswith(f"{r}/") and repo.find(f"refs/remotes/{plain}")), None)
    return Ref(plain.removeprefix(f"{remote}/") if remote else plain, ref.commit)


def lag_notes(repo: Repository, branch: Ref) -> list[str]:
    """A stale local branch gives stale answers."""
    remote = repo.find(f"refs/remotes/origin/{branch.name}")
    if remote and not repo.history.is_ancestor(remote, branch.commit):
        return [f"origin/{branch.name} has commits that the {branch.name} used here lacks."]
    return []
