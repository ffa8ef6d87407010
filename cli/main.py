"""The `kfork` command. Commands import what they need when they run, so that `--help` stays quick."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import KforkError, Refusal
from . import codegen, gc, lifecycle, output, patches, project, rebase, release, upgrade

app = typer.Typer(
    help="Carry a fork of Kubernetes from one upstream release to the next.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(project.init)
app.command()(project.check)
app.add_typer(rebase.app, name="rebase")
app.add_typer(patches.app, name="patches")
app.command()(release.backport)
app.add_typer(release.app, name="release")
app.add_typer(upgrade.app, name="upgrade")
app.add_typer(codegen.app, name="codegen")
app.add_typer(lifecycle.app, name="lifecycle")
app.add_typer(gc.app, name="gc")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.result([f"kfork {version('kfork')}"])
        raise typer.Exit


@app.callback()
def options(
    folders: Annotated[list[Path] | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    for folder in folders or ():
        try:
            os.chdir(folder)
        except OSError as error:
            raise KforkError(f"-C: cannot enter {folder}: {error.strerror}", "Name a folder that exists.") from error


@app.command()
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to build it. Default: kfork-demo.")
    ] = None,
) -> None:
    """Take a small fork through a release for real: rebase, checks, report and collector."""
    from .demo import run_demo

    run_demo(app, folder)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is nearly always one that nobody chose, and notes or reports must keep their letters.
            is_unchosen = stream.encoding == "ascii" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_unchosen else None, errors="backslashreplace")
    try:
        app(prog_name="kfork")
    except Exception as error:
        if os.environ.get("KFORK_DEBUG"):
            raise
        explained = _explained(error)
        output.error(explained)
        sys.exit(output.PERSON_MUST_ACT if isinstance(explained, Refusal) else output.COULD_NOT_RUN)


def _explained(error: Exception) -> KforkError:
    if isinstance(error, KforkError):
        return error
    if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
        return KforkError(f"this locale can't spell {error.object!a}", "Use a UTF-8 locale, or set PYTHONUTF8=1.")
    if isinstance(error, OSError):
        return KforkError(str(error), "Check the path, its permissions and the free space, then run the command again.")
    return KforkError(
        f"kfork has a bug: {error!r}", "Run the command again with KFORK_DEBUG=1 and report the traceback."
    )
