"""Files as lines that can be counted.

That a file exists, its mode, and the content of a file that is not text each count as one more line, called a
property. A go.mod or go.work has one line for each directive, so that its layout makes no difference.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from posixpath import basename

from ...core.comments import is_comment
from ...core.file_kinds import ending
from ...core.git import Change, Entry, Repository
from ...core.go import mod as gomod
from ...core.go.derived import MODULE_FILES, is_derived

Lines = Sequence[bytes]
# By line, how many more of it there are than before. Fewer is negative, and no count is zero.
Delta = dict[bytes, int]

# No line of text starts with this, since a file that holds it is binary.
_PROPERTY = b"\0"
EXISTS = _PROPERTY + b"the file"
# A shorter word is rarely particular to some code.
NAME_LENGTH = 7

_CACHED_FILES = 2048
_MAX_SHOWN = 200
_ORDINARY_MODE = "100644"
_SPACES = re.compile(rb"  +")
_IMPORT = re.compile(rb'(?:import |\t)(?:(?!return )[\w.]+ )?"[\w./~-]+"')
_KEY = re.compile(rb'\s*([-\w."/ ]+?)\s*(?::=|=|: )')
_WORD = re.compile(rb"\w+")
_PUNCTUATION = b" \t\r{}()[],;"


class LineReader:
    """Reads the files of a repository as lines."""

    def __init__(self, repo: Repository) -> None:
        self._objects = repo.objects
        # The caches are bounded, since a `vendor` folder may not fit in memory.
        self._cached_lines = lru_cache(_CACHED_FILES)(self._lines)
        # The contents that `load` has just read, by their ids.
        self._loaded: dict[str, bytes] = {}
        self._cached_delta = lru_cache(_CACHED_FILES)(self._delta)

    def of(self, path: str, entry: Entry | None) -> Lines:
        """Return the lines of one version of a file, properties first. A file that does not exist has none."""
        return self._cached_lines(path, entry) if entry else ()

    def load(self, entries: Iterable[Entry | None]) -> None:
        """Read the files that are about to be asked for, with few requests to git."""
        ids = [entry.id for entry in entries if entry and entry.is_file]
        self._loaded = dict(zip(ids, self._objects.read_many(ids), strict=True))

    def at(self, tree: str, path: str) -> Lines:
        """Return the lines of a file in a tree or a commit."""
        return self.of(path, self._objects.file(tree, path))

    def delta(self, path: str, change: Change) -> Delta:
        """Return the lines that a change adds to a file and removes from it."""
        return self._cached_delta(path, change)

    def _delta(self, path: str, change: Change) -> Delta:
        return delta(self.of(path, change.old), self.of(path, change.new))

    def _lines(self, path: str, entry: Entry) -> Lines:
        return (*properties(entry), *self._content(path, entry))

    def _content(self, path: str, entry: Entry) -> Lines:
        data = (self._loaded.get(entry.id) or self._objects.read(entry.id)) if entry.is_file else None
        if data is None or _PROPERTY in data:
            return [_PROPERTY + b"content " + entry.id.encode()]
        if is_module_file(path):
            try:
                return sorted(set(_directives(data)))
            except gomod.GoModError:
                # Test data may be invalid on purpose.
                pass
        return split(path, data)


def is_module_file(path: str) -> bool:
    """Return whether the path is that of a go.mod or a go.work."""
    return basename(path) in MODULE_FILES


def is_source(path: str) -> bool:
    """Return whether a file is one in which people write code: neither a module file, a checksum nor vendored."""
    return not (is_derived(path) or is_module_file(path))


def _directives(data: bytes) -> Iterator[bytes]:
    """Yield each directive and each comment of a module file, but not the `// indirect` that Go itself maintains."""
    file = gomod.parse(data)
    directives = (" ".join((directive.verb, *directive.words)) for directive in file.directives)
    comments = (line[line.index("//") :].strip() for line in file.lines if "//" in line)
    for text in (*directives, *comments):
        if text != "// indirect":
            yield text.encode(errors="surrogateescape")


def split(path: str, text: bytes) -> Lines:
    """Split a file's text into lines without their line feeds, and in Go without the spaces that align them."""
    lines = text.removesuffix(b"\n").split(b"\n") if text else []
    is_aligned = path.endswith(".go") and b"  " in text
    return [_unaligned(line) if b"  " in line else line for line in lines] if is_aligned else lines


def _unaligned(line: bytes) -> bytes:
    """Return a line without the runs of spaces that gofmt changes whenever a longer name is added next to it."""
    # Spaces from the first quote on may be a string's, and those at the start may be a raw string's.
    start = len(line) - len(line.lstrip())
    end = min((at for quote in (b'"', b"`", b"'") if (at := line.find(quote)) >= 0), default=len(line))
    return line[:start] + _SPACES.sub(b" ", line[start:end]) + line[end:]


def properties(entry: Entry | None) -> Lines:
    """Return the lines that stand for a file's existence and for its mode."""
    if entry is None:
        return ()
    return (EXISTS,) if entry.mode == _ORDINARY_MODE else (EXISTS, _PROPERTY + b"mode " + entry.mode.encode())


def is_property(line: bytes) -> bool:
    """Return whether a line stands for a property of its file."""
    return line.startswith(_PROPERTY)


def is_significant(line: bytes) -> bool:
    """Return whether a line holds more than spaces and punctuation."""
    return bool(line.translate(None, _PUNCTUATION))


def is_code(line: bytes) -> bool:
    """Return whether a line is significant text, and no comment."""
    return is_significant(line) and not is_property(line) and not is_comment(line)


def looks_like_import(line: bytes) -> bool:
    """Return whether a line would be an import if its file were Go code."""
    return _IMPORT.fullmatch(line) is not None


def is_import(path: str, line: bytes) -> bool:
    """Return whether a line is one of a Go file's imports. In a script, such a line is an entry of a list."""
    return ending(path) == ".go" and looks_like_import(line)


def words(lines: Iterable[bytes]) -> set[bytes]:
    """Return the names and numbers of some lines."""
    return {word for line in lines for word in _WORD.findall(line)}


def is_rewording(old: bytes, new: bytes) -> bool:
    """Return whether a line has most of another's words, by their number or their length, or sets the same key."""
    own = words([old])
    shared = own & words([new])
    if 2 * len(shared) > len(own) or 2 * sum(map(len, shared)) > sum(map(len, own)):
        return True
    old_key, new_key = _KEY.match(old), _KEY.match(new)
    return bool(old_key and new_key and old_key[1] == new_key[1] and telling_words([old_key[1]]))


def delta(old: Iterable[bytes], new: Iterable[bytes]) -> Delta:
    """Return by how much the count of each line differs between two versions."""
    before, after = Counter(old), Counter(new)
    return {line: after[line] - before[line] for line, _ in before.items() ^ after.items()}


def total(*deltas: Delta) -> Delta:
    """Return the sum of several deltas."""
    counts: Counter[bytes] = Counter()
    for part in deltas:
        counts.update(part)
    return {line: count for line, count in counts.items() if count}


def inverse(change: Delta) -> Delta:
    """Return the delta that undoes this one."""
    return {line: -count for line, count in change.items()}


def overlap(first: int, second: int) -> int:
    """Return the part that two signed counts have in common, which is zero if their signs differ."""
    return min(first, second, key=abs) if first * second > 0 else 0


def neighbours(lines: Lines) -> Counter[tuple[bytes, bytes]]:
    """Count the pairs of significant lines that follow each other."""
    return Counter(pairwise(filter(is_significant, lines)))


def is_reordered(old: Lines, new: Lines, ignored: Iterable[bytes] = ()) -> bool:
    """Return whether the lines that two versions have equally often are in another order."""
    skipped = {*ignored, *delta(old, new)}
    return [line for line in old if line not in skipped] != [line for line in new if line not in skipped]


def display(line: bytes) -> str:
    """Return a line as text for a person. A property is in parentheses."""
    text = line.decode(errors="replace")
    return f"({text[1:]})" if is_property(line) else text


def excerpt(lines: Lines, signs: Sequence[str] | None = None) -> tuple[tuple[str, ...], int]:
    """Return the first of some lines as text, each behind its sign if there are `signs`, and how many are left out."""
    shown = tuple((signs[at] if signs else "") + display(line) for at, line in enumerate(lines[:_MAX_SHOWN]))
    return shown, len(lines) - len(shown)


def telling_words(lines: Iterable[bytes]) -> set[bytes]:
    """Return the words of some lines, without those that could be anywhere."""
    return words(lines) - words([b"if else return break continue default pass end fi done err nil ok true false None"])
