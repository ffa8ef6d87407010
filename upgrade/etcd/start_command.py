"""Running the user's command that starts a new member."""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

from ...core.calls import log_command
from . import messages

_MAX_OUTPUT_LINES = 8


class StartCommand:
    """A start command that runs in the background, with its output in the file `log`.

    The command may return at once, as systemctl does, or it may be etcd itself.
    """

    def __init__(self, script: str, variables: Mapping[str, str]) -> None:
        command = ("sh", "-ec", script)
        log_command(command)
        # It outlives kfork, so it gets a session of its own and none of kfork's pipes.
        with tempfile.NamedTemporaryFile(prefix="kfork-etcd-start-", suffix=".log", delete=False) as log:
            self.log = Path(log.name)
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def raise_if_failed(self) -> None:
        """Raise a Refusal, with the end of the output, if the command has exited with an error."""
        status = self._process.poll()
        if status not in (None, 0):
            lines = self.log.read_text(errors="replace").splitlines()[-_MAX_OUTPUT_LINES:]
            output = "".join(f"\n{line}" for line in lines).rstrip()
            raise messages.START_COMMAND_FAILED(status=status, output=output)

    def detach(self) -> None:
        """Leave the command running, without Python's warning about a process that was not waited for."""
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            del self._process
