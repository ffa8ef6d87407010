"""Parsing and checking the values that the command line gives: durations, addresses, flags and standard input."""

import re
import sys

from ..core.files import read_up_to
from ..core.limits import MAX_SOURCE_BYTES
from . import messages

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)"


def seconds(flag: str, text: str) -> float:
    """Parse a duration as Go writes it, such as 1m30s, into seconds. A bare number is seconds."""
    spelled = f"{text}s" if text[-1:].isdigit() else text
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise messages.INVALID_DURATION(flag=flag, text=text)
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))


def address(flag: str, text: str) -> tuple[str, int]:
    """Parse HOST:PORT. A missing host means loopback."""
    host, _, port = text.rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535:
        raise messages.INVALID_ADDRESS(flag=flag, text=text)
    return host.strip("[]") or "127.0.0.1", int(port)


def require_fix_for_dry_run(fix: bool, dry_run: bool) -> None:
    """Reject `--dry-run` without `--fix`, for a check that changes nothing unless it is asked to fix."""
    if dry_run and not fix:
        raise messages.DRY_RUN_WITHOUT_FIX()


def standard_input() -> bytes:
    """Read all of standard input, up to the size limit of a source file."""
    return read_up_to(sys.stdin.buffer, MAX_SOURCE_BYTES, "standard input")
