"""Changes whose lines the result has, although the other side's change keeps them from having any effect."""

from collections import Counter
from collections.abc import Iterator

from ...core.file_kinds import ending
from ...core.go.derived import is_derived
from .causes.people import left_out_by_choice
from .claim import Claim
from .decided import decided_lines
from .ledger import Ledger
from .lines import Lines, delta, is_code, is_module_file, is_property
from .repeated_settings import repeated_settings
from .shared_bases import MergedFile


def ineffective_lines(ledger: Ledger, claim: Claim, file: MergedFile) -> list[bytes]:
    """Return such lines of a file, without their indentation, unless a person has seen them."""
    base, upstream, fork, result = file.versions
    lines = repeated_settings(file.path, base, upstream, fork, result)
    if ending(file.path) == ".go" and _opens_comment(base, upstream, fork):
        lines += _wanted(ledger, claim, file.names, _commented_out(base, fork, result))
        # The fork may have backported upstream's lines, and then commented them out itself.
        lines += (line for line in _commented_out(base, upstream, result) if line not in _in_comments(fork))
    decided = {line.strip() for line in decided_lines(ledger, claim, file.names)} if lines else set[bytes]()
    return [] if decided.issuperset(lines) else lines


def repeated_godebug(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, list[bytes]]]:
    """Yield each module file whose result gives a `godebug` setting more values than either side, with those lines."""
    for path in sorted(path for path in ledger.expected.changed if is_module_file(path) and not is_derived(path)):
        trees = (claim.result, claim.plan.onto.commit, *(after for _, after in ledger.expected.merged))
        result, *sides = (
            [line for line in ledger.reader.at(tree, path) if line.startswith(b"godebug ")] for tree in trees
        )
        counts = [Counter(line.partition(b"=")[0] for line in lines) for lines in (result, *sides)]
        keys = {key for key, count in counts[0].items() if count > max(1, *(side[key] for side in counts[1:]))}
        if keys:
            yield path, [line for line in result if line.partition(b"=")[0] in keys]


def ineffective_in_record(path: str, before: Lines, after: Lines, upstream: Lines, result: Lines) -> list[bytes]:
    """Return such lines of a recorded resolution, which changed a file from `before` to `after`."""
    lines = repeated_settings(path, before, upstream, after, result)
    is_suspect = ending(path) == ".go" and _opens_comment(after, result)
    return [*lines, *(_commented_out(before, after, result) if is_suspect else ())]


def _opens_comment(base: Lines, *sides: Lines) -> bool:
    """Return whether a side changes where a block comment starts or ends. This is far quicker than parsing."""
    return any(b"/*" in line or b"*/" in line for side in sides for line in delta(base, side))


def _commented_out(base: Lines, side: Lines, result: Lines) -> list[bytes]:
    """Return the lines of Go that a side adds as code, and that the result has in a block comment instead."""
    if not (hidden := _in_comments(result)):
        return []
    before, own, merged = (_code(lines) - _in_comments(lines) for lines in (base, side, result))
    return list((own - before) & (own - merged) & (hidden - _in_comments(side)))


def _wanted(ledger: Ledger, claim: Claim, names: list[str], lines: list[bytes]) -> list[bytes]:
    """Return those of the fork's lines that a patch adds which nobody chose to drop."""
    left_out = left_out_by_choice(claim)
    changes = [ledger.repo.diffs.of(patch.commit) for patch in claim.live_patches if patch.commit not in left_out]
    made = (ledger.reader.delta(name, one[name]) for one in changes for name in names if lines and name in one)
    added = {line.strip() for change in made for line, count in change.items() if count > 0}
    return [line for line in lines if line in added]


def _code(lines: Lines) -> Counter[bytes]:
    return Counter(line.strip() for line in lines if is_code(line))


def _in_comments(lines: Lines) -> Counter[bytes]:
    """Count the lines of a Go file that look like code, and that are within a block comment."""
    # Most rebases never get here, and need not wait for the parser to load.
    from ...core.go import syntax

    source = b"\n".join(line for line in lines if not is_property(line))
    comments = (node.text or b"" for node in syntax.walk(syntax.parse(source)) if node.type == "comment")
    return _code([line for text in comments for line in text.split(b"\n")[1:]])
