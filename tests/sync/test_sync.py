"""`kfork sync` over real git remotes and the loopback GitHub."""

import fcntl
import itertools
import os
import shutil

import pytest

from kfork import rebase, sync
from kfork.core.config import RebaseSettings
from kfork.core.errors import Refusal
from kfork.core.git import Repository
from kfork.core.github import transport
from kfork.rebase.ends import Ends
from kfork.rebase.planning.planner import make_plan
from support.command import kfork
from support.killing import killed_at
from support.repos import Repo, resolve
from support.servers import Reply

CARRY = "UPSTREAM: <carry>: "


def answer(world, name, line, clone=None):
    """Take the stopped rebase over in another clone, resolve line 5 of a file, and share that."""
    clone = clone or world.maintainer
    lines = world.upstream.show("HEAD", name).splitlines(keepends=True)
    resolve(rebase.take_over(clone.path), name, "".join([*lines[:4], f"{line}\n", *lines[5:]]))
    rebase.resume(clone.path)
    rebase.share(clone.path)


def live(document):
    return [patch["subject"] for patch in document["patches"] if patch["reason"] != "superseded"]


def add_to_result(world):
    person = world.origin.clone("person", "--branch", world.branch)
    commit = person.commit("a fix of mine", {"mine.txt": "mine\n"})
    person.git("push")
    return commit


@pytest.mark.parametrize("style", ["--merge", "--no-merge"])
def test_a_fork_through_several_releases(world, github, style, tmp_path, monkeypatch):
    origin, branch, summary = world.origin, world.branch, tmp_path / "summary.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))

    def run(code=0):
        summary.write_text("")
        return world.sync("--open-pr", style, code=code)

    before = world.refs()
    assert (run()["status"], world.refs(), github.pulls) == ("current", before, {})

    world.release("v1.1.0")
    world.release("v2.0.0")
    first = run()
    assert (first["status"], first["tip"], first["proof"]["unexplained"]) == ("finished", origin.id(branch), [])
    (pull,) = github.pulls.values()
    assert (pull["title"], pull["head"]["label"]) == ("Rebase main onto v1.1.0", f"acme:{branch}")
    assert "# Rebase from v1.0.0 onto v1.1.0" in pull["body"]
    assert (origin.git("merge-base", "main", branch) == origin.id("main")) == (style == "--merge")
    before = world.refs()
    assert (run()["status"], world.refs(), len(github.writes)) == ("current", before, 1)

    world.patch("second", "b.txt", {5: "fork"})
    assert (run()["status"], origin.line(branch, "b.txt", 5)) == ("finished", "fork")
    result = origin.id(branch)

    world.release("v1.2.0", "a.txt", {5: "upstream"})
    assert (run(code=1)["status"], origin.id(branch)) == ("conflict", result)
    for text in (pull["body"], summary.read_text()):
        assert ("`a.txt`" in text, f"kfork rebase take-over {branch}" in text) == (True, True)
    before = world.refs()
    assert (run(code=1)["pushed_to"], world.refs()) == (None, before)

    answer(world, "a.txt", "both")
    pull["title"] = f"TICKET-1: {pull['title']}"
    assert (run()["status"], origin.id(branch)) == ("finished", world.maintainer.id(branch))
    assert (pull["title"], "needs a person" in pull["body"]) == ("TICKET-1: Rebase main onto v1.2.0", False)

    world.release("v1.2.1", "c.txt", {5: "upstream"})
    assert (run()["status"], origin.line(branch, "a.txt", 5)) == ("finished", "both")

    mine = add_to_result(world)
    assert run()["status"] == "current"
    world.release("v1.3.0")
    assert world.refusal("--open-pr", style) == "sync-foreign-commits"
    assert mine[:10] in pull["body"]

    world.land()
    pull["state"] = "closed"
    last = run()
    assert live(last) == [f"{CARRY}settings", f"{CARRY}first", f"{CARRY}second", "a fix of mine"]
    assert (last["pull_request"], origin.line(branch, "a.txt", 5)) == ("https://example.com/pull/2", "both")
    world.land()
    assert run()["status"] == "current"


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize("where", ["the same clone", "a new clone"])
def test_a_run_that_is_killed_at_any_step_is_finished_by_the_next(world, github, tmp_path, monkeypatch, stops, where):
    monkeypatch.setattr(transport, "_SECONDS_BETWEEN_WRITES", 0)
    world.release("v1.1.0", "a.txt", {5 if stops else 20: "upstream"})
    saved = shutil.copytree(world.origin.path, tmp_path / "saved.git")
    (tmp_path / "scratch").mkdir()
    stride = 9 if where == "the same clone" else 13
    for step in itertools.count(stride // 2, int(os.environ.get("KFORK_TEST_STRIDE", stride))):
        clone = world.job()
        was_killed = killed_at(step, lambda: sync.run(clone.path, open_pr=True, merge=True), tmp_path / "scratch")  # noqa: B023
        result = sync.run((clone if where == "the same clone" else world.job()).path, open_pr=True, merge=True)
        if stops:
            assert (result.status, world.origin.git("for-each-ref", "refs/kfork/shared") != "") == ("conflict", True), (
                step
            )
        else:
            assert (result.needs_a_person, len(github.pulls)) == (False, 1), step
            assert [world.origin.line(world.branch, "a.txt", number) for number in (5, 20)] == ["fork", "upstream"]
        if not was_killed:
            break
        shutil.rmtree(world.origin.path)
        shutil.copytree(saved, world.origin.path)
        github.pulls.clear()


@pytest.mark.parametrize(
    "options", [["--depth=1"], ["--filter=blob:none"], ["--depth=1", "--filter=blob:none", "--no-tags"]]
)
def test_the_clones_of_ci(world, options):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    assert world.sync("--push", clone=world.job(*options), code=1)["status"] == "conflict"
    answer(world, "a.txt", "both")
    clone = world.job(*options)
    clone.git("switch", "--detach")
    assert world.sync("--push", clone=clone)["status"] == "finished"
    assert world.origin.line(world.branch, "a.txt", 5) == "both"


def test_one_clone_that_never_pushes(world):
    clone, before = world.job(), world.refs()
    world.release("v1.1.0")
    assert world.sync(clone=clone)["tip"] == clone.id(world.branch)
    seen = clone.observable()
    assert (world.sync(clone=clone)["status"], clone.observable()) == ("current", seen)
    world.release("v1.2.0", "a.txt", {5: "upstream"})
    world.sync(clone=clone, code=1)
    resolve(rebase.status(clone.path))
    assert world.refusal(clone=clone) == "unshared-work"
    tip = rebase.resume(clone.path).tip
    assert (world.sync(clone=clone)["tip"], world.refs()) == (tip, before)
    assert (world.sync("--push", clone=clone)["tip"], world.origin.id(world.branch)) == (tip, tip)


def test_a_clone_that_is_out_of_date_follows_the_remotes_branch(world):
    clone = world.job()
    world.release("v1.1.0")
    world.sync("--push", clone=clone)
    world.land()
    world.patch("second", "b.txt", {5: "fork"})
    world.release("v1.2.0")
    result = world.sync("--push", clone=clone)
    assert (result["branch"], result["from"]) == (world.origin.id("main"), world.upstream.id("v1.1.0^{}"))
    assert len(result["notes"]) == 1
    clone.commit("not pushed", {"own.txt": "own\n"})
    assert world.refusal("--push", clone=clone) == "sync-fork-diverged"


def test_a_dry_run_changes_no_ref_and_knows_the_shared_answers(world, github):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    assert world.sync("--dry-run", code=1)["status"] == "planned"
    world.sync("--push", code=1)
    answer(world, "a.txt", "both")
    clone = world.job()
    before = world.refs(), clone.observable()
    planned = world.sync("--dry-run", "--open-pr", clone=clone)
    assert (planned["patches"][-1]["outcome"], planned["proof"]["unexplained"]) == ("resolved", [])
    assert ((world.refs(), clone.observable()), github.writes) == (before, [])


def test_an_answer_to_an_older_stop_is_used_after_both_sides_have_moved(world):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    world.sync("--push", code=1)
    resolve(rebase.take_over(world.maintainer.path), "a.txt", world.upstream.edited("a.txt", {5: "both"}))
    world.release("v1.1.1", "a.txt", {25: "later"})
    world.patch("second", "b.txt", {5: "fork"})
    world.sync("--push", code=1)
    rebase.resume(world.maintainer.path)
    rebase.share(world.maintainer.path)
    world.sync("--push")
    lines = [world.origin.line(world.branch, *place) for place in (("a.txt", 5), ("a.txt", 25), ("b.txt", 5))]
    assert lines == ["both", "later", "fork"]


def test_a_fix_at_a_failed_check_is_carried_until_it_lands(world):
    world.configure('tags = "v1.*"', '[rebase]\nexec = "test -e fix.txt"\n')
    world.release("v1.1.0")
    assert world.sync("--push", code=1)["status"] == "exec-failed"
    Repo(rebase.take_over(world.maintainer.path).worktree).commit(f"{CARRY}fix", {"fix.txt": "fix\n"})
    rebase.resume(world.maintainer.path)
    rebase.share(world.maintainer.path)
    world.release("v1.2.0")
    assert world.sync("--push")["built"] is True
    world.land()
    world.maintainer.commit(f"{CARRY}better", {"fix.txt": "better\n"})
    world.maintainer.git("push")
    world.release("v1.3.0")
    world.sync("--push")
    assert rebase.take_over(world.maintainer.path).tip == world.origin.id(world.branch)
    assert world.origin.show(world.branch, "fix.txt") == "better\n"


def test_a_wrong_answer_in_the_result_is_corrected_from_another_clone(world):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    bot = world.job()
    world.sync("--push", clone=bot, code=1)
    answer(world, "a.txt", "wrong")
    world.sync("--push", clone=bot)
    other = world.origin.clone("other")
    rebase.take_over(other.path)
    resolve(rebase.undo(other.path), "a.txt", world.upstream.edited("a.txt", {5: "right"}))
    rebase.resume(other.path)
    rebase.share(other.path)
    for tag in ("v1.1.0", "v1.1.1"):
        if tag != "v1.1.0":
            world.release(tag)
        assert world.sync("--push", clone=bot)["status"] == "finished"
        assert world.origin.line(world.branch, "a.txt", 5) == "right"


def test_resolutions_that_were_pushed_with_git_are_used(world):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    world.maintainer.git("fetch", "--tags", str(world.upstream.path))
    resolve(world.maintainer.apply())
    rebase.resume(world.maintainer.path)
    world.maintainer.git("push", "origin", "refs/kfork/resolutions/*:refs/kfork/resolutions/*")
    assert world.sync("--push")["status"] == "finished"


def test_unfinished_work_that_a_person_shared_is_left_alone(world):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    world.sync("--push", code=1)
    Repo(rebase.take_over(world.maintainer.path).worktree).write({"a.txt": "begun\n"})
    rebase.share(world.maintainer.path)
    world.release("v1.2.0")
    assert world.refusal("--push") == "sync-person-at-work"


def test_a_release_branch_is_not_taken_for_the_forks_patches(world):
    with world.upstream.on("release-1.1", "upstream"):
        world.release("v1.1.1", "c.txt", {9: "only on the release branch"})
    world.sync("--push")
    world.land()
    for name in ("sync", "shared"):
        world.origin.git("update-ref", "-d", f"refs/kfork/{name}/{world.branch}")
    world.release("v1.2.0")
    assert live(world.sync("--push")) == [f"{CARRY}settings", f"{CARRY}first"]


def test_a_fork_is_never_taken_back_to_an_older_release(world):
    with world.upstream.on("release-1.0", "upstream"):
        world.release("v1.0.1")
    world.release("v1.1.0", "c.txt", {1: "new"})
    world.sync("--push")
    world.land()
    world.configure('tags = "v1.0.*"')
    assert world.sync("--push")["status"] == "current"


def test_following_a_branch(world):
    world.configure('branch = "upstream"\nto = "weekly"')
    for line in (10, 20):
        tip = world.upstream.edit("work", "c.txt", {line: "upstream"})
        assert (world.sync("--push", "--merge")["onto"], world.origin.line("weekly", "c.txt", line)) == (
            tip,
            "upstream",
        )
    assert world.sync("--push", "--merge")["status"] == "current"
    assert world.sync("--push")["status"] == "finished"


def test_a_pull_request_from_a_fork_of_the_repository(world, github):
    world.origin.git("init", "--bare", "../bots.git")
    bots = Repo(world.origin.path.with_name("bots.git"))
    world.release("v1.1.0")
    before = world.refs()
    for slug, status in (("bot/widget", "finished"), ("acme/widget-bot", "current")):
        url = f"https://github.com/{slug}.git"
        clone = world.job("--config", f"url.{bots.path}.insteadOf={url}")
        assert world.sync("--open-pr", "--remote", url, clone=clone)["status"] == status
    heads = [(fields["head"], fields.get("head_repo")) for _, fields in github.writes]
    assert heads == [(f"bot:{world.branch}", None), (f"acme:{world.branch}", "acme/widget-bot")]
    assert (world.refs(), bots.line(world.branch, "a.txt", 5)) == (before, "fork")


def test_a_label_pauses_it_and_a_closed_pull_request_stays_closed(world, github):
    world.release("v1.1.0")
    world.sync("--open-pr")
    pull = github.pulls[1]
    pull["labels"] = [{"name": "kfork/pause"}]
    world.release("v1.2.0")
    before = world.refs()
    assert (world.sync("--open-pr")["status"], world.refs(), len(github.writes)) == ("paused", before, 1)
    pull["labels"] = []
    tip = world.sync("--open-pr")["tip"]
    pull["state"], pull["head"]["sha"] = "closed", tip
    assert (world.sync("--open-pr")["pull_request"], len(github.pulls)) == (None, 1)


def test_a_pull_request_that_could_not_be_opened_is_opened_by_the_next_run(world, github):
    world.release("v1.1.0")
    github.faults["/pulls"] = [Reply(200, []), Reply(200, []), Reply(403, {"message": "not permitted"})]
    assert world.sync("--open-pr", code=2)["error"]["code"] == "github-forbidden"
    assert world.sync("--open-pr")["status"] == "current"
    assert "# Rebase from v1.0.0 onto v1.1.0" in github.pulls[1]["body"]


def test_users_text_stays_text_in_the_summary(world, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    world.patch("<img src=x> @everyone", "b.txt", {5: "fork"})
    world.release("v1.1.0", "b.txt", {5: "upstream"})
    world.sync(code=1)
    assert "&lt;img src=x&gt; @&#8203;everyone conflicts in:\n\n- `b.txt`" in (tmp_path / "summary").read_text()


@pytest.mark.parametrize("has_landed", [False, True])
def test_a_tag_that_moved_is_followed_only_when_asked(world, has_landed):
    world.release("v1.1.0")
    world.sync("--push")
    if has_landed:
        world.land()
    world.upstream.git("reset", "--hard", "v1.0.0")
    world.release("v1.1.0", "c.txt", {5: "retagged"})
    assert world.refusal("--push") == "sync-tag-moved"
    assert live(world.sync("--push", "--accept-moved-tag")) == [f"{CARRY}settings", f"{CARRY}first"]
    assert world.sync("--push")["status"] == "current"


def test_a_result_that_was_squashed_is_not_rebased_again(world):
    world.release("v1.1.0", "c.txt", {5: "upstream"})
    world.sync("--push", "--merge")
    world.maintainer.git("fetch")
    world.maintainer.git("merge", "--squash", f"origin/{world.branch}")
    world.maintainer.commit("Rebase main onto v1.1.0 (#1)")
    world.patch("later", "c.txt", {5: "fork"})
    assert world.refusal("--push", "--merge") == "sync-result-squashed"
    world.maintainer.git("merge", "--strategy=ours", "--no-edit", world.upstream.id("v1.1.0^{}"))
    world.maintainer.git("push")
    world.release("v1.2.0")
    world.origin.git("branch", "--delete", "--force", world.branch)
    result = world.sync("--push", "--merge")
    assert [world.origin.line(result["tip"], name, 5) for name in ("a.txt", "c.txt")] == ["fork", "fork"]


def test_a_branch_that_sync_did_not_make_is_never_overwritten(world):
    world.release("v1.1.0")
    clone = world.job()
    with clone.on(world.branch, "main"):
        own = clone.commit("mine", {"mine.txt": "mine\n"})
    assert (world.refusal(clone=clone), clone.id(world.branch)) == ("sync-foreign-local-commits", own)
    clone.git("push", "origin", world.branch)
    assert world.refusal("--push") == "sync-foreign-commits"


def test_a_remote_that_is_down_or_refuses(world):
    world.release("v1.1.0")
    clone = world.job()
    for repo in (world.upstream, world.origin):
        away = repo.path.rename(repo.path.with_name("away"))
        assert world.sync("--push", clone=clone, code=2)["error"]["code"] == "remote-unreachable"
        away.rename(repo.path)
    hook = world.origin.path / "hooks/update"
    hook.write_text('#!/bin/sh\ncase "$1" in refs/heads/*) exit 1;; esac\n')
    hook.chmod(0o755)
    assert world.refusal("--push", clone=clone, code=2) == "push-refused"
    hook.unlink()
    made = clone.id(world.branch)
    assert (world.sync("--push", clone=clone)["tip"], world.origin.id(world.branch)) == (made, made)


@pytest.mark.parametrize("rival", ["another run", "a person"])
def test_a_push_that_comes_second_changes_nothing(world, rival):
    world.release("v1.1.0")
    world.sync("--push")
    world.release("v1.2.0")
    world.configure('tags = "v1.*"', '[rebase]\nexec = "true"\n')
    refs = []

    def overtake(message):
        if message != "Fetching" and not refs:
            world.sync("--push", "--merge") if rival == "another run" else add_to_result(world)
            refs.append(world.refs())

    with pytest.raises(Refusal) as refused:
        sync.run(world.job().path, push=True, progress=overtake)
    assert (refused.value.code, [world.refs()]) == ("push-overtaken", refs)


def test_a_clone_that_is_busy_is_left_alone(world):
    world.release("v1.1.0", "a.txt", {5: "upstream"})
    clone = world.job()
    clone.git("fetch", "--tags", str(world.upstream.path))
    clone.apply()
    assert world.refusal("--push", clone=clone) == "operation-in-progress"
    with (clone.path / ".git/kfork/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert world.refusal("--push", clone=clone) == "operation-running"


def test_what_is_missing_is_named_before_any_work(world, repo):
    assert kfork(repo.path, "sync", "--format", "json").json["error"]["code"] == "sync-not-configured"
    assert world.refusal("--open-pr", code=2) == "github-required"
    world.configure('tags = "v1.*"\nto = "main"')
    assert world.refusal("--push", code=2) == "sync-result-is-fork"


def change_result(world, title, name=None, lines=None, clone=None):
    """Take the finished rebase over, edit a patch or else skip it, and share that."""
    clone = clone or world.maintainer
    rebase.take_over(clone.path)
    stop = rebase.undo(clone.path, to=title)
    if name:
        resolve(stop, name, Repo(stop.worktree).edited(name, lines))
    rebase.resume(clone.path) if name else rebase.skip(clone.path, reason="insecure")
    rebase.share(clone.path)


def commit_on_result(world, files, *options):
    with world.maintainer.on(world.branch):
        world.maintainer.write(files)
        world.maintainer.git("add", "--all")
        world.maintainer.git("commit", "--message", "by hand", *options)


def test_an_edit_that_no_longer_fits_is_asked_about_until_somebody_answers(world):
    world.release("v1.1.0")
    world.sync("--push")
    change_result(world, "first", "a.txt", {20: "edited"})
    work = world.maintainer.id(world.branch)
    world.release("v1.2.0", "a.txt", {20: "upstream"})
    assert [world.sync("--push", code=1)["status"] for _ in range(2)] == ["editing", "editing"]
    other = world.origin.clone("other")
    assert rebase.take_over(other.path).status == "editing"
    rebase.resume(other.path)
    rebase.share(other.path)
    assert world.sync("--push")["status"] == "finished"
    assert world.origin.git("for-each-ref", "--contains", work, "refs/kfork/shared")


@pytest.mark.parametrize("style", ["--merge", "--no-merge"])
def test_answers_for_the_next_release_outlast_the_landing_of_this_one(world, style):
    world.patch("second", "b.txt", {5: "fork"})
    world.release("v1.1.0")
    world.sync("--push", style)
    rebase.take_over(world.maintainer.path)
    commit_on_result(world, {"workaround": "x\n"})
    rebase.share(world.maintainer.path)
    world.sync("--push", style)
    world.release("v1.2.0", "a.txt", {5: "upstream"})
    world.sync("--push", style, code=1)
    answer(world, "a.txt", "both")
    change_result(world, "second")
    world.land()
    world.maintainer.commit("no longer needed", {"workaround": None})
    world.maintainer.git("push")
    world.sync("--push", style)
    lines = [world.origin.line(world.branch, name, 5) for name in ("a.txt", "b.txt")]
    assert (lines, "workaround" in world.origin.files(world.branch)) == (["both", "b.txt line 5"], False)


@pytest.mark.parametrize("was_pushed", [False, True])
def test_a_correction_that_the_landed_result_lacks_is_not_dropped(world, was_pushed):
    world.release("v1.1.0")
    older = world.sync("--push")["tip"]
    change_result(world, "first", "a.txt", {5: "corrected"})
    if was_pushed:
        world.sync("--push")
    world.origin.git("update-ref", "refs/heads/main", older)
    assert world.refusal("--push") == "sync-landed-without-answers"
    world.maintainer.git("push", "origin", "--delete", f"refs/kfork/shared/{world.branch}")
    assert world.sync("--push")["status"] == "current"


def test_a_commit_on_the_local_result_is_news_and_outlasts_a_landing(world):
    world.release("v1.1.0")
    world.sync("--push", clone=world.maintainer)
    commit_on_result(world, {"first": "x\n"})
    assert world.sync("--push", clone=world.maintainer)["tip"] == world.origin.id(world.branch)
    commit_on_result(world, {"second": "x\n"})
    world.land()
    world.release("v1.2.0")
    world.sync("--push", clone=world.maintainer)
    assert {"first", "second"} <= set(world.origin.files(world.branch))


@pytest.mark.parametrize("way", ["share", "sync"])
def test_a_commit_that_was_shared_and_then_amended_does_not_come_back(world, way):
    world.release("v1.1.0")
    world.sync("--push")
    world.maintainer.git("fetch")
    world.maintainer.git("branch", world.branch, f"origin/{world.branch}")
    rebase.take_over(world.maintainer.path)
    for files, options in (({"oops": "x\n"}, ()), ({"oops": None, "right": "x\n"}, ("--amend",))):
        commit_on_result(world, files, *options)
        tip = world.maintainer.id(world.branch)
        if way == "share" or not options:
            rebase.share(world.maintainer.path)
        assert world.sync("--push", clone=world.maintainer if way == "sync" and options else None)["tip"] == tip
    world.maintainer.git("branch", "--delete", "--force", world.branch)
    with pytest.raises(Refusal) as refused:
        rebase.share(world.maintainer.path)
    assert refused.value.code == "shared-branch-deleted"


@pytest.mark.parametrize("change", ["amended", "taken out"])
def test_a_commit_that_lands_after_it_was_changed_for_the_next_release(world, change):
    person = world.maintainer
    world.release("v1.1.0")
    world.sync("--push")
    rebase.take_over(person.path)
    commit_on_result(world, {"own": "old\n"})
    rebase.share(person.path)
    world.sync("--push")
    world.release("v1.2.0", "a.txt", {5: "upstream"})
    world.sync("--push", code=1)
    answer(world, "a.txt", "both")
    work = Repo(rebase.undo(person.path, to=world.branch).worktree)
    if change == "amended":
        work.commit("by hand", {"own": "new\n"})
    rebase.resume(person.path)
    rebase.share(person.path)
    world.land()
    tip = world.sync("--push")["tip"]
    assert world.origin.git("show", f"{tip}:own", check=False) == ("new" if change == "amended" else "")


def test_a_skip_follows_a_patch_that_is_reworded(world):
    world.release("v1.1.0")
    world.sync("--push")
    change_result(world, "first")
    world.maintainer.git("commit", "--amend", "--message", f"{CARRY}another title")
    world.maintainer.git("push", "--force")
    assert world.origin.line(world.sync("--push")["tip"], "a.txt", 5) == "a.txt line 5"


@pytest.mark.parametrize("change", ["patch", "override"])
def test_a_skip_is_asked_about_again_once_the_fork_rewrites_its_patch_or_forces_a_pick(world, change):
    world.release("v1.1.0")
    world.sync("--push")
    change_result(world, "first")
    if change == "patch":
        world.maintainer.write({"b.txt": "more\n"})
        world.maintainer.git("commit", "--all", "--amend", "--no-edit")
        world.maintainer.git("push", "--force")
    else:
        override = f'[[rebase.override]]\nsubject = "{CARRY}first"\naction = "pick"\nreason = "Needed"\n'
        world.configure('tags = "v1.*"', override)
    assert world.sync("--push", code=1)["status"] == "editing"


def test_a_step_runs_again_for_another_tag_with_the_same_files(world):
    world.configure('tags = "v1.*"', '[[rebase.regenerate]]\nname = "pin"\nrun = "echo $KFORK_ONTO >pin"\n')
    world.release("v1.1.0")
    world.sync("--push")
    world.upstream.commit("nothing")
    world.upstream.git("tag", "v1.1.1")
    assert world.origin.show(world.sync("--push")["tip"], "pin") == "v1.1.1\n"


def test_a_clone_with_old_settings_does_not_rebase_the_newer_branch(world):
    clone = world.job()
    world.release("v1.1.0")
    world.configure('tags = "v1.0.*"')
    assert world.refusal("--push", clone=clone) == "sync-settings-out-of-date"


@pytest.mark.parametrize("is_fixup", [False, True])
def test_a_commit_made_at_a_conflict_does_not_outlive_the_forks_revert(world, is_fixup):
    maintainer = world.maintainer
    patch = maintainer.edit(f"{CARRY}mine", "c.txt", {20: "mine"})
    maintainer.git("push")
    world.release("v1.1.0", "c.txt", {20: "theirs"})
    world.sync("--push", code=1)
    work = Repo(rebase.take_over(maintainer.path).worktree)
    work.commit(f"{CARRY}mine", {"c.txt": maintainer.show("HEAD", "c.txt")})
    own = work.commit(f"fixup! {CARRY}mine" if is_fixup else f"{CARRY}risky", {"risky.txt": "x\n"})
    rebase.resume(maintainer.path)
    rebase.share(maintainer.path)
    world.sync("--push")
    assert "risky.txt" in world.origin.files(world.branch)
    if not is_fixup:
        maintainer.git("cherry-pick", own)
    maintainer.git("revert", patch if is_fixup else "HEAD")
    maintainer.git("push")
    world.sync("--push")
    assert "risky.txt" not in world.origin.files(world.branch)


def test_a_resolution_that_edits_another_file_is_asked_about_once_its_conflict_is_gone(world):
    maintainer = world.maintainer
    maintainer.edit(f"{CARRY}mine", "c.txt", {20: "mine"})
    maintainer.git("push")
    world.release("v1.1.0", "c.txt", {20: "theirs"})
    world.sync("--push", code=1)
    stop = rebase.take_over(maintainer.path)
    resolve(stop, "c.txt", maintainer.show("HEAD", "c.txt"))
    resolve(stop, "extra.txt", "a check\n")
    rebase.resume(maintainer.path)
    rebase.share(maintainer.path)
    world.sync("--push")
    world.release("v1.2.0", "c.txt", {20: "c.txt line 20"})
    assert world.sync("--push", code=1)["status"] == "editing"


def test_a_tag_that_upstream_does_not_list_is_not_the_old_base(repo):
    own = repo.commit("fix a CVE", {"x": "x"})
    repo.git("tag", "v1.0.1")
    repo.commit("tenants", {"y": "y"})
    repo.release()
    refs = {name: rebase.Ref(name, repo.id(name)) for name in ("fork", "v1.0.0", "v1.1.0")}
    ends = Ends(None, refs["fork"], refs["v1.1.0"], (refs["v1.1.0"], refs["v1.0.0"]))
    with Repository(repo.path) as git:
        assert make_plan(git, ends, RebaseSettings()).patches[0].commit == own
