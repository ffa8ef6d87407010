import subprocess

import pytest

from support.conda import go_environment


@pytest.fixture
def go(monkeypatch):
    """Runs `go` or `gofmt`, and lets kfork find them too."""
    for name, value in go_environment().items():
        monkeypatch.setenv(name, value)

    def run(folder, *command, check=True):
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert ran.returncode == 0 or not check, ran.stderr
        return ran

    return run
