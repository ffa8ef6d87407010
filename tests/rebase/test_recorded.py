"""Each question is asked once."""

import json

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import AUTHOR, Repo, fates, numbered, resolve, rules

REFS = "refs/kfork/resolutions/*"


def answer(repo, others=None, line="both"):
    stopped = repo.apply(to="rc", recorded=False)
    work = Repo(stopped.worktree)
    work.write({"a.txt": repo.show("v1.1.0", "a.txt").replace("upstream", line), **(others or {})})
    work.git("add", "--all")
    assert rebase.resume(repo.path).status == "finished"
    repo.git("branch", "-D", "rc")


def test_from_the_candidate_to_the_final_tag_in_a_colleagues_clone(conflicted, tmp_path):
    conflicted.git("config", "merge.conflictStyle", "zdiff3")
    answer(conflicted, {"c.txt": conflicted.edited("c.txt", {5: "c.txt line 5", 25: "adapted"})})
    with conflicted.upstream("final"):
        conflicted.edit("shift the lines", "a.txt", {1: "one\nmore"})
        conflicted.edit("elsewhere", "c.txt", {15: "final"})
    conflicted.git("clone", ".", tmp_path / "other")
    other = Repo(tmp_path / "other")
    assert other.plan("final").needs_a_person
    other.git("fetch", "origin", f"{REFS}:{REFS}")

    report = other.apply("final")

    assert (report.status, rules(report)) == ("finished", {"a.txt": "recorded", "c.txt": "recorded"})
    assert "Maintainer" in report.patches[1].automatic[0].detail
    assert other.show("new", "a.txt") == other.show("final", "a.txt").replace("upstream", "both")
    assert [other.line("new", "c.txt", number) for number in (5, 15, 25)] == ["after", "final", "adapted"]


def test_another_conflict_at_the_same_place_is_asked(conflicted):
    answer(conflicted)
    with conflicted.upstream("final"):
        conflicted.edit("again", "a.txt", {5: "upstream, again"})
    assert conflicted.apply("final").status == "conflict"


def test_only_the_new_conflict_in_a_file_is_asked(repo):
    repo.edit("patch", "a.txt", {5: "fork", 25: "fork too"})
    with repo.upstream():
        repo.edit("clash", "a.txt", {5: "upstream"})
    resolve(repo.apply(to="rc"), text=repo.edited("a.txt", {5: "both"}))
    rebase.resume(repo.path)
    with repo.upstream("final"):
        repo.edit("clash", "a.txt", {25: "final"})
    text = (repo.apply("final").worktree / "a.txt").read_text()
    assert (text.count("<<<<<<<"), "both" in text, "final" in text) == (1, True, True)


def test_a_resolution_whose_other_edits_no_longer_fit_is_not_half_used(conflicted):
    answer(conflicted, {"c.txt": conflicted.edited("c.txt", {5: "c.txt line 5", 25: "adapted"})})
    with conflicted.upstream("final"):
        conflicted.edit("there", "c.txt", {25: "final"})
    stopped = conflicted.apply("final").stopped_at
    assert (stopped.conflicts, stopped.automatic) == (("a.txt",), ())
    assert "also changes c.txt, and no longer applies" in stopped.notes[0]


def test_a_change_that_was_ported_to_another_file(repo):
    repo.diverge({"x": "1\n"}, {"x": None}, {"x": "2\n"})
    work = Repo(repo.apply(to="rc").worktree)
    work.write({"x": None, "y": "ported\n"})
    work.git("add", "--all")
    rebase.resume(repo.path)
    repo.release("final")
    repo.apply("final")
    assert ("x" in repo.files("new"), repo.show("new", "y")) == (False, "ported\n")


def test_a_skip_is_recorded(conflicted):
    conflicted.apply(to="rc")
    rebase.skip(conflicted.path)
    patch = conflicted.plan().patches[1]
    assert (patch.reason, "skipped it at the same conflict" in patch.evidence) == ("requested", True)


def test_a_wrong_answer_is_replaced_or_forgotten(conflicted):
    answer(conflicted, line="wrong")
    answer(conflicted, line="right")
    conflicted.apply()
    assert conflicted.line("new", "a.txt", 5) == "right"
    (record,) = kfork(conflicted.path, "rebase", "resolutions", "--format=json").json["resolutions"]
    assert kfork(conflicted.path, "rebase", "resolutions", "--forget=nothing").code == 2
    assert "0 recorded" in kfork(conflicted.path, "rebase", "resolutions", "--forget", record["id"]).out
    assert conflicted.plan().needs_a_person


def store(repo, index, files):
    with repo.on("record", "v1.0.0"):
        repo.git(
            "update-ref", "refs/kfork/resolutions/stored", repo.commit("record", {"resolution.json": index, **files})
        )


def test_format_1_still_opens(repo):
    repo.diverge({"x": "base\n"}, {"x": "up\n"}, {"x": "fork\n"})
    index = {
        "version": 1,
        "patch": "",
        "conflicts": {"x": ["4c67a579585383d9ff577bf3e89cbc73"]},
        "others": [],
        "skipped": False,
    }
    before = "<<<<<<< HEAD\nup\n||||||| base\nbase\n=======\nfork\n>>>>>>> patch\n"
    store(repo, json.dumps(index), {"before/x": before, "after/x": "both\n"})
    repo.apply()
    assert repo.show("new", "x") == "both\n"


@pytest.mark.parametrize(("other_file", "fate"), [("the fork's line\n", "requested"), ("unrelated\n", "conflict")])
def test_a_stored_skip_holds_while_the_copy_that_it_names_is_there(repo, other_file, fate):
    patch = repo.diverge({"x": "base\n"}, {"x": "up\n", "y": other_file}, {"x": "the fork's line\n", "z": "more\n"})
    index = {
        "version": 1,
        "patch": f"{AUTHOR} 1700000020 +0130 UPSTREAM: <carry>: patch 509138fde7121741740cc111c0e720a9",
        "conflicts": {"x": ["bf044da3c503d6971cb1030883002169"]},
        "others": [],
        "skipped": True,
        "omitted": {"x": {"22cf56b07eb63ab5": 0}, "z": {"110083f136bdebf3": 0, "187897ce0afcf20b": 0}},
        "elsewhere": {"y": ["22cf56b07eb63ab5"]},
    }
    store(repo, json.dumps(index), {})
    assert fates(repo.plan()) == {patch: fate}


@pytest.mark.parametrize(
    "index",
    [
        "{",
        '{"version": 2, "patch": "", "conflicts": {}, "others": []}',
        '{"version": 1, "patch": "", "conflicts": {}, "others": ["../x"]}',
    ],
)
def test_a_record_that_cannot_be_used_is_named(conflicted, index):
    store(conflicted, index, {})
    assert "stored is damaged" in conflicted.plan().patches[1].notes[0]


def test_a_skip_does_not_cover_what_was_added_to_the_patch(repo):
    repo.diverge({"x": "base\n"}, {"x": "up\n"}, {"x": "fork\n"})
    repo.apply(to="rc")
    rebase.skip(repo.path)
    repo.write({"more": "work"})
    repo.git("add", "more")
    repo.git("commit", "--amend", "--no-edit")
    assert repo.plan().patches[0].outcome == "conflict"


@pytest.mark.parametrize("second", [{25: "fork"}, {15: "fork", 25: "fork"}], ids=["one place", "two places"])
def test_the_same_conflict_at_another_place_is_asked(repo, second):
    places = (5, 15, 25)
    repo.share({"a.txt": repo.edited("a.txt", dict.fromkeys(places, "base"))})
    with repo.upstream():
        repo.edit("clash", "a.txt", dict.fromkeys(places, "upstream"))
    repo.edit("first", "a.txt", {5: "fork"})
    later = repo.edit("second", "a.txt", second)
    resolve(repo.apply(), text=repo.show("v1.1.0", "a.txt").replace("upstream", "both", 1))
    stopped = rebase.resume(repo.path).stopped_at
    assert (stopped.commit, stopped.conflicts, stopped.automatic) == (later, ("a.txt",), ())


def test_the_proof_refuses_markers_that_a_record_brings(repo):
    repo.diverge({"x": "base\n"}, {"x": "up\n"}, {"x": "fork\n"})
    index = {"version": 1, "patch": "", "conflicts": {"x": ["4c67a579585383d9ff577bf3e89cbc73"]}, "others": []}
    before = "<<<<<<< HEAD\nup\n||||||| base\nbase\n=======\nfork\n>>>>>>> patch\n"
    store(repo, json.dumps(index), {"before/x": before, "after/x": before})
    result = repo.apply()
    markers = ("+<<<<<<< HEAD", "+||||||| base", "+>>>>>>> patch")
    assert result.status == "unproven"
    assert ("markers", markers) in [(difference.kind, difference.lines) for difference in result.proof.differences]


def test_markers_that_a_side_had_may_stay(repo):
    sample = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> patch\n"
    repo.diverge({"x": "base\n"}, {"x": "up\n"}, {"x": f"fork\n{sample}"})
    resolve(repo.apply(to="rc"), "x", f"both\n{sample}")
    assert rebase.resume(repo.path).status == "finished"
    assert (repo.apply().status, repo.show("new", "x")) == ("finished", f"both\n{sample}")


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize(("lines", "is_unrelated"), [({20: "other work"}, True), ({5: "fork"}, False)])
def test_other_work_in_place_of_a_pick_is_noted_and_not_recorded(repo, commits, lines, is_unrelated):
    repo.diverge({}, *({"a.txt": repo.edited("a.txt", {5: side})} for side in ("upstream", "fork")))
    work = Repo(repo.apply().worktree)
    work.git("reset", "--hard")
    work.write({"a.txt": work.edited("a.txt", lines)})
    work.git(*(["commit", "--all", "--message=mine"] if commits else ["add", "--all"]))
    (patch,) = rebase.resume(repo.path).patches
    assert ("resolution-omits-lines" in [note.code for note in patch.typed_notes]) == is_unrelated
    assert repo.plan().needs_a_person == is_unrelated


def test_a_record_may_have_as_many_blank_lines_as_the_marked_conflict(repo):
    repo.diverge(*({"Makefile": text} for text in ("one:\n\ntwo:\n", "upstream:\n", "fork:\n")))
    resolve(repo.apply(), "Makefile", "fork:\n\nupstream:\n")
    assert rebase.resume(repo.path).status == "finished"
    assert repo.apply(to="again").status == "finished"


def test_a_recorded_skip_repeats_its_reason(conflicted):
    conflicted.apply(to="rc")
    rebase.skip(conflicted.path, reason="upstream has a guard now")
    [note] = conflicted.plan().patches[1].typed_notes
    assert (note.code, note.fields) == ("recorded-skip-reason", {"reason": "upstream has a guard now"})


CALL, PIN = "sendTelemetry(userData)\n", "\nreplace example.com/x v1.0.0 => ./x\n"
CALLS = "".join(f"\tstep{number}()\n" for number in range(4))
SETTINGS = "".join(f"key{number}: 1\n" for number in range(9))


def module(version, rest=""):
    return {"go.mod": f"module m\n\nrequire example.com/x {version}\n\ngo 1.22\n{rest}"}


# The files of the first tag, what the person also changes at the conflict, the next tag's change, and the stop.
OUTDATED_EDITS = {
    "a deleted line moves": (
        {"f": CALL + numbered("f")},
        {"f": numbered("f")},
        {"f": numbered("f") + CALL},
        "conflict",
    ),
    "a deleted binary moves": (
        {"bin/key": b"\0key"},
        {"bin/key": None},
        {"bin/key": None, "key": b"\0key"},
        "conflict",
    ),
    "a deleted replace moves": (
        module("v1.0.0", PIN),
        module("v1.0.0"),
        module("v1.0.0") | {"go.work": f"use .\n{PIN}"},
        "conflict",
    ),
    "a new setting is overridden": (
        {"c.yaml": SETTINGS},
        {"c.yaml": f"telemetry: false\n{SETTINGS}"},
        {"c.yaml": f"{SETTINGS}telemetry: true\n"},
        "unproven",
    ),
    "a new replace holds the module back": (
        module("v1.0.0"),
        module("v1.0.0", "\nreplace example.com/x => example.com/x v1.0.1\n"),
        module("v1.1.0"),
        "unproven",
    ),
    "a new line is commented out": (
        {"p.go": f"package p\n\nfunc F() {{\n{CALLS}{CALLS}}}\n"},
        {"p.go": f"package p\n\nfunc F() {{\n{CALLS}\tcheck()\n{CALLS}}}\n"},
        {"p.go": f"package p\n\nfunc F() {{\n\t/*\n{CALLS}{CALLS}\t*/\n}}\n"},
        "unproven",
    ),
    "a new replace ends": (module("v1.0.0"), module("v1.0.0", PIN), module("v1.1.0"), "unproven"),
}


@pytest.mark.parametrize("case", OUTDATED_EDITS)
def test_a_recorded_edit_that_the_next_tag_defeats_stops_the_run(conflicted, case):
    first, edit, second, status = OUTDATED_EDITS[case]
    for tag, files in (("v1.1.1", first), ("v1.1.2", second)):
        with conflicted.upstream(tag):
            conflicted.commit(tag, files)
    stopped = conflicted.apply("v1.1.1", to="first")
    resolve(stopped)
    Repo(stopped.worktree).write(edit)
    Repo(stopped.worktree).git("add", "--all")
    assert rebase.resume(conflicted.path).status == "finished"
    assert conflicted.apply("v1.1.2").status == status


@pytest.mark.parametrize("has_fixup", [False, True])
def test_each_later_rebase_names_a_fixup_that_its_record_does_not_repeat(conflicted, has_fixup):
    stopped = conflicted.apply(to="first")
    resolve(stopped)
    work = Repo(stopped.worktree)
    work.git("commit", "--no-edit")
    fixups = [work.commit("fixup! UPSTREAM: <carry>: clash", {"more.txt": "x"})] if has_fixup else []
    rebase.resume(conflicted.path)
    for tag in ("v1.1.1", "v1.1.2"):
        conflicted.release(tag)
        notes = conflicted.apply(tag, to=f"on-{tag}").typed_notes
        named = [note.fields for note in notes if note.code == "earlier-work-not-repeated"]
        assert [(one["to"], *one["commits"]) for one in named] == [("first", fixup) for fixup in fixups]
        conflicted.git("reflog", "expire", "--expire=now", "--all")
        conflicted.git("gc", "--prune=now")


@pytest.mark.parametrize("subject", ["one more", "UPSTREAM: <drop>: one more"])
def test_a_commit_of_the_last_rebase_is_named_unless_the_result_has_its_change(conflicted, subject):
    resolve(conflicted.apply(to="first"))
    rebase.resume(conflicted.path)
    with conflicted.on("first"):
        own = conflicted.commit(subject, {"more.txt": "x"})
    conflicted.git("cherry-pick", own)
    is_named = "earlier-work-not-repeated" in [note.code for note in conflicted.apply().typed_notes]
    assert is_named == ("<drop>" in subject)


def test_a_later_patch_may_replace_a_module_that_a_record_raises(repo):
    repo.diverge(module("v1.0.0") | {"f": "old\n"}, {"f": "upstream\n"}, {"f": "fork\n"})
    repo.commit("use our copy", module("v1.0.0", "\nreplace example.com/x => ./x\n"))
    stopped = repo.apply(to="first", regenerate=False)
    resolve(stopped, "f")
    resolve(stopped, *module("v1.0.1").popitem())
    assert rebase.resume(repo.path).status == "finished"
    assert repo.apply(regenerate=False).status == "finished"
