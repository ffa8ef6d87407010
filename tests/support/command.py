"""Running the real `kfork` command."""

import json
import subprocess
import sys
from typing import NamedTuple

KFORK = (sys.executable, "-m", "kfork.cli")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def kfork(folder, *args, stdin=None, env=None):
    done = subprocess.run([*KFORK, *map(str, args)], cwd=folder, capture_output=True, text=True, input=stdin, env=env)
    assert "Traceback" not in done.stderr
    assert "kfork has a bug" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)
