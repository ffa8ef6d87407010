"""The proof catches a planner, a conflict rule or a step that has been made to lose something.

Each seed draws a random fork and one act of sabotage. An act that happens to leave the right tree, or that leads to a
conflict, shows nothing, and the seed then draws again.
"""

import itertools
import os
import random
import shlex
from difflib import SequenceMatcher
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from kfork.core.git import Entry
from kfork.core.notes import NoteTemplate
from kfork.rebase import commands
from kfork.rebase.conflicts import resolve as resolving
from kfork.rebase.conflicts.resolver import Resolved
from kfork.rebase.planning import messages
from support.histories import History

# Read on import, since the tests run in a sealed environment.
SEEDS = range(int(os.environ.get("KFORK_TEST_SEEDS", "16")))
MAX_DRAWS = 100
FALSE_REASONS = ("upstream", "empty", "reverted", "superseded", "tagged", "regenerated", "requested")
SABOTAGED = NoteTemplate("sabotaged", "sabotaged")


def without_a_hunk(rng, old, new, text):
    """Return `text` with one hunk of the change from `old` to `new` taken back, or None if it has none of them."""
    old, new, lines = (version.splitlines(keepends=True) for version in (old, new, text))
    hunks = [code[1:] for code in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if code[0] != "equal"]
    for old_start, old_stop, start, stop in rng.sample(hunks, len(hunks)):
        above, below = new[max(start - 1, 0) : start], new[stop : stop + 1] if start == stop else []
        wanted = above + new[start:stop] + below
        for at in range(len(lines)):
            if wanted and lines[at : at + len(wanted)] == wanted:
                return "".join(lines[:at] + above + old[old_start:old_stop] + below + lines[at + len(wanted) :])
    return None


def damage(rng, history, side, files):
    """Return the path of one of `files`, and its text without one hunk that `side` made. None deletes the file."""
    base, changed = history.files("v1.0.0"), history.files(side)
    # Files may have moved, but their first line tells them apart.
    old, new = ({text.partition("\n")[0]: text for text in tree.values()} for tree in (base, changed))
    for path in rng.sample(sorted(files), len(files)):
        name = files[path].partition("\n")[0]
        if name in new and name not in old:
            return path, None
        if name in new and (text := without_a_hunk(rng, old[name], new[name], files[path])):
            return path, text
    return None, None


def sabotage_plan(monkeypatch, change):
    """Have `change` edit the list of patches that the planner gives."""
    honest = commands.make_plan

    def make_plan(*args):
        plan = honest(*args)
        patches = list(plan.patches)
        change(patches)
        return replace(plan, patches=tuple(patches))

    monkeypatch.setattr(commands, "make_plan", make_plan)


def planner_drops_a_patch(rng, history, monkeypatch):
    def drop(patches):
        if carried := [index for index, patch in enumerate(patches) if patch.action != "drop"]:
            index, reason = rng.choice(carried), rng.choice(FALSE_REASONS)
            cited = rng.choice(history.repo.git("rev-list", "v1.0.0..v1.1.0").split())
            evidence = messages.SAME_CHANGE_UPSTREAM(commit=cited, subject="") if reason == "upstream" else None
            patches[index] = patches[index].dropped(reason, evidence)

    sabotage_plan(monkeypatch, drop)


def planner_forgets_a_patch(rng, history, monkeypatch):
    sabotage_plan(monkeypatch, lambda patches: patches.pop(rng.randrange(len(patches))))


def planner_revives_a_patch(rng, history, monkeypatch):
    def revive(patches):
        for index in [index for index, patch in enumerate(patches) if patch.reason == "reverted"][:1]:
            patches[index] = replace(patches[index], action="pick", reason="carry", forced=True)

    sabotage_plan(monkeypatch, revive)


def sabotage_a_rule(rng, history, monkeypatch, side):
    """Add a rule, under a real rule's name, that takes a hunk of `side` out of one pick."""
    victim = rng.choice(history.repo.git("rev-list", "--no-merges", "v1.0.0..fork").split())

    def resolve(pick):
        if pick.commit.id == victim and not pick.merge.conflicts:
            objects = pick.repo.objects
            files = {path: objects.read_file(pick.merge.tree, path).decode() for path in objects.paths(pick.merge.tree)}
            path, text = damage(rng, history, side, files)
            if path:
                yield Resolved(path, text and Entry("100644", objects.write("blob", text.encode())), SABOTAGED())

    name = rng.choice([rule.NAME for rule in resolving.RULES])
    monkeypatch.setattr(resolving, "RULES", (*resolving.RULES, SimpleNamespace(NAME=name, resolve=resolve)))


def sabotage_a_step(rng, history, side):
    """Add a step that takes a hunk of `side` out of the right result."""
    path, text = damage(rng, history, side, history.right_trees()[0])
    command = f"printf %s {shlex.quote(text)} > {path}" if text else f"rm -f {path}"
    history.repo.configure(f"[[rebase.regenerate]]\nname = 'generate'\nrun = '''{command} # the end'''\n")


def rule_loses_a_hunk(rng, history, monkeypatch):
    sabotage_a_rule(rng, history, monkeypatch, "fork")


def rule_undoes_upstreams_line(rng, history, monkeypatch):
    sabotage_a_rule(rng, history, monkeypatch, "v1.1.0")


def step_loses_a_hunk(rng, history, monkeypatch):
    sabotage_a_step(rng, history, "fork")


def step_undoes_upstreams_line(rng, history, monkeypatch):
    sabotage_a_step(rng, history, "v1.1.0")


ACTS = (
    planner_drops_a_patch,
    planner_forgets_a_patch,
    planner_drops_a_patch,
    planner_revives_a_patch,
    rule_loses_a_hunk,
    rule_undoes_upstreams_line,
    step_loses_a_hunk,
    step_undoes_upstreams_line,
)


@pytest.mark.parametrize(("seed", "act"), list(zip(SEEDS, itertools.cycle(ACTS))))
def test_sabotage_is_caught(tmp_path, seed, act):
    for draw in range(MAX_DRAWS):
        name = f"{seed}-{draw}"
        history = History(tmp_path / name, name)
        right = history.right_trees()
        has_revert = any(commit.message.startswith("Revert") for commit in history.fork.commits)
        if not right or (act is planner_revives_a_patch and not has_revert):
            continue
        with pytest.MonkeyPatch.context() as monkeypatch:
            act(random.Random(name), history, monkeypatch)
            result = history.repo.apply(old_base="v1.0.0", branch="fork")
        if result.status == "conflict" or (files := history.files(result.tip)) in right:
            continue
        assert result.status == "unproven", f"draw {name}"
        wrong = {path for tree in right for path in tree.keys() | files.keys() if tree.get(path) != files.get(path)}
        assert wrong & set(result.proof.unexplained)
        assert not history.repo.git("branch", "--list", "new")
        return
    pytest.fail("no draw gave a wrong tree")
