"""Making the plan: the action for each patch, as far as it can be known without replaying the patch."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import Override, RebaseSettings
from ...core.git import Repository
from ...core.go.derived import is_derived
from ...core.notes import Note
from ...core.text import short
from ..ends import Ends
from ..model import ForkBase, Patch, Plan, Ref, is_tidying
from ..series.find import Series, find_series
from ..series.merge_changes import MergeChanges, find_merge_changes
from ..series.old_base import infer_old_base, is_tagged_patch
from ..series.subject_tags import Tag, TagReader
from . import messages
from .already_upstream import UpstreamHistory
from .chosen_drops import chosen_drops
from .fixups import amended_drops, fold_fixups
from .merged_since import drop_merged_since
from .overrides import has_dropped_subject, match_overrides
from .repeats import discarded_for_good, is_repeat
from .revert_pairs import cancel_reverts


class _SeriesStart(NamedTuple):
    """Where the series starts."""

    fork: ForkBase
    # The old base or, if the branch does not contain that, the commit at which the two part.
    commit: str
    # Whether `commit` is a merge base of the branch and the new base.
    is_merge_base: bool


def make_plan(
    repo: Repository,
    ends: Ends,
    settings: RebaseSettings,
    notes: Sequence[Note] = (),
    *,
    known_as: Mapping[str, str] | None = None,
) -> Plan:
    """Find the fork's series, and decide whether to pick, squash or drop each of its patches.

    The plan's notes begin with `notes`. `known_as` has the commit that each patch was exported from, by which an
    override may name it too.

    Raises KforkError if the ends have no common history, or if an override in kfork.toml is ambiguous or contradicts
    another.
    """
    reader = TagReader(settings)
    branch, onto = ends.branch, ends.onto
    start = _find_start(repo, ends, reader)
    fork_point = start.fork.fork_point

    # The range is another only if a patch was written on an older commit than the series starts from.
    repo.history.prefetch_log(onto.commit, f"^{start.commit}")
    if repo.is_partial:
        _fetch_files(repo, fork_point, ends)
    # The merges below must use the same merge drivers as the replay will.
    repo.merges.use_attributes(onto.commit, repo.diffs.between(fork_point, branch.commit))
    series = find_series(repo, start.commit, branch.commit, onto.commit, reader, partial(chosen_drops, repo, settings))
    merge_changes = _merge_changes_of(repo, series, fork_point, ends, settings)
    patches = [replace(patch, known_as=(known_as or {}).get(patch.commit)) for patch in series.patches]
    if synthetic := merge_changes.commit:
        evidence = messages.ONLY_IN_MERGES(paths=list(repo.diffs.of(synthetic.id)))
        patches.append(Patch(synthetic.id, synthetic.subject).with_evidence(evidence))

    # Upstream may have taken a patch at any time since the patch was written, which can be before the old base.
    oldest_base = repo.history.common_ancestor({start.commit, *series.roots}) or start.commit
    upstream_range = (onto.commit, f"^{oldest_base}")
    overrides, override_notes = match_overrides(repo, settings.override, patches)
    patches = _choose_actions(repo, patches, overrides, upstream_range, reader, settings)
    patches = list(drop_merged_since(repo, patches, merge_changes.adding_nothing, fork_point, onto.commit))

    range_notes = _range_notes(repo, ends, start, series, reader)
    return Plan(
        branch=branch,
        onto=onto,
        fork=start.fork,
        upstream_range=upstream_range,
        patches=tuple(patches),
        merge_changes=synthetic.id if synthetic else None,
        typed_notes=(*notes, *merge_changes.notes, *override_notes, *range_notes),
    )


def _fetch_files(repo: Repository, fork_point: str, ends: Ends) -> None:
    """Fetch the versions of the fork's files that the merges and the search for culprits will read."""
    branch, onto = ends.branch.commit, ends.onto.commit
    paths = repo.diffs.between(fork_point, branch).keys()
    written = [path for path in paths if not is_derived(path)]
    repo.fetch_files(
        ((f"{fork_point}^{{tree}}", f"{onto}^{{tree}}", f"{branch}^{{tree}}"), paths),
        ((branch, onto, f"^{fork_point}"), written),
    )


def _find_start(repo: Repository, ends: Ends, reader: TagReader) -> _SeriesStart:
    """Find where the series starts, inferring the old base if the user gave none."""
    shared = _merge_bases(repo, ends.branch, ends.onto, "--onto")
    old_base, inference = ends.old_base, None
    if old_base is None:
        old_base, inference = infer_old_base(repo, ends.branch, ends.onto, shared, reader, ends.releases)
    start = old_base.commit if old_base.commit in shared else _merge_bases(repo, ends.branch, old_base, "--from")[0]
    # A fork that has merged upstream since the old base rests on that later commit.
    fork_point = next((commit for commit in shared if repo.history.is_ancestor(start, commit)), start)
    return _SeriesStart(ForkBase(old_base, fork_point, inference), start, is_merge_base=start in shared)


def _merge_bases(repo: Repository, branch: Ref, other: Ref, option: str) -> list[str]:
    """Return the merge bases of the branch and the value of an option, or raise an error if there is none."""
    merge_bases = repo.history.merge_bases(branch.commit, other.commit)
    if not merge_bases:
        raise messages.UNRELATED_HISTORIES(option=option, other=other.name, branch=branch.name)
    return merge_bases


def _merge_changes_of(
    repo: Repository, series: Series, fork_point: str, ends: Ends, settings: RebaseSettings
) -> MergeChanges:
    """Find what the fork's tree has beyond the fork point and the live patches above it."""
    above_fork_point = set(repo.history.commits(ends.branch.commit, f"^{fork_point}"))
    live = [commit for commit in series.live if commit.id in above_fork_point]
    return find_merge_changes(repo, fork_point, live, ends.branch.commit, ends.onto.commit, settings.tag_prefix)


def _choose_actions(
    repo: Repository,
    patches: list[Patch],
    overrides: dict[str, Override],
    upstream_range: Sequence[str],
    reader: TagReader,
    settings: RebaseSettings,
) -> list[Patch]:
    """Return all the patches in replay order, each with its action.

    Each patch is first judged alone. Then patches that undo each other are dropped, and fixups are folded.
    """
    upstream = UpstreamHistory(repo, upstream_range)
    # What history has already dropped stays dropped, unless an override names it.
    undecided = [patch for patch in patches if patch.action != "drop" or patch.commit in overrides]
    tags = {patch.commit: reader.read(patch.subject) for patch in undecided}
    tags |= amended_drops(repo, undecided, tags, reader)
    decided = [
        _apply_override(patch, overrides[patch.commit])
        if patch.commit in overrides
        else _judge(repo, patch, tags[patch.commit], upstream, reader, settings)
        for patch in undecided
    ]
    by_commit = {patch.commit: patch for patch in cancel_reverts(decided, repo, upstream_range[0])}
    for patch in patches:
        if is_repeat(patch) and patch.commit not in by_commit:
            judged = _judge(
                repo, Patch(patch.commit, patch.subject), reader.read(patch.subject), upstream, reader, settings
            )
            if judged.action == "drop" or has_dropped_subject(settings.override, patch):
                by_commit[patch.commit] = discarded_for_good(patch)
    return fold_fixups(repo, [by_commit.get(patch.commit, patch) for patch in patches], tags)


def _apply_override(patch: Patch, override: Override) -> Patch:
    evidence = messages.OVERRIDDEN(reason=override.reason)
    if override.action == "drop":
        return replace(patch, forced=True).dropped("requested", evidence)
    return replace(patch, action="pick", reason="carry", forced=True).with_evidence(evidence)


def _judge(
    repo: Repository, patch: Patch, tag: Tag, upstream: UpstreamHistory, reader: TagReader, settings: RebaseSettings
) -> Patch:
    """Drop a patch if its tag says so, if it is empty or if upstream has it. Otherwise add notes for a reviewer."""
    if tag.kind == "drop":
        is_regenerated = is_tidying(tag.title) or any(step.name.strip() == tag.title for step in settings.regenerate)
        if squashed := _listed_patches(repo, patch, reader):
            patch = patch.noted(messages.DROP_LISTS_OTHERS(subjects=squashed))
        return patch.dropped("regenerated" if is_regenerated else "tagged")
    # An empty amend! or squash! commit still changes a message. `git commit --fixup=reword` makes one.
    if not repo.diffs.of(patch.commit) and tag.verb not in ("amend", "squash"):
        return patch.dropped("empty", messages.CHANGES_NOTHING())
    match = upstream.by_reference(repo.objects.commit(patch.commit), tag)
    patch = patch.noted(*match.notes)
    if match.evidence:
        return patch.dropped("upstream", match.evidence)
    if not any(map(messages.REVERTED_UPSTREAM.matches, match.notes)):
        reverts = upstream.reverts_undone_by(patch.commit)
        patch = patch.noted(*(messages.UNDOES_UPSTREAM_REVERT(commit=one.id, subject=one.subject) for one in reverts))
    if merge := upstream.merge_reverted_by(repo.objects.commit(patch.commit)):
        patch = patch.noted(messages.REVERTS_MERGE_OF_UPSTREAM(merge=merge))
    if same_title := upstream.commit_with_title(tag.title):
        patch = patch.noted(messages.SAME_TITLE_UPSTREAM(commit=same_title))
    if tag.mentions_drop:
        patch = patch.noted(messages.DROP_NOT_A_TAG())
    return patch


def _range_notes(
    repo: Repository, ends: Ends, start: _SeriesStart, series: Series, reader: TagReader
) -> Iterator[Note]:
    """Yield a note for each sign that the series is not the range of commits that the user meant."""
    old_base, branch, onto = start.fork.old_base, ends.branch, ends.onto
    if start.fork.inference and not start.is_merge_base:
        left_behind = repo.history.log(start.commit, f"^{onto.commit}", "--no-merges")
        if left_behind:
            commits = [f"{short(entry.id)} ({entry.subject})" for entry in left_behind]
            yield messages.RELEASE_BRANCH_NOT_REPLAYED(commits=commits, onto=onto.commit, start=start.commit)
    if start.fork.inference and (merged := _patches_below(repo, start.commit, onto.commit, reader)):
        yield messages.PATCHES_BELOW_BASE(commits=merged, onto=onto.name)
    if start.commit != old_base.commit:
        yield messages.OLD_BASE_NOT_IN_BRANCH(branch=branch.name, old_base=old_base.name, start=start.commit)
    if not series.patches:
        yield messages.SERIES_EMPTY(old_base=old_base.name, branch=branch.name)


def _patches_below(repo: Repository, start: str, onto: str, reader: TagReader) -> list[str]:
    """Return the tagged patches with which the history of `start` ends, if upstream merged them from a branch."""
    if not is_tagged_patch(repo.objects.commit(start).subject, reader):
        return []
    line = repo.history.first_parents(onto, f"^{start}")
    below = repo.objects.commit(line[0]).parents[:1] if line else (start,)
    entries = repo.history.log("--first-parent", start, *(f"^{commit}" for commit in below))
    return [f"{short(entry.id)} ({entry.subject})" for entry in entries if is_tagged_patch(entry.subject, reader)]


def _listed_patches(repo: Repository, patch: Patch, reader: TagReader) -> list[str]:
    """Return the subjects of carries and picks in a patch's message, where a squash lists those of its commits."""
    _, _, body = repo.objects.commit(patch.commit).text.partition("\n\n")
    lines = (line.removeprefix("* ").strip() for line in body.splitlines())
    return [line for line in lines if reader.read(line).kind not in ("untagged", "drop", "fixup")]
