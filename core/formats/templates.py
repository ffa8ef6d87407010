"""The one configuration of Jinja2. Some templates are users' own, so all run in its sandbox."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment


def environment(
    folder: Path, *, autoescape: bool = False, finalize: Callable[[object], object] | None = None
) -> SandboxedEnvironment:
    """Return an environment for the templates in `folder`, in which an undefined variable is an error.

    They may include `report.css`, the style sheet of kfork's reports. `finalize` is applied to every value that a
    template prints.
    """
    return SandboxedEnvironment(
        loader=FileSystemLoader([folder, Path(__file__).parent]),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
