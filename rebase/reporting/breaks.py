"""The places that do not compile on the reported tip, each with its code."""

from collections.abc import Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from ...core.git import Repository
from ...core.go.derived import MODULE_FILES, is_derived
from ..breakage import find_breaks
from ..model import Break
from .excerpts import around, excerpt, lines_of
from .model import AttentionItem
from .stored_rebase import StoredRebase


def remaining_breaks(repo: Repository, rebase: StoredRebase) -> Sequence[Break]:
    """Return the breaks of kfork's rebase, without those that were mended since the engine looked."""
    if rebase.pending:
        # Half a series may lack what its later patches declare, so the engine's forecast is the better answer.
        return rebase.breaks
    tip = rebase.result.commit
    # Go's word holds only for the code that it saw: a change to any other Go file may be the fix.
    is_same_code = not any(map(_is_compiled, repo.diffs.between(rebase.tip, tip)))
    if is_same_code and rebase.builds and rebase.built:
        return rebase.breaks
    errors = list(_errors_still_there(repo, tip, rebase.breaks)) if is_same_code else []
    places = {(error.path, error.line) for error in errors}
    by_syntax = find_breaks(repo, rebase.plan, rebase.plan.patches, repo.objects.commit(tip).tree)
    return [*errors, *(found for found in by_syntax if (found.path, found.line) not in places)]


def break_item(repo: Repository, tip: str, found: Break) -> AttentionItem:
    """Return the item for a break, with the lines around it."""
    message, *details = found.message.split("\n")
    lines = lines_of(repo, tip, found.path) if found.line else []
    line = _line_now(lines, found)
    # The line of a patch that is still to come is not in the tip.
    code = around(lines, line) if line else found.code.strip()
    return AttentionItem(
        "breaks",
        message,
        found.patch,
        (f"{found.path}:{line or found.line}" if found.line else found.path,),
        code="\n".join(filter(None, (code, excerpt([text.strip() for text in details])))) or None,
        upstream_commit=found.upstream_commit,
        upstream_subject=found.upstream_subject,
    )


def _is_compiled(path: str) -> bool:
    return path.endswith(".go") or basename(path) in MODULE_FILES or is_derived(path)


def _errors_still_there(repo: Repository, tip: str, breaks: Sequence[Break]) -> Iterator[Break]:
    """Yield Go's errors whose line is unchanged. A person may have mended some before skipping the build."""
    for error in (found for found in breaks if found.is_from_build):
        if not (error.line and error.code):
            yield error
        elif line := _line_now(lines_of(repo, tip, error.path), error):
            yield replace(error, line=line)


def _line_now(lines: Sequence[str], found: Break) -> int | None:
    """Return the number of the nearest line that has a break's code, if any has."""
    words = found.code.split()
    numbers = (number for number, text in enumerate(lines, 1) if words and text.split() == words)
    return min(numbers, key=lambda number: abs(number - found.line), default=None)
