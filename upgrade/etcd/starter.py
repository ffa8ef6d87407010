"""Running the command that starts a new member. It may return at once, or be etcd itself."""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import Refusal


class Starter:
    def __init__(self, command: str, settings: Mapping[str, str]) -> None:
        # It outlives kfork, so it gets a session of its own and none of kfork's pipes.
        with tempfile.NamedTemporaryFile(prefix="kfork-etcd-start-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            self._process = subprocess.Popen(
                ("sh", "-ec", command),
                env={**os.environ, **settings},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def require_no_failure(self) -> None:
        if code := self._process.poll():
            said = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
            hint = "Correct it and run this again. The learner is still listed, and has no vote."
            raise Refusal(f"the start command exited with status {code}:\n{said}".strip(), hint)

    def leave_running(self) -> None:
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            del self._process
