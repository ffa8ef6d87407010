"""Comparing the spacing inside Go's strings, which the rest of the audit ignores along with gofmt's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from ...core.git import Entry
from ..model import Patch, Plan
from ..proof import Delta, Ledger, delta, inverse, total
from .fates import is_dropped
from .model import MissingLines, UndoneLines

_CACHED_FILES = 64


class StringSpacing:
    """The lines of the strings in the Go files that differ from the expected tree."""

    def __init__(self, ledger: Ledger, plan: Plan, upstream_renames: Mapping[str, str]) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._plan = plan
        self._upstream_renames = upstream_renames
        self._strings = lru_cache(_CACHED_FILES)(self._read_strings)

    def differences(self, old_paths: Mapping[str, str]) -> Iterator[MissingLines | UndoneLines]:
        """Yield the lines that the new tip has with other spacing. `old_paths` gives a new file its old name."""
        for path, account in self._ledger.accounts.items():
            if path.endswith(".go") and not account.is_settled and account.result_entry and account.expected_entry:
                yield from self._compare(old_paths.get(path, path), path, self._strings(account.result_entry))

    def _compare(self, old_path: str, path: str, result: list[bytes]) -> Iterator[MissingLines | UndoneLines]:
        if not result:
            return
        plan, file = self._plan, self._repo.objects.file
        base, fork = (self._strings(file(commit, old_path)) for commit in (plan.fork_point, plan.branch.commit))
        upstream = self._strings(file(plan.onto.commit, self._upstream_renames.get(old_path, old_path)))
        forks, upstreams, results = (_by_words(delta(base, lines)) for lines in (fork, upstream, result))
        for text in {**forks, **upstreams}:
            ours, theirs, now = forks[text], upstreams[text], results[text]
            if now == total(ours, theirs) or now == ours == theirs:
                continue
            patches = self._patches_changing(old_path, text)
            ours = total(ours, *(inverse(made) for patch, made in patches if _is_left_out(patch)))
            lacking = total(ours, theirs, inverse(now))
            # If the words themselves are missing or extra, the rest of the audit reports that.
            if not lacking or sum(lacking.values()) or now == ours == theirs:
                continue
            if lines := _added(ours, lacking):
                patch = next((patch for patch, _ in reversed(patches) if not _is_left_out(patch)), None)
                is_lost = _has_old_form(ours, lacking, result)
                # Upstream may have reworked a backport.
                if patch and is_dropped(patch) and not is_lost:
                    continue
                # If upstream changed the line's words, a line that neither side wrote may hold both changes.
                is_lost |= now == theirs and (text in map(_words, result) or set(result) <= {*fork, *upstream})
                fate = "lost" if is_lost else "changed"
                number = self._line_number(plan.branch.commit, old_path, lines[0])
                yield MissingLines(fate, old_path, number, [b"+" + line for line in lines], patch, is_spacing=True)
            elif (lines := _added(theirs, lacking)) and _has_old_form(theirs, lacking, result):
                number = self._line_number(plan.onto.commit, path, lines[0])
                yield UndoneLines(path, number, [b"-" + line for line in lines], is_spacing=True)

    def _patches_changing(self, path: str, text: bytes) -> list[tuple[Patch, Delta]]:
        """Return the live patches that change the lines with these words, oldest first, each with what it does."""
        found: list[tuple[Patch, Delta]] = []
        for patch in self._plan.patches:
            change = self._repo.diffs.of(patch.commit).get(path) if patch.reason != "superseded" else None
            if change and (made := _by_words(delta(*map(self._strings, change)))[text]):
                found.append((patch, made))
        return found

    def _line_number(self, commit: str, path: str, text: bytes) -> int:
        content = self._repo.objects.read_file(commit, path)
        return content.count(b"\n", 0, max(content.find(text), 0)) + 1

    def _read_strings(self, entry: Entry | None) -> list[bytes]:
        # The parser is slow to import, and most audits need none.
        from ...core.go import syntax

        if not (entry and entry.is_file):
            return []
        nodes = syntax.walk(syntax.parse(self._repo.objects.read(entry.id)))
        # Go discards the carriage returns of a raw string.
        literals = ((node.text or b"").replace(b"\r", b"") for node in nodes if node.type in syntax.STRINGS)
        return [line for literal in literals for line in literal.split(b"\n") if line.strip()]


def without_coarser_findings(missing: list[MissingLines]) -> list[MissingLines]:
    """Leave out each finding that ignores spacing, and is only about lines whose spacing has been judged."""
    judged = {(one.path, _words(line[1:])) for one in missing if one.is_spacing for line in one.lines}
    return [
        one
        for one in missing
        if one.is_spacing or not one.lines or any((one.path, _words(line[1:])) not in judged for line in one.lines)
    ]


def _is_left_out(patch: Patch) -> bool:
    """Return whether the new tip is meant to be without a patch's changes."""
    return is_dropped(patch) and patch.reason != "upstream"


def _words(line: bytes) -> bytes:
    return b" ".join(line.split())


def _by_words(change: Delta) -> defaultdict[bytes, Delta]:
    """Divide a change into the parts whose lines differ only in spacing."""
    parts: defaultdict[bytes, Delta] = defaultdict(dict)
    for line, count in change.items():
        parts[_words(line)][line] = count
    return parts


def _added(change: Delta, lacking: Delta) -> list[bytes]:
    """Return the lines that a change adds and that the new tip lacks."""
    return list(Counter(change) & Counter(lacking))


def _has_old_form(change: Delta, lacking: Delta, result: list[bytes]) -> bool:
    """Return whether the new tip has a line too often that a change removes."""
    return any(line in result for line in _added(inverse(change), inverse(lacking)))
