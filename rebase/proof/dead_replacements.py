"""A `replace` of one version stops applying when another version is required, although its line is still there."""

from collections.abc import Iterator
from posixpath import basename

from ...core.go.derived import is_derived
from .claim import Claim
from .expected import fork_changes
from .ledger import Ledger
from .lines import Lines


def dead_replacements(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, bytes]]:
    """Yield each go.mod of the result with each `replace` that the fork added, and that no longer has its effect."""
    paths = [path for path in sorted(ledger.expected.changed) if basename(path) == "go.mod" and not is_derived(path)]
    for before, after in fork_changes(ledger.repo, claim) if paths else ():
        for path in paths:
            old, fork, result = (ledger.reader.at(tree, path) for tree in (before, after, claim.result))
            for line in fork:
                verb, module, version, *_ = (*line.split(), b"", b"", b"")
                if verb != b"replace" or line in old or line not in result or _required(fork, module) != version:
                    continue
                now = _required(result, module)
                if now and not any(other.startswith(_replacing(module, now)) for other in result):
                    yield path, line


def _required(directives: Lines, module: bytes) -> bytes | None:
    return next((line.split()[-1] for line in directives if line.startswith(b"require %s " % module)), None)


def _replacing(module: bytes, version: bytes) -> tuple[bytes, bytes]:
    """Return the starts of the directives that replace a version of a module."""
    return b"replace %s %s => " % (module, version), b"replace %s => " % module
