"""Parsing and checking the values that the command line gives: durations, sizes, addresses and standard input."""

import re
import sys
from collections.abc import Iterable

from ..core.files import read_up_to
from ..core.limits import MAX_SOURCE_BYTES
from . import messages

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h|d)"
_SIZE_UNITS = {
    "": 1,
    "k": 10**3,
    "M": 10**6,
    "G": 10**9,
    "T": 10**12,
    "Ki": 2**10,
    "Mi": 2**20,
    "Gi": 2**30,
    "Ti": 2**40,
}


def seconds(flag: str, text: str) -> float:
    """Parse a duration as Go writes it, such as 1m30s, or in days, into seconds. A bare number is seconds."""
    spelled = f"{text}s" if text[-1:].isdigit() else text
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise messages.INVALID_DURATION(flag=flag, text=text)
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))


def size(flag: str, text: str) -> int:
    """Parse a size as Kubernetes writes it, such as 500Mi or 2G, into bytes."""
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)([a-zA-Z]*)", text)
    if not found or found[2] not in _SIZE_UNITS:
        raise messages.INVALID_SIZE(flag=flag, text=text)
    return int(float(found[1]) * _SIZE_UNITS[found[2]])


def assignments(flag: str, texts: Iterable[str]) -> dict[str, str]:
    """Parse the values of a repeatable flag that takes NAME=VALUE, once for each name."""
    pairs: dict[str, str] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if not name or not value or name in pairs:
            raise messages.INVALID_ASSIGNMENT(flag=flag, text=text)
        pairs[name] = value
    return pairs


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
