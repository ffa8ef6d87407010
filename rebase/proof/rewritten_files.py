"""Files that a patch deletes, and that upstream renamed and then rewrote, so that git's merge sees no rename."""

from collections.abc import Iterator

from .causes.people import left_out_by_choice
from .claim import Claim, is_upstreams_own
from .file_history import Route, under_other_names
from .ledger import Ledger
from .lines import EXISTS
from .revived import Revived


def surviving_rewritten_files(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield each such file of the result, with the patch that deletes it."""
    repo, plan, left_out = ledger.repo, claim.plan, left_out_by_choice(claim)
    file = repo.objects.file
    for patch in claim.live_patches:
        if patch.commit in left_out or is_upstreams_own(patch):
            continue
        deleting = plan.branch.commit if plan.fork else patch.commit
        changes = {
            path: change
            for path, change in repo.diffs.of(patch.commit).items()
            if not (change.new or file(deleting, path)) and (plan.fork is None or file(claim.start, path))
        }
        parents = repo.objects.commit(patch.commit).parents if changes else ()
        names = under_other_names(repo, changes, Route(parents[0], plan.onto.commit)) if parents else {}
        for path, name in names.items():
            # If git has seen the rename, there was a conflict.
            if file(claim.result, name) and not (file(deleting, name) or name in ledger.accounts):
                yield Revived(patch.commit, path, name, [EXISTS], is_upstreams=False)
