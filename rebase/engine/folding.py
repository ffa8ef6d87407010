"""Folding the fixes that a person commits at a stop into the patches that they are meant for."""

from collections.abc import Mapping

from msgspec.structs import replace

from ...core.git import Commit, Entry
from ..model import Patch
from . import messages
from .context import Context
from .phases import ExecFailed

_FIXUP = "fixup! "
_MIN_ID_LENGTH = 7

# The files of a fix that each new commit is to get.
_Parts = Mapping[str, Mapping[str, Entry | None]]


def fold_fixes(context: Context, old_tip: str, *, fold_all: bool) -> None:
    """Fold each `fixup!` commit that was made on top of `old_tip`, and with `fold_all` the other commits too.

    The files of the tip never change. A fix that can't be moved stays a commit of its own, with a note.
    """
    state = context.state
    history, objects = context.repo.history, context.repo.objects
    made = history.first_parents(state.tip, f"^{old_tip}") if state.tip != old_tip else []
    # Folding one fix gives the later ones new ids, but leaves them as far from the tip.
    for distance in range(len(made), 0, -1):
        series = history.first_parents(state.tip, f"^{state.start}")
        fix = objects.commit(series[-distance])
        holds_patch = any(patch.new_commit == fix.id for patch in state.done)
        if holds_patch or not (fold_all or is_fixup(fix)):
            continue
        parts = _parts_by_target(context, fix, series)
        is_linear = all(len(objects.commit(commit).parents) == 1 for commit in series)
        ahead = state.plan.patches[len(state.done) :]
        is_ahead = not parts and any(_is_named(patch, _target_name(fix)) for patch in ahead)
        if not (is_ahead or (parts and is_linear and _fold(context, series, fix, parts))):
            note = (messages.FIX_NOT_FOLDED if parts else messages.FIX_HAS_NO_TARGET)(subject=fix.subject)
            state.notes += [] if note in (*state.shown_notes, *state.notes) else [note]


def is_fixup(commit: Commit) -> bool:
    """Return whether a commit asks to be folded into the one that its subject names."""
    return commit.subject.startswith(_FIXUP)


def is_fixup_of(commit: Commit, patch: Patch) -> bool:
    """Return whether a commit asks to be folded into a patch."""
    return is_fixup(commit) and _is_named(patch, _target_name(commit))


def _parts_by_target(context: Context, fix: Commit, series: list[str]) -> _Parts:
    """Give each file of a fix to the commit that the fix names, or else to that of the patch which broke the file."""
    state = context.state
    files = {path: change.new for path, change in context.repo.diffs.of(fix.id).items()}
    new_commits = {patch.commit: patch.new_commit for patch in state.done if patch.new_commit}
    if is_fixup(fix):
        name = _target_name(fix)
        named = {patch.new_commit for patch in state.done if patch.new_commit and _is_named(patch, name)}
        # A person may have given a patch another subject, or mean a commit of their own.
        named = named or {commit for commit in series if context.repo.objects.commit(commit).subject.strip() == name}
        return dict.fromkeys(named, files) if len(named) == 1 else {}
    if isinstance(state.phase, ExecFailed):
        return {state.phase.broken_by: files} if state.phase.broken_by in new_commits.values() else {}
    blamed = {(found.path, new_commits[found.patch]) for found in state.breaks if found.patch in new_commits}
    parts: dict[str, dict[str, Entry | None]] = {}
    for path, entry in files.items():
        targets = {commit for broken, commit in blamed if broken == path} or {commit for _, commit in blamed}
        if len(targets) != 1:
            return {}
        parts.setdefault(targets.pop(), {})[path] = entry
    return parts


def _target_name(fix: Commit) -> str:
    return fix.subject.removeprefix(_FIXUP).strip()


def _is_named(patch: Patch, name: str) -> bool:
    ids = (patch.commit, patch.new_commit or "")
    return name == patch.subject.strip() or (len(name) >= _MIN_ID_LENGTH and any(own.startswith(name) for own in ids))


def _fold(context: Context, series: list[str], fix: Commit, parts: _Parts) -> bool:
    """Write the series again with the parts of a fix in their targets. At a conflict, just return False."""
    state, objects, merges = context.state, context.repo.objects, context.repo.merges
    before_fix = objects.parent_tree(fix)
    start = min(map(series.index, (*parts, fix.id)))
    tip = objects.commit(series[start]).parents[0]
    rewritten: dict[str, str] = {}
    for commit in map(objects.commit, series[start:]):
        if commit.id == fix.id:
            continue
        merge = merges.pick(commit, context.tree_of(tip))
        if commit.id in parts and not merge.conflicts:
            part = objects.scaffold(objects.edit_tree(before_fix, parts[commit.id]), fix.parents[0])
            merge = merges.pick(objects.commit(part), merge.tree)
        if merge.conflicts:
            return False
        tip = rewritten[commit.id] = context.committer.commit_again(commit, merge.tree, tip)
    if context.tree_of(tip) != context.tree_of(state.tip):
        return False

    def updated(patch: Patch) -> Patch:
        old = patch.new_commit or ""
        if old in parts and patch.action == "pick":
            by_hand, others = sorted({*patch.by_hand, *parts[old]}), patch.also_by_hand if patch.by_hand else ()
            patch = replace(patch, outcome="resolved", by_hand=tuple(by_hand), also_by_hand=others)
            patch = patch.noted(messages.FIX_FOLDED(subject=fix.subject, paths=sorted(parts[old])))
        return replace(patch, new_commit=rewritten.get(old, patch.new_commit))

    state.done = list(map(updated, state.done))
    state.notes += (
        messages.FIX_IN_STEP(subject=fix.subject, step=step.name) for step in state.steps if step.commit in parts
    )
    state.steps = [replace(step, commit=rewritten.get(step.commit or "", step.commit)) for step in state.steps]
    if isinstance(state.phase, ExecFailed):
        state.phase = replace(state.phase, broken_by=rewritten.get(state.phase.broken_by, state.phase.broken_by))
    state.tip = tip
    return True
