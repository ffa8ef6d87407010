"""Reading what the command line gives: times, addresses, commands and standard input."""

import re
import shlex
import sys

from ..core.errors import KforkError
from ..core.files import read_up_to
from ..core.limits import MAX_SOURCE_BYTES

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_PART = r"([0-9]+(?:\.[0-9]+)?)(ms|s|m|h)"


def seconds(flag: str, text: str) -> float:
    """A time as Go writes it, such as 1m30s. A bare number is seconds."""
    spelled = f"{text}s" if text[-1:].isdigit() else text
    if not re.fullmatch(f"(?:{_PART})+", spelled):
        raise KforkError(f"{flag}: `{text}` is not a time", "Give one such as 500ms, 30s or 1m30s.")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, spelled))


def one_command(commands: list[str] | None) -> str | None:
    """Shell commands as one, which fails if any does."""
    if commands and commands[1:]:
        return " && ".join(shlex.join(("sh", "-ec", command)) for command in commands)
    return commands[0] if commands else None


def address(flag: str, text: str) -> tuple[str, int]:
    """HOST:PORT. With no host, loopback."""
    host, _, port = text.rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or int(port) > 65535:
        raise KforkError(f"{flag}: `{text}` is not an address", "Give HOST:PORT, such as 127.0.0.1:9380.")
    return host.strip("[]") or "127.0.0.1", int(port)


def standard_input() -> bytes:
    return read_up_to(sys.stdin.buffer, MAX_SOURCE_BYTES, "standard input")
