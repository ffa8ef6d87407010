"""--exec."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo


@pytest.mark.parametrize("guilty", [0, 3, 6])
def test_it_names_the_first_patch_that_breaks_and_a_fix_finishes(repo, guilty):
    for number in range(7):
        repo.commit(f"patch {number}", {"bug" if number == guilty else f"file{number}": "x"})
    repo.release()
    ran = kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", "--exec", "touch litter; test ! -e bug")
    stopped = rebase.status(repo.path)
    assert (ran.code, stopped.status, stopped.broken_by) == (1, "exec-failed", stopped.patches[guilty].new_commit)
    assert f"patch {guilty} (now" in ran.out
    Repo(stopped.worktree).commit("fix", {"bug": None})
    assert rebase.resume(repo.path).status == "finished"
    assert (repo.subjects()[-1], "litter" in repo.files("new"), stopped.worktree.exists()) == ("fix", False, False)


def test_a_patch_is_not_blamed_for_what_regeneration_mends(repo):
    repo.commit("needs regeneration", {"input": "x"})
    repo.commit("fine", {"other": "x"})
    repo.commit("guilty", {"bug": "x"})
    repo.release()
    repo.configure('[[rebase.regenerate]]\nname = "copy"\nrun = "cp input output"\n')
    stopped = repo.apply(command="test ! -e bug; test ! -e input || test -e output")
    assert stopped.broken_by == stopped.patches[2].new_commit


def test_a_command_that_fails_on_the_base_blames_no_patch_and_can_be_skipped(repo):
    repo.commit("patch", {"x": "x"})
    repo.release()
    assert "fails on v1.1.0 too" in kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", "--exec=false").out
    assert "`false` fails on the result." in rebase.skip(repo.path).notes
    assert repo.subjects() == ["patch"]


def test_each_of_several_commands_counts_and_the_report_leads_with_the_failure(repo):
    guilty = repo.commit("patch", {"bug": "x"})
    repo.release()
    kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", "--exec=test ! -e bug && true", "--exec=true")
    assert rebase.skip(repo.path).status == "finished"
    first = kfork(repo.path, "rebase", "report", "--format=json").json["attention"][0]
    assert (first["commit"], "fails on the result" in first["message"]) == (guilty, True)


def test_a_command_that_passes_is_not_called_a_build(repo):
    repo.commit("patch", {"x": "x"})
    repo.release()
    applied = kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", "--exec=true").out
    for text in (applied, kfork(repo.path, "rebase", "report").out):
        assert ("The commands of --exec pass" in text, "Built" in text) == (True, False)
    assert kfork(repo.path, "rebase", "report", "--format=json").json["built"] is True


def test_a_fix_that_is_folded_into_a_steps_commit_is_named_then_and_when_it_is_dropped(repo):
    repo.commit("patch", {"input": "x"})
    repo.release()
    repo.release("v1.2.0")
    repo.configure('[[rebase.regenerate]]\nname = "copy"\nrun = "cp input output"\n')
    work = Repo(repo.apply(command="grep -q mended b.txt").worktree)
    work.edit("fixup! UPSTREAM: <drop>: copy", "b.txt", {5: "mended"})
    assert any("which the next rebase drops" in note for note in rebase.resume(repo.path).notes)
    (lost,) = repo.apply("v1.2.0", "newer", branch="new").proof.overwritten
    assert (lost.path, lost.signed_lines) == ("b.txt", ("-mended", "+b.txt line 5"))
