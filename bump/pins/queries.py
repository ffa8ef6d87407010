"""Asking Go which versions of a module exist, and what they require."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.go.command import ask_go, documents
from ...core.go.mod import PSEUDO_VERSION, GoMod
from .. import messages
from .module_files import parse


class Resolved(NamedTuple):
    """What Go says of MODULE@QUERY."""

    module: str
    version: str
    # Why it can't be had, if it can't.
    error: str | None
    go: str
    go_mod: str
    # The time and the commit, as a pseudo-version ends in them. None if Go does not know the commit.
    stamp: str | None

    def read(self) -> GoMod:
        """Return its go.mod."""
        return parse(Path(self.go_mod).read_bytes() if self.go_mod else b"", f"{self.module}@{self.version}")


def pinned_commit(version: str) -> str | None:
    """Return the abbreviated commit of a pseudo-version, or None for any other version."""
    found = PSEUDO_VERSION.search(version)
    return found["commit"] if found else None


def look_up(revisions: Sequence[str]) -> list[Resolved]:
    """Resolve each MODULE@QUERY, in one call. One that can't be had has an `error`."""
    if not revisions:
        return []
    output = ask_go(["list", "-m", "-e", "-json", "--", *revisions])
    found: list[Resolved] = []
    for each in documents(output.stdout.decode()):
        version, commit = each.get("Version", ""), each.get("Origin", {}).get("Hash")
        pseudo = PSEUDO_VERSION.search(version)
        from_origin = f"{re.sub('[^0-9]', '', each['Time'])}-{commit[:12]}" if commit and "Time" in each else None
        error = each.get("Error", {}).get("Err")
        stamp = pseudo["stamp"] if pseudo else from_origin
        found.append(Resolved(each["Path"], version, error, each.get("GoVersion", ""), each.get("GoMod", ""), stamp))
    if output.code or not found:
        raise messages.UNAVAILABLE(revision=revisions[0], reason=output.stderr)
    return found


def resolve(revisions: Sequence[str]) -> list[Resolved]:
    """Resolve each MODULE@QUERY, or raise an error for the first that can't be had."""
    found = look_up(revisions)
    for each in found:
        if each.error:
            revision = f"{each.module}@{each.version}"
            raise messages.UNAVAILABLE(
                revision=revision, reason=" ".join(each.error.removeprefix(f"{revision}: ").split())
            )
    return found


def resolve_for(wanted_by: Mapping[str, Sequence[str]]) -> list[Resolved]:
    """Resolve each MODULE@QUERY, which comes with the go.mod files that want it. An error names those files."""
    revisions = sorted(wanted_by)
    if revisions[1:]:
        with suppress(KforkError):
            return resolve(revisions)
    # Where Go refuses a whole call, only asking for each by itself shows which one it refuses.
    found: list[Resolved] = []
    for revision in revisions:
        try:
            found += resolve([revision])
        except KforkError as error:
            error.cause = str(messages.WANTED_BY(paths=wanted_by[revision], cause=error.cause))
            error.fields["paths"] = list(wanted_by[revision])
            raise
    return found
