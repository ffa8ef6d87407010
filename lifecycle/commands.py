"""The lifecycle commands as functions. `source` is a checkout of k8s.io/api to predict the release from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import KforkError
from ..core.findings import Checked, Finding
from .catalog import catalog_for, shipped
from .model import Kind, Release
from .scanner import STANDARD_INPUT, Scanner
from .target import Target


class Difference(NamedTuple):
    old: Release
    new: Release
    # Each as the old release has it.
    removed: list[Kind]
    added: list[Kind]
    deprecated: list[Kind]
    # Served by both, but with or without a flag where it was the other way. Each as the new release has it.
    switched: list[Kind]


def target(version: str, source: Path | None = None) -> Target:
    return Target(*catalog_for(version, source))


def served(version: str, *, source: Path | None = None) -> Release:
    return catalog_for(version, source)[1]


def diff(old: str, new: str, *, source: Path | None = None) -> Difference:
    """`source` is that of `new`."""
    before, after = shipped().release(old), served(new, source=source)
    had, has = ({kind.key: kind for kind in release.served} for release in (before, after))
    kept = [kind for key, kind in has.items() if key in had]
    return Difference(
        before,
        after,
        removed=[kind for key, kind in had.items() if key not in has],
        added=[kind for key, kind in has.items() if key not in had],
        deprecated=[kind for kind in kept if before.minor < (kind.deprecated or 0) <= after.minor],
        switched=[kind for kind in kept if (kind.serving == "default") != (had[kind.key].serving == "default")],
    )


def scan(
    folder: Path,
    paths: Sequence[str] = (".",),
    *,
    version: str,
    source: Path | None = None,
    fix: bool = False,
    dry_run: bool = False,
    stdin: bytes | None = None,
) -> Checked:
    """`paths` and the findings' paths are relative to `folder`. `stdin` is scanned as YAML or JSON named `-`."""
    if fix and STANDARD_INPUT in paths:
        raise KforkError("--fix can't rewrite standard input", "Save it to a file, and scan that.")
    if STANDARD_INPUT in paths and not (stdin or b"").strip():
        raise KforkError("standard input is empty", "Check that the command before the pipe succeeded.")
    return Scanner(folder.absolute(), target(version, source), fix=fix, dry_run=dry_run).scan(paths, stdin)


def cluster(
    version: str,
    *,
    source: Path | None = None,
    kubeconfig: Path | None = None,
    context: str | None = None,
    logical_cluster: str | None = None,
) -> list[Finding]:
    import asyncio

    from ..kube.client import connect
    from ..kube.kubeconfig import find_access
    from .live import check_cluster

    wanted = target(version, source)

    async def check() -> list[Finding]:
        async with connect(find_access(kubeconfig, context)) as client:
            return await check_cluster(client.cluster(logical_cluster) if logical_cluster else client, wanted)

    return asyncio.run(check())
