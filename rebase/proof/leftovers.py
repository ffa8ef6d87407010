"""Finding the lines that only dropped patches wrote, and that the result has all the same.

The expected tree has those lines, so the ledger sees no difference. They can come back through the changes made in
merge commits, or through a conflict rule.
"""

from collections.abc import Iterator, Set

from ...core.git import Changes
from ...core.go.derived import is_derived
from .causes.people import left_out_by_choice
from .claim import Claim, holds_changes_of_merges
from .ledger import Ledger
from .lines import EXISTS, Delta, delta, inverse, is_significant, overlap, total
from .sides import Sides

# These rules give a file what a person asked for.
_RULES_OF_PEOPLE = ("recorded", "owned")


def leftovers(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, Delta, tuple[str, ...]]]:
    """Yield each file of the result that has such lines, with the lines and the patches that wrote them."""
    if claim.plan.fork and (left_out := left_out_by_choice(claim)):
        yield from _Search(ledger, claim, left_out).run()


class _Search:
    """The files of the patches `left_out`, followed through every rename."""

    def __init__(self, ledger: Ledger, claim: Claim, left_out: Set[str]) -> None:
        diffs = ledger.repo.diffs
        diffs.load(patch.commit for patch in claim.live_patches)
        self._ledger = ledger
        self._claim = claim
        self._dropped = {patch.commit: diffs.of(patch.commit) for patch in claim.patches if patch.commit in left_out}
        others = [patch for patch in claim.live_patches if patch.commit not in left_out]
        of_merges = {patch.commit for patch in others if holds_changes_of_merges(patch)}
        self._of_merges = [diffs.of(commit) for commit in of_merges]
        carried = (
            patch for patch in others if patch.action != "drop" and (patch.forced or patch.commit not in of_merges)
        )
        self._carried = [diffs.of(patch.commit) for patch in carried]
        # The changes whose lines are wanted, whoever else wrote them.
        self._wanted = [*self._carried, *self._made_by_people_and_steps()]

    def run(self) -> Iterator[tuple[str, Delta, tuple[str, ...]]]:
        """Yield what `leftovers` does."""
        claim, file = self._claim, self._ledger.repo.objects.file
        seen: set[str] = set()
        for patch, changes in self._dropped.items():
            for path in changes:
                if path in seen or is_derived(path) or self._is_upstreams(path):
                    continue
                names = self._names(patch, path)
                seen.update(names)
                sides = Sides(self._ledger, claim, *names)
                if lines := self._left_over(sides):
                    writers = (one for one, made in self._dropped.items() if lines.keys() & sides.made(made))
                    holders = (name for name in names if lines.keys() & self._ledger.reader.at(claim.result, name))
                    present = (name for name in names if file(claim.result, name))
                    yield next(holders, next(present, path)), lines, tuple(writers)

    def _is_upstreams(self, path: str) -> bool:
        """Return whether the result has the new base's very file, and no merge can have moved lines out of it."""
        claim, file = self._claim, self._ledger.repo.objects.file
        entry = file(claim.result, path)
        is_same = entry is not None and entry == file(claim.plan.onto.commit, path)
        return is_same and not any(path in changes for changes in self._of_merges)

    def _made_by_people_and_steps(self) -> Iterator[Changes]:
        for edit in self._claim.edits:
            asked = {one.path for patch in edit.patches for one in patch.automatic if one.rule in _RULES_OF_PEOPLE}
            if edit.maker != "replay" or asked:
                made = self._ledger.repo.diffs.between(edit.before, edit.after)
                yield {path: change for path, change in made.items() if edit.maker != "replay" or path in asked}

    def _left_over(self, sides: Sides) -> Delta:
        """Return what the result changes in a file beyond all that the fork has, or anyone wrote, without the drops."""
        claim = self._claim
        dropped = total(*map(sides.made, self._dropped.values()))
        made = delta(sides.lines(claim.plan.onto.commit), sides.lines(claim.result))
        suspects = [line for line, count in dropped.items() if is_significant(line) and count * made.get(line, 0) > 0]
        # A file that another change removes takes with it the lines that a dropped patch deleted.
        if not suspects or made.get(EXISTS, 0) < 0 <= dropped.get(EXISTS, 0):
            return {}
        # What merge commits wrote by hand is what the fork's tree has beyond its patches.
        whole = delta(sides.lines(claim.start), sides.lines(claim.plan.branch.commit))
        in_merges = total(whole, inverse(dropped), *(inverse(sides.made(changes)) for changes in self._carried))
        wanted = [change for changes in self._wanted if (change := sides.made(changes))]
        found: Delta = {}
        for line in suspects:
            sign = 1 if dropped[line] > 0 else -1
            by_merges = max(sign * in_merges.get(line, 0), 0)
            allowed = by_merges + sum(max(sign * change.get(line, 0), 0) for change in wanted)
            if count := overlap(made[line] - sign * allowed, dropped[line]):
                found[line] = count
        return found

    def _names(self, patch: str, path: str) -> list[str]:
        """Return every name that a dropped patch's file has had, and those of the files to which merges moved it."""
        ledger, claim, objects = self._ledger, self._claim, self._ledger.repo.objects
        names = [path]
        if ledger.repo.diffs.of(patch)[path].old:
            names.append(ledger.first_name(claim.start, patch, path))
        names = ledger.with_other_names(names, (other.commit for other in claim.live_patches))
        for changes in self._of_merges:
            names += self._moved_to(changes, Sides(ledger, claim, *names))
        start, onto = claim.start, claim.plan.onto.commit
        gone_upstream = [name for name in names if objects.file(start, name) and not objects.file(onto, name)]
        names += (ledger.renames(start, onto).get(name, name) for name in gone_upstream)
        return list(dict.fromkeys(names))

    def _moved_to(self, changes: Changes, sides: Sides) -> Iterator[str]:
        """Yield the files to which some changes add a dropped line that they take out of the file of `sides`."""
        dropped = total(*map(sides.made, self._dropped.values()))
        removed = (line for line, count in sides.made(changes).items() if count < 0 < dropped.get(line, 0))
        if taken := list(filter(is_significant, removed)):
            for path in (path for path in changes if not is_derived(path)):
                if any(self._ledger.reader.delta(path, changes[path]).get(line, 0) > 0 for line in taken):
                    yield path
