"""The log of the programs that kfork starts and the HTTP requests that it sends, which `kfork -v` shows.

Nothing that can hold a credential is logged: no header, body, standard input or environment variable, and no user,
password or query value of a URL.
"""

import logging
import re
import shlex
from collections.abc import Iterable

from .redaction import redact

LOGGER = logging.getLogger("kfork.calls")

_QUERY_VALUE = re.compile(r"(?<=[?&])([^=&\s]+)=[^&\s]*")
# The query parameters that tell one of kfork's own requests from another, and hold no secret.
_SHOWN_PARAMETERS = frozenset(
    {"dryRun", "fieldSelector", "labelSelector", "labels", "limit", "page", "resourceVersion", "state", "watch"}
)


def log_command(words: Iterable[object]) -> None:
    """Log a program that is about to start, with its arguments."""
    if LOGGER.isEnabledFor(logging.DEBUG):
        LOGGER.debug("run: %s", shlex.join(_redact(str(word)) for word in words))


def log_request(method: str, url: object, outcome: object) -> None:
    """Log an HTTP request with its status code, or with the name of the exception that ended it."""
    if LOGGER.isEnabledFor(logging.DEBUG):
        LOGGER.debug("http: %s %s -> %s", method, _redact(str(url)), outcome)


def _redact(word: str) -> str:
    """Hide the user, the password and unknown query values, if the word holds a URL."""
    word = redact(word)
    if "://" not in word:
        return word
    return _QUERY_VALUE.sub(lambda found: found[0] if found[1] in _SHOWN_PARAMETERS else f"{found[1]}=***", word)
