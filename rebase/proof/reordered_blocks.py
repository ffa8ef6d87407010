"""Changes that went into the wrong one of two blocks that a side has reordered.

A diff may take alike blocks that swapped places for blocks that swapped names. Git's merge may then be clean and wrong,
and the file still has the right lines. So here each line is counted with its block, and no diff is used.
"""

from collections import Counter
from collections.abc import Sequence, Set
from itertools import product

from .causes.revisions import Version
from .lines import Lines, is_code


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


def has_reordered_lines(versions: Sequence[Lines]) -> bool:
    """Return whether the lines that each version has just once are in different orders."""
    names = _unique_lines(versions)
    return len({tuple(filter(names.__contains__, lines)) for lines in versions}) > 1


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
