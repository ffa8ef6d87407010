"""Deciding whether to send a request again when the server asks for that with Retry-After."""

import time
from email.utils import parsedate_to_datetime

import msgspec
from msgspec import Struct, field

# How often a request is sent at most: once, and then ten more times, as by client-go.
MAX_TRIES = 11
MAX_RETRY_AFTER_SECONDS = 60
_DEFAULT_RETRY_AFTER_SECONDS = 1


class _Identity(Struct, rename="camel"):
    """The fields of `metadata` or `preconditions` that tie a write to one object, or to one version of it."""

    name: str | None = None
    uid: str | None = None
    resource_version: str | None = None


class _Write(Struct):
    """The body of a write, as far as it guards against being applied twice."""

    metadata: _Identity = field(default_factory=_Identity)
    preconditions: _Identity = field(default_factory=_Identity)


def parse_retry_after(header: str | None) -> float | None:
    """Return the seconds of a Retry-After header, which holds seconds or a date, or else None. The most is a minute."""
    text = (header or "").strip()
    try:
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


def retry_delay(method: str, body: bytes | None, status: int, retry_after: float | None) -> float | None:
    """Return the seconds after which to send a request again, or None if its response stands.

    A 429 comes before the server does anything. After a 5xx a write may have taken effect, so it must be repeatable.
    """
    if status == 429:
        return _DEFAULT_RETRY_AFTER_SECONDS if retry_after is None else retry_after
    if status >= 500 and retry_after is not None and _is_repeatable(method, body):
        return retry_after
    return None


def _is_repeatable(method: str, body: bytes | None) -> bool:
    """Return whether a second copy of a request can neither act twice nor hit an object that replaced the first."""
    if method in ("GET", "HEAD"):
        return True
    try:
        write = msgspec.json.decode(body or b"{}", type=_Write)
    except msgspec.DecodeError:
        return False
    if method == "DELETE":
        return bool(write.preconditions.uid or write.preconditions.resource_version)
    if method == "POST":
        return bool(write.metadata.name)
    return bool(write.metadata.resource_version)
