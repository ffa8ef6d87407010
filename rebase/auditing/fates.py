"""Deciding what became of each old patch, and which commit of the new series holds it."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from ...core.git import Repository
from ..model import Patch
from ..proof import LineReader
from .changed_lines import SeriesBlame
from .model import AuditedPatch, Fate, MissingLines


def is_dropped(patch: Patch) -> bool:
    """Return whether a patch is not carried. One that a rule emptied is, since the rule may have discarded it."""
    return patch.action == "drop" and not patch.automatic


def find_new_commits(
    repo: Repository,
    reader: LineReader,
    carried: Sequence[Patch],
    blame: SeriesBlame,
    new_series: Sequence[str],
    renames: Mapping[str, str],
) -> dict[str, str]:
    """Map each carried patch to the new commit that has the most of its lines. An equal subject breaks a tie."""
    subjects = {entry.id: entry.subject for entry in reversed(repo.history.log("--no-merges", *new_series))}
    new_blame = SeriesBlame(repo, reader, list(subjects))
    new_commits: dict[str, str] = {}
    namesakes = {patch.subject: blame.lines_of[patch.commit] for patch in carried}
    for patch in carried:
        votes: Counter[str] = Counter()
        for path, line in blame.lines_of[patch.commit]:
            for commit in new_blame.commits_with(renames.get(path, path), line):
                # A new commit has a line for the old patch of its own name, if that has the line too.
                if subjects[commit] == patch.subject or (path, line) not in namesakes.get(subjects[commit], ()):
                    votes[commit] += 1
        if votes:
            _, _, best = max((count, subjects[commit] == patch.subject, commit) for commit, count in votes.items())
            new_commits[patch.commit] = best
    return new_commits


def audited_patches(
    patches: Collection[Patch],
    blame: SeriesBlame,
    new_commits: Mapping[str, str],
    missing: Sequence[MissingLines],
    accounted_for: Set[str | None],
    new_subjects: Mapping[str, str],
) -> Iterator[AuditedPatch]:
    """Yield each old patch with its fate. The new tip or upstream has some line of those in `accounted_for`."""

    def rank(patch: Patch) -> tuple[bool, bool, int]:
        has_same_subject = patch.subject == new_subjects[new_commits[patch.commit]]
        return patch.action == "pick", has_same_subject, len(blame.lines_of[patch.commit])

    # A new commit continues one patch, and its others count as folded into that. The last one wins here: a pick over a
    # squash, then the patch with the new commit's subject, and then that with more lines.
    found = sorted((patch for patch in patches if patch.commit in new_commits), key=rank)
    main_patches = {new_commits[patch.commit]: patch.commit for patch in found}
    for patch in patches:
        new_commit = new_commits.get(patch.commit)
        damage = {item.fate for item in missing if item.patch and item.patch.commit == patch.commit}
        fate: Fate
        if "lost" in damage:
            fate = "lost"
        elif is_dropped(patch):
            fate = "upstream" if patch.reason == "upstream" else "dropped"
        elif damage:
            fate = "changed"
        elif new_commit:
            fate = "kept" if main_patches[new_commit] == patch.commit else "folded"
        elif patch.commit in accounted_for:
            fate = "upstream"
        else:
            # It changed only derived files, or later patches left nothing of it.
            fate = "unchecked"
        yield AuditedPatch(patch, fate, new_commit)
