"""The format of a patch file: one commit as the mail that `git am` takes."""

from .exact import read, write
from .model import Mail
from .parse import NotAPatchError

__all__ = ["Mail", "NotAPatchError", "read", "write"]
