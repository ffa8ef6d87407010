"""The commands `kfork init` and `kfork check`, which cli/main.py adds at the top level."""

from .commands import check, init

__all__ = ["check", "init"]
