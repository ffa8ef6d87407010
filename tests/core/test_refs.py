"""Ref transactions."""

import pytest

from kfork.core.git import GitError, RefUpdate, Repository


def test_refs_are_created_moved_and_deleted_together(repo):
    old, new = repo.id(), repo.commit("second")
    for name in ("moved", "deleted"):
        repo.git("update-ref", f"refs/mine/{name}", old)
    repo.git("update-ref", "refs/mine-too", old)
    updates = [("refs/heads/made", None, new), ("refs/mine/moved", old, new), ("refs/mine/deleted", old, None)]
    with Repository(repo.path) as opened:
        opened.refs.update([RefUpdate(*update) for update in updates], "the reason")
        assert opened.refs.below("refs/mine") == {"moved": new}
    assert repo.git("reflog", "--format=%H %gs", "made") == f"{new} the reason"


@pytest.mark.parametrize("change", ["create", "move", "delete"])
def test_nothing_changes_if_one_ref_is_not_where_it_was_expected(repo, change):
    old, new = repo.id(), repo.commit("second")
    expected, wanted = {"create": (None, old), "move": (old, repo.id("HEAD^{tree}")), "delete": (old, None)}[change]
    repo.git("update-ref", "refs/mine/taken", new)
    before = repo.git("for-each-ref")
    updates = [RefUpdate("refs/heads/made", None, new), RefUpdate("refs/mine/taken", expected, wanted)]
    with Repository(repo.path) as opened, pytest.raises(GitError):
        opened.refs.update(updates, "the reason")
    assert repo.git("for-each-ref") == before
