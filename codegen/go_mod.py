"""The two facts that codegen needs from a go.mod or a go.work, even from one that is broken.

A file may be broken for a while, as by conflict markers during a rebase, and its other lines still hold then.
"""

import codecs
from collections.abc import Iterator
from contextlib import suppress

from ..core.go import mod


def module_path(data: bytes) -> str | None:
    """Return the path that the `module` directive declares, or None if there is none."""
    try:
        return mod.parse(data).module
    except mod.GoModError:
        return next((words[1] for words in _words_by_line(data) if words[0] == "module" and len(words) > 1), None)


def local_folders(data: bytes) -> list[str]:
    """Return the relative folders that the file mentions, as `replace` and `use` directives do, as they are written."""
    try:
        lines = [directive.words for directive in mod.parse(data).directives]
    except mod.GoModError:
        lines = _words_by_line(data)
    return [word for words in lines for word in words if word.startswith(("./", "../"))]


def _words_by_line(data: bytes) -> Iterator[tuple[str, ...]]:
    """Yield the words of each line that has any, ignoring blocks and quotes, either of which may be left open."""
    for line in data.removeprefix(codecs.BOM_UTF8).replace(b'"', b" ").split(b"\n"):
        # The parser accepts any words after `use`, so this only splits the line and drops its comment.
        with suppress(mod.GoModError):
            yield from (directive.words for directive in mod.parse(b"use " + line).directives)
