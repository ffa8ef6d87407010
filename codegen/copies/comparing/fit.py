"""Pairing the declarations of a copy with upstream's, and measuring how far the two files are apart."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from .outline import Declaration, Outline, is_significant

# The share of their token pairs that two declarations with different names must have in common to be the same one.
_SAME_DECLARATION = 0.6


@dataclass(frozen=True, eq=False)
class Fit:
    """How a copy compares with one version of upstream's file."""

    copy: Outline
    upstream: Outline

    @cached_property
    def pairs(self) -> dict[Declaration, Declaration]:
        """The copy's form of each upstream declaration that it has: by name, or else by likeness."""
        by_name = {name: own for own in self.copy for name in own.identity}
        pairs: dict[Declaration, Declaration] = {}
        for theirs in self.upstream:
            if own := next((by_name[name] for name in theirs.names if name in by_name), None):
                pairs[theirs] = own
        taken = set(pairs.values())
        others = [own for own in self.copy if own not in taken]
        likely = [
            (likeness(theirs, own), theirs, own) for theirs in self.upstream if theirs not in pairs for own in others
        ]
        for score, theirs, own in sorted(likely, key=lambda entry: -entry[0]):
            if score >= _SAME_DECLARATION and theirs not in pairs and own not in taken:
                pairs[theirs] = own
                taken.add(own)
        return pairs

    @property
    def left_out(self) -> list[Declaration]:
        """Upstream's declarations that the copy lacks."""
        return [theirs for theirs in self.upstream if theirs not in self.pairs]

    @cached_property
    def distance(self) -> int:
        """The number of lines that differ, apart from the declarations that the copy leaves out."""
        # No declaration counts for more than its length, or a version that lacks a rewritten one would fit better.
        costs = {own: len(own.lines) for own in self.copy}
        for theirs, own in self.pairs.items():
            costs[own] = min(costs[own], (own.keys - theirs.keys).total() + (theirs.keys - own.keys).total())
        return sum(costs.values())

    @cached_property
    def adaptations(self) -> int:
        """The differences that `distance` does not see: lines in another order, and names from other packages."""
        return sum(
            _displaced(theirs, own) + (own.uses - theirs.uses).total() + (theirs.uses - own.uses).total()
            for theirs, own in self.pairs.items()
        )

    @property
    def rank(self) -> tuple[int, bool, int]:
        """A sort key, least for the best fit. At one distance, a version that was copied whole and as it is wins."""
        return self.distance, bool(self.left_out), self.adaptations + sum(each.is_constraint for each in self.left_out)

    @cached_property
    def similarity(self) -> float:
        """The share of the copy's significant lines that upstream's file has too."""
        own = significant_keys(self.copy)
        return len(own & significant_keys(self.upstream)) / len(own) if own else 1.0


def significant_keys(outline: Outline) -> set[bytes]:
    """Return a file's significant lines, in the form in which they are compared."""
    return {key for declaration in outline for key in declaration.keys if is_significant(key)}


def _displaced(first: Declaration, second: Declaration) -> int:
    """Count the lines of code that two declarations have equally often, but in different places."""
    codes = [[line.code for line in each.code] for each in (first, second)]
    counts = [Counter(each) for each in codes]
    one, other = ([code for code in each if counts[0][code] == counts[1][code]] for each in codes)
    return sum(ours != theirs for ours, theirs in zip(one, other, strict=True))


def likeness(first: Declaration, second: Declaration) -> float:
    """Return the share of their token pairs that two declarations of one kind have in common."""
    if not (first.node and second.node) or first.node.type != second.node.type:
        return 0
    if first.node.type == "comment":
        # A file has one build constraint, and one piece of C code.
        return float(first.is_constraint == second.is_constraint)
    return 2 * len(first.token_pairs & second.token_pairs) / (len(first.token_pairs) + len(second.token_pairs) or 1)
