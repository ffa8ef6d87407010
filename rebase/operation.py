"""The rebase as an operation of the engine."""

from ..core.git import Repository
from .engine.state import Store


def is_rebasing(repo: Repository) -> bool:
    """Return whether a rebase is in progress in the repository."""
    return Store(repo).load() is not None
