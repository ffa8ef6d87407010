"""Putting the report together, for the last rebase that kfork made or for any two series."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import cast, get_args

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.text import listing, short
from ..auditing.compare import Audit, Auditor
from ..auditing.findings import audit_findings, plan_between
from ..engine import COMMITTED_BY_HAND, RESOLVED_BY_HAND, ExecFailed, Finishing, State, result_of
from ..model import Patch, Plan, Ref
from ..operation import rebase_session
from .dependencies import dependencies
from .functions import SharedFunctions
from .model import Concern, Dossier, Item, Row
from .news import RemovedApis, find_news

_MAX_DIFF_LINES = 400
_NAME_BOTH = "Name both series: `kfork rebase report OLD_BASE..OLD_TIP NEW_BASE..NEW_TIP`."
_DERIVED = ("**/vendor/**", "**/go.sum", "**/go.work.sum")
_CONCERNS: dict[str, Concern] = {
    "hunk-lost": "lost",
    "path-lost": "lost",
    "upstream-undone": "undone",
    "hunk-changed": "changed",
}


def gather(folder: Path, series: tuple[str, str] | None = None, *, removed_apis: RemovedApis | None = None) -> Dossier:
    with Repository(folder) as repo:
        if series:
            state, (plan, result) = None, plan_between(repo, *series)
        else:
            state = _last_rebase(repo)
            plan = replace(state.plan, patches=result_of(state, "running", None).patches)
            result = Ref(state.options.to, _tip_now(repo, state))
        # That a rule left nothing of a patch does not show that nothing of it is lost.
        judged = [replace(p, action="pick", reason="carry") if p.automatic else p for p in plan.patches]
        audited = replace(plan, patches=tuple(judged))
        audit = Auditor(repo, audited, result.commit).audit()
        if state and state.tip != result.commit:
            # A commit on top may mend a loss. What it takes out itself is in plain sight, and no loss of the rebase.
            own = {(gap.path, gap.line) for gap in Auditor(repo, audited, state.tip).audit().gaps}
            audit.gaps = [gap for gap in audit.gaps if (gap.path, gap.line) in own]
        patches = list(plan.patches) if state else [_as_audited(*row) for row in audit.patches]
        fates = {row.patch.commit: row.fate for row in audit.patches}
        items = [*_audit_items(repo, plan, result, audit, state), *_patch_items(repo, plan, patches)]
        if state:
            items += _state_items(state)
        line = repo.history.log("--no-merges", "--first-parent", result.commit, f"^{plan.onto.commit}")[::-1]
        needs = dependencies(repo, [entry.id for entry in line])
        old_of = {patch.new_commit: patch.commit for patch in reversed(patches) if patch.new_commit}
        rows = [
            Row(
                patch.commit,
                patch.subject,
                _fate(patch) if state else patch.reason if patch.action == "drop" else fates[patch.commit],
                patch.new_commit,
                patch.evidence,
                _range_diff(repo, patch) if old_of.get(patch.new_commit or "") == patch.commit else None,
                tuple(old_of[other] for other in needs.get(patch.new_commit or "", ()) if other in old_of),
            )
            for patch in patches
            if patch.reason != "superseded"
        ]
        return Dossier(
            plan.old_base,
            plan.branch,
            plan.onto,
            result,
            tuple(sorted(items, key=lambda item: get_args(Concern).index(item.concern))),
            tuple(rows),
            len(patches) - len(rows),
            tuple(Ref(entry.subject, entry.id) for entry in line if entry.id not in old_of),
            find_news(repo, plan, removed_apis),
        )


def _last_rebase(repo: Repository) -> State:
    session = rebase_session(repo, repo.common_dir)
    state = session.current() or session.last_finished()
    if state is None:
        raise KforkError("kfork has made no rebase in this repository", _NAME_BOTH)
    if not (repo.find(state.plan.branch.commit) and repo.find(state.tip)):
        raise KforkError("the commits of the last rebase are gone", _NAME_BOTH)
    return state


def _tip_now(repo: Repository, state: State) -> str:
    now = repo.find(f"refs/heads/{state.options.to}") if isinstance(state.phase, Finishing) else None
    if now and not repo.history.is_ancestor(state.tip, now):
        raise KforkError(f"{state.options.to} was rewritten after the rebase", _NAME_BOTH)
    return now or state.tip


def _as_audited(patch: Patch, fate: str, new_commit: str | None) -> Patch:
    return replace(patch, new_commit=new_commit, outcome="clean" if fate == "kept" else None, notes=(), typed_notes=())


def _fate(patch: Patch) -> str:
    if patch.action == "drop":
        return patch.reason
    if patch.new_commit is None:
        return "conflict" if patch.outcome == "conflict" else "pending"
    return "folded" if patch.action == "squash" else patch.outcome or ""


def _audit_items(repo: Repository, plan: Plan, result: Ref, audit: Audit, state: State | None) -> Iterator[Item]:
    waiting = {patch.commit for patch in plan.patches[len(state.done) :]} if state else set[str]()
    gaps = [gap for gap in audit.gaps if not waiting or (gap.patch and gap.patch.commit not in waiting)]
    # Where kfork made the rebase, each file that changed is listed with how.
    audit.gaps = [gap for gap in gaps if gap.fate == "lost" or not state]
    for found in audit_findings(repo, plan, result.commit, audit):
        commits = cast(list[str], found.details["commits"])
        place = f"{found.path}:{found.line}" if found.line else found.path
        yield Item(_CONCERNS.get(found.rule, "note"), found.message, next(iter(commits), None), (place,))


def _patch_items(repo: Repository, plan: Plan, patches: list[Patch]) -> Iterator[Item]:
    shared = SharedFunctions(repo, plan)
    for patch in patches:
        if patch.by_hand:
            yield Item("by-hand", "A person resolved its conflicts.", patch.commit, patch.by_hand)
        if patch.reason == "requested":
            yield Item("skipped", f"It is dropped: {patch.evidence}.", patch.commit)
        for how, files in groupby(sorted(patch.automatic, key=lambda done: done.how), lambda done: done.how):
            yield Item("automatic", f"{how[0].upper()}{how[1:]}.", patch.commit, tuple(done.path for done in files))
        for path, names in shared.of(patch.commit) if patch.new_commit and patch.outcome else ():
            if path not in patch.by_hand:
                said = f"It applied without a conflict in {listing(names)}, which upstream changed too."
                yield Item("same-function", said, patch.commit, (path,))
        for note in patch.typed_notes:
            if not (RESOLVED_BY_HAND.matches(note) or COMMITTED_BY_HAND.matches(note)):
                yield Item("note", str(note), patch.commit)


def _state_items(state: State) -> Iterator[Item]:
    failed = state.phase.accepted if isinstance(state.phase, Finishing) else state.phase
    if isinstance(failed, ExecFailed):
        guilty = next((patch.commit for patch in state.done if patch.new_commit == failed.broken_by), None)
        yield Item("unfinished", f"`{failed.command}` fails on the result, first at {short(failed.broken_by)}.", guilty)
    if not isinstance(state.phase, Finishing):
        yield Item("unfinished", f"The rebase is not finished ({state.phase.name}). This is what it has done so far.")
    if skipped := [step.name for step in state.steps if step.outcome == "skipped"]:
        yield Item("skipped", f"These regeneration steps were left out: {listing(skipped)}.")
    yield from (Item("note", str(note)) for note in (*state.plan.notes, *state.shown_notes, *state.notes))


def _range_diff(repo: Repository, patch: Patch) -> str | None:
    if patch.new_commit is None or repo.diffs.of(patch.commit) == repo.diffs.of(patch.new_commit):
        return None
    old, new = map(repo.objects.commit, (patch.commit, patch.new_commit))
    lines = repo.patching.range_diff(old, new, *_DERIVED).split("\n") if old.parents else []
    more = [f"… and {len(lines) - _MAX_DIFF_LINES} more lines"] if len(lines) > _MAX_DIFF_LINES else []
    return "\n".join([*lines[:_MAX_DIFF_LINES], *more]) or None
