"""What people decided: a drop tag, an override, a skip, a resolution or a commit."""

import re
from collections.abc import Callable, Iterable, Set
from functools import cache

from ....core.config import Override
from ....core.git import Changes, Commit, Repository
from ....core.go.derived import is_derived
from ...model import Patch
from ..claim import Claim, Edit
from ..ledger import Account, Ledger
from ..lines import Delta, delta, is_significant, total
from ..made_again import made_again
from ..shared_lines import SharedLines


def explain(ledger: Ledger, claim: Claim, left_out: Set[str]) -> None:
    """Account for the patches that people `left_out` or forced in, and for the commits that they made."""
    repo = ledger.repo
    if claim.plan.fork and left_out:
        ledger.must_stay = _must_stay(ledger, claim, left_out)
    # Each patch whose changes may be absent, with the files in which they may.
    replaced: dict[str, Set[str]] = dict.fromkeys(sorted(left_out), ledger.accounts.keys())
    dropped_paths = {path for patch in replaced for path in repo.diffs.of(patch)}
    upstreams = {account: _undone_additions(ledger, claim, account) for account in ledger.unsettled(dropped_paths)}
    for patch in replaced:
        ledger.explain_replacement({}, [patch])
    for account, lacking in upstreams.items():
        account.balance.update(lacking)
    for edit in claim.edits:
        if edit.maker == "person":
            made = repo.diffs.between(edit.before, edit.after)
            patches = [patch.commit for patch in edit.patches]
            for patch in edit.patches:
                for account in ledger.unsettled(patch.by_hand):
                    account.is_settled = _is_left_to_person(ledger, account, patch)
            decided = ledger.accounts.keys() - _made_by_machine(ledger, edit)
            changed = {*made, *(path for patch in patches for path in repo.diffs.of(patch))}
            ledger.explain_replacement(made, patches, changed & decided)
            renamed = _explain_renamed_later(ledger, claim, edit, made)
            replaced |= dict.fromkeys(patches, decided - renamed)
        elif any(is_forced_in(claim, patch) for patch in edit.patches):
            # The fork's tree need not have a forced patch: it may have been reverted, or discarded by a merge.
            ledger.explain_replacement(repo.diffs.between(edit.before, edit.after), [])
    for patch, paths in replaced.items():
        ledger.explain_under_other_names(patch, paths)


def _explain_renamed_later(ledger: Ledger, claim: Claim, edit: Edit, made: Changes) -> set[str]:
    """Account for what a person did in the files that a later commit renames.

    Return the new names of those in which that has taken the place of the commit's patches.
    """
    names: set[str] = set()
    chosen = {path for patch in edit.patches for path in (*patch.by_hand, *(patch.also_by_hand or ()))}
    for path in (path for path in made if not is_derived(path) and (path in chosen or not edit.patches)):
        name = ledger.later_name(edit.after, claim.result, path)
        for account in ledger.unsettled([name] if name != path else []):
            patches = [patch.commit for patch in edit.patches if path in ledger.repo.diffs.of(patch.commit)]
            account.explain(
                total(ledger.reader.delta(path, made[path]), *(ledger.absence(one, path) for one in patches))
            )
            names.update([name] if patches else [])
    return names


def _made_by_machine(ledger: Ledger, edit: Edit) -> set[str]:
    """Return the files of a person's commit that they left as a rule or a merge driver made them."""
    resolved = [patch for patch in edit.patches if patch.by_hand]
    if not (resolved and ledger.accounts) or any(patch.also_by_hand is None for patch in resolved):
        return set()
    diffs = ledger.repo.diffs
    chosen = {path for patch in resolved for path in (*patch.by_hand, *(patch.also_by_hand or ()))}
    if all(path in chosen or is_derived(path) for patch in edit.patches for path in diffs.of(patch.commit)):
        return set()
    changed = diffs.between(ledger.plain_picks(edit, None).tree, edit.after)
    return {path for path in changed if path not in chosen and not is_derived(path)}


def shared_lines(repo: Repository, claim: Claim, left_out: Set[str]) -> SharedLines:
    """Return the fork's commits, of which those that people dropped are unwanted."""
    plan, drop_tag = claim.plan, _drop_tag(claim)
    not_carried = {patch.commit for patch in claim.patches if patch.action == "drop"}

    def is_unwanted(commit: Commit) -> bool:
        is_named = drop_tag.search(commit.subject) or _has_override(claim, Patch(commit.id, commit.subject), "drop")
        return commit.id in left_out or (commit.id in not_carried and bool(is_named))

    return SharedLines(repo, plan.old_base.commit, plan.branch.commit, plan.onto.commit, is_unwanted)


def _must_stay(ledger: Ledger, claim: Claim, left_out: Set[str]) -> Callable[[str, str], Delta]:
    """Return a function that gives the lines of a left-out patch's file which another commit of the fork wrote too.

    Vendored files have a check of their own, `shared_vendoring.py`.
    """
    shared = shared_lines(ledger.repo, claim, left_out)

    @cache
    def lines(patch: str, path: str) -> Delta:
        is_checked = patch in left_out and patch != claim.plan.merge_changes and not is_derived(path)
        return made_again(ledger, claim, left_out, patch, path) | shared.of(patch, path) if is_checked else {}

    return lines


def _undone_additions(ledger: Ledger, claim: Claim, account: Account) -> Delta:
    """Return by how many the result has fewer than the new base of each line that is new there and in no conflict.

    A dropped patch may have added the same line, but its absence is no reason for upstream's to go.
    """
    missing = [line for line, count in account.balance.items() if count < 0 and is_significant(line)]
    if not missing:
        return {}
    old_base, new_base = (ledger.reader.at(tree, account.path) for tree in (claim.start, claim.plan.onto.commit))
    change, known = delta(new_base, account.result_lines), {*old_base, *account.contested}
    lacking = {line: max(change.get(line, 0), account.balance[line]) for line in missing if line not in known}
    return {line: count for line, count in lacking.items() if count < 0}


def left_out_by_choice(claim: Claim) -> set[str]:
    """Return the dropped patches that a person wanted dropped. The plan's reason for a drop is not taken on trust."""
    tags = claim.settings.tags
    drop_tag = _drop_tag(claim)
    fixup_tag = _tag_pattern(("fixup", "squash", "amend", *tags.squash), r"\b")
    chosen: set[str] = set()
    for patch in claim.patches:
        if patch.action != "drop" or patch.reason not in ("tagged", "regenerated", "requested", "empty"):
            continue
        target = patch.typed_evidence.fields.get("target") if patch.typed_evidence else None
        if (
            patch.commit in claim.given_up
            or _has_override(claim, patch, "drop")
            or (patch.reason != "empty" and drop_tag.search(patch.subject))
            or (target in chosen and fixup_tag.search(patch.subject))
        ):
            chosen.add(patch.commit)
    return chosen


def is_forced_in(claim: Claim, patch: Patch) -> bool:
    """Return whether an override picks a patch."""
    return _has_override(claim, patch, "pick")


def repeated_in_merges(ledger: Ledger, claim: Claim, commit: str, path: str) -> set[bytes]:
    """Return, for the patch of the changes made in merge commits, the lines of a file that are a left-out patch's."""
    if commit != claim.plan.merge_changes:
        return set()
    own = ledger.repo.diffs.of(commit).get(path)
    written = ledger.reader.delta(path, own) if own else {}
    lines: set[bytes] = set()
    for patch in left_out_by_choice(claim):
        changes = ledger.repo.diffs.of(patch)
        for name in [path] if path in changes else ledger.former_names(patch, path, written):
            lines.update(ledger.reader.delta(name, changes[name]))
    return lines


def _drop_tag(claim: Claim) -> re.Pattern[str]:
    return _tag_pattern(("drop", *claim.settings.tags.drop), r"\s*[>:]")


def _tag_pattern(words: Iterable[str], ending: str) -> re.Pattern[str]:
    any_word = "|".join(re.escape(word.strip(" :<>")) for word in words)
    return re.compile(rf"(?<!\w)(?:{any_word}){ending}", re.IGNORECASE)


def _has_override(claim: Claim, patch: Patch, action: str) -> bool:
    return any(override.action == action and _names(override, patch) for override in claim.settings.override)


def _names(override: Override, patch: Patch) -> bool:
    if override.commit:
        return any(commit.startswith(override.commit.lower()) for commit in patch.ids)
    return patch.subject.strip() == (override.subject or "").strip()


def _is_left_to_person(ledger: Ledger, account: Account, patch: Patch) -> bool:
    """Return whether one side removed or renamed a file that a person resolved, so that no lines can be expected."""
    conflicts = ledger.expected.whole_files.get(account.path, ())
    return any(not (one.ours and one.theirs) for one in conflicts) and not edits_deleted_file(ledger, account, patch)


def edits_deleted_file(ledger: Ledger, account: Account, patch: Patch) -> bool:
    """Return whether a patch edits a file that the fork has and upstream deleted.

    Whether a person keeps that file or ports the patch, what other patches do to it is checked as usual.
    """
    change = ledger.repo.diffs.of(patch.commit).get(account.path)
    conflicts = ledger.expected.whole_files.get(account.path, ())
    is_deleted = any(not one.ours and (one.theirs or account.result_entry) for one in conflicts)
    return is_deleted and change is not None and all(change)
