"""A backport as a plan for the rebase engine, whose patches are copies with the messages that they will have."""

import hashlib
import re
from dataclasses import replace

from ...core.git import Commit, Repository
from ...core.text import listing, short
from ...rebase.model import Patch, Plan, Ref, _n
from ...rebase.series.commit_messages import with_trailer
from ..project import lag_notes
from .presence import claimed_copies, present
from .sources import Source


def branch_name(source: Source, target: str, pattern: str | None) -> str:
    """Only a whole pull request gets Prow's spelling, since tools take that to mean that all of it is there."""
    target = re.sub(r"[\s~^:?*\[\\]|@\{", "-", target)
    if pattern:
        return pattern.replace("{target}", target)
    if len(source.pulls) == 1 and source.title:
        return f"cherry-pick-{source.pulls[0]}-to-{target}"
    is_one_commit = len(source.picks) == 1 and not source.trimmed
    digest = hashlib.sha256("".join(pick.id + pick.tree for pick in source.picks).encode()).hexdigest()
    return f"backport-{short(source.picks[0].id if is_one_commit else digest)}-to-{target}"


def plan_backport(repo: Repository, source: Source, target: Ref) -> Plan:
    there = present(repo, source.picks, target.commit)
    patches: list[Patch] = []
    for pick in source.picks:
        patch = Patch(repo.objects.write_commit(_copy(repo, pick, source, target.name)), pick.subject)
        if pick.tree == repo.objects.parent_tree(pick):
            why = "it changes none of the paths" if pick.id in source.trimmed else "it changes nothing"
            patch = patch.dropped("requested" if pick.id in source.trimmed else "empty", why)
        elif pick.id in there:
            patch = patch.dropped("upstream", there[pick.id])
        elif copies := claimed_copies(repo, pick.id, target.commit):
            patch = patch.noted(f"{listing([*map(short, copies)])} says that it was picked from this, but differs.")
        patches.append(patch)
    # One commit that keeps all the copies from `git gc`. As its own base, it leaves the engine no series to judge.
    holder = repo.objects.scaffold(repo.objects.empty_tree, *dict.fromkeys(patch.commit for patch in patches))
    ends = Ref(listing([short(pick.id) for pick in source.picks]), holder)
    shared = repo.history.merge_bases(target.commit, source.picks[-1].id) or [target.commit]
    return Plan(
        branch=ends,
        onto=target,
        fork=None,
        upstream_range=(target.commit, *(f"^{commit}" for commit in shared)),
        patches=tuple(patches),
        typed_notes=tuple(map(_n, lag_notes(repo, target))),
        backport_to=target.name,
        origins=tuple(pick.id for pick in source.picks),
    )


def _copy(repo: Repository, pick: Commit, source: Source, target: str) -> Commit:
    def encoded(text: str) -> bytes:
        try:
            return text.encode(pick.encoding or "utf-8")
        except (LookupError, UnicodeError):
            return text.encode(errors="replace")

    old_prefix = encoded(branch_prefix(repo, pick.subject))
    message = encoded(f"[{target}] ") + pick.message.lstrip(b"\n").removeprefix(old_prefix)
    if pick.id in source.trimmed:
        paths = list(repo.diffs.between(repo.objects.parent_tree(pick), pick.tree))
        message = with_trailer(message, encoded("Picked-paths: " + " ".join(listing(paths, 20).split())))
    return replace(pick, message=with_trailer(message, f"(cherry picked from commit {pick.id})".encode()))


def branch_prefix(repo: Repository, subject: str) -> str:
    """That of an earlier backport. Other words in brackets, such as a component, belong to the title."""
    found = re.match(r"\[([^\s\]]+)\] +", subject)
    return found[0] if found and repo.has_branch(found[1]) else ""
