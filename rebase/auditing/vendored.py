"""Finding the vendored files that a patch, which is dropped as upstream, changes otherwise than upstream did."""

from collections.abc import Iterator

from ...core.git import Change
from ...core.go.derived import VENDOR_LIST, vendoring_folder
from ..model import Plan
from ..proof import Ledger, overlap


def files_unlike_upstreams(ledger: Ledger, plan: Plan, new_tip: str) -> Iterator[str]:
    """Yield each such file that the new tip does not have as the old tip had it. It may have had a hand edit."""
    diffs = ledger.repo.diffs
    differing = diffs.between(plan.branch.commit, new_tip)
    suspects = [
        (patch.commit, path)
        for patch in plan.patches
        if patch.action == "drop" and patch.reason == "upstream"
        for path in diffs.of(patch.commit)
        if path in differing and vendoring_folder(path) is not None and not path.endswith(VENDOR_LIST)
    ]
    if not suspects:
        return
    upstreams: dict[str, list[Change]] = {path: [] for _, path in suspects}
    commits = ledger.commits_changing(upstreams.keys(), plan.onto.commit, f"^{plan.fork_point}")
    for changes in (diffs.between(plan.fork_point, plan.onto.commit), *map(diffs.of, commits)):
        for path in changes.keys() & upstreams.keys():
            upstreams[path].append(changes[path])
    for commit, path in suspects:
        if not _is_upstreams(ledger, commit, path, upstreams[path]):
            yield path


def _is_upstreams(ledger: Ledger, commit: str, path: str, upstreams: list[Change]) -> bool:
    """Return whether any of upstream's changes to a file gives what a commit's does, or changes the same lines."""
    changes = ledger.repo.diffs.of(commit)
    if any(change.new == changes[path].new for change in upstreams):
        return True
    own = ledger.reader.delta(path, changes[path])
    theirs = (ledger.reader.delta(path, change) for change in upstreams)
    if any(name.endswith(VENDOR_LIST) for name in changes):
        # An update that has only some of upstream's lines holds the others back.
        return bool(own) and own in theirs
    return bool(own) and any(all(overlap(n, made.get(line, 0)) == n for line, n in own.items()) for made in theirs)
