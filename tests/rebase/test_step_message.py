"""The message of a regeneration step's commit."""

import pytest


@pytest.mark.parametrize(
    "run",
    [
        '"echo made >made.txt\\n: https://me:secret@example.com/x"',
        '["sh", "-c", "echo made >made.txt", "https://me:secret@example.com/x"]',
    ],
)
def test_a_password_in_the_command_is_hidden(repo, run):
    repo.configure(f'[[rebase.regenerate]]\nname = "own"\nrun = {run}\n')
    repo.release("v1.1.0")
    repo.edit("patch", "a.txt", {5: "fork"})
    assert repo.apply().status == "finished"
    assert "https://***@example.com/x" in repo.message("new")
    assert "secret" not in repo.message("new")
