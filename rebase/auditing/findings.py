"""The commands that only look at series: lint, forecast and audit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.config import load_settings
from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.git import Repository
from ...core.text import listing, short
from ..ends import named, resolve_ends, split_range
from ..model import Plan, Ref
from ..planning.planner import make_plan
from ..series.lint import lint_commits
from .compare import Audit, Audited, Auditor, Gap

_MAX_FILES_NAMED = 3


class Linted(NamedTuple):
    findings: list[Finding]
    commits: int


class AuditReport(NamedTuple):
    patches: list[Audited]
    # Their paths are from the repository's root.
    findings: list[Finding]
    root: Path | None


def lint(folder: Path, revisions: str, *, upstream: Sequence[str] = ()) -> Linted:
    """Checks the subjects of BASE..TIP, less the commits that any of `upstream` contains."""
    with Repository(folder) as repo:
        base, tip = (repo.resolve(name, "RANGE") for name in split_range(revisions, "RANGE"))
        repo.require_full_history()
        others = [f"^{repo.resolve(name, '--upstream')}" for name in upstream]
        return Linted(*lint_commits(repo, revisions, [tip, f"^{base}", *others], load_settings(repo, tip).rebase))


def audit(folder: Path, old: str, new: str) -> AuditReport:
    """Compares the series OLD_BASE..OLD_TIP with NEW_BASE..NEW_TIP."""
    with Repository(folder) as repo:
        made, tip = plan_between(repo, old, new)
        result = Auditor(repo, made, tip.commit).audit()
        return AuditReport(result.patches, list(audit_findings(repo, made, tip.commit, result)), repo.root)


def plan_between(repo: Repository, old: str, new: str) -> tuple[Plan, Ref]:
    """The plan of the old series onto the new one's base, and the new one's tip."""
    (old_base, old_tip), (new_base, new_tip) = split_range(old, "the old series"), split_range(new, "the new series")
    ends, tip = resolve_ends(repo, new_base, old_base, old_tip), named(repo, new_tip, "the new series")
    if not repo.history.is_ancestor(ends.onto.commit, tip.commit):
        raise KforkError(f"{new_tip} does not contain {new_base}", "Name the commit that the new series rests on.")
    made = make_plan(repo, ends, load_settings(repo, ends.branch.commit).rebase, [])
    if not made.patches:
        raise KforkError(f"{old} holds no patches", "Check that its ends are the right way round.")
    return made, tip


def audit_findings(repo: Repository, made: Plan, new_tip: str, result: Audit) -> Iterator[Finding]:
    def vanished(gap: Gap) -> str | None:
        """The highest folder or file of a lost piece that the new tip lacks altogether."""
        places = (*reversed(PurePosixPath(gap.path).parents[:-1]), PurePosixPath(gap.path))
        exists = repo.objects.entry
        absent = (str(p) for p in places if not exists(new_tip, str(p)) and exists(made.branch.commit, str(p)))
        return next(absent, None) if gap.fate == "lost" else None

    for place, group in groupby(sorted(result.gaps, key=lambda gap: (gap.path, gap.line)), vanished):
        gaps = list(group)
        if place is None:
            yield from map(_hunk_finding, gaps)
            continue
        patches = list(dict.fromkeys(gap.patch for gap in gaps if gap.patch))
        files = len({gap.path for gap in gaps})
        what = (
            "This file is gone" if place == gaps[0].path else f"This folder is gone, with {files} of the fork's files"
        )
        named = "; ".join(f"{short(patch.commit)} ({patch.subject})" for patch in patches[:_MAX_FILES_NAMED])
        details = {"commits": [patch.commit for patch in patches], "lines": []}
        yield Finding(
            "path-lost", "error", place, None, f"LOST. {what}. It had changes of {named or 'a merge'}.", details
        )
    if result.derived:
        said = f"These are made by tools, so their lines were not compared: {listing(result.derived)}."
        yield Finding("derived-unchecked", "warning", result.derived[0], None, said, {"commits": [], "lines": []})
    for undone in result.undone:
        said = f"The new series takes out {_quoted(undone.lines)}, which upstream added since the old base."
        yield Finding(
            "upstream-undone", "warning", undone.path, undone.line, said, {"commits": [], "lines": _texts(undone.lines)}
        )


def _hunk_finding(gap: Gap) -> Finding:
    whose = f"{short(gap.patch.commit)} ({gap.patch.subject})" if gap.patch else "a merge"
    details = {"commits": [gap.patch.commit] if gap.patch else [], "lines": _texts(gap.missing)}
    if gap.fate == "lost":
        said = f"LOST. Neither the new series nor upstream has {_quoted(gap.missing)}, of {whose}."
        return Finding("hunk-lost", "error", gap.path, gap.line, said, details)
    said = f"The new series has {_quoted(gap.missing)}, of {whose}, in another form or place."
    return Finding("hunk-changed", "note", gap.path, gap.line, said, details)


def _texts(lines: list[bytes]) -> list[str]:
    return [line.decode(errors="replace") for line in lines]


def _quoted(lines: list[bytes]) -> str:
    first = next((line for line in _texts(lines) if line.startswith("+")), _texts(lines)[0])
    return f"`{first[:80]}`" + (f" and {len(lines) - 1} more" if lines[1:] else "")
