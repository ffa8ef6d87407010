"""Finding the conflict markers of a result that neither side had. No cause accounts for those."""

from collections import Counter
from collections.abc import Iterator

from ...core.go.derived import is_derived
from .claim import Claim
from .ledger import Account, Ledger
from .lines import Lines

# A line of equals signs is left out, since it also underlines a heading.
_MARKERS = (b"<" * 7, b"|" * 7, b">" * 7)


def new_markers(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, list[bytes]]]:
    """Yield each file that has such markers, with those lines."""
    # A module may have markers of its own, so a vendored file counts only if its conflict was given an answer.
    answered = {path for patch in claim.patches for path in patch.by_hand}
    answered |= {file.path for patch in claim.patches for file in patch.automatic if file.rule == "recorded"}
    # A forecast only guesses at the files that need a person.
    guessed = {path for patch in claim.patches for path in patch.conflicts}
    for path, account in ledger.accounts.items():
        if path in guessed or (is_derived(path) and path not in answered):
            continue
        if (found := _markers(account.result_lines)) and (new := found - _known(ledger, claim, account)):
            yield path, list(new.elements())


def _known(ledger: Ledger, claim: Claim, account: Account) -> Counter[bytes]:
    """Count the markers that a file may have from the two sides, as test data does."""
    merged = _markers(account.expected_lines) + _markers([line for clash in account.clashes for line in clash.fork])
    for other in ledger.accounts.values():
        # The file may be one that was expected under another name.
        if other.result_entry is None and not is_derived(other.path):
            merged += _markers(other.expected_lines)
    for commit in (claim.plan.onto.commit, *(patch.commit for patch in claim.patches if patch.action != "drop")):
        merged |= _markers(ledger.reader.at(commit, account.path))
    return merged


def _markers(lines: Lines) -> Counter[bytes]:
    starting = (line for line in lines if line.startswith(_MARKERS))
    return Counter(line for line in starting if line.lstrip(line[:1])[:1] in b" \r")
