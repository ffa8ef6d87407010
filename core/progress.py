"""The callback through which a long job says what it is doing, since only the command line may print."""

from collections.abc import Callable

Progress = Callable[[str], None]


def quiet(_message: str) -> None:
    """Ignore a progress message."""
