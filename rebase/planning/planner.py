"""Deciding what to do with each patch, as far as that can be known without replaying it."""

from msgspec.structs import replace

from ...core.config import Override, RebaseSettings
from ...core.errors import KforkError
from ...core.git import Repository
from ...core.text import listing, short
from ..ends import Ends
from ..model import ForkBase, Patch, Plan, Ref, _n, is_tidying
from ..series.find import find_series
from ..series.merge_changes import find_merge_changes
from ..series.old_base import infer_old_base
from ..series.subject_tags import Tag, TagReader
from .already_upstream import Upstream
from .fixups import fold_fixups
from .overrides import match_overrides
from .revert_pairs import cancel_reverts


def make_plan(repo: Repository, ends: Ends, settings: RebaseSettings, notes: list[str]) -> Plan:
    reader = TagReader(settings)
    branch, onto = ends.branch, ends.onto
    shared = _merge_bases(repo, branch, onto, "--onto")
    old_base, inferred = (ends.old_base, None) if ends.old_base else infer_old_base(repo, branch, onto, shared, reader)
    start = _merge_bases(repo, branch, old_base, "--from")[0]
    fork_point = next((commit for commit in shared if repo.history.is_ancestor(start, commit)), start)

    repo.merges.take_attributes(onto.commit, repo.diffs.between(fork_point, branch.commit))
    series = find_series(repo, start, branch.commit, onto.commit, reader)
    above = set(repo.history.commits(branch.commit, f"^{fork_point}"))
    own = [commit for commit in series.live if commit.id in above]
    merge_changes = find_merge_changes(repo, fork_point, own, branch.commit, settings.tag_prefix)
    patches = list(series.patches)
    if extra := merge_changes.commit:
        evidence = f"no patch holds these changes to {listing(list(repo.diffs.of(extra.id)))}"
        patches.append(Patch(extra.id, extra.subject).with_evidence(evidence))

    oldest = repo.history.common_ancestor({start, *series.roots}) or start
    upstream_range = (onto.commit, f"^{oldest}")
    upstream = Upstream(repo, upstream_range)
    overrides, unused = match_overrides(settings.override, patches)
    tags = {p.commit: reader.read(p.subject) for p in patches if p.action != "drop" or p.commit in overrides}
    decided = [
        _decide(repo, patch, tags[patch.commit], overrides.get(patch.commit), upstream, settings)
        for patch in patches
        if patch.commit in tags
    ]
    by_commit = {patch.commit: patch for patch in cancel_reverts(decided, repo.diffs.of)}
    patches = fold_fixups(repo, [by_commit.get(patch.commit, patch) for patch in patches], tags)

    notes = [*notes, *merge_changes.notes, *unused]
    if inferred and start not in shared and (skipped := repo.history.log(start, f"^{onto.commit}", "--no-merges")):
        subjects = listing([f"{short(entry.id)} ({entry.subject})" for entry in skipped])
        notes.append(
            f"Taken for upstream's release branch and not replayed: {subjects}. "
            f"`git log {short(onto.commit)}..{short(start)}` shows all. If any is the fork's, pass --from."
        )
    if start != old_base.commit:
        notes.append(
            f"{branch.name} does not contain {old_base.name}; the series starts where they part, {short(start)}."
        )
    if not series.patches:
        notes.append(f"{old_base.name}..{branch.name} holds no patches. Is --branch the fork's branch?")
    return Plan(
        branch=branch,
        onto=onto,
        fork=ForkBase(old_base, fork_point, inferred and _n(inferred)),
        upstream_range=upstream_range,
        patches=tuple(patches),
        merge_changes=extra.id if extra else None,
        typed_notes=tuple(map(_n, notes)),
    )


def _merge_bases(repo: Repository, branch: Ref, other: Ref, role: str) -> list[str]:
    if found := repo.history.merge_bases(branch.commit, other.commit):
        return found
    raise KforkError(
        f"{role}: {other.name} and {branch.name} have unrelated histories, with no common ancestor",
        "Name a commit of the upstream that this branch was forked from.",
    )


def _decide(
    repo: Repository, patch: Patch, tag: Tag, override: Override | None, upstream: Upstream, settings: RebaseSettings
) -> Patch:
    if override:
        evidence = f"kfork.toml: {override.reason}"
        if override.action == "drop":
            return replace(patch, forced=True).dropped("requested", evidence)
        return replace(patch, action="pick", reason="carry", forced=True).with_evidence(evidence)
    if tag.kind == "drop":
        if is_tidying(tag.title) or any(step.name.strip() == tag.title for step in settings.regenerate):
            return patch.dropped("regenerated")
        return patch.dropped("tagged")
    # `git commit --fixup=reword` makes an empty commit.
    if not repo.diffs.of(patch.commit) and tag.verb not in ("amend", "squash"):
        return patch.dropped("empty", "it changes nothing")
    verdict = upstream.by_reference(repo.objects.commit(patch.commit), tag)
    patch = patch.noted(*verdict.notes)
    if verdict.evidence:
        return patch.dropped("upstream", verdict.evidence)
    if namesake := upstream.namesake(tag.title):
        patch = patch.noted(f"Upstream's {short(namesake)} has the same title.")
    if tag.mentions_drop:
        patch = patch.noted("Its subject mentions <drop>, but not as its tag, so it is carried.")
    return patch
