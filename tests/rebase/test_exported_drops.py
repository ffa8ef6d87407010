"""Dropping patches from an exported folder gives what a rebase of its branch does, or stops."""

import json

import pytest

from kfork import rebase
from kfork.rebase.patchfiles import linearize
from support.command import kfork
from support.repos import Repo

DROP = "UPSTREAM: <drop>: hacks"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "patches"


@pytest.fixture
def own_side(monkeypatch):
    """Make the export give a dropped patch its own side of each conflict, as where no merge has a fitting one."""
    monkeypatch.setattr(linearize, "as_merged", lambda _repo, _commit, merge, _branch: merge)


def export(repo, folder):
    return rebase.export_patches(repo.path, folder, old_base="v1.0.0")


def apply(repo, folder, onto="v1.1.0", **options):
    return rebase.apply_patches(repo.path, folder, onto=onto, to="new", **options)


def override(commit, action="drop"):
    return f'[[rebase.override]]\ncommit = "{commit[:9]}"\naction = "{action}"\nreason = "we say so"\n'


def carry_beside(repo, subject=DROP, *, reverted):
    """A carry and a parallel patch change lines that touch, and their merge renames the file."""
    with repo.on("pr", "fork"):
        hacks = repo.edit(subject, "a.txt", {4: "hack"})
    merged = repo.edited("a.txt", {3: "carry", 4: "hack"})
    repo.edit("CARRY: for a while", "a.txt", {3: "carry"})
    repo.git("merge", "pr", check=False)
    repo.commit("Merge pr", {"a.txt": None, "moved.txt": merged})
    if reverted:
        repo.edit("Think again", "moved.txt", {3: "a.txt line 3", 20: "other"})
    repo.release()
    return hacks


def test_the_file_of_a_drop_does_not_undo_a_parallel_carry(repo, folder):
    carry_beside(repo, reverted=False)
    assert not export(repo, folder).manifest.unlike_a_rebase
    (patch,) = folder.glob("*hacks.patch")
    assert "-carry" not in patch.read_text()
    assert apply(repo, folder).status == "finished"
    assert [repo.line("new", "moved.txt", number) for number in (3, 4)] == ["carry", "a.txt line 4"]


def test_a_reverted_carry_stops_the_folder_where_it_stops_a_rebase(repo, folder):
    carry_beside(repo, reverted=True)
    export(repo, folder)
    assert apply(repo, folder).status == "conflict"


def test_what_the_export_knows_to_be_wrong_stops_apply_in_a_clone_without_the_branch(repo, folder, own_side, tmp_path):
    carry_beside(repo, reverted=True)
    assert "export-unlike-a-rebase" in [note.code for note in export(repo, folder).notes]
    repo.git("clone", "--no-local", "--single-branch", "--branch=upstream", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert apply(clone, folder, dry_run=True).needs_a_person
    done = kfork(clone.path, "patches", "apply", folder, "--onto=v1.1.0", "--to=new", "--format=json")
    (difference,) = json.loads(done.out)["proof"]["differences"]
    assert (done.code, difference["path"], difference["kind"]) == (1, "moved.txt", "export")
    assert "+carry" in difference["lines"]
    assert not clone.git("branch", "--list", "new")


@pytest.mark.parametrize("answer", ["mend", "accept"])
def test_only_a_fix_of_that_file_or_a_reason_gets_past_the_stop(repo, folder, own_side, answer):
    carry_beside(repo, reverted=True)
    export(repo, folder)
    worktree = Repo(apply(repo, folder).worktree)
    worktree.edit("Something else", "b.txt", {3: "else"})
    assert rebase.resume(repo.path).status == "unproven"
    if answer == "mend":
        worktree.edit("Take the carry out", "moved.txt", {3: "a.txt line 3"})
    result = rebase.resume(repo.path) if answer == "mend" else rebase.skip(repo.path, reason="fine")
    assert result.status == "finished"


def test_such_a_folder_still_comes_back_on_its_own_base(repo, folder, own_side):
    carry_beside(repo, reverted=True)
    export(repo, folder)
    assert (apply(repo, folder, "v1.0.0").status, repo.git("diff", "fork", "new")) == ("finished", "")


def test_a_drop_that_the_export_did_not_know_of_stops_where_patches_are_entangled(repo, folder):
    hacks = carry_beside(repo, "CARRY: hacks", reverted=True)
    export(repo, folder)
    assert not apply(repo, folder, dry_run=True).needs_a_person
    repo.configure(override(hacks))
    result = apply(repo, folder)
    assert (result.status, result.proof.unexplained) == ("unproven", ["moved.txt"])


def test_a_later_drop_stops_if_it_has_the_line_of_a_carry_that_was_not_exported(repo, folder):
    with repo.on("pr", "fork"):
        repo.edit("CARRY: needed", "a.txt", {3: "needed"})
    hacks = repo.edit("CARRY: hacks", "a.txt", {3: "needed", 20: "hack"})
    repo.merge("pr", "Merge pr")
    repo.release()
    export(repo, folder)
    repo.configure(override(hacks))
    assert apply(repo, folder).status == "unproven"
    rebase.abort(repo.path)
    export(repo, folder)
    assert (apply(repo, folder).status, repo.line("new", "a.txt", 3)) == ("finished", "needed")


@pytest.mark.parametrize("when", ["before", "after"])
def test_an_override_by_commit_applies_to_the_exported_patch(repo, folder, when):
    unwanted = repo.edit("CARRY: unwanted", "a.txt", {3: "unwanted"})
    wanted = repo.edit(DROP, "a.txt", {20: "wanted"})
    repo.release()
    if when == "after":
        export(repo, folder)
    repo.configure(override(unwanted) + override(wanted, "pick"))
    if when == "before":
        export(repo, folder)
    result = apply(repo, folder)
    assert (result.status, result.notes) == ("finished", ())
    assert [repo.line("new", "a.txt", number) for number in (3, 20)] == ["a.txt line 3", "wanted"]


def test_new_commit_ids_change_the_manifest_only_if_an_override_names_one(repo, folder):
    repo.edit("CARRY: unwanted", "a.txt", {3: "unwanted"})
    repo.release()
    first = export(repo, folder).manifest
    repo.git("commit", "--amend", "--no-edit")
    assert export(repo, folder).manifest == first
    repo.configure(override(repo.id()))
    assert export(repo, folder).manifest.patches[0].commit == repo.id()
