"""Merging Go files in which git sees a conflict only because the two sides' changes are close together.

As in a rebase, "ours" is upstream and "theirs" is the patch. `source.py` reads a file as lines of tokens, `edits.py`
finds what each side changed, `combine.py` puts the two together, and `guards.py` says when only a person may do that.
"""

from .combine import Combined, combine
from .realign import realign

__all__ = ["Combined", "combine", "realign"]
