"""Changes that git's clean merge put in the wrong place: in an alike block, or in an alike file.

A diff may take alike blocks that swapped places for blocks that swapped names. The file then still has the right lines.
So here each line is counted with its block, and no diff is used. `alike_blocks.py` and `alike_files.py` do the same for
new blocks and for renamed files.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

from ...core.git import Stages
from .alike_blocks import Versions, blocks_moved_beside, in_alike_blocks, may_confuse
from .alike_files import in_alike_files
from .causes.revisions import Version
from .claim import Claim
from .decided import decided_lines
from .ledger import Ledger
from .lines import Lines, is_code
from .model import DifferenceKind
from .revived import changed_by_both


class Misplaced(NamedTuple):
    """The misplaced lines of one file of the result."""

    path: str
    kind: DifferenceKind
    # Each with its sign. One whose sign is a space names the block or the file of those below it.
    lines: list[tuple[str, bytes]]


def misplaced_lines(ledger: Ledger, claim: Claim) -> Iterator[Misplaced]:
    """Yield each file that has such lines."""
    onto = claim.plan.onto.commit
    for before, after in ledger.expected.merged:
        for path, stages, sides in _with_lines(ledger, changed_by_both(ledger, claim, before, after)):
            if all(stages) and not (_is_reordered(sides) or any(may_confuse(sides[0], side) for side in sides[1:])):
                continue
            upstreams = path if stages.ours else ledger.renames(before, onto).get(path, path)
            forks = path if stages.theirs else ledger.renames(before, after).get(path, path)
            names = list(dict.fromkeys((forks, upstreams, path)))
            name = next((name for name in names if ledger.repo.objects.file(claim.result, name)), path)
            places = ((before, path), (onto, upstreams), (after, forks), (claim.result, name))
            check = partial(_in_other_blocks, ledger, places, [ledger.reader.at(*place) for place in places])
            # What people decided is slow to find, and seldom needed.
            if check(has_all_changes=True, decided=frozenset()) and not _is_owned(claim, name):
                has_all_changes = not any(_may_lack_changes(ledger, claim, one) for one in names)
                if found := check(has_all_changes=has_all_changes, decided=decided_lines(ledger, claim, names)):
                    yield found
        for sides in ((after, onto), (onto, after)):
            yield from _in_other_files(ledger, claim, before, *sides)


def _in_other_blocks(
    ledger: Ledger,
    places: Sequence[tuple[str, str]],
    versions: Sequence[Lines],
    *,
    has_all_changes: bool,
    decided: Set[bytes],
) -> Misplaced | None:
    """Check one file. `places` are the tree and the path of the base's, upstream's, the fork's and the result's."""
    (before, _), *_, (result, name) = places
    if lines := in_wrong_blocks(versions, has_all_changes=has_all_changes, decided=decided):
        return Misplaced(name, "order", lines)
    moved_in = cache(lambda: list(blocks_moved_beside(ledger.repo.objects, ledger.reader, name, before, result)))
    base, upstream, fork, merged = versions
    for sides in ((fork, upstream), (upstream, fork)):
        lines += in_alike_blocks(
            Versions(base, *sides, merged), moved_in, has_all_changes=has_all_changes, decided=decided
        )
    return Misplaced(name, "misplaced", lines) if lines else None


def _in_other_files(ledger: Ledger, claim: Claim, base: str, changing: str, other: str) -> Iterator[Misplaced]:
    for path, target, made in in_alike_files(ledger, base, changing, other, claim.result):
        decided = decided_lines(ledger, claim, [path, target])
        if lines := [("+" if count > 0 else "-", line) for line, count in made.items() if line not in decided]:
            yield Misplaced(target, "misplaced", [(" ", f"(written for {path})".encode(errors="replace")), *lines])


def in_wrong_blocks(
    versions: Sequence[Lines], *, has_all_changes: bool, decided: Set[bytes] = frozenset()
) -> list[tuple[str, bytes]]:
    """Return the lines that the result lacks in one block and has too often in another, if either block has moved.

    `versions` are the base's, upstream's, the fork's and the result's. A block is known by its first line, which each
    of them must have just once. If the file `has_all_changes` of both sides, a change may not be missing from a block
    either because the one that it swapped places with was already like that. The lines on which a person has
    `decided` may be anywhere.
    """
    names = _unique_lines(versions)
    orders = [[line for line in lines if line in names] for lines in versions[:-1]]
    if all(order == orders[0] for order in orders):
        return []
    ranks = [{name: rank for rank, name in enumerate(order)} for order in orders]
    base, upstream, fork, result = (_by_block(lines, names) for lines in versions)
    # By line, the blocks that lack it and those that have it too often.
    wrong: dict[bytes, tuple[list[bytes], list[bytes]]] = {}
    by_block: dict[bytes, dict[tuple[str, bytes], None]] = {}
    for key in base | upstream | fork | result:
        wanted = fork[key] if fork[key] == upstream[key] else max(upstream[key] + fork[key] - base[key], 0)
        if result[key] != wanted and key[1] not in decided:
            block, line = key
            wrong.setdefault(line, ([], []))[result[key] > wanted].append(block)
            swapped = (other for other in names if len({rank[block] < rank[other] for rank in ranks}) > 1)
            twins = (other for other in swapped if base[other, line] == wanted and _are_alike(base, block, other))
            if has_all_changes and result[key] == base[key] and any(twins):
                by_block.setdefault(block, {})["+" if result[key] > wanted else "-", line] = None
    moved = {name for name in names if len({rank[name] for rank in ranks}) > 1}
    for line, blocks in wrong.items():
        for lacking, having in product(*blocks):
            if not moved.isdisjoint((lacking, having)) and _are_alike(base, lacking, having):
                by_block.setdefault(lacking, {})["-", line] = None
                by_block.setdefault(having, {})["+", line] = None
    return [signed for block, lines in by_block.items() for signed in ((" ", block), *lines)]


def _unique_lines(versions: Sequence[Lines]) -> set[bytes]:
    """Return the lines that each version has just once."""
    unique = [{line for line, count in Counter(lines).items() if count == 1} for lines in versions]
    return unique[0].intersection(*unique)


def _is_reordered(versions: Sequence[Lines]) -> bool:
    """Return whether the lines that each version has just once are in different orders."""
    names = _unique_lines(versions)
    return len({tuple(filter(names.__contains__, lines)) for lines in versions}) > 1


def _with_lines(ledger: Ledger, files: Mapping[str, Stages]) -> Iterator[tuple[str, Stages, list[Lines]]]:
    """Yield each file with the lines of its three versions."""
    lines = ledger.reader.of_many([(path, side) for path, stages in files.items() for side in stages])
    for path, stages in files.items():
        yield path, stages, list(islice(lines, len(stages)))


def _by_block(lines: Lines, names: Set[bytes]) -> Counter[tuple[bytes, bytes]]:
    """Count each line of code together with the innermost of the named blocks that hold it."""
    return Counter(
        (block, line)
        for line, headings in zip(lines, Version(lines).headings, strict=True)
        if is_code(line) and (block := next((one for one in reversed(headings) if one in names), None))
    )


def _are_alike(base: Counter[tuple[bytes, bytes]], *blocks: bytes) -> bool:
    """Return whether two blocks share a line in the base. Otherwise no diff confuses them, and the code was moved."""
    first, second = ({line for block, line in base if block == name} for name in blocks)
    return not first.isdisjoint(second)


def _may_lack_changes(ledger: Ledger, claim: Claim, path: str) -> bool:
    """Return whether a step, or a patch that did not merely come out empty and is dropped, changed a file."""
    diffs = ledger.repo.diffs
    dropped = (patch for patch in claim.live_patches if patch.action == "drop" and patch.reason != "empty")
    steps = (edit for edit in claim.edits if edit.maker == "step")
    return (
        any(path in diffs.of(patch.commit) for patch in dropped)
        or any(path in diffs.between(edit.before, edit.after) for edit in steps)
        or any(file.path == path and file.deferred_to for patch in claim.patches for file in patch.automatic)
    )


def _is_owned(claim: Claim, path: str) -> bool:
    """Return whether a file is the fork's own, and so has none of upstream's changes."""
    return any(file.path == path and file.rule == "owned" for patch in claim.patches for file in patch.automatic)
