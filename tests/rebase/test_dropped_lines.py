"""A drop takes away its own lines and no others. Each case runs once more with the planner's part turned off."""

import pytest

from kfork import rebase
from kfork.rebase.engine import replay
from kfork.rebase.patchfiles import linearize
from kfork.rebase.series import find
from support.repos import fates

DROP = "UPSTREAM: <drop>: hacks"


def added(repo, onto="v1.1.0"):
    diff = repo.git("diff", "-U0", "--find-renames", onto, "new").splitlines()
    return [line for line in diff if line.startswith("+") and not line.startswith("+++")]


def unexplained(result):
    assert result.status == "unproven"
    return {line for difference in result.proof.differences for line in difference.lines}


def late_carry(repo, *, more):
    """A carry lands while a rebase is in review, and a drop of that rebase has its line."""
    first = repo.edit("CARRY: first", "a.txt", {3: "first"})
    repo.release()
    with repo.on("next", "v1.1.0"):
        repo.git("cherry-pick", first)
        repo.edit(DROP, "a.txt", {10: "needed", 15: "hack"})
    late = repo.edit("CARRY: late", "a.txt", {10: "needed"})
    if more:
        repo.edit("CARRY: more", "a.txt", {25: "more"})
    repo.git("switch", "next")
    repo.merge("fork", "Merge the old branch")
    repo.release("v1.2.0")
    return late


@pytest.mark.parametrize("more", [True, False])
def test_a_late_carry_outlives_the_drop_that_has_its_line(repo, more):
    late = late_carry(repo, more=more)
    result = repo.apply("v1.2.0")
    assert (result.status, fates(result)[late]) == ("finished", "clean")
    assert added(repo, "v1.2.0") == ["+first", "+needed", *["+more"] * more]


@pytest.mark.parametrize("more", [True, False])
def test_the_proof_misses_a_late_carry(repo, monkeypatch, more):
    late = late_carry(repo, more=more)
    monkeypatch.setattr(find, "find_held_by_drops", lambda *_: {})
    result = repo.apply("v1.2.0")
    assert unexplained(result) == {"-needed", "+a.txt line 10"}
    assert late in result.proof.differences[0].commits


@pytest.mark.parametrize("change", ["needed", None], ids=["edit", "deletion"])
@pytest.mark.parametrize("renamed", [False, True])
def test_the_proof_misses_a_carry_that_repeats_a_drop(repo, monkeypatch, change, renamed):
    with repo.on("pr", "fork"):
        repo.edit("CARRY: needed", "a.txt", {3: change})
    repo.edit(DROP, "a.txt", {3: change, 20: "hack"})
    repo.merge("pr", "Merge pr")
    if renamed:
        repo.git("mv", "a.txt", "moved.txt")
        repo.commit("CARRY: rename")
    repo.release()
    monkeypatch.setattr(find, "find_repeated", lambda *_: {})
    monkeypatch.setattr(find, "find_held_by_drops", lambda *_: {})
    assert unexplained(repo.apply()) == {"+a.txt line 3", *["-needed"] * bool(change)}


@pytest.mark.parametrize("strategy", ["ort", "ours"])
def test_a_carry_that_a_rebase_retagged_goes(repo, strategy):
    repo.edit("UPSTREAM: <carry>: hacks", "a.txt", {3: "hack"})
    repo.release()
    repo.git("switch", "--create", "next", "v1.1.0")
    repo.edit(DROP, "a.txt", {3: "hack"})
    repo.merge("fork", "Merge the old branch", f"--strategy={strategy}")
    repo.release("v1.2.0")
    assert (repo.apply("v1.2.0").status, added(repo, "v1.2.0")) == ("finished", [])


def test_the_same_line_in_another_place_is_not_shared(repo):
    with repo.on("pr", "fork"):
        repo.edit("CARRY: own", "a.txt", {3: "return err"})
    repo.edit(DROP, "a.txt", {20: "return err"})
    repo.merge("pr", "Merge pr")
    repo.release()
    assert (repo.apply().status, added(repo)) == ("finished", ["+return err"])


def rename_after_a_drop(repo, when):
    """A drop and a carry change lines that touch, and their file is renamed."""
    with repo.on("pr", "fork"):
        repo.edit("CARRY: real", "a.txt", {4: "real"})
    merged = repo.edited("a.txt", {3: "hack", 4: "real"})
    repo.edit(DROP, "a.txt", {3: "hack"})
    repo.git("merge", "pr", check=False)
    repo.commit("Merge pr", {"a.txt": None, "b2.txt": merged} if when == "in the merge" else {"a.txt": merged})
    if when == "later":
        repo.git("mv", "a.txt", "b2.txt")
        repo.commit("CARRY: rename")
    repo.release()


@pytest.mark.parametrize("when", ["in the merge", "later"])
def test_a_dropped_line_does_not_return_in_a_renamed_file(repo, when):
    rename_after_a_drop(repo, when)
    result = repo.apply()
    assert (result.status, added(repo), "b2.txt" in repo.files("new")) == ("finished", ["+real"], True)
    assert (result.proof.overwritten, result.proof.reworked) == ((), ())


@pytest.mark.parametrize("when", ["in the merge", "later", "never"])
def test_the_proof_finds_a_dropped_line(repo, monkeypatch, when):
    rename_after_a_drop(repo, when)
    monkeypatch.setattr(replay, "without_dropped", lambda _repo, commit, _dropped: commit)
    assert "+hack" in unexplained(repo.apply())


def test_the_proof_finds_a_dropped_line_that_a_merge_moved_to_another_file(repo):
    with repo.on("pr", "fork"):
        repo.commit("CARRY: own", {"own": "own\n"})
    repo.edit(DROP, "a.txt", {3: "a.txt line 3\nhack"})
    repo.merge("pr", "Merge pr", "--no-commit")
    repo.commit("Merge pr", {"a.txt": repo.edited("a.txt", {4: None}), "b.txt": repo.edited("b.txt", {9: "hack"})})
    repo.release()
    assert unexplained(repo.apply()) == {"+hack"}


def export_beside_a_drop(repo, folder):
    with repo.on("pr", "fork"):
        repo.commit("CARRY: groundwork", {"own": "own\n"})
        repo.commit("CARRY: needed", {"a.txt": repo.edited("a.txt", {3: "needed"}), "own": "more\n"})
    repo.edit(DROP, "a.txt", {3: "needed", 20: "hack"})
    repo.merge("pr", "Merge pr")
    repo.release()
    return rebase.export_patches(repo.path, folder, old_base="v1.0.0")


def test_an_exported_carry_keeps_the_hunk_that_it_shares_with_a_drop(repo, tmp_path):
    assert not export_beside_a_drop(repo, tmp_path / "patches").notes
    result = rebase.apply_patches(repo.path, tmp_path / "patches", onto="v1.1.0", to="new")
    assert (result.status, added(repo)) == ("finished", ["+needed", "+more"])


def test_an_export_names_a_shared_line_that_only_the_drop_has(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(linearize, "carries_first", lambda _repo, _base, _branch, commits, _test: commits)
    (note,) = export_beside_a_drop(repo, tmp_path / "patches").notes
    assert "needed" in str(note)
    assert "in a.txt" in str(note)


@pytest.mark.parametrize("cites", [["-x"], []])
@pytest.mark.parametrize("later", ["a.txt line 3", "better"], ids=["reverted", "reworked"])
def test_a_pick_that_the_fork_has_since_merged_follows_upstream(repo, cites, later):
    with repo.on("upstream"):
        fix = repo.edit("fix", "a.txt", {3: "fix"})
    repo.edit("CARRY: own", "b.txt", {3: "own"})
    repo.git("cherry-pick", *cites, fix)
    pick = repo.id()
    repo.merge("upstream", "Merge upstream")
    with repo.upstream():
        repo.edit("think again", "a.txt", {3: later})
    result = repo.apply()
    assert (result.status, fates(result)[pick], added(repo)) == ("finished", "upstream", ["+own"])


VENDORED = "vendor/example.com/lib/lib.go"
KINDS_OF_DROP = ["vendor", "fixup", "subject", "commit"]


def shared_file(repo, kind):
    """Return the file in which a carry and a drop of some kind meet. A vendored one becomes part of v1.0.0."""
    if kind != "vendor":
        return "a.txt"
    repo.commit("Vendor", {VENDORED: repo.edited("a.txt", {1: "package lib"})})
    repo.git("tag", "--force", "v1.0.0")
    repo.git("branch", "--force", "upstream")
    return VENDORED


def drop_with_needed_line(repo, kind, path):
    """Commit a hack and a needed line as patches that are to be dropped, and return the settings which that takes."""
    if kind == "fixup":
        repo.edit(DROP, "b.txt", {15: "hack"})
        repo.edit(f"fixup! {DROP}", path, {10: "needed"})
        return ""
    files = {path: repo.edited(path, {10: "needed"}), "b.txt": repo.edited("b.txt", {15: "hack"})}
    commit = repo.commit(DROP if kind == "vendor" else "CARRY: hacks", files)
    name = commit if kind == "commit" else "CARRY: hacks"
    return "" if kind == "vendor" else f'[[rebase.override]]\n{kind} = "{name}"\naction = "drop"\nreason = "old"\n'


@pytest.mark.parametrize("kind", KINDS_OF_DROP)
def test_a_late_carry_outlives_any_kind_of_drop(repo, kind):
    path = shared_file(repo, kind)
    first = repo.edit("CARRY: first", "a.txt", {3: "first"})
    repo.release()
    with repo.on("next", "v1.1.0"):
        repo.git("cherry-pick", first)
        settings = drop_with_needed_line(repo, kind, path)
    repo.edit("CARRY: late", path, {10: "needed"})
    repo.edit("CARRY: more", "a.txt", {25: "more"})
    repo.git("switch", "next")
    repo.merge("fork", "Merge the old branch")
    repo.release("v1.2.0")
    repo.configure(settings)
    result = repo.apply("v1.2.0")
    assert (result.status, sorted(added(repo, "v1.2.0"))) == ("finished", ["+first", "+more", "+needed"])
    assert not any(patch.notes for patch in result.patches if patch.action == "drop")


def export_beside(repo, kind, folder):
    path = shared_file(repo, kind)
    with repo.on("pr", "fork"):
        repo.commit("CARRY: needed", {path: repo.edited(path, {10: "needed"}), "own": "own\n"})
    settings = drop_with_needed_line(repo, kind, path)
    repo.merge("pr", "Merge pr")
    repo.release()
    repo.configure(settings)
    return " ".join(map(str, rebase.export_patches(repo.path, folder, old_base="v1.0.0").notes))


@pytest.mark.parametrize("kind", KINDS_OF_DROP)
def test_an_exported_carry_outlives_any_kind_of_drop(repo, tmp_path, kind):
    notes = export_beside(repo, kind, tmp_path / "patches")
    result = rebase.apply_patches(repo.path, tmp_path / "patches", onto="v1.1.0", to="new")
    assert (notes, result.status, sorted(added(repo))) == ("", "finished", ["+needed", "+own"])


def test_the_rehearsal_of_an_export_names_a_file_that_loses_a_line(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(linearize, "carries_first", lambda _repo, _base, _branch, commits, _test: commits)
    assert f"differ in {VENDORED}" in export_beside(repo, "vendor", tmp_path / "patches")
    assert "-needed" in unexplained(rebase.apply_patches(repo.path, tmp_path / "patches", onto="v1.1.0", to="new"))


@pytest.mark.parametrize("change", ["needed", None], ids=["edit", "deletion"])
def test_the_proof_misses_a_vendored_line_that_a_carry_shares_with_a_drop(repo, monkeypatch, change):
    path = shared_file(repo, "vendor")
    with repo.on("pr", "fork"):
        repo.edit("CARRY: needed", path, {3: change})
    repo.edit(DROP, path, {3: change, 20: "hack"})
    repo.merge("pr", "Merge pr")
    repo.release()
    assert repo.apply(to="right").status == "finished"
    monkeypatch.setattr(find, "find_repeated", lambda *_: {})
    monkeypatch.setattr(find, "find_held_by_drops", lambda *_: {})
    assert unexplained(repo.apply()) == {"+a.txt line 3", *["-needed"] * bool(change)}


@pytest.mark.parametrize("merged", ["hack\nreal", "real\nhack"])
@pytest.mark.parametrize("exported", [False, True])
def test_a_merge_that_kept_both_versions_of_a_line_leaves_the_carrys(repo, tmp_path, merged, exported):
    with repo.on("pr", "fork"):
        repo.edit("CARRY: real", "a.txt", {3: "real"})
    both, wanted = (repo.edited("a.txt", {3: line}) for line in (merged, "real"))
    repo.edit(DROP, "a.txt", {3: "hack"})
    repo.git("merge", "pr", check=False)
    repo.commit("Merge pr", {"a.txt": both})
    repo.release()
    if exported:
        rebase.export_patches(repo.path, tmp_path / "patches", old_base="v1.0.0")
        result = rebase.apply_patches(repo.path, tmp_path / "patches", onto="v1.1.0", to="new")
    else:
        result = repo.apply()
    assert (result.status, repo.git("show", "new:a.txt")) == ("finished", wanted.strip())
