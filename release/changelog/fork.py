"""The part of the notes that only a fork has: its upstream release at each end, and what became of its patches."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ...core.versions import RELEASE_TAG
from ...rebase import Ref
from ...rebase.internal import Auditor, Ends, TagReader, base_of_series, find_series, make_plan, newest_release
from . import messages
from .model import ForkChanges, SeriesChange

# A patch that is dropped for one of these reasons is no news.
_ROUTINE_REASONS = ("superseded", "tagged", "regenerated", "empty")


class ForkComparison(NamedTuple):
    """How a fork differs between the two ends of a range."""

    # None if the repository is not a fork.
    fork: ForkChanges | None
    # The commits of the new end that only repeat the old series, or regenerate files. They get no entry.
    carried: set[str]


def compare_fork(
    repo: Repository, old: Ref, new: Ref, settings: RebaseSettings, *, old_base: Ref | None, new_base: Ref | None
) -> ForkComparison:
    """Compare the upstream bases and the patch series of two ends. A base that is None is inferred."""
    history = repo.history
    reader = TagReader(settings)
    old_base = old_base or _infer_base(repo, old, new, reader)
    new_base = new_base or _infer_base(repo, new, old, reader)
    if old_base is None and new_base is None:
        return ForkComparison(None, set())
    # An end with no base of its own shares the other's if its history allows that, and otherwise has no patches.
    if new_base is None:
        new_base = old_base if old_base and history.is_ancestor(old.commit, new.commit) else new
    if old_base is None:
        old_base = new_base if history.is_ancestor(new_base.commit, old.commit) else old
    for base, end, flag in ((old_base, old, "--from"), (new_base, new, "--onto")):
        if not history.is_ancestor(base.commit, end.commit):
            raise messages.WRONG_BASE(end=end.name, base=base.name, flag=flag)

    new_series = find_series(repo, new_base.commit, new.commit, new_base.commit, reader).live
    changes: list[SeriesChange] = []
    carried: set[str] = set()
    was_rebased = old_base.commit != new_base.commit or not history.is_ancestor(old.commit, new.commit)
    if was_rebased:
        changes, carried = _audit_rebase(repo, Ends(old_base, old, new_base), new, new_series, settings)
    carried |= {commit.id for commit in new_series if reader.read(commit.subject).kind == "drop"}
    fresh = set(history.commits(new.commit, f"^{old.commit}")) - carried
    added = [SeriesChange("added", commit.id, commit.subject) for commit in new_series if commit.id in fresh]
    upstream_commits = history.count(new_base.commit, f"^{old_base.commit}")
    return ForkComparison(ForkChanges(old_base, new_base, upstream_commits, (*added, *changes)), carried)


def _audit_rebase(
    repo: Repository, ends: Ends, new: Ref, new_series: Sequence[Commit], settings: RebaseSettings
) -> tuple[list[SeriesChange], set[str]]:
    """Return what a rebase changed in the old patches, and the commits of the new series that stand for them."""
    audited = Auditor(repo, make_plan(repo, ends, settings, []), settings, new.commit).audit().patches
    old_subjects = {row.patch.subject for row in audited}
    carried = {row.new_commit for row in audited if row.new_commit}
    carried |= {commit.id for commit in new_series if commit.subject in old_subjects}
    changes: list[SeriesChange] = []
    for patch, fate, _ in audited:
        if fate not in ("kept", "unchecked") and patch.reason not in _ROUTINE_REASONS:
            changes.append(SeriesChange("adapted" if fate == "changed" else fate, patch.commit, patch.subject))
    return changes, carried


def _infer_base(repo: Repository, tip: Ref, other_end: Ref, reader: TagReader) -> Ref | None:
    """Return the upstream commit that a tip is based on, if its name or its tagged patches show that it is a fork's."""
    history = repo.history
    # A fork's own tag, such as v1.4.4-k3s1, is its upstream release with a suffix.
    for release in filter(RELEASE_TAG.fullmatch, history.tags(merged_into=tip.commit)):
        if re.fullmatch(rf"{re.escape(release)}[-+].+", tip.name) and not RELEASE_TAG.fullmatch(tip.name):
            return Ref(release, repo.resolve(f"refs/tags/{release}", "the base"))
    tag = newest_release(repo, tip.commit, reader)
    is_linear = history.is_ancestor(tip.commit, other_end.commit) or history.is_ancestor(other_end.commit, tip.commit)
    # If the ends have diverged and no tag tells their bases apart, upstream's tags may not have been fetched.
    if not is_linear and (tag is None or history.is_ancestor(tag.commit, other_end.commit)):
        base = base_of_series(repo, tip.commit, other_end, reader)
        if base:
            return tag if tag and tag.commit == base.commit else base
    return base_of_series(repo, tip.commit, tag, reader) if tag else None
