"""Telling from their copyright notices that upstream took a file from the project, and not the other way round."""

from ...constraints.header import read_header


def predates(own: bytes, upstream: bytes) -> bool:
    """Return whether a file credits none of the holders of upstream's file, and is of an earlier year."""
    ours, theirs = _notices(own), _notices(upstream)
    return bool(ours and theirs) and ours.keys().isdisjoint(theirs) and min(ours.values()) < min(theirs.values())


def _notices(source: bytes) -> dict[str, int]:
    """Return the first year of each holder that a file's header names."""
    years_of: dict[str, int] = {}
    for line in read_header(source).lines:
        notice = line.text.lower().partition("copyright")[2].replace("(c)", "")
        words = "".join(char if char.isalnum() else " " for char in notice).split()
        if years := [int(word) for word in words if word.isdecimal() and len(word) == len("2000")]:
            years_of.setdefault(" ".join(word for word in words if not word.isdecimal()), min(years))
    return years_of
