"""An import that one side replaces with another of the same name, while the other side moves the code that uses it.

The moved code then has an import of its own, of the old package, and compiles as before.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...core.git import Change, Changes
from ...core.go.package_names import likely_name
from .ledger import Ledger
from .lines import is_code, is_import, is_rewording, is_source, looks_like_import
from .moved_code import MergeSides


class OldImport(NamedTuple):
    """An import that a side replaced in one file, and that the result has in the file to which its user moved."""

    old_path: str
    path: str
    # The line that was replaced, and the one in the result.
    replaced: bytes
    line: bytes


def old_imports(ledger: Ledger, result: str, sides: MergeSides, changes: Changes) -> Iterator[OldImport]:
    """Yield each such import. `changes` are those of the deleting side, in the files that both sides changed."""
    reader = ledger.reader
    for path, change in changes.items():
        for name, replaced in _replaced(ledger, path, change) if path.endswith(".go") else ():
            own = ledger.later_name(sides.base, sides.moving, path)
            if left := _uses(name, reader.of(path, change.new)) - _uses(name, reader.at(sides.moving, own)):
                others = ledger.repo.diffs.between(sides.deleting, result).items()
                for other, made in others:
                    for line in _imports_for(ledger, other, made, replaced, left) if other != own else ():
                        yield OldImport(path, other, replaced, line)


def _imports_for(ledger: Ledger, path: str, change: Change, replaced: bytes, uses: Counter[bytes]) -> list[bytes]:
    """Return a file's imports of a replaced package, if the file has gained a form of any of some uses of that."""
    if not (path.endswith(".go") and is_source(path)):
        return []
    lines = ledger.reader.of(path, change.new)
    imports = [line for line in lines if is_import(path, line) and _package(line) == _package(replaced)]
    if not imports:
        return []
    gained = _uses(_name(imports[0]), (line for line, count in ledger.reader.delta(path, change).items() if count > 0))
    return imports if any(is_rewording(old, new) for new in gained for old in uses) else []


def _uses(name: bytes, lines: Iterable[bytes]) -> Counter[bytes]:
    """Count the lines of code that seem to use a package, without their indentation."""
    uses = (line for line in lines if name + b"." in line and is_code(line) and not looks_like_import(line))
    return Counter(line.strip() for line in uses)


def _replaced(ledger: Ledger, path: str, change: Change) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and the line of each import in whose place a change puts another package with that name."""
    made = {line: count for line, count in ledger.reader.delta(path, change).items() if is_import(path, line)}
    added = {_name(line): _package(line) for line, count in made.items() if count > 0}
    for line in (line for line, count in made.items() if count < 0):
        if added.get(_name(line), _package(line)) != _package(line):
            yield _name(line), line


def _package(line: bytes) -> bytes:
    return line.split(b'"')[1]


def _name(line: bytes) -> bytes:
    """Return the name by which a file most likely refers to the package of an import."""
    alias = line.partition(b'"')[0].removeprefix(b"import ").strip()
    return alias or likely_name(_package(line).decode()).encode()
