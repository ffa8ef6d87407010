"""The codegen commands as functions. Each imports only what it needs, since a check should start quickly."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.findings import Checked

if TYPE_CHECKING:
    from .client.generate import Generated


def check_constraints(
    folder: Path, paths: Sequence[str] = (".",), *, fix: bool = False, dry_run: bool = False
) -> Checked:
    from .constraints.check import Checker

    return Checker(folder.absolute()).check(paths, fix=fix, dry_run=dry_run)


def verify_generated(
    folder: Path,
    generators: Sequence[str] = (),
    *,
    write: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Checked:
    """Runs the generators of kfork.toml, or the named ones."""
    from .verify import verify

    return verify(folder.absolute(), generators, write=write, progress=progress)


def check_copies(folder: Path, paths: Sequence[str] = (), *, base: str | None = None) -> Checked:
    from .copies.sync import Copies

    return Copies(folder.absolute(), write=False, base=base).run(paths)


def sync_copies(folder: Path, paths: Sequence[str] = (), *, base: str | None = None, restore: bool = False) -> Checked:
    from .copies.sync import Copies

    return Copies(folder.absolute(), write=True, base=base, restore=restore).run(paths)


def generate_client(folder: Path, schemas: Sequence[str], out: Path, *, dry_run: bool = False) -> "Generated":
    from .client.generate import generate

    return generate(folder.absolute(), schemas, out, dry_run=dry_run)
