"""`kfork -v`: showing the log of programs and HTTP requests on stderr."""

import logging

from ..core.calls import LOGGER
from . import output


class _Handler(logging.Handler):
    """Writes each record as a progress line, which escapes control characters in arguments."""

    def emit(self, record: logging.LogRecord) -> None:
        """Write one record."""
        output.progress(record.getMessage())


def log_calls() -> None:
    """Start showing kfork's own log. Libraries' logs stay off, because they may hold credentials."""
    LOGGER.handlers = [_Handler()]
    LOGGER.propagate = False
    LOGGER.setLevel(logging.DEBUG)
