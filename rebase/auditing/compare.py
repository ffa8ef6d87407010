"""Comparing two series by what they change, so that it does not matter who made them or how they are cut into commits.

Each line that the old series adds or removes must be added or removed again, by the new series or by upstream.
"""

import difflib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...core.git import Repository, touch
from ...core.go.derived import is_derived
from ..model import Patch, Plan
from .changed_lines import WHOLE_FILE, Authors, Piece, Pool, pieces_of

Fate = Literal["kept", "folded", "upstream", "changed", "lost", "dropped", "unchecked"]

# How alike two lines must be for one to count as the other, reworked.
_ALIKE = 0.75
_NEAR = 5
_INDIRECT = b"// indirect"
# A long hunk is judged by a sample of its lines.
_MAX_COMPARISONS = 5_000


class Gap(NamedTuple):
    """A piece of the old series that the new one does not have as it was."""

    fate: Literal["changed", "lost"]
    path: str
    # In the old tip.
    line: int
    # Each behind its - or +.
    missing: list[bytes]
    patch: Patch | None


class Undone(NamedTuple):
    """Lines that upstream added between the bases, and that the new series takes out again."""

    path: str
    # In the new base.
    line: int
    lines: list[bytes]


class Audited(NamedTuple):
    patch: Patch
    fate: Fate
    # The commit of the new series that holds most of it.
    new_commit: str | None


@dataclass
class Audit:
    patches: list[Audited] = field(default_factory=list[Audited])
    gaps: list[Gap] = field(default_factory=list[Gap])
    undone: list[Undone] = field(default_factory=list[Undone])
    # Derived files that a carried patch changed, and that differ between the tips. Their lines are not compared.
    derived: list[str] = field(default_factory=list[str])


class Auditor:
    def __init__(self, repo: Repository, plan: Plan, new_tip: str) -> None:
        """`plan` is that of the old series onto the new base."""
        self._repo, self._plan, self._new_tip = repo, plan, new_tip
        old_base, old_tip, new_base = plan.fork_point, plan.branch.commit, plan.onto.commit
        before, after = repo.diffs.between(old_base, old_tip), repo.diffs.between(new_base, new_tip)
        self._old, self._new = pieces_of(repo, old_base, old_tip, before), pieces_of(repo, new_base, new_tip, after)
        self._moved = self._moves(old_base, new_base) | self._moves(old_tip, new_tip)
        self._upstream: dict[str, list[Piece]] = {}
        for piece in self._upstream_in({*before, *after}):
            self._upstream.setdefault(piece.path, []).append(piece)
        self._authors = Authors(repo, [patch for patch in plan.patches if patch.reason != "superseded"])

    def _moves(self, old: str, new: str) -> dict[str, str]:
        return self._repo.diffs.renames(old, new, skipped_folder="vendor")

    def _upstream_in(self, paths: set[str]) -> Iterator[Piece]:
        """What upstream changed in these files, under their new names."""
        repo, old_base, new_base = self._repo, self._plan.fork_point, self._plan.onto.commit
        changes, moved = repo.diffs.between(old_base, new_base), dict[str, str]()
        for old, new in self._moved.items():
            before, after = repo.objects.entry(old_base, old), repo.objects.entry(new_base, new)
            if {old, new} & paths and before and after and before.is_file and after.is_file:
                moved[old] = new
                yield from (Piece.of(new, hunk) for hunk in repo.diffs.blob_hunks(before.id, after.id))
        in_place = paths & changes.keys() - {*moved, *moved.values()}
        yield from pieces_of(repo, old_base, new_base, {path: changes[path] for path in sorted(in_place)})

    def _place(self, path: str) -> str:
        return self._moved.get(path, path)

    def audit(self) -> Audit:
        ours, theirs = Pool(self._new), Pool(piece for pieces in self._upstream.values() for piece in pieces)
        taken_upstream: set[Patch | None] = set()
        short: list[tuple[Piece, list[bytes]]] = []
        for piece in self._old:
            path = self._place(piece.path)
            rest = [line for line in piece.telling if not ours.take(path, line)]
            plausible = self._may_be_upstreams(piece, rest)
            missing = [line for line in rest if not (line in plausible and theirs.take(path, line))]
            taken_upstream.update(self._authors.split(piece.path, [line for line in rest if line not in missing]))
            short += [(piece, missing)] if missing else []
        result, elsewhere = Audit(undone=list(self._undone()), derived=self._derived()), ours.left_anywhere()
        for piece, missing in short:
            for patch, lines in self._authors.split(piece.path, missing).items():
                if patch is None or patch.action != "drop":
                    lost = self._without_stand_in(piece, lines, ours.left(self._place(piece.path)), elsewhere)
                    line = piece.hunk.new.start + 1
                    result.gaps.append(Gap("lost" if lost else "changed", piece.path, line, lost or lines, patch))
        result.patches = list(self._fates(result.gaps, taken_upstream))
        return result

    def _derived(self) -> list[str]:
        diffs, plan = self._repo.diffs, self._plan
        carried = {path for patch in plan.patches if patch.action != "drop" for path in diffs.of(patch.commit)}
        return sorted(filter(is_derived, carried & diffs.between(plan.branch.commit, self._new_tip).keys()))

    def _may_be_upstreams(self, piece: Piece, lines: list[bytes]) -> set[bytes]:
        """A common line, such as `return err`, is upstream's version of this hunk only if it is at the same place."""
        theirs = self._upstream.get(self._place(piece.path), ())
        if not lines or not theirs:
            return set()
        around = range(piece.hunk.old.start - _NEAR, piece.hunk.old.stop + _NEAR)
        near = {line for other in theirs if touch(other.hunk.old, around) for line in other.lines}
        counts = Counter(b" ".join(line.split()) for line in self._lines_at(self._plan.fork_point, piece.path))
        return {line for line in lines if line in near or counts[line[1:]] <= line.startswith(b"-")}

    def _lines_at(self, commit: str, path: str) -> list[bytes]:
        entry = self._repo.objects.entry(commit, path)
        return self._repo.objects.read(entry.id).split(b"\n") if entry and entry.is_file else []

    def _without_stand_in(
        self, piece: Piece, missing: list[bytes], spare: list[bytes], elsewhere: set[bytes]
    ) -> list[bytes]:
        """The lines for which the new series has nothing instead. `spare` are its lines that account for no other."""
        added = [line for line in missing if line.startswith(b"+")]
        if piece.path.rpartition("/")[2] == "go.mod" and (
            now := self._lines_at(self._new_tip, self._place(piece.path))
        ):
            # Versions move at every rebase, and indirect requirements are tidied away.
            there = set(map(_directive, now))
            return [line for line in added if _INDIRECT not in line and _directive(line[1:]) not in there]
        if not added:
            # What it removed may have changed upstream first.
            adapted = _resemble(missing, [line for line in spare if line.startswith(b"-")])
        elif added[0].startswith(WHOLE_FILE):
            adapted = any(line.startswith(WHOLE_FILE) for line in spare)
        else:
            has_moved = len(added) > 1 and sum(line in elsewhere for line in added) * 2 > len(added)
            adapted = has_moved or _resemble(added, [line for line in spare if line.startswith(b"+")])
        return [] if adapted else missing

    def _fates(self, gaps: list[Gap], taken_upstream: set[Patch | None]) -> Iterator[Audited]:
        plan, homes = self._plan, self._homes()
        # A new commit is the patch that gave it most. Any other was folded into that.
        housed = (patch for patch in plan.patches if patch.commit in homes)
        by_size = sorted(housed, key=lambda patch: (patch.action == "pick", len(self._authors.lines[patch.commit])))
        main = {homes[patch.commit]: patch for patch in by_size}
        for patch in plan.patches:
            fates, home = {gap.fate for gap in gaps if gap.patch == patch}, homes.get(patch.commit)
            if patch.action == "drop":
                yield Audited(patch, "upstream" if patch.reason == "upstream" else "dropped", None)
            elif fates:
                yield Audited(patch, "lost" if "lost" in fates else "changed", home)
            elif home:
                yield Audited(patch, "kept" if main[home] == patch else "folded", home)
            elif patch in taken_upstream:
                yield Audited(patch, "upstream", None)
            else:
                # It changed only derived files, or later patches left nothing of it.
                yield Audited(patch, "unchecked", None)

    def _homes(self) -> dict[str, str]:
        """For each carried patch, the new commit that has the most of its lines."""
        plan = self._plan
        log = self._repo.history.log("--no-merges", self._new_tip, f"^{plan.onto.commit}", f"^{plan.branch.commit}")
        heirs = Authors(self._repo, [Patch(entry.id, entry.subject) for entry in reversed(log)])
        homes: dict[str, str] = {}
        for patch in (patch for patch in plan.patches if patch.action != "drop"):
            places = sorted((self._place(path), line) for path, line in self._authors.lines[patch.commit])
            votes = Counter(heir for place in places for heir in heirs.by_line.get(place, ()))
            if best := max(((count, h.subject == patch.subject, h.commit) for h, count in votes.items()), default=None):
                homes[patch.commit] = best[2]
        return homes

    def _undone(self) -> Iterator[Undone]:
        """Not where the new series reworks a line of upstream's, as resolving a conflict does."""
        added = Pool(self._new)
        for piece in self._new:
            there = [
                line
                for other in self._upstream.get(piece.path, ())
                if touch(other.hunk.new, piece.hunk.old)
                for line in other.lines
            ]
            undoing = {(b"-" if line.startswith(b"+") else b"+") + line[1:] for line in there}
            gone = [
                line for line in piece.telling if line.startswith(b"-") and line in undoing and _INDIRECT not in line
            ]
            gone = [line for line in gone if not added.take(piece.path, b"+" + line[1:])]
            reworked = [line for line in piece.lines if line.startswith(b"+") and line not in undoing]
            if gone and not _resemble(gone, reworked):
                yield Undone(piece.path, piece.hunk.old.start + 1, gone)


def _directive(line: bytes) -> bytes:
    """The module that a line of go.mod is about, and whether it replaces that."""
    words = [word for word in line.partition(b"//")[0].split() if word not in (b"require", b"replace")]
    return b"".join(words[:1]) + b"=>" * (b"=>" in words)


def _resemble(lines: list[bytes], candidates: list[bytes]) -> bool:
    """Whether at least half of `lines` have a like one among `candidates`."""
    sample = lines[: max(1, _MAX_COMPARISONS // max(1, len(candidates)))]
    texts = [line[1:].decode(errors="replace") for line in candidates]
    alike = (difflib.get_close_matches(line[1:].decode(errors="replace"), texts, 1, _ALIKE) for line in sample)
    return sum(map(bool, alike)) * 2 >= len(sample)
