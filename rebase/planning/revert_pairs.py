"""Dropping pairs of a patch and its exact revert.

Such a pair adds nothing to the fork, so dropping only one half would change the fork.
"""

from ...core.git import Change, Repository
from ..model import Patch
from ..proof import LineReader, is_significant
from . import messages


def cancel_reverts(patches: list[Patch], repo: Repository, onto: str) -> list[Patch]:
    """Return the patches in the same order, with both halves of each revert pair dropped where that is allowed.

    `patches` are in replay order, and all are part of the fork's tree. A revert is recognised by its content alone: it
    gives every file of an earlier patch its old content and mode back, and changes nothing else. A patch that was
    merged with a parallel change to its files has no such revert, since that undoes the other change too. Nor has one
    if the fork has merged upstream's change to its files since.

    A patch that only restores what an unwanted one took out adds nothing once that one is dropped, so its revert has
    work to do. That revert cancels the carry which first made the change, or else the pair is not dropped.
    """
    result = list(patches)
    # The position of each patch that has not been reverted so far, by its changes.
    unpaired: dict[frozenset[tuple[str, Change]], int] = {}
    # The position of each carry whose revert is dropped, likewise.
    revived: dict[frozenset[tuple[str, Change]], int] = {}
    # The positions of the unwanted patches whose changes no exact revert has taken back.
    unwanted = {position for position, patch in enumerate(patches) if patch.is_unwanted}
    last_by_path: dict[str, str] = {}
    for position, patch in enumerate(patches):
        changes = repo.diffs.of(patch.commit)
        is_parallel = any(_is_parallel(repo, last_by_path.get(path), patch.commit, path) for path in changes)
        last_by_path |= dict.fromkeys(changes, patch.commit)
        if is_parallel:
            unpaired = {key: at for key, at in unpaired.items() if not any(path in changes for path, _ in key)}
            revived = {key: at for key, at in revived.items() if not any(path in changes for path, _ in key)}
            continue
        inverse = frozenset((path, change.inverse()) for path, change in changes.items())
        earlier = unpaired.pop(inverse, None)
        if earlier is None or _merged_upstream_between(repo, patches[earlier].commit, patch.commit, onto):
            if changes:
                unpaired[frozenset(changes.items())] = position
            continue
        original, revert = _cancel(patches[earlier], patch)
        if original.action != "drop":
            if revert.action == "drop":
                revived.setdefault(inverse, earlier)
        elif inverse in revived and not patch.is_unwanted:
            first = revived.pop(inverse)
            if _merged_upstream_between(repo, patches[first].commit, patch.commit, onto):
                continue
            result[first], _ = _cancel(patches[first], patch)
        elif original.reason != "upstream" and _undoes_any(
            repo, original, [patches[at] for at in unwanted if at < earlier]
        ):
            continue
        else:
            unwanted -= {earlier, position}
        result[earlier], result[position] = original, revert
    return result


def _undoes_any(repo: Repository, patch: Patch, others: list[Patch]) -> bool:
    """Return whether a patch takes back a line that one of the `others` adds or removes."""
    reader, changes = LineReader(repo), repo.diffs.of(patch.commit)
    return any(
        is_significant(line) and count * reader.delta(path, changes[path]).get(line, 0) < 0
        for other in others
        for path, change in repo.diffs.of(other.commit).items()
        if path in changes
        for line, count in reader.delta(path, change).items()
    )


def _is_parallel(repo: Repository, earlier: str | None, commit: str, path: str) -> bool:
    """Return whether a commit changed a file without knowing of the last patch before it that did."""
    if earlier is None or repo.diffs.of(earlier)[path].new == repo.diffs.of(commit)[path].old:
        return False
    return not repo.history.is_ancestor(earlier, commit)


def _merged_upstream_between(repo: Repository, original: str, revert: str, onto: str) -> bool:
    """Return whether the upstream commits that two patches rest on differ in any of their files."""
    old, new = (repo.history.merge_bases(commit, onto) for commit in (original, revert))
    file = repo.objects.file
    return old != new and any(
        {file(base, path) for base in old} != {file(base, path) for base in new} for path in repo.diffs.of(revert)
    )


def _cancel(original: Patch, revert: Patch) -> tuple[Patch, Patch]:
    """Return both halves of a pair as they are to be planned. A half that is already dropped keeps its reason."""
    if _is_forced_pick(original) or _is_forced_pick(revert):
        return original, revert
    if original.action != "drop" and revert.action == "drop" and revert.reason != "upstream":
        # A revert that was marked to be dropped was meant to be temporary.
        return original.noted(messages.REVERT_DROPPED(revert=revert.commit)), revert
    if revert.action != "drop":
        template = messages.WOULD_UNDO_UPSTREAM if original.reason == "upstream" else messages.ONLY_UNDOES
        revert = revert.dropped("reverted", template(commit=original.commit))
    if original.action != "drop":
        original = original.dropped("reverted", messages.UNDONE_BY(revert=revert.commit))
    return original, revert


def _is_forced_pick(patch: Patch) -> bool:
    return patch.forced and patch.action != "drop"
