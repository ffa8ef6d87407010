"""Folding fixups. One is folded only if its target is certain and moving it there changes nothing."""

import re

from msgspec.structs import replace

from ...core.git import Repository
from ...core.text import short
from ..model import Patch
from ..series.subject_tags import Tag

_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}\b")
_QUOTING = ' :"()'


def fold_fixups(repo: Repository, patches: list[Patch], tags: dict[str, Tag]) -> list[Patch]:
    """Move each fixup behind its target. Patches without an entry in `tags` are not part of the fork's tree."""
    ordered: list[Patch] = []
    for patch in patches:
        if patch.action == "pick" and not patch.forced and tags[patch.commit].kind == "fixup":
            _place(repo, patch, ordered, tags)
        else:
            ordered.append(patch)
    return ordered


def _place(repo: Repository, fixup: Patch, ordered: list[Patch], tags: dict[str, Tag]) -> None:
    earlier = [patch for patch in ordered if patch.commit in tags]
    tag = tags[fixup.commit]
    targets, why = _named_targets(tag, earlier, tags), "which it names"
    if not targets and tag.verb is None:
        targets, why = _by_files(repo, fixup, earlier), "the only patch that changed its files"
        # A backport is dropped one day, and would take the fork's own change with it.
        targets = [] if any(tags[target.commit].kind == "backport" for target in targets) else targets
    roots = {target.into or target.commit for target in targets}
    if len(roots) != 1:
        ordered.append(fixup.noted("Not folded: its target is not certain."))
        return
    target = next(patch for patch in earlier if patch.commit in roots)
    if target.reason in ("tagged", "regenerated", "requested") and why == "which it names":
        ordered.append(fixup.dropped(target.reason, f"it is a fixup of {short(target.commit)}, which is dropped"))
        return
    if target.action == "drop":
        ordered.append(fixup.noted(f"Not folded: its target {short(target.commit)} is dropped."))
        return
    family = [patch for patch in ordered if target.commit in (patch.commit, patch.into)]
    place = ordered.index(family[-1]) + 1
    if _commutes(repo, fixup, [patch for patch in ordered[place:] if patch.commit in tags]):
        folded = replace(fixup, action="squash", into=target.commit, evidence=f"into {short(target.commit)}, {why}")
        ordered.insert(place, folded)
    else:
        ordered.append(fixup.noted(f"Not folded: it builds on patches after its target {short(target.commit)}."))


def only_names(fixup: Tag, subject: str, target: Tag) -> bool:
    """Whether a fixup's title says nothing but which patch it is for."""
    commit_id = _COMMIT_ID.match(fixup.title)
    words = fixup.title[commit_id.end() if commit_id else 0 :].strip(_QUOTING)
    return subject.strip().startswith(words) or words == target.title.strip(_QUOTING)


def _named_targets(fixup: Tag, earlier: list[Patch], tags: dict[str, Tag]) -> list[Patch]:
    """The patches that fit the most exact kind of name that fits any."""
    commit_id = _COMMIT_ID.match(fixup.title)
    # After a rebase the id is stale, and only the subject behind it still fits.
    names = {name.strip(_QUOTING) for name in (fixup.title, fixup.title[commit_id.end() if commit_id else 0 :])} - {""}

    def spellings(patch: Patch) -> tuple[str, str]:
        return patch.subject.strip(_QUOTING), tags[patch.commit].title.strip(_QUOTING)

    rules = (
        [patch for patch in earlier if commit_id and patch.commit.startswith(commit_id[0])],
        [patch for patch in earlier if spellings(patch)[0] in names],
        [patch for patch in earlier if spellings(patch)[1] in names and tags[patch.commit].kind != "fixup"],
        [patch for patch in earlier if fixup.prs and tags[patch.commit].prs == fixup.prs],
        # Git's own fixups may name just the start of a subject.
        [patch for patch in earlier if fixup.verb and spellings(patch)[0].startswith(tuple(names))],
    )
    return next((found for found in rules if found), list[Patch]())


def _by_files(repo: Repository, fixup: Patch, earlier: list[Patch]) -> list[Patch]:
    edited = {path for path, change in repo.diffs.of(fixup.commit).items() if change.old}
    touching = [patch for patch in earlier if edited & repo.diffs.of(patch.commit).keys()]
    covered = {path for patch in touching for path in repo.diffs.of(patch.commit)}
    return touching if edited <= covered else []


def _commutes(repo: Repository, fixup: Patch, between: list[Patch]) -> bool:
    """Whether, on the old base, the fixup's files end up the same when it goes ahead of `between`."""
    changes = repo.diffs.of(fixup.commit)
    crossed = [repo.objects.commit(p.commit) for p in between if changes.keys() & repo.diffs.of(p.commit).keys()]
    if not crossed:
        return True
    tree = repo.objects.parent_tree(crossed[0])
    for commit in (repo.objects.commit(fixup.commit), *crossed):
        merge = repo.merges.pick(commit, tree)
        if merge.conflicts.keys() & changes.keys():
            return False
        tree = merge.tree
    return all(repo.objects.entry(tree, path) == change.new for path, change in changes.items())
