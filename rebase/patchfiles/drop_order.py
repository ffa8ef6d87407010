"""Keeping a change that a carry shares with a dropped patch in the carry's file.

Of two patches that were written side by side and make one change, only the first has it in a linear series. If that one
is dropped when the folder is applied, the change is lost.
"""

from collections.abc import Callable, Iterator

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ...core.go.derived import is_derived
from ..model import Patch
from ..planning.chosen_drops import chosen_drops
from ..planning.overrides import forced_action
from ..proof import Delta, LineReader, SharedLines, inverse, total
from ..series.find import Series
from ..series.shared_changes import SharedChanges
from ..series.subject_tags import TagReader

IsDropped = Callable[[Commit], bool]


def dropped_on_apply(repo: Repository, settings: RebaseSettings, series: Series) -> IsDropped:
    """Return a test for the commits of a series that a person has chosen to drop, superseded ones included."""
    reader, drops = TagReader(settings), chosen_drops(repo, settings, series.patches)
    superseded = {patch.commit: patch for patch in series.patches if patch.action == "drop"}

    def is_dropped(commit: Commit) -> bool:
        if patch := superseded.get(commit.id):
            is_overridden = forced_action(settings.override, Patch(patch.commit, patch.subject)) == "drop"
            return is_overridden or reader.read(patch.subject).kind == "drop"
        return commit.id in drops

    return is_dropped


def carries_first(
    repo: Repository, base: str, branch: str, commits: list[Commit], is_dropped: IsDropped
) -> list[Commit]:
    """Return the commits with each carry, and those that it rests on, before a drop with which it shares a change."""
    shared, ordered = SharedChanges(repo), list(commits)
    repo.diffs.load(commit.id for commit in commits)
    for drop in filter(is_dropped, commits):
        written_on_it = {drop.id}
        for commit in map(repo.objects.commit, repo.history.commits(branch, f"^{drop.id}", f"^{base}")):
            if written_on_it.intersection(commit.parents):
                written_on_it.add(commit.id)
        at = ordered.index(drop)
        beside = (commit for commit in ordered[at:] if commit.id not in written_on_it and not is_dropped(commit))
        if carries := [commit.id for commit in beside if shared.between(commit, drop)]:
            moved = set(repo.history.commits(*carries, f"^{base}"))
            ordered[at:] = sorted(ordered[at:], key=lambda commit: commit.id not in moved)
    return ordered


def lines_left_to_drops(
    repo: Repository, base: str, branch: str, copies: dict[str, Commit], is_dropped: IsDropped
) -> Iterator[tuple[str, str, Delta]]:
    """Yield each dropped patch and file with shared lines that no carry of the linear series has, and those lines.

    `copies` is that series, by each original's id. Vendored files are left to the rehearsal.
    """
    shared, reader = SharedLines(repo, base, branch, base, is_dropped), LineReader(repo)

    def made(commit: str) -> Delta:
        changes = repo.diffs.of(commit).items()
        return total(*(reader.delta(path, change) for path, change in changes if not is_derived(path)))

    for original, copy in copies.items():
        if not is_dropped(repo.objects.commit(original)):
            continue
        # A carry has a shared line only if the copy of the dropped patch has lost it.
        given_up = total(made(original), inverse(made(copy.id)))
        for path in (path for path in repo.diffs.of(original) if not is_derived(path)):
            if lines := {line: n for line, n in shared.of(original, path).items() if n * given_up.get(line, 0) <= 0}:
                yield original, path, lines
