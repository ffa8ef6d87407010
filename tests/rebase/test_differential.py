"""On random forks, a rebase that needs no person gives the right tree, which is git's too where git has one.

`KFORK_TEST_SEEDS=2000 make test ARGS="-k test_differential"` draws more of them.
"""

import os

import pytest

from kfork import rebase
from support.histories import History, write_proxy

# Read on import, since the tests run in a sealed environment.
SEEDS = range(int(os.environ.get("KFORK_TEST_SEEDS", "40")))
# Draws that every run includes. In most, the fork renames a file before it picks a fix that upstream then reworks.
# As patch files, a drop conflicts with a parallel carry in 598 and 1072, and in 496 and 973 only the branch stops.
# In 77, 173 and 784, a patch undoes a backport, or deletes a common line, and no deletion is lost.
RARE, RARE_AS_FILES, RARE_VENDORING = (77, 173, 682, 784, 953, 1324), (496, 598, 973, 1072, 1195), (500,)


def check(history, record_property, result=None):
    result = result or history.repo.apply(old_base="v1.0.0", branch="fork")
    record_property("status", result.status)
    if result.status == "conflict":
        return
    files, right = history.files(result.tip), history.right_trees()
    if result.status == "unproven":
        assert files not in right, f"a false alarm: {result.proof}"
        return
    assert result.status == "finished"
    assert right, "only a person can choose"
    assert files == (files if files in right else right[0])
    merged = history.repo.git("merge-tree", "--no-messages", "v1.1.0", "fork", check=False).split("\n")
    if len(merged) == 1 and not history.has_drop_tags:
        assert history.repo.id("new^{tree}") == merged[0]


@pytest.mark.parametrize("seed", sorted({*(seed for seed in SEEDS if seed % 5), *RARE}))
def test_a_random_fork(tmp_path, record_property, seed):
    check(History(tmp_path / "repo", seed), record_property)


@pytest.mark.parametrize("seed", sorted({*SEEDS[1::3], *RARE_AS_FILES}))
def test_a_random_fork_as_patch_files(tmp_path, record_property, seed):
    history, folder = History(tmp_path / "repo", seed), tmp_path / "patches"
    exported = rebase.export_patches(history.repo.path, folder, old_base="v1.0.0", branch="fork")
    assert "export-left-to-a-drop" not in [note.code for note in exported.notes]
    check(history, record_property, rebase.apply_patches(history.repo.path, folder, onto="v1.1.0", to="new"))


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    write_proxy(folder / "proxy")
    return folder


@pytest.mark.parametrize("seed", sorted({*SEEDS[::5], *RARE_VENDORING}))
def test_a_random_fork_that_vendors(tmp_path, go, modules, monkeypatch, record_property, seed):
    monkeypatch.setenv("GOPROXY", (modules / "proxy").as_uri())
    monkeypatch.setenv("GOMODCACHE", str(modules / "cache"))
    monkeypatch.setenv("GOSUMDB", "off")
    check(History(tmp_path / "repo", seed, vendoring=True), record_property)
