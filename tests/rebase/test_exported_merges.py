"""A folder that was exported from a branch with upstream's commits gives what a rebase of that branch does."""

import json

import pytest

from kfork import rebase
from support.repos import Repo

ON, OFF = {10: "on"}, {10: "a.txt line 10"}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "patches"


def enable(repo, how):
    """Make upstream's change and bring it into the fork."""
    if how != "fast-forward":
        repo.commit("UPSTREAM: <carry>: own", {"own": "own\n"})
    with repo.on("upstream"):
        if how == "made in a merge":
            with repo.on("pr", "upstream"):
                repo.commit("prepare", {"pr": "pr\n"})
            repo.git("merge", "--no-ff", "--no-commit", "pr")
        repo.edit("enable the gate (#12)", "a.txt", ON)
    if how == "picked first":
        repo.edit("UPSTREAM: 12: enable the gate", "a.txt", ON)
    repo.git("merge", *(["--strategy=ours"] if how == "discarded" else []), "--message", "Merge upstream", "upstream")
    repo.commit("UPSTREAM: <carry>: more", {"more": "more\n"})


def apply_in_a_clone(repo, folder):
    """Export the fork, and apply it where only upstream is known. The result must be that of a rebase."""
    rebase.export_patches(repo.path, folder, old_base="v1.0.0")
    clone = Repo(folder.parent / "clone")
    repo.git("clone", "--no-local", "--single-branch", "--branch", "upstream", ".", str(clone.path))
    assert rebase.apply_patches(clone.path, folder, onto="v1.1.0", to="new").status == "finished"
    assert repo.apply(old_base="v1.0.0").status == "finished"
    assert clone.id("new^{tree}") == repo.id("new^{tree}")
    return clone.line("new", "a.txt", 10)


@pytest.mark.parametrize("how", ["merge", "fast-forward", "made in a merge", "picked first"])
def test_upstreams_revert_stands(repo, folder, how):
    enable(repo, how)
    with repo.upstream():
        repo.edit("disable the gate", "a.txt", OFF)
    assert apply_in_a_clone(repo, folder) == OFF[10]


@pytest.mark.parametrize("how", ["merge", "fast-forward", "made in a merge", "picked first", "discarded"])
def test_the_forks_revert_stands(repo, folder, how):
    enable(repo, how)
    if how != "discarded":
        repo.edit("UPSTREAM: revert: 12: it breaks us", "a.txt", OFF)
    repo.release()
    assert apply_in_a_clone(repo, folder) == OFF[10]


def test_an_edit_of_the_file_of_upstreams_commit_is_carried(repo, folder):
    enable(repo, "merge")
    repo.release()
    rebase.export_patches(repo.path, folder, old_base="v1.0.0")
    (patch,) = folder.glob("*enable*")
    patch.write_text(patch.read_text().replace("+on\n", "+edited\n"))
    assert rebase.apply_patches(repo.path, folder, onto="v1.1.0", to="new").status == "finished"
    assert repo.line("new", "a.txt", 10) == "edited"


def test_a_merge_that_brings_no_patch_does_not_rewrite_the_manifest(repo):
    enable(repo, "merge")
    with repo.on("export", "fork"):
        rebase.export_patches(repo.path, repo.path / "patches", old_base="v1.0.0")
        repo.commit("Export")
    repo.merge("export", "Merge the export")
    rebase.export_patches(repo.path, repo.path / "patches", old_base="v1.0.0")
    assert len(json.loads(repo.show("fork", "patches/kfork-patches.json"))["merges"]) == 1
    assert not repo.git("status", "--porcelain")
