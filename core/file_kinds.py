"""Telling files of one kind by their names. Code that moves goes to a file of its own kind."""

from functools import lru_cache
from posixpath import basename, splitext

_TEMPLATES = (".tmpl", ".gotmpl", ".template", ".j2", ".in")
# Helm's helpers are parts of YAML files. A Makefile and a Dockerfile usually have no extension.
_OTHER_SPELLINGS = {".yml": ".yaml", ".tpl": ".yaml", ".bash": ".sh", ".mk": "", ".dockerfile": ""}
_KNOWN_BY_STEM = ("Makefile", "Dockerfile", "Containerfile")


# Callers ask again for each line of a file.
@lru_cache(maxsize=1024)
def ending(path: str) -> str:
    """Return the extension that files in the same language usually have. A template has that of its output."""
    stem, extension = splitext(basename(path))
    if extension in _TEMPLATES:
        return ending(stem)
    return "" if stem in _KNOWN_BY_STEM else _OTHER_SPELLINGS.get(extension.lower(), extension)
