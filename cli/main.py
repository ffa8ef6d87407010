"""The `kfork` command. Commands import what they need when they run, so that `--help` stays quick."""

import atexit
import gc
import io
import os
import sys
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import KforkError, Refusal
from . import messages, output
from .lazy_commands import LazyGroup
from .signals import run_with_cleanup

# With Python's 700, a short command spends a tenth of its time looking for cycles among the modules that it imports.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    cls=LazyGroup,
    help="Carry a fork of Kubernetes from one upstream release to the next.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.result([f"kfork {version('kfork')}"])
        raise typer.Exit


@app.callback()
def options(
    folders: Annotated[list[Path] | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")] = None,
    verbose: Annotated[bool, typer.Option("-v", "--verbose", help="Log each git, go and HTTP call to stderr.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Apply the options that come before any command."""
    if verbose:
        from .verbose import log_calls

        log_calls()
    for folder in folders or ():
        try:
            os.chdir(folder)
        except OSError as error:
            raise messages.FOLDER_NOT_ENTERED(folder=folder, reason=error.strerror) from error


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to build it. Default: kfork-demo.")
    ] = None,
) -> None:
    """Take a small fork through a release for real: rebase, checks, report, bump and collector."""
    from .demo import run_demo

    run_demo(app, folder)


def main() -> None:
    """Run the command line."""
    _configure_streams()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Python would otherwise search all modules for cycles once more as it ends.
    atexit.register(gc.freeze)
    run_with_cleanup(_run_command)


def _run_command() -> None:
    """Run the command that the arguments name, and turn any failure into an error message and an exit code."""
    try:
        app(prog_name="kfork")
    except SystemExit as ending:
        # Typer has already printed a usage error, and exits while handling it.
        describe = getattr(ending.__context__, "format_message", None)
        if describe and _asks_for_json(sys.argv[1:]):
            output.error_json(messages.USAGE(problem=describe()))
        raise
    except Exception as exception:
        if os.environ.get("KFORK_DEBUG"):
            raise
        error = _as_kfork_error(exception)
        output.error(error)
        if _asks_for_json(sys.argv[1:]):
            output.error_json(error)
        sys.exit(output.PERSON_MUST_ACT if isinstance(error, Refusal) else output.COULD_NOT_RUN)


def _configure_streams() -> None:
    """Make sure that any text can be printed, whatever the locale."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is nearly always one that nobody chose, and notes or reports must keep their letters.
            is_default_ascii = stream.encoding == "ascii" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_default_ascii else None, errors="backslashreplace")


def _asks_for_json(arguments: list[str]) -> bool:
    """Return whether the last `--format` is `json`.

    This reads the raw arguments, because a command can fail before they are parsed, or because they do not parse.
    """
    words: list[str] = []
    for argument in takewhile(lambda argument: argument != "--", arguments):
        words += argument.split("=", 1) if argument.startswith("--format=") else [argument]
    formats = [value for flag, value in pairwise(words) if flag == "--format"]
    return formats[-1:] == ["json"]


def _as_kfork_error(error: Exception) -> KforkError:
    """Give any exception a code, a cause and a hint."""
    if isinstance(error, KforkError):
        return error
    if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
        return messages.UNSUPPORTED_LOCALE(text=error.object)
    if isinstance(error, OSError):
        return messages.SYSTEM_ERROR(reason=error)
    return messages.INTERNAL_ERROR(error=error)
