from itertools import count
from pathlib import Path

import pytest

from kfork import rebase, release
from kfork.core import KforkError
from support.command import kfork
from support.killing import killed_at
from support.repos import AUTHOR, Repo, resolve
from support.servers import Reply


def pick(repo, *commits, to="release-1", **options):
    (made,) = release.backport(repo.path, commits, to=[to], **options)
    assert made.problem is None
    return made


def changed(repo, made):
    return repo.git("diff", "--name-only", made.target, made.branch).split()


def pull_request(repo, style, number=7):
    """Two commits, of which the second reworks the first's line, merged into main. Returns them and the new tip."""
    with repo.on("topic", "main"):
        commits = [repo.edit("first", "a.txt", {5: "draft"})]
        commits.append(repo.commit("second", {"a.txt": repo.edited("a.txt", {5: "fix"}), "new.txt": "x"}))
    repo.commit("meanwhile", {"other.txt": "x"})
    if style == "merge":
        return commits, repo.merge("topic", f"Merge pull request #{number} from someone/topic\n\nThe fix")
    if style == "squash":
        repo.git("merge", "--squash", "topic")
        return commits, repo.commit(f"The fix (#{number})")
    repo.git("cherry-pick", *commits)
    return [repo.id("HEAD^"), repo.id()], repo.id()


def test_the_whole_message_is_kept_and_only_new_branches_are_made(repo):
    """kubernetes-sigs/prow#380"""
    message = "fix it\n\nWhy.\n---\n# more\ndiff --git a b\n\nSigned-off-by: Author <author@example.com>"
    fix = repo.edit(message, "a.txt", {5: "fixed"})
    repo.write({"b.txt": "uncommitted"})
    before, options = repo.observable(), ("backport", fix, "--to=release-1", "--to=release-2", "--format=json")
    planned = kfork(repo.path, *options, "--dry-run").json["backports"]
    assert ([row["outcome"] for row in planned], repo.observable()) == (["clean", "clean"], before)
    rows = kfork(repo.path, *options).json["backports"]
    for row, target in zip(rows, ("release-1", "release-2"), strict=True):
        assert (row["target"], row["commit"], row["conflicts"]) == (target, repo.id(row["branch"]), [])
        assert repo.message(row["branch"]) == f"[{target}] {message}\n(cherry picked from commit {fix})\n"
        assert repo.git("log", "-1", "--format=%an <%ae> %P", row["branch"]) == f"{AUTHOR} {repo.id('v1.0.0')}"
        assert repo.id(target) == repo.id("v1.0.0")
    assert repo.observable()[1:] == before[1:]
    assert [row["commit"] for row in kfork(repo.path, *options).json["backports"]] == [row["commit"] for row in rows]


@pytest.mark.parametrize("style", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("online", [True, False])
def test_a_pull_request_of_any_style(repo, github, style, online):
    commits, merged = pull_request(repo, style)
    github.pull(7, merged=merged, commits=commits)
    options = {"github": release.GitHubOptions(offline=not online)}
    if style == "rebase" and not online:
        with pytest.raises(KforkError, match="merges #7"):
            pick(repo, "#7", **options)
        return
    made = pick(repo, "#7", **options)
    assert (made.branch, changed(repo, made)) == ("cherry-pick-7-to-release-1", ["a.txt", "new.txt"])
    assert len(repo.subjects(f"release-1..{made.branch}")) == (1 if style == "squash" else 2)
    repo.git("branch", "--force", "release-1", made.branch)
    again = pick(repo, "#7", **options)
    assert (again.outcome, again.branch, again.commit) == ("present", None, None)


def test_a_merge_with_changes_of_its_own_is_picked_whole(repo):
    pull_request(repo, "merge")
    repo.write({"evil.txt": "x"})
    repo.git("add", ".")
    repo.git("commit", "--amend", "--no-edit")
    assert changed(repo, pick(repo, "HEAD")) == ["a.txt", "evil.txt", "new.txt"]


def test_a_range_and_parts_of_it(repo):
    (first, _), merged = pull_request(repo, "merge")
    assert changed(repo, pick(repo, "v1.0.0..main")) == ["a.txt", "new.txt", "other.txt"]
    some = pick(repo, merged, only=[first])
    assert (repo.line(some.branch, "a.txt", 5), changed(repo, some)) == ("draft", ["a.txt"])
    part = pick(repo, merged, paths=["new.txt"])
    assert (changed(repo, part), [p.reason for p in part.picks]) == (["new.txt"], ["requested", "carry"])
    assert "Picked-paths: new.txt" in repo.message(part.branch)
    assert "cherry-pick-7" not in some.branch + part.branch


def test_a_path_takes_both_ends_of_a_move(repo):
    repo.git("mv", "a.txt", "moved.txt")
    made = pick(repo, repo.commit("move", {"more": "x"}), paths=["a.txt"])
    assert repo.files(made.branch) == ["b.txt", "c.txt", "moved.txt"]


def test_the_right_block_is_patched_where_git_am_patches_another(repo):
    """kubernetes-sigs/kubespray#12515. The wrong copy has the same title and patch id, and is not the change."""
    block = "".join(f"  key{n}: value\n" for n in range(9))
    filler = "".join(f"line {n}\n" for n in range(30))
    repo.commit("blocks", {"v.yml": f"one:\n{block}two:\n{block}"})
    repo.git("branch", "--force", "release-1")
    repo.commit("longer", {"v.yml": f"{filler}one:\n{block}two:\n{block}"})
    fix = repo.edit("fix one", "v.yml", {36: "  key4: fixed"})
    made = pick(repo, fix)
    assert repo.show(made.branch, "v.yml").splitlines().index("  key4: fixed") == 5
    with repo.on("release-1"):
        repo.git("am", "-3", stdin=repo.raw("format-patch", "-1", "--stdout", fix))
    assert repo.line("release-1", "v.yml", 16) == "  key4: fixed"
    assert repo.git("cherry", "release-1", fix, f"{fix}^").startswith("-")
    assert pick(repo, fix, name="again").outcome == "clean"


def test_no_false_conflict_for_crlf_or_a_moved_file(repo):
    """kubernetes-sigs/prow#745"""
    text = "".join(f"line {n}\r\n" for n in range(20))
    repo.commit("add", {"dos.txt": text})
    repo.git("branch", "--force", "release-1")
    repo.commit("move", {"dos.txt": None, "sub/dos.txt": text.replace("line 7", "seven")})
    made = pick(repo, repo.commit("fix", {"sub/dos.txt": text.replace("line 7", "seven").replace("line 9", "nine")}))
    assert (made.outcome, repo.show(made.branch, "dos.txt")) == ("clean", text.replace("line 9", "nine"))


@pytest.mark.parametrize(
    ("later", "outcome"),
    [([], "present"), (["built on"], "conflict"), (["a.txt line 5"], "clean"), (["a.txt line 5", "other"], "conflict")],
)
def test_presence_is_judged_by_replaying(repo, later, outcome):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    with repo.on("release-1"):
        repo.edit("under another title, with more", "a.txt", {5: "fixed", 20: "more"})
        for text in later:
            repo.edit("later", "a.txt", {5: text})
    assert pick(repo, fix, dry_run=True).outcome == outcome


@pytest.mark.parametrize(
    ("later", "outcome"), [({6: "beside"}, "present"), ({5: "reworked"}, "conflict"), ({5: "a.txt line 5"}, "clean")]
)
def test_an_ancestor_is_present_while_its_lines_are(repo, later, outcome):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    repo.edit("next", "a.txt", later)
    assert pick(repo, fix, to="main", dry_run=True).outcome == outcome


def test_what_a_merge_driver_discards_is_not_present(repo):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    repo.git("config", "merge.ours.driver", "true")
    with repo.on("release-1"):
        repo.commit("own", {".gitattributes": "a.txt merge=ours\n", "a.txt": repo.edited("a.txt", {20: "own"})})
    made = pick(repo, fix)
    assert (made.outcome, made.report.status, made.conflicts) == ("conflict", "unproven", ("a.txt",))
    assert "merge driver" in made.picks[0].evidence


def test_a_later_commit_that_undoes_a_present_one_is_still_picked(repo):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    repo.git("branch", "--force", "release-1")
    repo.commit("between", {"x": "x"})
    made = pick(repo, fix, repo.edit("undo", "a.txt", {5: "a.txt line 5"}))
    assert repo.line(made.branch, "a.txt", 5) == "a.txt line 5"


@pytest.fixture
def stuck(repo):
    """A fix that needs `groundwork`, which only release-2 has. Returns both."""
    repo.edit("elsewhere", "a.txt", {25: "unrelated"})
    groundwork = repo.edit("groundwork", "a.txt", {5: "prepared"})
    repo.git("branch", "--force", "release-2")
    return groundwork, repo.edit("fix", "a.txt", {5: "fixed"})


@pytest.mark.parametrize("command", [("backport", "--continue"), ("rebase", "continue")])
def test_a_conflict_stops_no_other_target_names_what_is_missing_and_goes_on(repo, stuck, command):
    groundwork, fix = stuck
    ran = kfork(repo.path, "backport", fix, "--to=release-1", "--to=release-2", "--format=json")
    one, two = ran.json["backports"]
    assert (ran.code, one["outcome"], one["commit"], one["conflicts"]) == (1, "conflict", None, ["a.txt"])
    assert ([row["commit"] for row in one["missing"]], two["outcome"]) == ([groundwork], "clean")
    assert "groundwork" in kfork(repo.path, "backport", "--status").out
    refused = kfork(repo.path, *command)
    assert (refused.code, "`kfork backport --to release-1 --continue`" in refused.err) == (1, True)
    work = Repo(Path(one["worktree"]))
    work.write({"a.txt": "resolved\n"})
    work.git("add", "a.txt")
    (done,) = kfork(repo.path, *command, "--format=json").json["backports"]
    assert (done["outcome"], repo.show(done["branch"], "a.txt")) == ("resolved", "resolved\n")
    assert repo.message(done["branch"]) == f"[release-1] fix\n\n(cherry picked from commit {fix})\n"
    assert (work.path.exists(), repo.git("for-each-ref", "refs/kfork/backports")) == (False, "")


def test_several_stops_and_a_rebase_keep_apart(repo, stuck):
    repo.git("branch", "release-0", "v1.0.0")
    with repo.on("upstream"):
        repo.edit("clash", "a.txt", {5: "upstream"})
    assert repo.apply("upstream").status == "conflict"
    old, newer = release.backport(repo.path, [stuck[1]], to=["release-0", "release-1"])
    with pytest.raises(KforkError, match="several"):
        release.resume_backports(repo.path, "skip")
    resolve(newer.report)
    assert [made.outcome for made in release.resume_backports(repo.path)] == ["conflict", "resolved"]
    (skipped,) = release.resume_backports(old.report.worktree, "skip")
    assert (skipped.outcome, repo.git("branch", "--list", "*release-0")) == ("skipped", "release-0")
    assert rebase.status(repo.path).status == "conflict"


def test_abort(repo, stuck):
    before = repo.observable()
    pick(repo, stuck[1])
    assert [made.outcome for made in release.resume_backports(repo.path, "abort")] == ["aborted"]
    assert repo.observable() == before


def test_killed_at_any_step_the_same_command_finishes(repo, tmp_path):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    for step in count(0, 3):
        was_killed = killed_at(step, lambda: pick(repo, fix, name=f"new-{step}"), tmp_path / "..")  # noqa: B023
        assert repo.subjects(f"release-1..{pick(repo, fix, name=f'new-{step}').branch}") == ["[release-1] fix"]
        if not was_killed:
            break


def test_a_branch_of_that_name_is_never_moved_and_stops_no_other(repo):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    repo.git("branch", "mine-release-1")
    ran = kfork(repo.path, "backport", fix, "--to=release-1", "--to=release-2", "--name=mine-{target}", "--format=json")
    assert (ran.code, [row["outcome"] for row in ran.json["backports"]]) == (2, ["failed", "clean"])
    assert repo.id("mine-release-1") == fix


def test_pushing_and_opening_happen_only_when_asked(repo, github, tmp_path, waits):
    _, merged = pull_request(repo, "merge")
    github.pull(7, "The fix", merged=merged, body="```release-note\nFixed.\n```")
    repo.git("clone", "--bare", ".", tmp_path / "remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    repo.git("fetch", "origin")
    repo.git("branch", "--delete", "release-1")
    assert (pick(repo, "#7").pushed_to, repo.git("ls-remote", "origin", "cherry-*")) == (None, "")
    github.faults["pulls"] = [Reply(200, []), Reply(403, {"message": "Resource not accessible"})]
    (failed,) = release.backport(repo.path, ["#7"], to=["release-1"], open_pr=True)
    assert (failed.outcome, failed.pushed_to, "403" in failed.problem[0]) == ("clean", "origin", True)
    for _ in range(2):
        made = pick(repo, "#7", to="origin/release-1", open_pr=True)
    assert repo.git("ls-remote", "origin", made.branch).split()[0] == made.commit
    opened = github.pulls[8]
    assert (list(github.pulls), made.pull_request) == ([7, 8], opened["html_url"])
    assert (opened["title"], opened["base"]["ref"]) == ("[release-1] The fix", "release-1")
    assert "```release-note\nFixed.\n```" in opened["body"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nope", "--to=release-1"], "names no commit"),
        (["HEAD", "--to=release-1", "--to=nope"], "names no commit"),
        (["HEAD"], "needs a commit and a target"),
        (["HEAD..HEAD^", "--to=release-1"], "holds no commits"),
        (["HEAD", "--to=release-1", "--path=b.txt"], "change nothing at b.txt"),
        (["HEAD", "--to=release-1", "--only=HEAD^"], "not among"),
        (["HEAD", "--to=release-1", "--push"], "no remote"),
        (["--continue"], "no backport is in progress"),
    ],
)
def test_bad_input_changes_nothing(repo, arguments, cause):
    repo.edit("fix", "a.txt", {5: "fixed"})
    before, ran = repo.observable(), kfork(repo.path, "backport", *arguments)
    assert (ran.code, cause in ran.err, repo.observable()) == (2, True, before)


@pytest.mark.parametrize(("regenerates", "outcome"), [(True, "resolved"), (False, "skipped")])
def test_a_conflicting_change_to_only_a_generated_file_is_not_present(repo, regenerates, outcome):
    def generated(value):
        return {"zz.go": f"// Code generated by gen. DO NOT EDIT.\n\npackage a\n\nconst Limit = {value}\n"}

    repo.commit("generate", generated(1))
    repo.git("branch", "--force", "release-1")
    repo.commit("bump", generated(2))
    fix = repo.commit("regenerate with the fix", generated("2 + Fix"))
    (planned,) = release.backport(repo.path, [fix], to=["release-1"], dry_run=True)
    (stopped,) = release.backport(repo.path, [fix], to=["release-1"])
    assert (planned.outcome, stopped.outcome, stopped.conflicts) == ("resolved", "conflict", ("zz.go",))
    if regenerates:
        Repo(stopped.report.worktree).commit("regenerate", generated("1 + Fix"))
    (done,) = release.resume_backports(repo.path, "continue" if regenerates else "skip")
    assert (done.outcome, bool(done.branch)) == (outcome, regenerates)


def test_a_pick_that_a_person_emptied_is_not_present_when_their_resolution_is_used_again(repo, stuck):
    (stopped,) = release.backport(repo.path, [stuck[1]], to=["release-1"])
    work = Repo(stopped.report.worktree)
    work.git("checkout", "--ours", "a.txt")
    work.git("add", "a.txt")
    (first,) = release.resume_backports(repo.path)
    (again,) = release.backport(repo.path, [stuck[1]], to=["release-1"])
    assert (first.outcome, again.outcome) == ("skipped", "skipped")


def test_a_backport_run_again_does_not_pass_a_command_that_never_ran(repo):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    release.backport(repo.path, [fix], to=["release-1"], command="true")
    outcomes = [release.backport(repo.path, [fix], to=["release-1"], command=c)[0] for c in (None, "true", "false")]
    assert [(made.outcome, made.problem_code) for made in outcomes] == [
        ("clean", None),
        ("clean", None),
        ("failed", "branch-exists"),
    ]


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_pull_request_is_never_taken_from_a_partial_copy_that_is_checked_out(repo, is_whole):
    files = {name: repo.edited(name, {5: "fixed"}) for name in ("a.txt", "b.txt")}
    repo.commit("fix (#12)", files)
    repo.git("switch", "release-2")
    repo.commit("own", {"own": "x"})
    repo.commit("fix (#12)", files if is_whole else {"a.txt": files["a.txt"]})
    repo.configure("[[release.backport]]\npr = 12\n")
    assert release.status(repo.path, branch="release-2").items[0].state == ("done" if is_whole else "unknown")
    if is_whole:
        assert changed(repo, pick(repo, "#12")) == ["a.txt", "b.txt"]
    else:
        with pytest.raises(KforkError) as raised:
            pick(repo, "#12")
        assert raised.value.code == "pull-request-ambiguous"


def test_a_pull_request_is_followed_from_a_partial_copy_to_an_original_on_no_branch(repo):
    repo.git("switch", "--detach")
    original = repo.commit("fix (#12)", {name: repo.edited(name, {5: "fixed"}) for name in ("a.txt", "b.txt")})
    repo.git("switch", "release-2")
    repo.git("merge", "--ff-only", pick(repo, original, to="release-2", paths=["a.txt"], name="part").branch)
    assert changed(repo, pick(repo, "#12")) == ["a.txt", "b.txt"]
    assert changed(repo, pick(repo, "#12", to="release-2")) == ["b.txt"]
    with pytest.raises(KforkError) as raised:
        pick(repo.clone("without", "--single-branch"), "#12", to="release-2")
    assert raised.value.code == "pull-request-only-in-part"


@pytest.mark.parametrize("is_one_commit", [True, False])
@pytest.mark.parametrize("is_undone", [True, False])
def test_an_earlier_branch_stands_only_while_the_target_has_what_it_left_out(repo, is_one_commit, is_undone):
    if not is_one_commit:
        repo.edit("one", "a.txt", {5: "one"})
    repo.edit("two", "a.txt", {5: "one", 20: "two"})
    with repo.on("release-1"):
        repo.edit("take", "a.txt", {5: "one"})
    first = pick(repo, "v1.0.0..main")
    with repo.on("release-1"):
        repo.edit("later", "a.txt", {5: "a.txt line 5"} if is_undone else {12: "unrelated"})
    (again,) = release.backport(repo.path, ["v1.0.0..main"], to=["release-1"])
    if is_undone:
        assert again.problem_code == "backport-target-changed"
        repo.git("branch", "--delete", "--force", first.branch)
        assert repo.git("diff", "main", pick(repo, "v1.0.0..main").branch) == ""
    else:
        assert (again.commit, again.problem) == (first.commit, None)


def test_a_target_that_undoes_a_present_commit_during_a_stop_is_noticed(repo, stuck):
    other = repo.edit("other", "b.txt", {5: "fixed"})
    with repo.on("release-1"):
        repo.git("cherry-pick", other)
    stopped = pick(repo, stuck[1], other)
    with repo.on("release-1"):
        repo.git("revert", "HEAD")
    resolve(stopped.report)
    assert release.resume_backports(repo.path)[0].problem_code == "backport-target-changed"


@pytest.mark.parametrize(
    ("line", "by_hand", "subjects"),
    [
        (20, {}, ["fix", "more"]),
        (6, {}, ["fix", "more"]),
        (20, {28: "by hand"}, ["fix", "merge main", "more"]),
        (6, {28: "by hand"}, None),
    ],
    ids=["clean", "conflict", "edited", "conflict and edited"],
)
def test_a_range_leaves_out_what_it_merged_of_the_excluded_branch(repo, line, by_hand, subjects):
    with repo.on("topic", "main"):
        repo.edit("fix", "a.txt", {5: "fix"})
    repo.commit("feature", {"a.txt": repo.edited("a.txt", {line: "feature"}), "b.txt": None})
    merged = repo.edited("a.txt", {5: "fix"} | by_hand)
    with repo.on("topic"):
        repo.git("merge", "--no-commit", "main", check=False)
        repo.commit("merge main", {"a.txt": merged})
        repo.edit("more", "c.txt", {5: "more"})
    made = pick(repo, "main..topic")
    if subjects is None:
        # The merge stands for the fix, in a form that rests on the feature's line.
        assert (made.outcome, [one.subject for one in made.picks]) == ("conflict", ["merge main", "more"])
        return
    assert [one.subject for one in made.picks] == subjects
    assert changed(repo, made) == ["a.txt", "c.txt"]
    assert repo.show(made.branch, "a.txt") == merged.replace("feature", f"a.txt line {line}")


@pytest.mark.parametrize("how", ["merge", "merge a part", "fast-forward", "squash"])
def test_a_backport_that_was_merged_and_reverted_is_made_again(repo, how):
    fixes = [repo.edit(f"fix {name}", name, {5: "fixed"}) for name in ("a.txt", "b.txt")]
    branches = {}
    for _ in range(3):
        made = pick(repo, *fixes)
        assert pick(repo, *fixes).commit == branches.setdefault(made.branch, made.commit) == made.commit
        with repo.on("release-1"):
            before = repo.id()
            if how == "squash":
                repo.git("merge", "--squash", made.branch)
                repo.commit("squash")
            elif how == "fast-forward":
                repo.git("merge", "--ff-only", made.branch)
            else:
                repo.merge(made.branch + "^" * (how == "merge a part"), "merge")
            assert repo.git("diff", "--name-only", "main") == "b.txt" * (how == "merge a part")
            repo.git("restore", "--source", before, ".")
            repo.commit("revert")
        assert pick(repo, *fixes, dry_run=True).outcome == "clean"
    assert {branch: repo.id(branch) for branch in branches} == branches
    with repo.on("release-1"):
        repo.merge(pick(repo, *fixes).branch, "merge")
    assert (repo.git("diff", "main", "release-1"), pick(repo, *fixes).outcome) == ("", "present")


def test_a_branch_of_which_a_part_was_merged_still_brings_the_rest(repo):
    fixes = [repo.edit(f"fix {name}", name, {5: "fixed"}) for name in ("a.txt", "b.txt")]
    first = pick(repo, *fixes)
    with repo.on("release-1"):
        repo.merge(f"{first.branch}^", "merge")
    assert pick(repo, *fixes).commit == first.commit


def test_a_revert_that_is_named_before_its_commit_still_comes_after_it(repo):
    repo.edit("fix (#7)", "a.txt", {5: "bad", 20: "good"})
    revert = repo.edit("take back the bad half", "a.txt", {5: "a.txt line 5"})
    (made,) = kfork(repo.path, "backport", "--pr=7", revert, "--to=release-1", "--format=json").json["backports"]
    assert repo.git("diff", "main", made["branch"]) == ""


@pytest.mark.parametrize("more", [{}, {"new.txt": "x"}], ids=["alone", "with other changes"])
def test_a_generated_change_is_not_left_out_because_its_lines_are_elsewhere_in_the_file(repo, more):
    def generated(*lines):
        start = ("// Code generated by gen. DO NOT EDIT.", "", "package a", "func A() {", "check()", "}", "func B() {")
        return {"zz.go": "".join(f"{line}\n" for line in (*start, *lines, "}"))}

    repo.git("branch", "--force", "release-1", repo.commit("generate", generated("one()")))
    repo.commit("bump", generated("two()"))
    fix = repo.commit("check in B instead", generated("check()") | more)
    ran = kfork(repo.path, "backport", fix, "--to=release-1")
    assert (ran.code, "zz.go" in ran.err + ran.out) == (1, True)


def test_a_second_run_names_the_picked_files_that_were_changed_since(repo):
    repo.git("branch", "older")
    fix = repo.commit("fix", {"one.txt": "1\n", "two.txt": "2\n"})
    arguments = ("backport", fix, "--to", "older", "--name", "new")
    assert kfork(repo.path, *arguments).code == 0
    with repo.on("new"):
        repo.commit("make it build", {"two.txt": None, "three.txt": "3\n"})
    assert "unchecked: two.txt." in kfork(repo.path, *arguments).out
