"""The proof of an operation's result, as text and as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...core.text import count, short
from ...rebase import Patch, Proof, RebaseResult
from ..output import Line, Styled
from ..paths import from_here

_MAX_FILES = 20
_MAX_LINES = 12
_MAX_PATCHES = 3
_MAX_INEXACT_LINES = 4
_KINDS = {
    "lines": "",
    "order": ", in the order of its lines",
    "misplaced": ", where a change is in a block, a file or a folder that only looks like its own",
    "ineffective": ", where both sides set one thing, or one side's lines are in the other's comment",
    "vendor-edit": ", which lacks a hand edit",
    "vendor-unchecked": ", which could not be checked for a hand edit",
    "revived": ", where one side has moved lines that the other deletes",
    "dead-replace": ", where a `replace` no longer applies, or holds a module below its required version",
    "markers": ", which has conflict markers that neither side had",
    "export": ", which these drops may leave otherwise than a rebase of the exported branch would",
    "own-commit": ", which lacks a commit that a person made in an earlier attempt",
    "strict": ", which is named above, and so needs a look because `strict` is set",
}

_Item = TypeVar("_Item")


def proof_row(result: RebaseResult, here: Path) -> dict[str, object] | None:
    """Return the JSON object of the proof, or None if it has not run. docs/scripting.md describes its fields."""
    proof = result.proof
    if proof is None:
        return None
    origins = dict(zip((patch.commit for patch in result.plan.patches), result.plan.origins, strict=False))
    return {
        "files": proof.files,
        "unexplained": [from_here(path, result.root, here) for path in proof.unexplained],
        "accepted": proof.accepted,
        "differences": [
            {
                "path": from_here(difference.path, result.root, here),
                "kind": difference.kind,
                "lines": difference.lines,
                "more_lines": difference.more_lines,
                "commits": [origins.get(commit, commit) for commit in difference.commits],
            }
            for difference in proof.differences
        ],
        "overwritten": [
            {
                "path": from_here(removed.path, result.root, here),
                "commit": origins.get(removed.commit, removed.commit),
                "step": removed.step,
                "lines": removed.lines,
                "more_lines": removed.more_lines,
                "extra_lines": removed.extra_lines,
                "is_upstreams": removed.is_upstreams,
            }
            for removed in proof.overwritten
        ],
        "reworked": [
            {
                "path": from_here(changed.path, result.root, here),
                "commit": origins.get(changed.commit, changed.commit),
                "upstream_commit": changed.upstream_commit,
                "upstream_subject": changed.upstream_subject,
                "lines": changed.lines,
                "more_lines": changed.more_lines,
            }
            for changed in proof.reworked
        ],
        "inexact": [
            {
                "path": from_here(change.path, result.root, here),
                "line": change.line,
                "commit": origins.get(change.commit, change.commit),
                "kind": change.kind,
                "written_in": from_here(change.written_in, result.root, here)
                if change.kind == "file"
                else change.written_in,
                "block": change.block,
                "lines": change.lines,
                "more_lines": change.more_lines,
                "is_upstreams": change.is_upstreams,
            }
            for change in proof.inexact
        ],
    }


def proof_lines(
    result: RebaseResult, here: Path, patches: Sequence[Patch], *, show_all: bool = False
) -> Iterator[Line]:
    """Yield what the proof found, if it has run.

    `patches` are those of the result, with the commit ids by which the user knows them.
    """
    proof = result.proof
    if proof is None:
        return
    names = {
        own.commit: f"{short(known.commit)} {known.subject.strip()}"
        for own, known in zip(result.patches, patches, strict=True)
    }
    text = _ProofText(result, proof, here, names, show_all)
    yield from (*text.overwritten(), *text.reworked(), *text.inexact())
    if not proof.differences:
        if result.plan.fork and result.status != "planned":
            yield f"Proven: {count(proof.files, 'file')} compared with git's own merge, and no difference unexplained."
        return
    yield from text.differences()
    if proof.accepted:
        yield [Styled("They were accepted: ", "yellow"), proof.accepted]
    elif result.status == "planned":
        if any(patch.conflicts for patch in patches):
            yield "A real run will stop there as unproven, unless the resolutions of its conflicts mend that."
        else:
            yield "A real run will stop there as unproven."


class _ProofText(NamedTuple):
    """The lines for each part of a proof."""

    result: RebaseResult
    proof: Proof
    here: Path
    # The id and the subject of each patch, by its commit in the result.
    names: dict[str, str]
    show_all: bool

    def overwritten(self) -> Iterator[Line]:
        """Yield the changes that the result lacks for a known cause."""
        for removed in self.proof.overwritten:
            path = self._path(removed.path)
            patch = self.names.get(removed.commit, f"your commit {short(removed.commit)}")
            owner = self.result.plan.onto.name if removed.is_upstreams else patch
            if not removed.step:
                heading = f"The result does not have these changes of {owner} in {path}:"
            elif removed.extra_lines:
                heading = f"The step `{removed.step}` undid changes of {owner} in {path}:"
            else:
                heading = f"The step `{removed.step}` removed lines of {owner} from {path}:"
            yield [Styled(heading, "yellow")]
            yield from self._diff(removed.signed_lines, removed.more_lines)

    def reworked(self) -> Iterator[Line]:
        """Yield the parts of dropped patches that upstream no longer has."""
        emptied = {patch.commit for patch in self.result.patches if patch.reason == "empty"}
        for changed in self.proof.reworked:
            path, patch = self._path(changed.path), self.names[changed.commit]
            if changed.commit in emptied and not changed.upstream_commit:
                heading = f"{patch} came out empty, but the result lacks this part of it in {path}:"
            else:
                heading = f"{patch} is dropped as upstream's, but the new base lacks this part of it in {path}:"
            yield [Styled(heading, "yellow")]
            if changed.upstream_commit:
                yield f"    changed by {short(changed.upstream_commit)} {(changed.upstream_subject or '').strip()}"
            yield from self._diff(changed.lines, changed.more_lines)

    def inexact(self) -> Iterator[Line]:
        """Yield the changes that did not apply exactly."""
        changes = self.proof.inexact
        if changes:
            heading = f"{count(len(changes), 'change')} did not apply exactly. Check that each still does its job:"
            yield [Styled(heading, "yellow")]
        for change in self._first(changes):
            place = self._path(change.path) + (f":{change.line}" if change.line else "")
            owner = f"{self.result.plan.onto.name}, and merged with " if change.is_upstreams else ""
            yield f"  {place}: {change.reason}"
            yield f"    written by {owner}{self.names[change.commit]}"
            yield from self._diff(change.lines, change.more_lines, _MAX_INEXACT_LINES)
        yield from self._rest(changes)

    def differences(self) -> Iterator[Line]:
        """Yield the differences that have no cause."""
        files = count(len(self.proof.unexplained), "file")
        yield ""
        yield [Styled(f"Unexplained differences from git's own merge, in {files} (- is missing, + is extra):", "bold")]
        for difference in self._first(self.proof.differences):
            yield f"  {self._path(difference.path)}{_KINDS[difference.kind]}"
            yield from (f"    written by {self.names[commit]}" for commit in difference.commits[-_MAX_PATCHES:])
            yield from self._diff(difference.lines, difference.more_lines)
        yield from self._rest(self.proof.differences)

    def _path(self, path: str) -> str:
        return from_here(path, self.result.root, self.here)

    def _first(self, items: Sequence[_Item]) -> Sequence[_Item]:
        return items if self.show_all else items[:_MAX_FILES]

    def _rest(self, items: Sequence[object]) -> Iterator[Line]:
        if left_out := len(items) - len(self._first(items)):
            yield f"  and {left_out} more (--format json lists them)"

    def _diff(self, lines: Sequence[str], more_lines: int, most: int = _MAX_LINES) -> Iterator[Line]:
        shown = lines if self.show_all else lines[:most]
        yield from (["      ", Styled(line, "red" if line.startswith("-") else "green")] for line in shown)
        if left_out := len(lines) - len(shown) + more_lines:
            yield f"      and {count(left_out, 'more line')}"
