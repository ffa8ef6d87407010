"""Telling files of one kind by their names. Code that moves goes to a file of its own kind."""

from posixpath import splitext

_OTHER_SPELLINGS = {".yml": ".yaml", ".bash": ".sh"}


def ending(path: str) -> str:
    """Return a file's extension, in the usual spelling for its language."""
    extension = splitext(path)[1]
    return _OTHER_SPELLINGS.get(extension, extension)
