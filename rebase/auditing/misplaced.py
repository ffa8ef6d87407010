"""The changes that the new series has only in a block or a file that looks like their own, or without effect."""

from collections.abc import Iterator

from ..proof import Claim, Ledger, misplaced_lines
from .changed_lines import inverse, signed
from .model import MissingLines, UndoneLines


def misplaced_changes(ledger: Ledger, claim: Claim) -> Iterator[MissingLines | UndoneLines]:
    """Yield such lines as lost if a patch wrote them, and else as upstream's that are undone."""
    for path, lines, _ in misplaced_lines(ledger, claim):
        wanted = {line.strip() for sign, line in lines if sign != " "}
        for patch in reversed(claim.live_patches):
            for name, change in ledger.repo.diffs.of(patch.commit).items():
                is_its_file = name == path or not ledger.repo.objects.file(claim.result, name)
                made = ledger.reader.delta(name, change) if is_its_file else {}
                if own := {line: count for line, count in made.items() if line.strip() in wanted}:
                    wanted -= {line.strip() for line in own}
                    changed = [signed(name, b"+" if count > 0 else b"-", line) for line, count in own.items()]
                    yield MissingLines("lost", name, 1, changed, patch)
        if wanted:
            yield UndoneLines(path, 1, [inverse(signed(path, b"+", line)) for line in sorted(wanted)])
