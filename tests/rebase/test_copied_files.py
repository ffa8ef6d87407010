"""Git pairs files by their content at the two ends of a history, and so may take a copy for the file itself."""

import pytest

from kfork import rebase, release
from kfork.core import KforkError
from support.repos import Repo, numbered

TEXT = numbered("setting")
FIXED = TEXT.replace("line 5\n", "line 5, fixed\n")
OTHER = numbered("something wholly different").upper()
GROWN = TEXT + "one more\nand another\n"


def differences(result):
    return [(found.path, found.kind, *found.lines) for found in result.proof.differences]


def reorganise(repo, successor=GROWN):
    repo.commit("rename", {"v1/types.txt": None, "v1/widget.txt": TEXT})
    repo.commit("copy", {"v2/gadget.txt": TEXT})
    repo.commit("go on", {"v1/widget.txt": successor})


def fix(repo):
    return repo.commit("UPSTREAM: <carry>: fix", {"v1/types.txt": FIXED})


LOST = ("v1/widget.txt", "misplaced", " (only in v2/gadget.txt)")


def test_a_patch_that_goes_into_upstreams_copy_stops_the_run_and_fails_the_audit(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        reorganise(repo)
    fix(repo)
    (found,) = differences(repo.apply())
    assert (found[:3], {*found[3:]}) == (LOST, {"+setting line 5", "-setting line 5, fixed"})
    with repo.on("by-git", "fork"):
        repo.git("rebase", "v1.1.0")
    assert "hunk-lost" in [one.rule for one in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..by-git").findings]


@pytest.mark.parametrize("is_one_commit", [True, False])
def test_a_patch_that_fits_two_successors_of_its_file_stops_the_run(repo, is_one_commit):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        repo.write({"v1/widget.txt": GROWN, "v2/gadget.txt": TEXT})
        if not is_one_commit:
            repo.commit("copy")
        repo.commit("remove", {"v1/types.txt": None})
    fix(repo)
    assert [found[:3] for found in differences(repo.apply())] == [LOST]


def test_a_copy_that_upstream_makes_of_the_renamed_file_is_a_new_file(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        repo.commit("rename", {"v1/types.txt": None, "v1/widget.txt": TEXT})
        repo.commit("copy", {"v2/gadget.txt": GROWN})
    fix(repo)
    assert repo.apply().status == "finished"


def test_a_new_order_that_goes_into_upstreams_copy_stops_the_run(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        reorganise(repo)
    repo.edit("UPSTREAM: <carry>: swap", "v1/types.txt", {5: "setting line 6", 6: "setting line 5"})
    assert [found[:3] for found in differences(repo.apply())] == [LOST]


def test_a_file_that_is_split_takes_the_change_into_the_part_that_has_its_lines(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        reorganise(repo, successor="setting line 30\n")
    fix(repo)
    assert repo.apply().status == "finished"
    assert repo.show("new", "v2/gadget.txt") == FIXED


def test_a_backport_that_goes_into_the_branchs_copy_stops(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.on("release-1", "v1.0.0"):
        reorganise(repo)
    (made,) = release.backport(repo.path, [fix(repo)], to=["release-1"])
    assert (made.outcome, made.conflicts) == ("conflict", ("v1/widget.txt",))


@pytest.mark.parametrize(("own", "state"), [(GROWN, "missing"), (FIXED + "one more\nand another\n", "done")])
def test_a_look_alike_that_has_a_fix_does_not_make_it_present(repo, own, state):
    repo.share({"manager/values.txt": TEXT, "webhook/values.txt": FIXED})
    with repo.on("release-1", "v1.0.0"):
        repo.commit("go on", {"manager/values.txt": own})
    repo.commit("remove", {"webhook/values.txt": None})
    repo.commit("rename", {"manager/values.txt": None, "controller/values.txt": TEXT})
    repo.configure(f'[[release.backport]]\ncommit = "{repo.commit("fix", {"controller/values.txt": FIXED})}"\n')
    assert [item.state for item in release.status(repo.path, branch="release-1").items] == [state]


@pytest.mark.parametrize("is_split", [False, True])
def test_a_patch_that_goes_into_a_copy_at_the_old_path_stops_the_run(repo, is_split):
    lines = TEXT.splitlines(keepends=True)
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        repo.commit("move", {"v1/types.txt": "".join(lines[:9]), "v1/widget.txt": "".join(lines[9 * is_split :])})
    fix(repo)
    expected = [] if is_split else [("v1/widget.txt", "misplaced", " (only in v1/types.txt)")]
    assert [found[:3] for found in differences(repo.apply())] == expected


def move_and_rewrite(repo, text=OTHER):
    repo.commit("move", {"v1/types.txt": None, "api/v1/types.txt": TEXT})
    repo.commit("rewrite", {"api/v1/types.txt": text})


@pytest.mark.parametrize(
    ("path", "text", "by_upstream"),
    [("v1/sub/new.txt", TEXT, True), ("v1/sub/new.txt", TEXT, False), ("v1/new.txt", OTHER, True)],
    ids=["subfolder", "upstreams-subfolder", "rewritten"],
)
def test_a_new_file_may_not_stay_behind_in_a_folder_that_has_moved(repo, path, text, by_upstream):
    repo.share({"v1/types.txt": TEXT})
    sides = [lambda: move_and_rewrite(repo, text), lambda: repo.commit("add", {path: "new\n"})]
    with repo.upstream():
        sides.pop(not by_upstream)()
    sides.pop()()
    stopped = repo.apply()
    assert [found[:2] for found in differences(stopped)] == [(path, "misplaced")]
    Repo(stopped.worktree).commit("Take it along", {path: None, f"api/{path}": "new\n"})
    assert rebase.resume(repo.path).status == "finished"


def test_a_new_file_may_stay_in_a_folder_that_upstream_has_deleted(repo):
    repo.diverge({"v1/types.txt": TEXT}, {"v1/types.txt": None}, {"v1/new.txt": "new\n"})
    assert repo.apply().status == "finished"


def test_a_backport_may_not_add_a_file_to_a_folder_that_the_target_has_elsewhere(repo):
    repo.share({"v1/types.txt": TEXT})
    move_and_rewrite(repo)
    (made,) = release.backport(repo.path, [repo.commit("add", {"api/v1/new.txt": "new\n"})], to=["upstream"])
    assert (made.outcome, made.conflicts) == ("conflict", ("api/v1/new.txt",))


def test_a_deleted_file_is_followed_through_a_rename_and_a_rewrite(repo):
    repo.share({"v1/types.txt": TEXT})
    with repo.upstream():
        move_and_rewrite(repo)
    deletion = repo.commit("delete", {"v1/types.txt": None})
    assert [found[:2] for found in differences(repo.apply())] == [("api/v1/types.txt", "revived")]
    repo.configure(f'[[release.backport]]\ncommit = "{deletion}"\n')
    assert [item.state for item in release.status(repo.path, branch="upstream").items] == ["missing"]


def chart(folder, *names):
    return {f"{folder}/{name}.yaml": numbered(name) for name in names}


def without(files):
    return dict.fromkeys(files)


OLD = chart("old", *"abcd")
MOVES = {
    "with a stub": [without(OLD) | chart("new", *"abcd") | {"old/stub.yaml": "moved\n"}],
    "pruned first": [without(chart("old", "c", "d")), without(chart("old", "a", "b")) | chart("new", "a", "b")],
    "copied first": [chart("new", *"abcd"), without(OLD)],
}


@pytest.mark.parametrize("move", MOVES)
def test_a_folder_has_moved_whatever_else_became_of_its_files(repo, move):
    repo.share(OLD)
    with repo.upstream():
        for files in MOVES[move]:
            repo.commit("move", files)
    repo.commit("add", {"old/sub/own.yaml": "own\n"})
    assert repo.apply().proof.unexplained == ["old/sub/own.yaml"]


@pytest.mark.parametrize(
    ("old", "new", "own"),
    [
        (".github/TEMPLATE.md", ".github/TEMPLATE/bug.md", ".github/CODEOWNERS"),
        ("cmd/manager/main.txt", "main.txt", "cmd/tests/main.txt"),
        ("api/types.txt", "api/v1/types.txt", "api/OWNERS"),
    ],
)
def test_the_move_of_a_folders_only_file_need_not_be_that_of_the_folder(repo, old, new, own):
    repo.diverge({old: TEXT}, {old: None, new: TEXT}, {own: "own\n"})
    assert (repo.apply().status, repo.show("new", own)) == ("finished", "own\n")


def test_a_file_goes_with_a_folder_whose_old_path_is_now_a_link(repo):
    repo.share(OLD)
    with repo.upstream():
        repo.git("mv", "old", "new")
        (repo.path / "old").symlink_to("new")
        repo.commit("move")
    repo.commit("add", {"old/own.yaml": "own\n"})
    assert (repo.apply(to="result").status, repo.show("result", "new/own.yaml")) == ("finished", "own\n")


def test_a_patch_file_that_goes_into_a_copy_at_the_old_path_is_refused(repo, tmp_path):
    remnant = TEXT[: TEXT.index("setting line 10")]
    repo.diverge({"types.txt": TEXT}, {"types.txt": remnant, "widget.txt": TEXT}, {"types.txt": FIXED})
    Repo(tmp_path / "folder").write({"1.patch": repo.raw("diff", "v1.0.0")})
    with pytest.raises(KforkError, match="misplaced"):
        rebase.apply_patches(repo.path, tmp_path / "folder", onto="v1.1.0", to="new")
