"""Planning a backport: its branch's name, and a copy of each commit with the message that it will have."""

import hashlib
import re
from dataclasses import replace

from ...core.git import Commit, Repository
from ...core.text import listing, short
from ...rebase import Patch, Plan, Ref
from ...rebase.internal import Tagger, with_trailer
from ..project import stale_branch_note
from . import messages
from .net_change import Fitted
from .presence import Verdict
from .selection import PICKED_PATHS, Selection

_NOT_IN_BRANCH_NAMES = re.compile(r"[\s~^:?*\[\\]|@\{")
_MAX_PATHS_IN_TRAILER = 20


def branch_name(selection: Selection, target: str, pattern: str | None) -> str:
    """Return the name of the new branch for a target, by the user's pattern or else by what is picked.

    Only a whole pull request gets Prow's spelling, because other tools take that to mean that all of it is there.
    """
    target = _NOT_IN_BRANCH_NAMES.sub("-", target)
    if pattern:
        return pattern.replace("{target}", target)
    if len(selection.pulls) == 1 and selection.title:
        return f"cherry-pick-{selection.pulls[0]}-to-{target}"
    if len(selection.picks) == 1 and not selection.trimmed:
        return f"backport-{short(selection.picks[0].id)}-to-{target}"
    digest = hashlib.sha256("".join(pick.id + pick.tree for pick in selection.picks).encode()).hexdigest()
    return f"backport-{short(digest)}-to-{target}"


def plan_backport(repo: Repository, fitted: Fitted, target: Ref, tagger: Tagger) -> Plan:
    """Plan to pick the commits that were fitted to a target, without those that it has already."""
    selection = fitted.selection
    patches: list[Patch] = []
    for pick in selection.picks:
        patch = Patch(repo.objects.write_commit(_copy(repo, pick, selection, target.name, tagger)), pick.subject)
        is_empty = pick.tree == repo.objects.parent_tree(pick)
        gathered = fitted.gathered.get(pick.id)
        if is_empty and gathered:
            patch = patch.dropped("reverted", messages.NOTHING_BESIDE_GATHERED(paths=gathered))
        elif is_empty and pick.id in selection.trimmed:
            patch = patch.dropped("requested", messages.CHANGES_OTHER_PATHS())
        elif is_empty and pick.id not in selection.as_one:
            patch = patch.dropped("empty", messages.CHANGES_NOTHING())
        else:
            patch = _judged(patch, fitted.verdicts[pick.id])
        if gathered and not is_empty:
            patch = patch.noted(messages.GATHERED(paths=gathered))
        patches.append(patch.noted(messages.PICKED_AS_ONE()) if pick.id in selection.as_one else patch)
    # The copies are on no branch. This commit has them all as parents, so that one ref keeps them from `git gc`.
    all_copies = repo.objects.scaffold(repo.objects.empty_tree, *dict.fromkeys(patch.commit for patch in patches))
    merge_bases = repo.history.merge_bases(target.commit, selection.picks[-1].id)
    upstream_range = (target.commit, *(f"^{commit}" for commit in merge_bases or [target.commit]))
    notes = [stale_branch_note(repo, target)]
    if repo.is_shallow() and not merge_bases:
        notes.append(messages.SHALLOW(target=target.name))
    return Plan(
        branch=Ref(listing([short(pick.id) for pick in selection.picks]), all_copies),
        onto=target,
        fork=None,
        upstream_range=upstream_range,
        patches=tuple(patches),
        origins=tuple(pick.id for pick in selection.picks),
        typed_notes=tuple(filter(None, notes)),
    )


def _judged(patch: Patch, verdict: Verdict) -> Patch:
    """Drop a patch that the target has. If it only seems to have it, or had it once, note that."""
    if verdict.is_present:
        return patch.dropped("reverted" if verdict.is_cancelled else "upstream", verdict.evidence)
    if verdict.moved:
        return patch.noted(messages.DELETED_LINES_MOVED(paths=verdict.moved))
    if verdict.copy_left_in:
        return patch.noted(messages.COPY_LEFT(commits=verdict.left_copies, paths=verdict.copy_left_in))
    if verdict.commented_out:
        return patch.noted(messages.NEW_CODE_ALTERED(paths=verdict.commented_out))
    if verdict.held_back:
        return patch.noted(messages.UPDATE_HELD_BACK(paths=verdict.held_back))
    if verdict.overridden:
        return patch.noted(messages.MODULES_OVERRIDDEN(modules=verdict.overridden))
    if verdict.undone_by:
        return patch.noted(messages.UNDONE(commits=verdict.undone_by))
    if verdict.reworked_by:
        return patch.noted(messages.REWORKED(commits=verdict.reworked_by))
    return patch.noted(messages.COPY_DIFFERS(commits=verdict.claimed_by)) if verdict.claimed_by else patch


def branch_prefix(repo: Repository, subject: str) -> str:
    """Return the `[BRANCH] ` that an earlier backport put in front of a subject, or "" if there is none.

    Other words in brackets, such as a component's name, belong to the title.
    """
    found = re.match(r"\[([^\s\]]+)\] +", subject)
    return found[0] if found and repo.has_branch(found[1]) else ""


def _copy(repo: Repository, pick: Commit, selection: Selection, target: str, tagger: Tagger) -> Commit:
    """Return the pick with the target's prefix and any tag on its subject, and with trailers that name its origin."""

    def encoded(text: str) -> bytes:
        return text.encode(pick.codec, errors="backslashreplace")

    old_prefix, prefix = branch_prefix(repo, pick.subject), f"[{target}] "
    tag = tagger.tag_for_copy(pick.id, prefix + pick.subject.removeprefix(old_prefix), selection.pull_of.get(pick.id))
    message = encoded(prefix + tag) + pick.message.lstrip(b"\n").removeprefix(encoded(old_prefix))
    if pick.id in selection.trimmed:
        paths = listing(list(repo.diffs.between(repo.objects.parent_tree(pick), pick.tree)), _MAX_PATHS_IN_TRAILER)
        # A trailer is one line, and a file's name may not be.
        message = with_trailer(message, encoded(PICKED_PATHS + " ".join(paths.split())))
    return replace(pick, message=with_trailer(message, f"(cherry picked from commit {pick.id})".encode()))
