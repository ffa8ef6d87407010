"""Asking the go command which versions of a module have been released."""

import os
import subprocess
import tempfile

import msgspec
from msgspec import Struct

from ..calls import log_command
from . import messages


class _ListOutput(Struct, rename="pascal"):
    """The output of `go list -m -versions -json`, whose versions are in ascending order."""

    versions: tuple[str, ...] = ()


def released_versions(module: str) -> list[str]:
    """Return a module's releases, oldest first, without prereleases. Raise KforkError if they can't be listed."""
    # A retracted version may still be the one that somebody used.
    command = ["go", "list", "-m", "-versions", "-retracted", "-json", "--", module]
    env = os.environ | {"GOWORK": "off", "GO111MODULE": "on"}
    log_command(command)
    # It runs outside the project, whose `replace` and vendor folder would change the answer.
    with tempfile.TemporaryDirectory() as outside:
        try:
            process = subprocess.run(command, cwd=outside, env=env, capture_output=True, check=False)
        except FileNotFoundError as error:
            raise messages.GO_NOT_INSTALLED() from error
    try:
        listed = msgspec.json.decode(process.stdout, type=_ListOutput)
    except msgspec.DecodeError as error:
        stderr = process.stderr.decode(errors="replace").strip()
        raise messages.VERSIONS_NOT_LISTED(module=module, error=stderr) from error
    return [version for version in listed.versions if "-" not in version]
