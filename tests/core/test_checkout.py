"""Running a command on any tree."""

from kfork.core.checkout import checked_out
from kfork.core.config import Step
from kfork.core.git import Repository
from kfork.core.steps import run_step


def test_a_command_sees_the_tree_and_its_output_is_captured_while_the_repository_stays_as_it_is(repo, capfd):
    tree = repo.id(repo.commit("old", {"folder/file": "committed\n"}) + "^{tree}")
    repo.commit("new", {"folder/file": "later\n"})
    repo.write({"folder/file": "uncommitted\n"})
    before = repo.observable()
    step = Step("check", 'cat file; echo "$WORD" >&2; rm file; exit 3', "folder")
    with Repository(repo.path) as opened, checked_out(opened, tree) as folder:
        result = run_step(step, folder, {"WORD": "wrong"}, capture=True)
    assert (result.code, result.output, result.failure.code) == (3, b"committed\nwrong\n", "command-exited")
    assert (repo.observable(), capfd.readouterr()) == (before, ("", ""))


def test_a_bare_repository_can_be_checked_out_and_the_folder_is_deleted(repo, tmp_path):
    repo.git("clone", "--bare", ".", tmp_path / "bare")
    with Repository(tmp_path / "bare") as opened:
        with checked_out(opened, repo.id()) as folder:
            assert sorted(path.name for path in folder.iterdir()) == ["a.txt", "b.txt", "c.txt"]
        assert not folder.exists()
