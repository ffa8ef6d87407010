"""Comparing two series by the lines that they change.

Each line that the old series adds or removes must be added or removed again, by the new series or by upstream. So it
does not matter who made the new series, or how it is cut into commits.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ...core.git import Repository, ranges_touch
from ...core.go.derived import is_derived
from ..model import Patch, Plan
from .changed_lines import (
    SeriesBlame,
    SignedHunk,
    UnmatchedLines,
    added_lines,
    inverse,
    normalise_spacing,
    removed_lines,
    signed_hunks,
)
from .model import AuditedPatch, Fate, MissingLines, SeriesComparison, UndoneLines
from .similarity import INDIRECT, are_similar, is_reworked, lost_from_go_mod

# How many lines may lie between a hunk of the fork and one of upstream that are at the same place.
_MAX_DISTANCE = 5


class Auditor:
    """Compares an old series with a new one. `plan` is that of the old series onto the new series' base."""

    def __init__(self, repo: Repository, plan: Plan, new_tip: str) -> None:
        self._repo = repo
        self._patches = {patch.commit: patch for patch in plan.patches}
        self._old_base = plan.fork_point
        self._old_tip = plan.branch.commit
        self._new_base = plan.onto.commit
        self._new_tip = new_tip

        old_changes = repo.diffs.between(self._old_base, self._old_tip)
        new_changes = repo.diffs.between(self._new_base, new_tip)
        self._old_hunks = signed_hunks(repo, self._old_base, self._old_tip, old_changes)
        self._new_hunks = signed_hunks(repo, self._new_base, new_tip, new_changes)
        self._renames = repo.diffs.renames(self._old_base, self._new_base, skipped_folder="vendor")
        self._renames |= repo.diffs.renames(self._old_tip, new_tip, skipped_folder="vendor")
        self._upstream_hunks: dict[str, list[SignedHunk]] = {}
        for hunk in self._read_upstream_hunks({*old_changes, *new_changes}):
            self._upstream_hunks.setdefault(hunk.path, []).append(hunk)

        # An auto-resolved patch is audited even if it became empty: a rule may have discarded its changes.
        self._dropped = {patch.commit for patch in plan.patches if patch.action == "drop" and not patch.automatic}
        self._carried = [patch for patch in plan.patches if patch.commit not in self._dropped]
        live = [patch.commit for patch in plan.patches if patch.reason != "superseded"]
        self._blame = SeriesBlame(repo, live, self._dropped)

    def audit(self) -> SeriesComparison:
        """Match each line of the old series with one of the new series or of upstream, and return what is left."""
        new_lines = UnmatchedLines(self._new_hunks)
        upstream_lines = UnmatchedLines(chain.from_iterable(self._upstream_hunks.values()))
        # The old commits of which upstream has at least one line.
        found_upstream: set[str | None] = set()
        incomplete: list[tuple[SignedHunk, list[bytes]]] = []
        for hunk in self._old_hunks:
            path = self._new_path(hunk.path)
            not_carried = [line for line in hunk.significant_lines if not new_lines.take(path, line)]
            plausible = self._plausibly_upstream(hunk, not_carried)
            absent = [line for line in not_carried if not (line in plausible and upstream_lines.take(path, line))]
            in_upstream = [line for line in not_carried if line not in absent]
            found_upstream.update(self._blame.group_by_commit(hunk.path, in_upstream))
            if absent:
                incomplete.append((hunk, absent))
        # Only once every exact match is made is it known which new lines can stand in for a missing one.
        missing = list(self._classify_missing(incomplete, new_lines))
        return SeriesComparison(
            patches=list(self._audited_patches(missing, found_upstream)),
            missing=missing,
            undone=list(self._undone_lines()),
            derived=self._changed_derived_files(),
        )

    def _read_upstream_hunks(self, paths: set[str]) -> Iterator[SignedHunk]:
        """Yield what upstream changed in these files between the bases, under the files' new names."""
        repo = self._repo
        renamed: set[str] = set()
        for old_path, new_path in self._renames.items():
            if old_path not in paths and new_path not in paths:
                continue
            before = repo.objects.entry(self._old_base, old_path)
            after = repo.objects.entry(self._new_base, new_path)
            if before and after and before.is_file and after.is_file:
                renamed |= {old_path, new_path}
                for hunk in repo.diffs.blob_hunks(before.id, after.id):
                    yield SignedHunk.from_hunk(new_path, hunk)
        changes = repo.diffs.between(self._old_base, self._new_base)
        in_place = {path: changes[path] for path in sorted(paths - renamed) if path in changes}
        yield from signed_hunks(repo, self._old_base, self._new_base, in_place)

    def _new_path(self, old_path: str) -> str:
        """Return the name that a file of the old series has in the new one."""
        return self._renames.get(old_path, old_path)

    def _file_lines(self, commit: str, path: str) -> list[bytes]:
        """Return the lines of a file at a commit, or none if it is not a file there."""
        entry = self._repo.objects.entry(commit, path)
        return self._repo.objects.read(entry.id).split(b"\n") if entry and entry.is_file else []

    def _plausibly_upstream(self, hunk: SignedHunk, lines: list[bytes]) -> set[bytes]:
        """Return those of an old hunk's `lines` that an equal line of upstream's diff may account for.

        A distinctive line may match anywhere in the file. A common one, such as `return err`, matches only at the same
        place.
        """
        upstream_hunks = self._upstream_hunks.get(self._new_path(hunk.path), ())
        if not lines or not upstream_hunks:
            return set()
        around = range(hunk.hunk.old.start - _MAX_DISTANCE, hunk.hunk.old.stop + _MAX_DISTANCE)
        nearby = {line for other in upstream_hunks if ranges_touch(other.hunk.old, around) for line in other.lines}
        in_old_base = Counter(map(normalise_spacing, self._file_lines(self._old_base, hunk.path)))

        def is_distinctive(line: bytes) -> bool:
            # The old base holds a removed line once in any case: that is the line itself.
            own_occurrences = 1 if line.startswith(b"-") else 0
            return in_old_base[line[1:]] <= own_occurrences

        return {line for line in lines if line in nearby or is_distinctive(line)}

    def _classify_missing(
        self, incomplete: list[tuple[SignedHunk, list[bytes]]], new_lines: UnmatchedLines
    ) -> Iterator[MissingLines]:
        """Split each hunk's absent lines by patch, and judge each carried patch's share as lost or as changed."""
        unmatched_anywhere = new_lines.in_any_file()
        for hunk, absent in incomplete:
            for commit, lines in self._blame.group_by_commit(hunk.path, absent).items():
                if commit in self._dropped:
                    continue
                patch = self._patches[commit] if commit else None
                line_number = hunk.hunk.new.start + 1
                lost = self._lost_lines(self._new_path(hunk.path), lines, new_lines, unmatched_anywhere)
                if lost:
                    yield MissingLines("lost", hunk.path, line_number, lost, patch)
                else:
                    yield MissingLines("changed", hunk.path, line_number, lines, patch)

    def _lost_lines(
        self, new_path: str, lines: list[bytes], new_lines: UnmatchedLines, unmatched_anywhere: set[bytes]
    ) -> list[bytes]:
        """Return those of a file's missing `lines` for which the new series has no substitute."""
        if new_path.rpartition("/")[2] == "go.mod":
            go_mod = self._file_lines(self._new_tip, new_path)
            if go_mod:
                return lost_from_go_mod(lines, go_mod)
        return [] if is_reworked(lines, new_lines.in_file(new_path), unmatched_anywhere) else lines

    def _audited_patches(self, missing: list[MissingLines], found_upstream: set[str | None]) -> Iterator[AuditedPatch]:
        """Yield each old patch with its fate."""
        new_commits = self._find_new_commits()
        main_patches = self._main_patches(new_commits)
        for patch in self._patches.values():
            new_commit = new_commits.get(patch.commit)
            damage = {item.fate for item in missing if item.patch and item.patch.commit == patch.commit}
            fate: Fate
            if patch.commit in self._dropped:
                fate = "upstream" if patch.reason == "upstream" else "dropped"
            elif damage:
                fate = "lost" if "lost" in damage else "changed"
            elif new_commit:
                fate = "kept" if main_patches[new_commit] == patch.commit else "folded"
            elif patch.commit in found_upstream:
                fate = "upstream"
            else:
                # It changed only derived files, or later patches left nothing of it.
                fate = "unchecked"
            yield AuditedPatch(patch, fate, new_commit)

    def _find_new_commits(self) -> dict[str, str]:
        """Map each carried patch to the new commit that has the most of its lines. An equal subject breaks a tie."""
        log = self._repo.history.log("--no-merges", self._new_tip, f"^{self._new_base}", f"^{self._old_tip}")
        subjects = {entry.id: entry.subject for entry in reversed(log)}
        new_blame = SeriesBlame(self._repo, list(subjects))
        new_commits: dict[str, str] = {}
        for patch in self._carried:
            votes: Counter[str] = Counter()
            for path, line in self._blame.lines_of[patch.commit]:
                votes.update(new_blame.commits_with(self._new_path(path), line))
            if votes:
                _, _, best = max((count, subjects[commit] == patch.subject, commit) for commit, count in votes.items())
                new_commits[patch.commit] = best
        return new_commits

    def _main_patches(self, new_commits: dict[str, str]) -> dict[str, str]:
        """Map each new commit to the old patch that it continues. Its other patches count as folded into that one."""

        def rank(patch: Patch) -> tuple[bool, int]:
            return patch.action == "pick", len(self._blame.lines_of[patch.commit])

        found = [patch for patch in self._carried if patch.commit in new_commits]
        # The last one wins: a pick over a squash, and then the patch with more lines.
        return {new_commits[patch.commit]: patch.commit for patch in sorted(found, key=rank)}

    def _undone_lines(self) -> Iterator[UndoneLines]:
        """Yield the lines that upstream added and the new series removes.

        Lines that the new series moves within the file, or edits as resolving a conflict does, do not count.
        """
        new_lines = UnmatchedLines(self._new_hunks)
        for hunk in self._new_hunks:
            overlapping = [
                other
                for other in self._upstream_hunks.get(hunk.path, ())
                if ranges_touch(other.hunk.new, hunk.hunk.old)
            ]
            undoing = {inverse(line) for other in overlapping for line in other.lines}
            undone = [
                line for line in removed_lines(hunk.significant_lines) if line in undoing and INDIRECT not in line
            ]
            not_moved = [line for line in undone if not new_lines.take(hunk.path, inverse(line))]
            replacements = [line for line in added_lines(hunk.lines) if line not in undoing]
            if not_moved and not are_similar(not_moved, replacements):
                yield UndoneLines(hunk.path, hunk.hunk.old.start + 1, not_moved)

    def _changed_derived_files(self) -> list[str]:
        """Return the derived files that a carried patch changed and that differ between the two tips."""
        diffs = self._repo.diffs
        carried_paths = {path for patch in self._carried for path in diffs.of(patch.commit)}
        differing = diffs.between(self._old_tip, self._new_tip)
        return sorted(path for path in carried_paths if path in differing and is_derived(path))
