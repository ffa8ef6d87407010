"""`release notes` as a function."""

from pathlib import Path

from ...core.errors import KforkError
from ...core.github.access import GitHubOptions
from ...core.progress import Progress, quiet
from ...rebase.ends import named, split_range
from ..project import find_branch, open_project
from .dependencies import dependency_changes
from .entries import Entries, landings
from .fork import compare
from .model import Direct, Note, Notes, Omitted


def notes(
    folder: Path,
    revisions: str,
    *,
    old_base: str | None = None,
    new_base: str | None = None,
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
) -> Notes:
    """The notes of OLD..NEW. For a fork, the bases are the upstream commits under those; they default to inferred."""
    with open_project(folder, github, progress) as (repo, settings, site):
        old, new = (find_branch(repo, end, "OLD..NEW") for end in split_range(revisions, "OLD..NEW"))
        if repo.history.is_ancestor(new.commit, old.commit):
            raise KforkError(f"{revisions} holds no commits", "Check that its ends are the right way round.")
        bases = (
            named(repo, old_base, "--from") if old_base else None,
            named(repo, new_base, "--onto") if new_base else None,
        )
        fork, carried = compare(repo, old, new, bases, settings.rebase) or (None, set[str]())
        # Upstream's pull requests are those of another repository.
        excluded = [old.commit, *([fork.new_base.commit] if fork else [])]
        commits = [commit for commit in landings(repo, new.commit, excluded) if commit.id not in carried]
        if site.api:
            progress(f"Reading the pull requests of {site.api.slug}")
        else:
            progress(f"From git alone, with titles for notes and no kinds: {site.why_offline}.")
        entries = list(Entries(repo, site.api).of(commits))
        in_series = {change.commit for change in fork.series} if fork else set[str]()
        return Notes(
            old,
            new,
            "github" if site.api else "git",
            site.url,
            tuple(entry for entry in entries if isinstance(entry, Note)),
            tuple(entry for entry in entries if isinstance(entry, Omitted)),
            tuple(entry for entry in entries if isinstance(entry, Direct) and entry.commit not in in_series),
            dependency_changes(repo, old, new),
            fork,
        )
