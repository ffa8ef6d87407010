"""A repository as a whole: setting it up, and running every check that it asks for."""

from .checks import check

__all__ = ["check"]
