"""Finding where an exported series does not give what a rebase of its branch does, once patches are dropped."""

from collections.abc import Iterable, Iterator, Mapping

from ...core.config import RebaseSettings
from ...core.errors import KforkError
from ...core.git import Change, Repository
from ..ends import Ends
from ..engine import Rehearsal, rehearse
from ..model import Ref
from ..planning.messages import OVERRIDE_AMBIGUOUS, OVERRIDES_DISAGREE
from ..planning.planner import make_plan
from ..proof import EXISTS, Claim, LineReader, excerpt, hunks, is_significant, unexplained_differences
from .manifest import UnlikeFile


def files_unlike_a_rebase(
    repo: Repository, base: str, branch: str, linear: str, origins: Mapping[str, str], settings: RebaseSettings
) -> list[UnlikeFile]:
    """Rehearse a branch and its linear series on their own base, and return the files that the series gets wrong.

    `origins` has the branch's commit for each of the series. The proof holds the series' result against the branch's
    history. The two results must also be equal, unless the branch's needs a person and so is only a guess. The
    proof can't judge a file in which the series conflicts, so that one is compared either way.
    """
    start = Ref(base, base)
    try:
        rebased, applied = (
            rehearse(repo, make_plan(repo, Ends(start, Ref(tip, tip), start), settings, known_as=names), settings)
            for tip, names in ((branch, None), (linear, origins))
        )
    except KforkError as error:
        # These stop a rebase, so there is no result to compare with.
        if OVERRIDE_AMBIGUOUS.matches(error) or OVERRIDES_DISAGREE.matches(error):
            return []
        raise
    claim = Claim(rebased.plan, settings, applied.tree, rebased.patches, rebased.edits, is_forecast=True)
    stopping = set(_conflicted(repo, applied))
    found = {
        difference.path: UnlikeFile(difference.path, difference.lines, difference.more_lines)
        for difference in unexplained_differences(repo, claim)
        if difference.path not in stopping
    }
    changes = repo.diffs.between(rebased.tree, applied.tree)
    has_conflicts = any(patch.conflicts for patch in rebased.patches)
    if changes and (has_conflicts or unexplained_differences(repo, claim._replace(result=rebased.tree))):
        changes = {path: change for path, change in changes.items() if path in stopping}
    found |= {path: _unlike(repo, path, change) for path, change in changes.items() if path not in found}
    return [found[path] for path in sorted(found)]


def _conflicted(repo: Repository, rehearsal: Rehearsal) -> Iterator[str]:
    """Yield the files at which a person will be asked, by their names in the result."""
    for patch in (patch for patch in rehearsal.patches if patch.conflicts):
        renames = repo.diffs.renames(patch.commit, rehearsal.tree, skipped_folder="vendor")
        yield from (renames.get(path, path) for path in patch.conflicts)


def _unlike(repo: Repository, path: str, change: Change) -> UnlikeFile:
    reader = LineReader(repo)
    right, wrong = (reader.of(path, side) for side in change)
    signed = [
        (sign, lines[at])
        for hunk in hunks(right, wrong)
        for sign, lines, places in (("-", right, hunk.old), ("+", wrong, hunk.new))
        for at in places
    ]
    return UnlikeFile(path, *excerpt([line for _, line in signed], [sign for sign, _ in signed]))


def entangled_files(
    repo: Repository, origins: Mapping[str, str], repeats: Iterable[str], carried: Iterable[str]
) -> dict[str, tuple[str, ...]]:
    """Return the files in which each of the `carried` copies could not be dropped without taking more or less with it.

    There it changes a line that some copy changes otherwise than its original did, or that one of the `repeats`, which
    are not exported, changes too.
    """
    reader, diffs = LineReader(repo), repo.diffs
    diffs.load(origins)
    displaced = {line for commit in repeats for item in diffs.of(commit).items() for line in reader.delta(*item)}
    for copy, original in origins.items():
        own, theirs = diffs.of(copy), diffs.of(original)
        for path in (path for path in own.keys() | theirs.keys() if own.get(path) != theirs.get(path)):
            now, before = (reader.delta(path, made[path]) if path in made else {} for made in (own, theirs))
            displaced.update(line for line, _ in now.items() ^ before.items())
    displaced = {line for line in displaced if is_significant(line) and line != EXISTS}
    return {
        copy: tuple(path for path, change in diffs.of(copy).items() if displaced & reader.delta(path, change).keys())
        for copy in (carried if displaced else ())
    }
