"""Finding code that is in the result as it was before upstream changed it, because its new form was deleted.

A patch deletes some code, and whoever resolves the conflict deletes upstream's new form of it. That choice is about
code that is gone. If a patch has the code again, in any file and any layout, each of upstream's hunks in it is owed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from ...core.file_kinds import ending
from .claim import Claim, Edit
from .diffing import Hunk, hunks
from .ledger import Ledger
from .lines import Delta, Lines, is_code, is_import, is_rewording, is_source, telling_words, words
from .sides import names_of

# A hunk's place is known by this many lines on each side.
_CONTEXT = 3
# These rules delete upstream's change along with the code that it is in.
_DELETING_RULES = ("recorded", "deleted")
_STRING_OR_COMMENT = re.compile(rb'("(?:[^"\\]|\\.)*")|\s(?://|#).*|/\*.*?\*/')


class _Code(NamedTuple):
    """The lines of code of a file."""

    lines: Lines
    # The same lines without their layout and their comments.
    texts: Lines


class _Fix(NamedTuple):
    """A hunk of upstream's in code that a patch deletes. Its lines are texts, as in `_Code`."""

    # The lines that the hunk removes and those around it, as far as the patch deletes them.
    removed: Lines
    context: Lines
    # The lines that it adds and that the resolution deletes.
    added: Lines


def restored_lines(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, Delta]]:
    """Yield each file that has such code, with upstream's lines that it lacks and the old lines that it has."""
    result = _Result(ledger, claim)
    found: dict[str, Delta] = {}
    for edit in claim.edits:
        resolved = {path for patch in edit.patches for path in patch.by_hand}
        resolved.update(one.path for patch in edit.patches for one in patch.automatic if one.rule in _DELETING_RULES)
        for path in sorted(filter(is_source, resolved)):
            for holder, lines in _Resolution(result, edit, path).stale_copies():
                found.setdefault(holder, {}).update(lines)
    yield from found.items()


class _Result:
    """The result's code, which is read only on demand."""

    def __init__(self, ledger: Ledger, claim: Claim) -> None:
        self.ledger = ledger
        self.claim = claim
        self.code = cache(self._read)
        self.gained = cache(self._gained)

    def _read(self, tree: str, *names: str) -> _Code:
        named = ((name, line) for name in names for line in self.ledger.reader.at(tree, name))
        lines = [line for name, line in named if is_code(line) and not is_import(name, line)]
        return _Code(lines, list(map(_text, lines)))

    def _gained(self, path: str) -> Counter[bytes]:
        """Count the texts that a file has more of than in the new base."""
        onto, result = self.claim.plan.onto.commit, self.claim.result
        before = self.code(onto, self.ledger.first_name(onto, result, path))
        return Counter(self.code(result, path).texts) - Counter(before.texts)

    @cached_property
    def changed(self) -> list[str]:
        """The files that differ from the new base's."""
        changes = self.ledger.repo.diffs.between(self.claim.plan.onto.commit, self.claim.result)
        return [path for path, change in changes.items() if change.new and is_source(path)]

    @cached_property
    def written(self) -> Counter[bytes]:
        """The texts that the carried patches add. An old line that only a person wrote is their choice."""
        diffs, reader = self.ledger.repo.diffs, self.ledger.reader
        return Counter(
            _text(line)
            for edit in self.claim.edits
            for patch in edit.patches
            for path, change in diffs.of(patch.commit).items()
            if change.new and is_source(path)
            for line, count in reader.delta(path, change).items()
            if count > 0
        )


class _Resolution:
    """One file in which a commit of the result had a conflict."""

    def __init__(self, result: _Result, edit: Edit, path: str) -> None:
        claim = result.claim
        self._result = result
        self._edit = edit
        self._path = path
        self._names = names_of(result.ledger, claim, path)
        self._old, self._new = self._code(claim.parting), self._code(claim.plan.onto.commit)
        self._old_counts = Counter(self._old.texts)

    def _code(self, tree: str) -> _Code:
        return self._result.code(tree, *self._names)

    def _lost(self, before: str, after: str) -> Counter[bytes]:
        return Counter(self._code(before).texts) - Counter(self._code(after).texts)

    @cached_property
    def _deleted(self) -> Counter[bytes]:
        """The texts that the commit's patches delete, and that the resolution does not keep."""
        objects, kept = self._result.ledger.repo.objects, Counter(self._code(self._edit.after).texts)
        deleted: Counter[bytes] = Counter()
        for commit in (objects.commit(patch.commit) for patch in self._edit.patches):
            parent = objects.parent_tree(commit)
            deleted |= self._lost(parent, commit.tree) & (Counter(self._code(parent).texts) - kept)
        return deleted

    def stale_copies(self) -> Iterator[tuple[str, Delta]]:
        """Yield a file and its lines for each hunk of upstream's whose old form the file has without the new one."""
        fixes = list(self._fixes())
        holders = dict(self._holders()) if fixes else {}
        for fix in fixes:
            for path, gained in holders.items():
                if not (back := self._lines_back(fix, path, gained)):
                    continue
                lacking = [text for text in fix.added if not self._is_kept(text, fix, path, back, holders)]
                if lacking or not fix.added:
                    code = self._result.code(self._result.claim.result, path)
                    stale = _lines_with(code, [text for text in back if text in fix.removed])
                    yield path, dict.fromkeys(_lines_with(self._new, lacking), -1) | dict.fromkeys(stale, 1)

    def _fixes(self) -> Iterator[_Fix]:
        old, new = self._old.texts, self._new.texts
        if old == new or not self._deleted:
            return
        new_counts, dropped = Counter(new), self._lost(self._edit.before, self._edit.after)
        for hunk in hunks(old, new):
            added = [new[at] for at in hunk.new if new_counts[new[at]] > self._old_counts[new[at]]]
            removed = [old[at] for at in hunk.old if new_counts[old[at]] < self._old_counts[old[at]]]
            fix = _Fix(
                removed=[text for text in removed if self._is_mark(text)],
                context=self._context(hunk) if added or removed else [],
                added=[text for text in added if text in dropped],
            )
            if (fix.removed or fix.context) and (fix.added if added else fix.removed):
                yield fix

    def _is_mark(self, text: bytes) -> bool:
        return text in self._deleted and bool(telling_words([text]))

    def _context(self, hunk: Hunk) -> Lines:
        """Return the deleted lines around a hunk: those of its block, or its two neighbours if it is in no block."""
        lines, texts = self._old
        is_nested = (self._new.lines[hunk.new.start] if hunk.new else lines[hunk.old.start])[:1].isspace()
        found: list[bytes] = []
        for side in (range(hunk.old.start - 1, -1, -1), range(hunk.old.stop, len(lines))):
            for at in islice(side, _CONTEXT if is_nested else 1):
                is_head = not lines[at][:1].isspace()
                if not (is_nested and is_head and side.step > 0) and self._is_mark(texts[at]):
                    found.append(texts[at])
                if is_head:
                    break
        # A line that several deleted blocks have does not tell which of them is back.
        return [text for text in found if self._deleted[text] == 1] or found

    def _holders(self) -> Iterator[tuple[str, Counter[bytes]]]:
        """Yield each file in which the code may be again, with the texts that may have come from there."""
        result, claim, edit = self._result, self._result.claim, self._edit
        after = Counter(self._code(edit.after).texts)
        for name in self._names:
            yield name, Counter(result.code(claim.result, name).texts) - after
        chosen = {path for patch in edit.patches for path in patch.by_hand}
        # A forecast has nobody to take upstream's change along to where the patch moves the code.
        if claim.is_forecast:
            chosen.update(result.ledger.repo.diffs.between(edit.before, edit.after))
        for path in result.changed:
            if path not in self._names and ending(path) == ending(self._path):
                gained = result.gained(path)
                yield path, gained - Counter(result.code(edit.after, path).texts) if path in chosen else gained

    def _lines_back(self, fix: _Fix, path: str, gained: Counter[bytes]) -> Lines:
        """Return the lines of a hunk's old form that a file has gained, if they are enough to tell that it is back."""
        marks = [*fix.removed, *fix.context]
        back = [text for text in marks if _count(text, gained) >= self._deleted[text]]
        back = [text for text in back if _count(text, self._result.written)]
        removed = [text for text in back if text in fix.removed]
        if path in self._names and any(self._old_counts[text] == 1 for text in removed):
            return back
        around = len(back) - len(removed)
        # Files of one kind share their boilerplate, so in another file most of the lines are too little.
        is_enough = around * 2 > len(fix.context) if path in self._names else _has_all(marks, back, gained)
        has_block = bool(fix.added) and is_enough
        least = 1 if path in self._names and len(marks) == 1 else 2
        return back if (removed or has_block) and len(back) >= least else []

    def _is_kept(self, text: bytes, fix: _Fix, path: str, back: Lines, holders: dict[str, Counter[bytes]]) -> bool:
        """Return whether the result has a line that upstream added, as it is or adapted."""
        result = self._result
        texts = result.code(result.claim.result, path).texts
        if text in self._old_counts:
            # The file has this line for other purposes too, so only one at the hunk's place counts.
            reach = len(fix.added) + 1
            return any(text in texts[max(at - reach, 0) : at + reach + 1] for at in _places(texts, back))
        if any(_count(text, gained) for gained in holders.values()):
            return True
        brought = words([text]) - words(fix.removed)
        fresh = (*holders[path], *self._code(result.claim.result).texts)
        known = {*self._old_counts, *self._new.texts}
        return bool(brought) and any(brought <= words([other]) for other in fresh if other not in known)


def _has_all(marks: Lines, back: Lines, gained: Counter[bytes]) -> bool:
    """Return whether all of some lines are back. Beside two others, one may be reworded, as by a new name."""
    absent = [text for text in marks if text not in back]
    if len(absent) == 1 and len(back) > 1:
        return any(is_rewording(absent[0], text) for text in gained if text not in marks)
    return bool(back) and not absent


def _text(line: bytes) -> bytes:
    """Return a line without its layout and its comments."""
    return b" ".join(_STRING_OR_COMMENT.sub(lambda found: found[1] or b"", line).split())


def _holds(line: bytes, text: bytes) -> bool:
    """Return whether a line is a text, or has it inside if it is a call."""
    if line == text or not text.endswith(b")"):
        return line == text
    return b" " + text in line


def _count(text: bytes, texts: Counter[bytes]) -> int:
    return sum(count for other, count in texts.items() if _holds(other, text)) if text.endswith(b")") else texts[text]


def _places(texts: Lines, wanted: Sequence[bytes]) -> Iterator[int]:
    return (at for at, line in enumerate(texts) if any(_holds(line, text) for text in wanted))


def _lines_with(code: _Code, texts: Sequence[bytes]) -> Iterator[bytes]:
    """Yield a line of a file for each of some texts."""
    return (code.lines[at] for text in texts for at in islice(_places(code.texts, [text]), 1))
