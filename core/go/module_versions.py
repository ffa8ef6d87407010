"""Asking the go command which versions of a module have been released."""

import msgspec
from msgspec import Struct

from . import messages
from .command import ask_go


class _ListOutput(Struct, rename="pascal"):
    """The output of `go list -m -versions -json`, whose versions are in ascending order."""

    versions: tuple[str, ...] = ()


def released_versions(module: str, *, retracted: bool = True) -> list[str]:
    """Return a module's releases, oldest first, without prereleases. Raise KforkError if they can't be listed.

    A `retracted` version is not one to move to, but may be the one that somebody used.
    """
    output = ask_go(["list", "-m", "-versions", f"-retracted={retracted}", "-json", "--", module])
    try:
        listed = msgspec.json.decode(output.stdout, type=_ListOutput)
    except msgspec.DecodeError as error:
        raise messages.VERSIONS_NOT_LISTED(module=module, error=output.stderr) from error
    return [version for version in listed.versions if "-" not in version]
