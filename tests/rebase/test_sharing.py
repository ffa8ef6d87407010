"""`rebase share` and `rebase take-over`, between real clones of a bare remote."""

import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from kfork import rebase
from kfork.core.errors import KforkError, Refusal
from support.killing import killed_at
from support.repos import Repo, fates, resolve

CARRY = "UPSTREAM: <carry>: "
REF = "refs/kfork/shared/new"
SAMPLE = Path(__file__).parent / "data/shared-format-1.bundle"


@pytest.fixture
def ann(repo):
    """A clone whose fork conflicts in a.txt and then in b.txt. Its `origin` has only the fork's branch."""
    repo.edit(f"{CARRY}first", "a.txt", {5: "fork a"})
    repo.edit(f"{CARRY}second", "b.txt", {5: "fork b"})
    repo.edit(f"{CARRY}late", "c.txt", {5: "late"})
    with repo.upstream():
        repo.commit("both", {name: repo.edited(name, {5: "upstream"}) for name in ("a.txt", "b.txt")})
    repo.git("init", "--bare", "--initial-branch=fork", "../origin.git")
    repo.git("remote", "add", "origin", repo.path.with_name("origin.git").as_uri())
    repo.git("push", "origin", "fork")
    repo.git("config", "user.name", "Ann")
    return repo


@pytest.fixture
def origin(ann):
    return Repo(ann.path.with_name("origin.git"))


@pytest.fixture
def bob(origin):
    return origin.clone("bob", "--config", "user.name=Bob")


def go_on(repo, name, text):
    resolve(rebase.status(repo.path), name, text)
    return rebase.resume(repo.path)


def refused(action, *arguments, **options):
    with pytest.raises(KforkError) as raised:
        action(*arguments, **options)
    return raised.value.code


def codes(result):
    return [note.code for note in result.typed_notes]


def tamper(origin, change):
    """Replace the shared rebase by one whose document `change` has edited."""
    document = json.loads(origin.show(REF, "rebase.json"))
    change(document)
    blob = origin.git("hash-object", "-w", "--stdin", stdin=json.dumps(document).encode())
    tree = origin.git("mktree", stdin=f"100644 blob {blob}\trebase.json\n".encode())
    parents = [word for parent in origin.git("rev-parse", f"{REF}^@").split() for word in ("-p", parent)]
    origin.git("update-ref", REF, origin.git("commit-tree", "-m", "edited", *parents, tree))


@pytest.mark.parametrize("merge", [False, True])
def test_a_colleague_goes_on_from_the_same_commits_and_hands_the_result_back(ann, bob, merge):
    ann.apply(merge=merge)
    stop = go_on(ann, "a.txt", "by Ann\n")
    assert rebase.share(ann.path).answers == 1
    assert rebase.share(ann.path).is_new is False
    taken = rebase.take_over(bob.path)
    assert (taken.status, taken.tip, taken.stopped_at.commit) == ("conflict", stop.tip, stop.stopped_at.commit)
    assert taken.worktree == bob.path.with_name("bob-rebase")
    assert go_on(bob, "b.txt", "by Bob\n").proof.holds
    assert rebase.share(bob.path).status == "finished"
    assert rebase.take_over(ann.path).status == "finished"
    assert (ann.id("new"), ann.show("new", "a.txt"), ann.show("new", "b.txt")) == (
        bob.id("new"),
        "by Ann\n",
        "by Bob\n",
    )
    assert len(rebase.resolutions(ann.path)) == 2


def test_a_skip_and_its_reason_travel(ann, bob):
    ann.apply()
    rebase.skip(ann.path, reason="obsolete")
    rebase.share(ann.path)
    assert rebase.take_over(bob.path).patches[0].evidence.endswith("obsolete")
    assert list(fates(go_on(bob, "b.txt", "b\n")).values()) == ["requested", "resolved", "clean"]


@pytest.mark.parametrize("how", ["edited", "staged", "committed"])
def test_work_that_was_begun_at_the_stop_travels(ann, bob, how):
    work = Repo(ann.apply().worktree)
    work.write({"a.txt": "begun\n", "c.txt": None, "private.txt": "not for others\n"})
    if how != "edited":
        work.git("add", "a.txt", "c.txt")
    if how == "committed":
        work.git("commit", "--no-edit")
    shared = rebase.share(ann.path)
    assert (shared.has_unfinished_work, [note.code for note in shared.notes]) == (True, ["untracked-not-shared"])
    theirs = Repo(rebase.take_over(bob.path).worktree)
    assert sorted(path.name for path in theirs.path.glob("*.txt")) == ["a.txt", "b.txt"]
    assert ((theirs.path / "a.txt").read_text(), theirs.id()) == ("begun\n", work.id())
    assert bool(theirs.git("ls-files", "--unmerged")) == (how == "edited")
    theirs.git("add", "a.txt")
    stop = rebase.resume(bob.path)
    assert (stop.replayed, bob.show(stop.tip, "a.txt")) == (1, "begun\n")
    rebase.share(bob.path)
    assert rebase.take_over(ann.path).tip == stop.tip


def test_two_people_cannot_overwrite_each_other(ann, bob, origin):
    ann.apply()
    rebase.share(ann.path)
    rebase.take_over(bob.path)
    go_on(bob, "a.txt", "by Bob\n")
    rebase.share(bob.path)
    go_on(ann, "a.txt", "by Ann\n")
    go_on(ann, "b.txt", "only Ann\n")
    bobs = origin.id(REF)
    assert (refused(rebase.share, ann.path), origin.id(REF)) == ("shared-by-another", bobs)
    joined = rebase.take_over(ann.path)
    assert (joined.status, "answer-overruled" in codes(joined)) == ("finished", True)
    assert [ann.show("new", name) for name in ("a.txt", "b.txt")] == ["by Bob\n", "only Ann\n"]
    assert ann.git("log", "--glob=refs/kfork/undone/*", "--format=%h", "-Sby Ann")
    assert rebase.share(ann.path).answers == 2


def test_a_rebase_that_was_not_taken_over_is_replaced_only_by_force(ann, bob, origin):
    ann.apply()
    first = rebase.share(ann.path).commit
    bob.git("fetch", "--tags", str(ann.path))
    bob.apply()
    resolve(rebase.status(bob.path))
    assert refused(rebase.share, bob.path) == "shared-by-another"
    assert refused(rebase.take_over, bob.path) == "unshared-work"
    assert [note.code for note in rebase.share(bob.path, force=True).notes] == ["shared-rebase-replaced"]
    assert first in origin.git("rev-parse", f"{REF}^@")


def test_an_undo_in_one_clone_replaces_the_answer_in_the_other(ann, bob):
    ann.apply()
    go_on(ann, "a.txt", "wrong\n")
    go_on(ann, "b.txt", "b\n")
    rebase.share(ann.path)
    rebase.take_over(bob.path)
    rebase.undo(bob.path, to="first")
    rebase.share(bob.path)
    assert rebase.take_over(ann.path).stopped_at.subject.endswith("first")
    go_on(bob, "a.txt", "right\n")
    rebase.share(bob.path)
    assert rebase.take_over(ann.path).status == "finished"
    assert ann.apply(to="again").status == "finished"
    assert [ann.show(branch, "a.txt") for branch in ("new", "again")] == ["right\n", "right\n"]


def test_no_step_command_or_path_comes_from_the_remote(ann, bob, origin, tmp_path):
    mark = tmp_path / "ran"
    step = f'[[rebase.regenerate]]\nname = "step"\nrun = "touch {mark}"\n'
    ann.commit(f"{CARRY}settings", {"kfork.toml": f'[rebase]\nexec = "touch {mark}"\n{step}'})
    ann.apply(worktree=tmp_path / "of-ann")
    rebase.share(ann.path)
    assert str(tmp_path) not in origin.show(REF, "rebase.json")
    extra = {"worktree": str(mark), "settings_file": str(mark), "settings": {"exec": f"touch {mark}"}}
    tamper(origin, lambda document: document.update(extra))
    taken = rebase.take_over(bob.path)
    assert {"shared-settings-not-used", "commands-not-shared"} <= set(codes(taken))
    assert refused(rebase.take_over, taken.worktree) == "take-over-in-worktree"
    go_on(bob, "a.txt", "a\n")
    assert (go_on(bob, "b.txt", "b\n").status, mark.exists()) == ("finished", False)


def test_a_failed_command_is_not_passed_by_a_clone_that_lacks_it(ann, bob):
    ann.apply(command="test -e fix.txt")
    go_on(ann, "a.txt", "a\n")
    assert go_on(ann, "b.txt", "b\n").status == "exec-failed"
    rebase.share(ann.path)
    assert rebase.take_over(bob.path).status == "editing"
    assert rebase.take_over(bob.path, command="test -e fix.txt").status == "exec-failed"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda document: document.update(version=2), "shared-rebase-too-new"),
        (lambda document: document.update(to="../../elsewhere"), "shared-rebase-damaged"),
        (lambda document: document.update(tip="--output=file"), "shared-rebase-damaged"),
        (lambda document: document.update(tip="0" * 40), "shared-rebase-damaged"),
        (lambda document: document["onto"].update(name="$(touch ran)"), "shared-rebase-damaged"),
        (lambda document: document["journal"]["pending"][0].update(content=None), "shared-rebase-damaged"),
        (lambda document: document.clear(), "shared-rebase-damaged"),
    ],
)
def test_a_document_that_is_not_sound_changes_nothing(ann, bob, origin, change, code):
    ann.apply()
    go_on(ann, "a.txt", "a\n")
    rebase.share(ann.path)
    tamper(origin, change)
    before = bob.observable()
    assert (refused(rebase.take_over, bob.path), bob.observable()) == (code, before)


def test_a_file_outside_the_worktree_is_not_written(ann, bob, origin, tmp_path):
    resolve(ann.apply())
    rebase.share(ann.path)
    files = json.loads(origin.show(REF, "rebase.json"))["work"]["files"]
    inner = origin.git("mktree", stdin=f"100644 blob {origin.id('fork:a.txt')}\tescaped\n".encode())
    tree = origin.git("mktree", stdin=f"040000 tree {inner}\t..\n".encode())
    crafted = origin.git("commit-tree", "-m", "crafted", "-p", f"{files}^", tree)
    parents = [word for parent in (*origin.git("rev-parse", f"{REF}^@").split(), crafted) for word in ("-p", parent)]
    origin.git("update-ref", REF, origin.git("commit-tree", "-m", "more", *parents, f"{REF}^{{tree}}"))
    tamper(origin, lambda document: document["work"].update(files=crafted))
    assert (refused(rebase.take_over, bob.path), (tmp_path / "escaped").exists()) == ("git-failed", False)


def test_a_branch_of_the_takers_own_is_never_moved(ann, bob):
    ann.apply()
    rebase.share(ann.path)
    bob.git("branch", "new")
    assert refused(rebase.take_over, bob.path) == "branch-exists"


def test_one_of_several_is_chosen_by_name_or_as_the_unfinished_one(ann, bob):
    assert refused(rebase.take_over, bob.path) == "nothing-shared"
    assert refused(rebase.share, ann.path) == "nothing-to-share"
    for name in ("new", "other"):
        ann.apply(to=name)
        rebase.share(ann.path)
        rebase.abort(ann.path)
    assert refused(rebase.take_over, bob.path) == "several-shared"
    assert refused(rebase.take_over, bob.path, "third") == "not-shared"
    assert rebase.take_over(bob.path, "other").to == "other"
    assert refused(rebase.take_over, bob.path, "new") == "operation-in-progress"


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_partial_clone_takes_over(ann, origin, option):
    origin.git("config", "uploadpack.allowFilter", "true")
    ann.apply()
    go_on(ann, "a.txt", "a\n")
    rebase.share(ann.path)
    clone = origin.clone("partial", option)
    rebase.take_over(clone.path)
    assert go_on(clone, "b.txt", "b\n").status == "finished"
    assert rebase.share(clone.path).is_new


def test_a_remote_that_fails_loses_nothing(ann, origin):
    stop = ann.apply()
    assert refused(rebase.share, ann.path, remote="../nowhere") == "remote-unreachable"
    origin.write({"hooks/pre-receive": "#!/bin/sh\necho not today >&2\nexit 1\n"})
    (origin.path / "hooks/pre-receive").chmod(0o755)
    with pytest.raises(KforkError, match="not today") as raised:
        rebase.share(ann.path)
    assert (raised.value.code, isinstance(raised.value, Refusal)) == ("push-refused", False)
    assert rebase.status(ann.path).tip == stop.tip


def test_a_killed_share_or_take_over_is_finished_by_running_it_again(ann, bob, origin, tmp_path):
    ann.apply()
    stop = go_on(ann, "a.txt", "a\n")
    Repo(stop.worktree).write({"b.txt": "begun\n"})
    (tmp_path / "scratch").mkdir()
    for step in itertools.count():
        Repo(stop.worktree).write({"b.txt": f"begun {step}\n"})
        if not killed_at(step, lambda: rebase.share(ann.path), tmp_path / "scratch"):
            break
    saved = shutil.copytree(bob.path, tmp_path / "saved")
    for later in itertools.count(0, int(os.environ.get("KFORK_TEST_STRIDE", 7))):
        was_killed = killed_at(later, lambda: rebase.take_over(bob.path), tmp_path / "scratch")
        taken = rebase.take_over(bob.path)
        assert (taken.tip, (taken.worktree / "b.txt").read_text()) == (stop.tip, f"begun {step}\n"), later
        if not was_killed:
            break
        for folder in (bob.path, taken.worktree):
            shutil.rmtree(folder)
        shutil.copytree(saved, bob.path)


def test_format_1_keeps_opening(tmp_path):
    """The sample is at its second conflict, with a resolution, a commit by hand, and unfinished work."""
    clone = Repo(tmp_path)
    clone.git("init", "clone")
    taken = rebase.take_over(tmp_path / "clone", remote=str(SAMPLE))
    assert (taken.stopped_at.subject, (taken.worktree / "b.txt").read_text()) == (f"{CARRY}second", "begun\n")
    assert Repo(taken.worktree).subjects("HEAD~2..") == [f"{CARRY}first", "by hand"]


def finish(repo):
    go_on(repo, "a.txt", "a\n")
    return go_on(repo, "b.txt", "b\n")


def test_taking_over_an_older_attempt_keeps_the_newer_fork_and_tag(ann, bob):
    ann.apply()
    rebase.share(ann.path)
    with ann.upstream("v1.1.1"):
        ann.commit("fix", {"fix.txt": "x"})
    bob.git("fetch", "--tags", str(ann.path))
    bob.commit(f"{CARRY}newer", {"newer.txt": "x"})
    bob.apply("v1.1.1")
    finish(bob)
    taken = rebase.take_over(bob.path)
    assert (taken.status, codes(taken).count("own-end-kept")) == ("finished", 2)
    assert {"fix.txt", "newer.txt"} <= {*bob.files("new")}


def test_an_attempt_at_a_fork_that_the_shared_one_does_not_contain_is_named(ann, bob):
    ann.commit(f"{CARRY}ann's", {"ann.txt": "x"})
    ann.apply()
    rebase.share(ann.path)
    bob.git("fetch", "--tags", str(ann.path))
    bob.commit(f"{CARRY}bob's", {"bob.txt": "x"})
    bob.apply()
    assert "own-end-given-up" in codes(rebase.take_over(bob.path))


def test_a_carry_that_came_after_the_share_is_named(ann, bob):
    ann.apply()
    rebase.share(ann.path)
    bob.commit(f"{CARRY}newer", {"newer.txt": "x"})
    rebase.take_over(bob.path)
    assert "branch-moved" in codes(finish(bob))


@pytest.mark.parametrize("branch", ["fork", "origin/fork"])
def test_a_carry_that_only_a_remote_has_is_named(ann, bob, branch):
    ann.apply(branch=branch)
    bob.commit(f"{CARRY}newer", {"newer.txt": "x"})
    bob.git("push")
    ann.git("fetch")
    assert [note.fields["branch"] for note in finish(ann).typed_notes if note.code == "branch-moved"] == ["origin/fork"]


def test_an_override_that_is_not_committed_is_named(ann):
    ann.configure(f'[[rebase.override]]\nsubject = "{CARRY}late"\naction = "drop"\nreason = "not wanted"\n')
    ann.apply()
    assert [note.code for note in rebase.share(ann.path).notes] == ["overrides-not-shared"]


@pytest.mark.parametrize("branch", ["refs/heads/fork", "origin/fork"])
def test_a_branch_that_is_rewritten_during_a_stop_is_named(ann, branch):
    ann.apply(branch=branch)
    ann.git("commit", "--amend", "--message", f"{CARRY}reworded")
    ann.git("push", "--force", "origin", "fork")
    assert "branch-moved" in codes(finish(ann))


def test_a_carry_of_the_branch_that_ones_own_tracks_is_named(ann, bob):
    ann.git("switch", "--create", "work", "--track", "origin/fork")
    bob.commit(f"{CARRY}newer", {"newer.txt": "x"})
    bob.git("push")
    ann.git("fetch")
    ann.apply()
    assert "branch-moved" in codes(finish(ann))


@pytest.mark.parametrize("is_in_a_patch", [False, True])
def test_ones_own_deletion_is_followed_when_the_next_tag_moves_the_line(ann, bob, is_in_a_patch):
    call = "sendTelemetry(userData, clusterName, accountID, endpoint)\n"
    with ann.upstream("v1.1.1"):
        ann.commit("report", {"start.txt": f"one()\ntwo()\n{call}three()\n"})
    with ann.upstream("v1.1.2"):
        ann.commit("move", {"start.txt": "one()\ntwo()\nthree()\n", "report.txt": call})
    bob.git("fetch", "--tags", str(ann.path))
    bob.apply("v1.1.1")
    finish(bob)
    deletion = {"start.txt": "one()\ntwo()\nthree()\n"}
    if is_in_a_patch:
        resolve(rebase.undo(bob.path, to="late"), *deletion.popitem())
        rebase.resume(bob.path)
    else:
        with bob.on("new"):
            bob.commit("do not report", deletion)
    ann.apply("v1.1.2")
    finish(ann)
    rebase.share(ann.path)
    taken = rebase.take_over(bob.path)
    if is_in_a_patch:
        assert (taken.status, taken.stopped_at.subject) == ("editing", f"{CARRY}late")
    else:
        assert [(found.path, found.kind) for found in taken.proof.differences] == [("report.txt", "own-commit")]


def test_a_remote_branch_that_has_diverged_is_named_unless_it_is_upstreams(ann, bob):
    bob.commit(f"{CARRY}bob's", {"bob.txt": "x"})
    bob.git("push")
    ann.commit(f"{CARRY}ann's", {"ann.txt": "x"})
    ann.git("remote", "add", "a-upstream", "nowhere")
    with ann.upstream("v1.2.0"):
        ann.git("update-ref", "refs/remotes/a-upstream/fork", ann.commit("later", {"later.txt": "x"}))
    ann.git("fetch", "origin")
    ann.apply()
    notes = finish(ann).typed_notes
    assert [note.fields["branch"] for note in notes if note.code == "branch-diverged"] == ["origin/fork"]
