"""For a fork: the upstream release under each end of the range, and what happened to the series."""

import re
from typing import NamedTuple

from ...core.config import RebaseSettings
from ...core.errors import KforkError
from ...core.git import Repository
from ...core.versions import RELEASE_TAG
from ...rebase.auditing.compare import Auditor
from ...rebase.ends import Ends
from ...rebase.model import Ref
from ...rebase.planning.planner import make_plan
from ...rebase.series.find import find_series
from ...rebase.series.old_base import base_of_series, newest_release
from ...rebase.series.subject_tags import TagReader
from .model import Fork, SeriesChange


class Comparison(NamedTuple):
    fork: Fork
    # The commits of the new end that are only the old series again, or its regeneration.
    carried: set[str]


def compare(
    repo: Repository, old: Ref, new: Ref, bases: tuple[Ref | None, Ref | None], settings: RebaseSettings
) -> Comparison | None:
    """None unless this is a fork."""
    reader = TagReader(settings)
    old_base, new_base = bases[0] or _base(repo, old, new, reader), bases[1] or _base(repo, new, old, reader)
    if old_base is None and new_base is None:
        return None
    if new_base is None:
        new_base = old_base if old_base and repo.history.is_ancestor(old.commit, new.commit) else new
    if old_base is None:
        old_base = new_base if repo.history.is_ancestor(new_base.commit, old.commit) else old
    for base, end, flag in ((old_base, old, "--from"), (new_base, new, "--onto")):
        if not repo.history.is_ancestor(base.commit, end.commit):
            raise KforkError(f"{end.name} does not contain {base.name}", f"Give {flag} the commit that it rests on.")
    fresh = set(repo.history.commits(new.commit, f"^{old.commit}"))
    changes: list[SeriesChange] = []
    carried: set[str] = set()
    is_rebased = old_base.commit != new_base.commit or not repo.history.is_ancestor(old.commit, new.commit)
    live = find_series(repo, new_base.commit, new.commit, new_base.commit, reader).live
    if is_rebased:
        plan = make_plan(repo, Ends(old_base, old, new_base), settings, [])
        audited = Auditor(repo, plan, new.commit).audit().patches
        subjects = {row.patch.subject for row in audited}
        carried = {row.new_commit for row in audited if row.new_commit} | {c.id for c in live if c.subject in subjects}
        for patch, fate, _ in audited:
            is_routine = patch.reason in ("superseded", "tagged", "regenerated", "empty")
            if fate not in ("kept", "unchecked") and not is_routine:
                changes.append(SeriesChange("adapted" if fate == "changed" else fate, patch.commit, patch.subject))
    carried |= {commit.id for commit in live if reader.read(commit.subject).kind == "drop"}
    added = [SeriesChange("added", c.id, c.subject) for c in live if c.id in fresh and c.id not in carried]
    upstream_commits = repo.history.count(new_base.commit, f"^{old_base.commit}")
    return Comparison(Fork(old_base, new_base, upstream_commits, (*added, *changes)), carried)


def _base(repo: Repository, tip: Ref, other: Ref, reader: TagReader) -> Ref | None:
    """The upstream release under a tip, if its name or its tagged patches show that it is a fork's."""
    releases = [name for name in repo.history.tags(merged_into=tip.commit) if RELEASE_TAG.fullmatch(name)]
    for name in releases:
        if re.fullmatch(rf"{re.escape(name)}[-+].+", tip.name) and not RELEASE_TAG.fullmatch(tip.name):
            return Ref(name, repo.resolve(f"refs/tags/{name}", "the base"))
    tag = newest_release(repo, tip.commit, reader)
    have_parted = not any(repo.history.is_ancestor(a.commit, b.commit) for a, b in ((tip, other), (other, tip)))
    if have_parted and (tag is None or repo.history.is_ancestor(tag.commit, other.commit)):
        base = base_of_series(repo, tip.commit, other, reader)
        if base:
            return tag if tag and tag.commit == base.commit else base
    return base_of_series(repo, tip.commit, tag, reader) if tag else None
