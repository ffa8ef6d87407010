"""The proof of an operation's result, as text and as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.text import count, short
from ...rebase import Patch, RebaseResult
from ..output import Line, Styled
from ..paths import from_here

_MAX_FILES = 20
_MAX_LINES = 12
_MAX_PATCHES = 3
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
}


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
    for removed in proof.overwritten:
        path = from_here(removed.path, result.root, here)
        patch = names.get(removed.commit, f"your commit {short(removed.commit)}")
        owner = result.plan.onto.name if removed.is_upstreams else patch
        if not removed.step:
            heading = f"The result does not have these changes of {owner} in {path}:"
        elif removed.extra_lines:
            heading = f"The step `{removed.step}` undid changes of {owner} in {path}:"
        else:
            heading = f"The step `{removed.step}` removed lines of {owner} from {path}:"
        yield [Styled(heading, "yellow")]
        yield from _diff(removed.signed_lines, removed.more_lines, show_all)
    emptied = {patch.commit for patch in result.patches if patch.reason == "empty"}
    for changed in proof.reworked:
        path = from_here(changed.path, result.root, here)
        if changed.commit in emptied and not changed.upstream_commit:
            heading = f"{names[changed.commit]} came out empty, but the result lacks this part of it in {path}:"
        else:
            heading = f"Upstream took {names[changed.commit]}, but no longer has this part of it in {path}:"
        yield [Styled(heading, "yellow")]
        if changed.upstream_commit:
            yield f"    changed by {short(changed.upstream_commit)} {(changed.upstream_subject or '').strip()}"
        yield from _diff(changed.lines, changed.more_lines, show_all)
    if not proof.differences:
        if result.plan.fork and result.status != "planned":
            yield f"Proven: {count(proof.files, 'file')} compared with git's own merge, and no difference unexplained."
        return
    files = count(len(proof.unexplained), "file")
    yield ""
    yield [Styled(f"Unexplained differences from git's own merge, in {files} (- is missing, + is extra):", "bold")]
    shown = proof.differences if show_all else proof.differences[:_MAX_FILES]
    for difference in shown:
        yield f"  {from_here(difference.path, result.root, here)}{_KINDS[difference.kind]}"
        yield from (f"    written by {names[commit]}" for commit in difference.commits[-_MAX_PATCHES:])
        yield from _diff(difference.lines, difference.more_lines, show_all)
    if len(shown) < len(proof.differences):
        yield f"  and {len(proof.differences) - len(shown)} more (--format json lists them)"
    if proof.accepted:
        yield [Styled("They were accepted: ", "yellow"), proof.accepted]
    elif result.status == "planned":
        if any(patch.conflicts for patch in patches):
            yield "A real run will stop there as unproven, unless the resolutions of its conflicts mend that."
        else:
            yield "A real run will stop there as unproven."


def _diff(lines: Sequence[str], more_lines: int, show_all: bool) -> Iterator[Line]:
    shown = lines if show_all else lines[:_MAX_LINES]
    yield from (["      ", Styled(line, "red" if line.startswith("-") else "green")] for line in shown)
    if left_out := len(lines) - len(shown) + more_lines:
        yield f"      and {count(left_out, 'more line')}"
