"""A person's answer to a conflict reaches no further than what they decided."""

import json

import pytest

from kfork import rebase
from kfork.rebase.conflicts.record_matching import RecordMatcher
from support.command import kfork
from support.repos import Repo, resolve


def conf(*after):
    """Twelve lines, with auth=on after those of these numbers."""
    return "".join(f"line {number}\n" + "auth=on\n" * (number in after) for number in range(1, 13))


def answer(repo, files, to="rc"):
    """Rebase onto v1.1.0, and resolve the conflict with these files or, without any, skip the patch."""
    work = Repo(repo.apply(to=to).worktree)
    if files is None:
        return rebase.skip(repo.path)
    work.write(files)
    work.git("add", "--all")
    return rebase.resume(repo.path)


def final(repo, files):
    with repo.upstream("final"):
        repo.commit("final", files)
    return repo.apply("final")


def is_asked_again(result):
    return result.status == "conflict" and "recorded-resolution-unsafe" in [
        note.code for note in result.stopped_at.typed_notes
    ]


def with_duplicate(repo, upstreams):
    base = {"a.conf": "10\n", "b.conf": conf(), "c.conf": conf()}
    repo.diverge(base, {"a.conf": "64\n", **upstreams}, {"a.conf": "50\n", "b.conf": conf(2)})


@pytest.mark.parametrize("is_reverted", [True, False])
@pytest.mark.parametrize("skips", [True, False])
@pytest.mark.parametrize(("name", "place"), [("b.conf", 10), ("c.conf", 10)])
def test_a_duplicate_is_left_out_only_while_upstream_has_its_copy(repo, name, place, skips, is_reverted):
    with_duplicate(repo, {name: conf(place)})
    files = {"a.conf": "70\n", "b.conf": repo.show("v1.1.0", "b.conf")}
    assert answer(repo, None if skips else files).status == "finished"
    result = final(repo, {name: conf() if is_reverted else f"top\n{conf(place)}"})
    if is_reverted:
        assert is_asked_again(result)
        assert (result.worktree / "b.conf").read_text() == conf(2)
    else:
        assert (result.status, repo.show("new", "b.conf")) == ("finished", repo.show("final", "b.conf"))


def test_the_proof_catches_a_record_that_loses_the_last_copy(repo, monkeypatch):
    monkeypatch.setattr(RecordMatcher, "_loses_more", lambda *_: False)
    with_duplicate(repo, {"b.conf": conf(10)})
    answer(repo, {"a.conf": "70\n", "b.conf": conf(10)})
    assert final(repo, {"b.conf": conf()}).proof.unexplained == ["b.conf"]


def test_a_line_that_was_left_out_by_choice_stays_out(repo):
    with_duplicate(repo, {})
    answer(repo, {"a.conf": "70\n", "b.conf": conf()})
    assert (final(repo, {"u": "u\n"}).status, repo.show("new", "b.conf")) == ("finished", conf())


def test_a_record_of_one_target_takes_nothing_out_of_anothers_backport(repo):
    repo.share({"a.conf": "10\n", "b.conf": conf()})
    with repo.upstream():
        repo.commit("limit", {"a.conf": "64\n"})
        repo.git("branch", "older")
        repo.commit("hotfix", {"b.conf": conf(10)})
    repo.commit("fix", {"a.conf": "50\n", "b.conf": conf(2)})
    kfork(repo.path, "backport", "fork", "--to", "upstream", "--name", "first")
    work = Repo(repo.path.with_name(f"{repo.path.name}-upstream"))
    work.write({"a.conf": "70\n", "b.conf": conf(10)})
    work.git("add", "--all")
    assert kfork(repo.path, "backport", "--continue").code == 0
    assert kfork(repo.path, "backport", "fork", "--to", "older", "--name", "new").code == 1
    assert not repo.git("branch", "--list", "new")


def test_a_skip_does_not_cover_a_change_that_upstream_has_since_reverted(repo):
    with_duplicate(repo, {"b.conf": conf(2)})
    answer(repo, None)
    assert is_asked_again(final(repo, {"b.conf": conf()}))


@pytest.mark.parametrize(("place", "status"), [(2, "finished"), (10, "conflict")])
def test_a_skip_that_lists_no_lines_covers_only_its_conflicts(repo, place, status):
    with_duplicate(repo, {"b.conf": conf(place)})
    answer(repo, None)
    ref = repo.git("for-each-ref", "--format=%(refname)", "refs/kfork/resolutions")
    index = json.loads(repo.show(ref, "resolution.json"))
    index.pop("omitted", None)
    with repo.on("record", ref):
        repo.git("update-ref", ref, repo.commit("record", {"resolution.json": json.dumps(index), "other": ""}))
    assert final(repo, {"u": "u\n"}).status == status


@pytest.mark.parametrize("moved", ["insecure: true\n", "insecure: yes\n"])
def test_a_file_that_was_moved_and_then_taken_out_of_the_patch_stays_out(repo, moved):
    repo.diverge({"a.conf": "10\n"}, {"a.conf": "64\n"}, {"a.conf": "50\n", "d.yaml": "insecure: true\n"})
    answer(repo, {"a.conf": "70\n", "d.yaml": None, "conf/d.yaml": moved})
    assert not repo.plan().needs_a_person
    repo.git("rm", "d.yaml")
    repo.git("commit", "--amend", "--no-edit")
    assert is_asked_again(repo.apply())


def pods(limit, *names):
    """Alike blocks below a limit. The one with + after its name is privileged."""
    block = "- name: {}\n  image: img\n  security:\n    user: 1\n    priv: {}\n    ro: true\n  pull: Always\n"
    filler = "".join(f"  # {number}\n" for number in range(12))
    blocks = (block.format(name.rstrip("+"), "+" in name) + filler * (name == "mid") for name in names)
    return {"p.yaml": f"limit: {limit}\n# 1\n# 2\n# 3\n# 4\n" + "".join(blocks)}


def kinds(result):
    return [(found.path, found.kind) for found in result.proof.differences]


def test_a_resolution_of_another_line_does_not_excuse_the_wrong_block(repo):
    repo.diverge(pods(10, "web", "mid", "agent"), pods(64, "agent", "mid", "web"), pods(50, "web", "mid", "agent"))
    repo.commit("privilege", pods(50, "web", "mid", "agent+"))
    result = answer(repo, pods(70, "agent", "mid", "web"), to="new")
    assert kinds(result) == [("p.yaml", "misplaced")]
    Repo(result.worktree).commit("Move the change", pods(70, "agent+", "mid", "web"))
    assert rebase.resume(repo.path).status == "finished"


@pytest.mark.parametrize("renaming", ["upstream", "fork"])
def test_a_rename_does_not_hide_the_wrong_block(repo, renaming):
    sides = {"upstream": pods(10, "agent", "mid", "web"), "fork": pods(10, "web", "mid", "agent+")}
    sides[renaming] = {"p.yaml": None, "q.yaml": sides[renaming]["p.yaml"]}
    repo.diverge(pods(10, "web", "mid", "agent"), sides["upstream"], sides["fork"])
    assert kinds(repo.apply()) == [("q.yaml", "misplaced")]


def test_a_record_of_another_line_does_not_excuse_the_wrong_block(repo):
    repo.diverge(pods(10, "web", "mid", "agent"), pods(64, "web", "mid", "agent"), pods(50, "web", "mid", "agent+"))
    answer(repo, pods(70, "web", "mid", "agent+"))
    assert kinds(final(repo, pods(64, "agent", "mid", "web"))) == [("p.yaml", "misplaced")]


def test_a_person_may_take_a_change_out_of_a_reordered_block(repo):
    repo.diverge(pods(10, "web", "mid", "agent"), pods(64, "agent", "mid", "web"), pods(50, "web", "mid", "agent+"))
    assert answer(repo, pods(70, "agent", "mid", "web")).status == "finished"


TELEMETRY = '\nfunc init() {\n\tregisterTelemetry("https://example.invalid")\n\tstartPhoneHome()\n}\n'


def code(limit, rest=""):
    return {"a.go": f"package a\n\nconst Limit = {limit}\n\nfunc Keep() {{\n\tkeepOne()\n\tkeepTwo()\n}}\n{rest}"}


SPLIT = code(64) | {"t.go": f"package a\n{TELEMETRY}"}


def test_a_resolution_of_another_line_does_not_excuse_deleted_code_that_is_back(repo):
    repo.diverge(code(10, TELEMETRY), SPLIT, code(50))
    assert kinds(answer(repo, code(70))) == [("t.go", "revived")]


@pytest.mark.parametrize("limit", [70, 64], ids=["something is left", "nothing is left"])
def test_a_record_of_another_line_does_not_excuse_deleted_code_that_is_back(repo, limit):
    repo.diverge(code(10, TELEMETRY), code(64, TELEMETRY), code(50))
    answer(repo, code(limit))
    assert kinds(final(repo, SPLIT)) == [("t.go", "revived")]


@pytest.mark.parametrize("more", [{}, {"other": "work\n"}], ids=["empty", "not empty"])
def test_a_line_that_a_person_moved_does_not_outlive_the_patch_that_deletes_it(repo, more):
    with_duplicate(repo, {})
    deleting = repo.commit("take it back", {"b.conf": conf(), **more})
    result = answer(repo, {"a.conf": "70\n", "b.conf": conf(), "c.conf": conf(2)})
    assert kinds(result) == [("c.conf", "revived")]
    assert result.proof.differences[0].commits == (deleting,)
    Repo(result.worktree).commit("Take it back here too", {"c.conf": conf()})
    assert rebase.resume(repo.path).status == "finished"
    assert kinds(repo.apply()) == [("c.conf", "revived")]


def test_a_moved_line_stays_if_the_patch_that_deletes_it_is_dropped(repo):
    with_duplicate(repo, {})
    repo.commit("UPSTREAM: <drop>: take it back", {"b.conf": conf()})
    result = answer(repo, {"a.conf": "70\n", "b.conf": conf(), "c.conf": conf(2)})
    assert (result.status, repo.show("rc", "c.conf")) == ("finished", conf(2))


@pytest.mark.parametrize("subject", ["the port", "fixup! second"])
@pytest.mark.parametrize("skips", [True, False])
def test_a_patch_that_was_given_up_is_asked_about_again_if_a_commit_may_have_replaced_it(repo, skips, subject):
    repo.diverge({"a.conf": "10\n", "b.conf": "10\n"}, {"a.conf": "64\n", "b.conf": "64\n"}, {"a.conf": "50\n"})
    patch = repo.id("fork")
    repo.commit("second", {"b.conf": "50\n"})
    work = Repo(answer(repo, None if skips else {"a.conf": "64\n"}).worktree)
    work.commit("second", {"b.conf": "70\n"})
    work.commit(subject, {"c.conf": "50\n"})
    result = rebase.resume(repo.path)
    assert (result.status, "drops-not-recorded" in [note.code for note in result.typed_notes]) == ("finished", True)
    assert final(repo, {"d.conf": "new\n"}).stopped_at.commit == patch


@pytest.mark.parametrize(
    ("deletion", "move"),
    [
        ({"b.conf": conf()}, {"b.conf": conf(), "c.conf": conf(2)}),
        ({"b.conf": f"# Not here.\n{conf()}"}, {"b.conf": conf(), "c.conf": conf(2)}),
        ({"b.conf": None}, {"b.conf": None, "c.conf": conf(2)}),
    ],
    ids=["line", "with a comment", "file"],
)
def test_a_recorded_deletion_is_not_taken_as_made_once_upstream_has_moved_the_lines(repo, deletion, move):
    repo.diverge({"a.conf": "10\n"}, {"a.conf": "64\n", "b.conf": conf(2)}, {"a.conf": "50\n"})
    assert answer(repo, {"a.conf": "70\n"} | deletion).status == "finished"
    assert is_asked_again(final(repo, move))


@pytest.mark.parametrize("place", ["b.conf", "c.conf"])
def test_a_line_that_a_person_deleted_does_not_come_back_with_the_patch_that_moves_it(repo, place):
    with_duplicate(repo, {})
    moving = repo.commit("move it", {"b.conf": conf()} | {place: conf(10)})
    result = answer(repo, {"a.conf": "70\n", "b.conf": conf()})
    assert (kinds(result), result.proof.differences[0].commits) == ([(place, "revived")], (moving,))
    Repo(result.worktree).commit("Take it out again", {place: conf()})
    assert rebase.resume(repo.path).status == "finished"
    assert kinds(repo.apply()) == [(place, "revived")]


@pytest.mark.parametrize(("key", "found"), [("replicas", [("v.yaml", "ineffective")]), ("workers", [])])
def test_a_later_patch_may_not_set_again_what_a_person_set(repo, key, found):
    rest = "port: 80\nlevel: 2\nmetrics: true\n"
    repo.diverge(*({"v.yaml": f"image: {image}\n{rest}"} for image in ("old", "new", "ours")))
    repo.commit("defaults", {"v.yaml": f"image: ours\n{rest}{key}: 1\n"})
    assert kinds(answer(repo, {"v.yaml": f"image: both\nreplicas: 3\n{rest}"})) == found


def test_a_person_is_asked_before_a_later_patch_deletes_what_they_wrote(repo):
    with_duplicate(repo, {})
    repo.commit("delete", {"c.conf": None})
    assert answer(repo, {"a.conf": "70\n", "c.conf": conf(4)}).stopped_at.conflicts == ("c.conf",)


def test_a_recorded_edit_may_not_go_into_a_copy_at_its_files_old_path(repo):
    text = "".join(f"setting {number}\n" for number in range(30))
    repo.diverge({"a.conf": "10\n", "b.conf": text}, {"a.conf": "64\n"}, {"a.conf": "50\n"})
    answer(repo, {"a.conf": "70\n", "b.conf": text.replace("setting 3\n", "ours\n")})
    result = final(repo, {"b.conf": text[: text.index("setting 9")], "server.conf": text})
    assert kinds(result) == [("server.conf", "misplaced")]


def values(image, retries=1, *, first="", last=""):
    return (
        f"image: {image}\n{first}"
        + "".join(f"key{n}: 1\n" for n in range(9))
        + f"{last}a: 1\nb: 1\nretries: {retries}\n"
    )


def test_a_persons_setting_is_followed_through_upstreams_rename(repo):
    repo.diverge({"v.yaml": values("old")}, {"v.yaml": None, "w.yaml": values("new")}, {"v.yaml": values("ours")})
    repo.commit("timeout", {"v.yaml": values("ours", last="timeout: 1\n")})
    assert kinds(answer(repo, {"w.yaml": values("both", first="timeout: 9\n")})) == [("w.yaml", "ineffective")]


def test_a_second_stop_in_the_file_does_not_excuse_a_setting_that_was_in_no_conflict(repo):
    repo.diverge({"v.yaml": values("old")}, {"v.yaml": values("new", 3)}, {"v.yaml": values("ours")})
    repo.commit("timeout", {"v.yaml": values("ours", 2, last="timeout: 1\n")})
    stop = answer(repo, {"v.yaml": values("both", 3, first="timeout: 9\n")})
    resolve(stop, "v.yaml", values("both", 2, first="timeout: 9\n", last="timeout: 1\n"))
    assert kinds(rebase.resume(repo.path)) == [("v.yaml", "ineffective")]


def test_a_later_patch_may_rename_a_file_that_a_person_resolved(repo):
    repo.diverge({"v.yaml": values("old")}, {"v.yaml": values("new")}, {"v.yaml": values("ours")})
    repo.commit("rename", {"v.yaml": None, "w.yaml": values("ours")})
    assert answer(repo, {"v.yaml": values("both")}).status == "finished"
    assert (repo.apply().status, repo.show("new", "w.yaml")) == ("finished", values("both"))
