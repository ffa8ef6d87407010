"""The old path of `catalog.model`."""

from .catalog.model import ApiKind

__all__ = ["ApiKind"]
