"""Having gofmt align the lines that a merge has put together."""

import subprocess

from ...calls import log_command


def realign(merged: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Return a merged file with gofmt's spacing, or None if gofmt can't be run.

    A paragraph that either side has word for word is left alone, since another Go release may have formatted it.
    """
    log_command(("gofmt",))
    try:
        formatted = subprocess.run(("gofmt",), input=merged, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    aligned = {_without_spaces(paragraph): paragraph for paragraph in formatted.split(b"\n\n")}
    known = {*ours.split(b"\n\n"), *theirs.split(b"\n\n")}

    def spaced(paragraph: bytes) -> bytes:
        new = aligned.get(_without_spaces(paragraph), paragraph)
        # Two paragraphs may differ only in the spaces within a string.
        is_ambiguous = sum(_without_spaces(other) == _without_spaces(new) for other in set(paragraphs)) > 1
        return paragraph if is_ambiguous else new

    paragraphs = merged.split(b"\n\n")
    return b"\n\n".join(paragraph if paragraph in known else spaced(paragraph) for paragraph in paragraphs)


def _without_spaces(text: bytes) -> bytes:
    return text.replace(b" ", b"")
