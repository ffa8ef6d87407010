"""Stopping at a conflict, and status, continue, skip and abort."""

import re
import shutil

import pytest

from kfork import rebase
from kfork.core import KforkError, Refusal
from support.repos import Repo, fates, patch_of, resolve

SUBJECTS = ["UPSTREAM: <carry>: before", "UPSTREAM: <carry>: clash", "UPSTREAM: <carry>: after"]


def kept_commit(report):
    return re.search(r"kept in commit (\w+)", " ".join(report.notes))[1]


def test_stop_resolve_continue(conflicted):
    conflicted.write({"a.txt": "uncommitted"})
    before = conflicted.observable()

    stopped = conflicted.apply()

    assert (stopped.status, stopped.stopped_at.subject) == ("conflict", SUBJECTS[1])
    assert re.search(
        r"<{7} HEAD\nupstream\n\|{7} .*\na.txt line 5\n={7}\nfork\n>{7} \w+", (stopped.worktree / "a.txt").read_text()
    )
    assert Repo(stopped.worktree).git("status", "--short") == "UU a.txt"
    assert [culprit.subject for culprit in stopped.culprits] == ["change line five"]
    assert rebase.status(conflicted.path) == stopped
    assert conflicted.git("branch", "--list", "new") == ""

    resolve(stopped)
    conflicted.git("gc", "--prune=now")
    finished = rebase.resume(conflicted.path)

    assert list(fates(finished).values()) == ["clean", "resolved", "clean"]
    assert conflicted.subjects() == SUBJECTS
    assert conflicted.show("new", "a.txt") == "resolved\n"
    kept = ("log", "-1", "--format=%an %ae %ad %B")
    assert conflicted.git(*kept, "new^") == conflicted.git(*kept, "fork^")
    assert not stopped.worktree.exists()
    conflicted.git("branch", "-D", "new")
    conflicted.git("update-ref", "-d", conflicted.git("for-each-ref", "--format=%(refname)", "refs/kfork/resolutions"))
    assert conflicted.observable() == before


@pytest.mark.parametrize("change", ["delete lines", "delete file", "move then edit", "add the same file"])
def test_upstream_commits_behind_other_kinds_of_conflict(repo, change):
    repo.commit("patch", {"a.txt": repo.edited("a.txt", {5: "fork"}), "both": "fork\n"})
    with repo.upstream():
        repo.edit("innocent", "a.txt", {25: "far away"})
        if change == "delete lines":
            repo.edit("guilty", "a.txt", {4: None, 5: None, 6: None})
        elif change == "move then edit":
            repo.git("mv", "a.txt", "moved: a.txt")
            repo.commit("move")
            repo.edit("guilty", "moved: a.txt", {5: "upstream"})
        else:
            repo.commit("guilty", {"a.txt": None} if change == "delete file" else {"both": "upstream\n"})
    assert [culprit.subject for culprit in repo.apply().culprits] == ["guilty"]


@pytest.mark.parametrize(
    ("text", "stage", "cause"),
    [
        (None, False, "conflict markers are left in a.txt"),
        (None, True, "conflict markers are left in a.txt"),
        ("one\r\n=======\r\ntwo\r\n", True, "conflict markers are left in a.txt"),
        ("resolved\n", False, "not marked as resolved: a.txt"),
    ],
)
def test_continue_refuses_an_unfinished_resolution(conflicted, text, stage, cause):
    work = Repo(conflicted.apply().worktree)
    work.write({"a.txt": text} if text else {})
    if stage:
        work.git("add", "a.txt")
    before = (work.path / "a.txt").read_bytes()
    with pytest.raises(Refusal, match=cause):
        rebase.resume(conflicted.path)
    assert (work.path / "a.txt").read_bytes() == before
    assert rebase.status(conflicted.path).status == "conflict"


def test_continue_refuses_unstaged_edits(conflicted):
    resolve(conflicted.apply()).write({"c.txt": "forgotten"})
    with pytest.raises(Refusal, match=r"not staged: c\.txt"):
        rebase.resume(conflicted.path)


def test_markers_that_the_patch_itself_adds_are_fine(repo):
    fixture = "Heading\n=======\n<<<<<<< example\n"
    repo.commit("patch", {"a.txt": fixture})
    with repo.upstream():
        repo.edit("upstream", "a.txt", {5: "upstream"})
    resolve(repo.apply(), text=fixture + "resolved\n")
    assert rebase.resume(repo.path).status == "finished"


@pytest.mark.parametrize("command", [("commit", "--no-edit"), ("cherry-pick", "--continue")])
def test_committing_by_hand_is_taken_over(conflicted, command):
    work = resolve(conflicted.apply())
    work.git(*command)
    work.commit("an extra patch", {"extra": "x"})
    with pytest.raises(Refusal, match="made by hand"):
        rebase.skip(conflicted.path)
    rebase.resume(conflicted.path)
    assert conflicted.subjects() == [*SUBJECTS[:2], "an extra patch", SUBJECTS[2]]


def test_moving_head_away_is_refused(conflicted):
    Repo(conflicted.apply().worktree).git("reset", "--hard", "v1.1.0")
    with pytest.raises(Refusal, match="no longer builds on"):
        rebase.resume(conflicted.path)


def test_resolving_to_upstreams_side_drops_the_patch_and_says_so(conflicted):
    resolve(conflicted.apply(), text=conflicted.show("v1.1.0", "a.txt"))
    assert list(fates(rebase.resume(conflicted.path)).values()) == ["clean", "empty", "clean"]


@pytest.mark.parametrize("accident", ["reset", "delete"])
def test_losing_the_conflict_by_accident_never_drops_the_patch(conflicted, accident):
    stopped = conflicted.apply()
    if accident == "reset":
        Repo(stopped.worktree).git("reset", "--hard")
    else:
        shutil.rmtree(stopped.worktree)
    again = rebase.resume(conflicted.path)
    assert again.stopped_at == stopped.stopped_at
    assert "<<<<<<<" in (again.worktree / "a.txt").read_text()


def test_skip_keeps_the_half_done_resolution(conflicted):
    resolve(conflicted.apply(), text="half done\n")
    report = rebase.skip(conflicted.path)
    assert list(fates(report).values()) == ["clean", "requested", "clean"]
    assert conflicted.show("new", "a.txt") == conflicted.show("v1.1.0", "a.txt")
    assert conflicted.show(kept_commit(report), "a.txt") == "half done\n"


@pytest.mark.parametrize("inside", [False, True])
def test_abort_leaves_no_trace_and_keeps_the_work(conflicted, inside):
    before = conflicted.observable()
    stopped = conflicted.apply()
    Repo(stopped.worktree).write({"a.txt": "half done", "notes": "mine"})
    report = rebase.abort(stopped.worktree if inside else conflicted.path)
    assert conflicted.observable() == before
    assert not stopped.worktree.exists()
    assert [conflicted.show(kept_commit(report), name) for name in ("a.txt", "notes")] == ["half done", "mine"]
    with pytest.raises(KforkError, match="no kfork rebase is in progress"):
        rebase.abort(conflicted.path)


@pytest.mark.parametrize("why", ["you are in it", "untracked files: notes"])
def test_work_tree_stays_when_deleting_it_would_hurt(conflicted, why):
    work = resolve(conflicted.apply())
    if "notes" in why:
        work.write({"notes": "mine"})
    report = rebase.resume(conflicted.path if "notes" in why else work.path)
    assert why in report.notes[0]
    assert work.id() == conflicted.id("new")
    assert "notes" not in conflicted.files("new")


def test_untracked_file_that_a_later_patch_overwrites_is_kept(conflicted):
    conflicted.commit("adds notes", {"notes": "the fork's", "a.txt": "another conflict\n"})
    resolve(conflicted.apply()).write({"notes": "mine"})
    report = rebase.resume(conflicted.path)
    assert report.stopped_at.subject == "adds notes"
    assert conflicted.show(kept_commit(report), "notes") == "mine"


def test_folder_of_the_same_name_is_left_alone(conflicted):
    taken = conflicted.path.with_name("repo-rebase")
    taken.mkdir()
    assert conflicted.apply().worktree.name == "repo-rebase-2"
    rebase.abort(conflicted.path)
    assert taken.is_dir()


def test_second_rebase_is_refused_from_any_work_tree(conflicted):
    stopped = conflicted.apply()
    for folder, to in ((conflicted.path, "new"), (stopped.worktree, "other")):
        with pytest.raises(Refusal, match="already in progress"):
            rebase.apply(folder, onto="v1.1.0", branch="fork", to=to)


def test_branch_made_meanwhile_is_never_moved(conflicted):
    resolve(conflicted.apply())
    conflicted.git("branch", "new", "v1.0.0")
    with pytest.raises(Refusal, match="already exists"):
        rebase.resume(conflicted.path)
    conflicted.git("branch", "--move", "new", "mine")
    rebase.resume(conflicted.path)
    assert conflicted.subjects() == SUBJECTS


def test_commits_added_to_the_old_branch_meanwhile_are_named(conflicted):
    resolve(conflicted.apply())
    conflicted.commit("late", {"late": "x"})
    assert "fork has moved" in " ".join(rebase.resume(conflicted.path).notes)


def test_no_hook_of_the_configuration_runs(conflicted, tmp_path):
    """Git 2.54 and later have such hooks."""
    events = ("post-checkout", "post-commit", "post-index-change", "prepare-commit-msg", "reference-transaction")
    conflicted.git("config", "hook.a=b.command", f"touch {tmp_path}/ran #")
    for event in events:
        conflicted.git("config", "--add", "hook.a=b.event", event)
    stopped = conflicted.apply()
    assert not (tmp_path / "ran").exists()
    resolve(stopped)
    (tmp_path / "ran").unlink(missing_ok=True)
    assert (rebase.resume(conflicted.path).status, (tmp_path / "ran").exists()) == ("finished", False)


@pytest.mark.parametrize(
    "setting",
    [
        "attr.tree=unmergeable",
        "core.attributesFile=~/attributes",
        "merge.default=union",
        "merge.text.driver=true",
        "pull.twohead=ours",
    ],
)
def test_no_setting_changes_a_merge(conflicted, sealed_environment, setting):
    conflicted.edit("UPSTREAM: <carry>: far from upstream's", "a.txt", {28: "far"})
    expected = conflicted.plan()
    (sealed_environment / "attributes").write_text("* merge=union\n")
    with conflicted.on("unmergeable", "fork"):
        conflicted.commit("attributes", {".gitattributes": "* -merge\n"})
    conflicted.git("config", *setting.split("="))
    assert conflicted.plan() == expected
    assert "<<<<<<<" in (conflicted.apply().worktree / "a.txt").read_text()


def test_personal_git_configuration_changes_nothing(conflicted, sealed_environment):
    expected = conflicted.plan()
    hooks = sealed_environment / "hooks"
    hooks.mkdir()
    for hook in ("post-checkout", "reference-transaction"):
        (hooks / hook).write_text("#!/bin/sh\nexit 1\n")
        (hooks / hook).chmod(0o755)
    settings = {
        "core.autocrlf": "true",
        "core.hooksPath": hooks,
        "color.ui": "always",
        "diff.external": "false",
        "diff.noprefix": "true",
        "diff.interHunkContext": "50",
        "log.showSignature": "true",
        "merge.conflictStyle": "diff3",
        "merge.renames": "false",
        "rerere.enabled": "true",
    }
    for key, value in settings.items():
        conflicted.git("config", "--global", key, value)
    assert conflicted.plan() == expected
    stopped = conflicted.apply()
    assert [culprit.subject for culprit in stopped.culprits] == ["change line five"]
    resolve(stopped, text="resolved\r\n")
    rebase.resume(conflicted.path)
    assert conflicted.show("new", "a.txt") == "resolved\n"
    assert (conflicted.apply(to="again", recorded=False).worktree / "a.txt").read_text() == "resolved\n"


@pytest.mark.parametrize("command", [rebase.resume, rebase.skip, rebase.abort])
def test_submodule_conflict(repo, command):
    def point_at(digit):
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},module")
        repo.git("commit", "--message", f"module {digit}")

    with repo.upstream("v1.0.1"):
        point_at("1")
    repo.git("reset", "--hard", "v1.0.1")
    point_at("2")
    with repo.upstream():
        point_at("3")
    stopped = repo.apply()
    assert stopped.stopped_at.conflicts == ("module",)
    if command is rebase.resume:
        Repo(stopped.worktree).git("update-index", "--cacheinfo", f"160000,{'4' * 40},module")
    assert not command(repo.path).needs_a_person


def test_unrelated_commit_by_hand_is_no_resolution(conflicted):
    stopped = conflicted.apply()
    Repo(stopped.worktree).git("cherry-pick", "--abort")
    prepared = Repo(stopped.worktree).commit("prepare", {"other": "x"})
    again = rebase.resume(conflicted.path)
    assert (again.stopped_at.commit, again.tip) == (stopped.stopped_at.commit, prepared)


def test_files_left_out_of_a_resolution_are_named(repo):
    patch = repo.commit("patch", {"a.txt": "fork\n", "added": "x"})
    with repo.upstream():
        repo.edit("upstream", "a.txt", {5: "upstream"})
    work = resolve(repo.apply())
    work.git("rm", "--cached", "added")
    with pytest.raises(Refusal, match="not staged: added"):
        rebase.resume(repo.path)
    work.write({"added": None, "helper.go": "x"})
    notes = " ".join(patch_of(rebase.resume(repo.path), patch).notes)
    assert "none of its changes to added" in notes
    assert "not part of its resolution: helper.go" in notes


def test_merge_attributes_are_the_commits_and_not_the_checkouts(conflicted):
    conflicted.write({".gitattributes": "a.txt merge=union\n"})
    assert conflicted.plan().needs_a_person
    conflicted.commit("union")
    conflicted.git("switch", "upstream")
    assert not conflicted.plan(branch="fork").needs_a_person


def test_settings_changed_at_a_stop(conflicted):
    conflicted.configure("")
    resolve(conflicted.apply())
    conflicted.configure('[rebase]\nsignoff = true\n[[rebase.regenerate]]\nname = "late"\nrun = "touch late"')
    assert "only those to steps apply" in rebase.resume(conflicted.path).notes[0]
    assert "late" in conflicted.files("new")


def discarded(result):
    return [(one.path, one.is_upstreams, one.signed_lines) for one in result.proof.overwritten]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ({5: "both", 12: "ours"}, [("a.txt", True, ("-a fix", "+a.txt line 20"))]),
        ({5: "both", 20: "a fix"}, [("a.txt", False, ("-ours", "+a.txt line 12"))]),
        ({5: "both", 12: "ours", 21: "mine"}, [("a.txt", True, ("-a fix", "+a.txt line 20"))]),
        ({5: "upstream", 20: "a fix"}, [("a.txt", False, ("-ours", "+a.txt line 12"))]),
        ({5: "both", 12: "ours, adapted", 20: "a fix, adapted"}, []),
        ({5: "upstream", 12: "ours", 20: "a fix"}, []),
    ],
)
def test_a_merged_hunk_that_a_resolution_or_its_record_takes_back_is_named(repo, lines, expected):
    upstream, fork, resolved = (
        {"a.txt": repo.edited("a.txt", one)} for one in ({5: "upstream", 20: "a fix"}, {5: "fork", 12: "ours"}, lines)
    )
    repo.diverge({}, upstream, fork)
    resolve(repo.apply(), "a.txt", resolved["a.txt"])
    assert discarded(rebase.resume(repo.path)) == discarded(repo.apply(to="again")) == expected


@pytest.mark.parametrize(
    ("upstream", "expected"),
    [
        ({5: "check", 20: "check"}, ("-check", "+a.txt line 20")),
        ({5: "check", 20: None, 22: "a.txt line 22\na.txt line 20"}, ("-a.txt line 20", "+a.txt line 20")),
    ],
)
def test_a_line_that_is_in_the_conflict_too_and_a_move_are_named_when_taken_back(repo, upstream, expected):
    repo.diverge({}, *({"a.txt": repo.edited("a.txt", lines)} for lines in (upstream, {5: "fork"})))
    resolve(repo.apply(), "a.txt", repo.edited("a.txt", {5: "check\nfork"}))
    assert discarded(rebase.resume(repo.path)) == [("a.txt", True, expected)]


def test_a_requirement_and_another_file_that_a_resolution_takes_back_are_named(repo):
    def module(version, target):
        return {"go.mod": f"module m\n\nrequire a.com/a {version}\n\n//\n\nreplace a.com/b => {target} v1.0.0\n"}

    fork = module("v1.0.0", "ours.com/b") | {"b.txt": repo.edited("b.txt", {5: "fork"})}
    upstream = {
        "go.mod": module("v1.7.0", "theirs.com/b")["go.mod"].replace("\n\n", "\n\nrequire a.com/new v1.1.0\n", 1)
    }
    repo.diverge(module("v1.0.0", "old.com/b"), upstream, fork)
    stopped = repo.apply(regenerate=False)
    resolve(stopped, "go.mod", fork["go.mod"])
    resolve(stopped, "b.txt", repo.show("v1.1.0", "b.txt"))
    assert discarded(rebase.resume(repo.path)) == [
        ("b.txt", False, ("-fork", "+b.txt line 5")),
        ("go.mod", True, ("-require a.com/a v1.7.0", "-require a.com/new v1.1.0", "+require a.com/a v1.0.0")),
    ]


def test_a_line_that_a_resolution_takes_back_is_put_down_to_the_patch_that_wrote_it(repo):
    with repo.upstream():
        repo.edit("theirs", "a.txt", {5: "upstream"})
    earlier = repo.edit("earlier", "a.txt", {20: "earlier"})
    repo.edit("clash", "a.txt", {5: "fork"})
    resolve(repo.apply(), "a.txt", repo.edited("a.txt", {5: "both", 20: "a.txt line 20"}))
    assert [(one.commit, one.lines) for one in rebase.resume(repo.path).proof.overwritten] == [(earlier, ("earlier",))]


def test_an_edited_line_without_the_patchs_new_argument_is_named(repo):
    base = {"a.txt": repo.edited("a.txt", {20: "serve(store, user)"})}
    repo.share(base)
    versions = (
        {5: "upstream"},
        {5: "fork", 20: "serve(store, user, tenant)"},
        {5: "both", 20: "serve(ctx, store, user)"},
    )
    upstream, fork, resolved = ({"a.txt": repo.edited("a.txt", lines)} for lines in versions)
    repo.diverge({}, upstream, fork)
    resolve(repo.apply(), "a.txt", resolved["a.txt"])
    assert discarded(rebase.resume(repo.path)) == [("a.txt", False, ("-serve(store, user, tenant)",))]


def test_a_resolved_patch_with_a_fixup_is_proven_and_exact(repo):
    repo.diverge({}, *({"a.txt": repo.edited("a.txt", {5: text})} for text in ("upstream", "fork")))
    resolved = repo.edited("a.txt", {5: "both"})
    repo.edit("fixup! UPSTREAM: <carry>: patch", "a.txt", {20: "more"})
    resolve(repo.apply(), "a.txt", resolved)
    proof = rebase.resume(repo.path).proof
    assert (proof.differences, proof.overwritten, proof.inexact) == ((), (), ())


def test_taking_a_whole_file_is_named_after_a_rename_too(repo):
    upstream = {"a.txt": None, "moved.txt": repo.edited("a.txt", {5: "upstream", 20: "a fix"})}
    repo.diverge({}, upstream, {"a.txt": repo.edited("a.txt", {5: "fork"})})
    resolve(repo.apply(), "moved.txt", repo.show("fork", "a.txt"))
    assert discarded(rebase.resume(repo.path)) == [("moved.txt", True, ("-a fix", "+a.txt line 20"))]


def test_a_mode_that_a_resolution_loses_is_named(repo):
    with repo.upstream():
        repo.edit("theirs", "a.txt", {5: "upstream"})
    (repo.path / "a.txt").chmod(0o755)
    repo.edit("ours", "a.txt", {5: "fork"})
    stopped = repo.apply()
    (stopped.worktree / "a.txt").chmod(0o644)
    resolve(stopped, "a.txt", repo.show("fork", "a.txt"))
    assert discarded(rebase.resume(repo.path)) == [("a.txt", False, ("-(mode 100755)",))]


def test_a_stop_names_upstreams_commits_although_git_cannot_follow_the_lines(repo):
    def version(*lines):
        checks = {
            name: f"\tif err := {name}(o); err != nil {{\n\t\treturn err\n\t}}\n" for name in ("validate", "legacy")
        }
        return {"a.txt": "".join(checks.get(line, f"\t{line}(o)\n") for line in ("log", "validate", *lines, "store"))}

    repo.share(version("legacy", "reset", "prepare"))
    repo.commit("UPSTREAM: <carry>: remove it", version("reset", "prepare"))
    with repo.upstream():
        repo.commit("remove it", version("reset", "prepare"))
        moving = repo.commit("write it again", version("reset", "legacy", "prepare"))
    stopped = repo.apply()
    assert (stopped.status, moving in [culprit.commit for culprit in stopped.culprits]) == ("conflict", True)
