"""What a person commits in the worktree while a check is interrupted is kept, where that is safe."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo

PATCHES = ["one", "two"]


@pytest.fixture
def repo(repo):
    for name in PATCHES:
        repo.commit(name, {name: "x"})
    repo.release()
    return repo


def interrupted(repo, script):
    """Run a rebase whose command may call `stop` to kill kfork. It passes once there is a fix. Return the worktree."""
    marker = repo.path.with_name("stopped")
    stop = f"stop() {{ test -e {marker} || {{ touch {marker}; kill -9 $PPID; }}; }}"
    command = f"{stop}; test ! -e fix || exit 0; {script}"
    kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", f"--exec={command}")
    status = rebase.status(repo.path)
    assert status.status == "interrupted"
    return Repo(status.worktree), command


def set_aside(result):
    return [note.fields["paths"] for note in result.typed_notes if note.code == "changes-set-aside"]


@pytest.mark.parametrize("how", ["continue", "skip", "apply"])
def test_a_commit_is_kept_and_other_changes_are_set_aside(repo, how):
    work, command = interrupted(repo, "stop; false")
    fix = work.commit("fix", {"fix": "x"})
    work.write({"a.txt": "not committed"})
    go_on = {"continue": rebase.resume, "skip": rebase.skip, "apply": lambda _: repo.apply(command=command)}[how]
    result = go_on(repo.path)
    assert (result.status, repo.id("new"), repo.subjects()) == ("finished", fix, [*PATCHES, "fix"])
    assert [list(paths) for paths in set_aside(result)] == [["a.txt"]]


def test_a_commit_in_a_bisection_moves_to_the_tip_and_can_be_undone(repo):
    work, _ = interrupted(repo, "test -e one || exit 0; test -e two || stop; false")
    assert work.subjects("v1.1.0..HEAD") == ["one"]
    work.commit("fix", {"fix": "x"})
    result = rebase.resume(repo.path)
    assert (result.status, repo.subjects(), set_aside(result)) == ("finished", [*PATCHES, "fix"], [])
    undone = rebase.undo(repo.path)
    assert (undone.status, repo.subjects(f"v1.1.0..{undone.tip}")) == ("exec-failed", PATCHES)


def test_a_commit_that_does_not_apply_to_the_tip_is_set_aside(repo):
    work, _ = interrupted(repo, "test -e one || exit 0; test -e two || stop; false")
    work.commit("clash", {"two": "other"})
    result = rebase.resume(repo.path)
    assert (repo.subjects(f"v1.1.0..{result.tip}"), len(set_aside(result))) == (PATCHES, 1)


def test_a_commit_of_the_command_itself_is_not_kept(repo):
    interrupted(repo, "echo more >>a.txt; git commit --quiet --all --message litter; stop")
    assert (rebase.resume(repo.path).status, repo.subjects()) == ("finished", PATCHES)


def test_a_commit_after_an_interrupted_build_is_kept_and_built(repo, go):
    repo.commit("code", {"go.mod": "module example.com/m\n\ngo 1.22\n", "p.go": "package p\n\nvar n int = true\n"})

    def interrupt(message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        repo.apply(build=True, progress=interrupt)
    Repo(rebase.status(repo.path).worktree).commit("fixup! code", {"p.go": "package p\n"})
    result = rebase.resume(repo.path)
    assert (result.status, result.built, repo.subjects()) == ("finished", True, [*PATCHES, "code"])
