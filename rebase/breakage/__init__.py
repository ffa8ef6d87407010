"""Naming the Go code that a rebase breaks although it merges: from its syntax, and by having Go compile it.

`find.py` is the entry to the first, and `build.py` to the second. Both trace each break to its patch, and to the
upstream commit behind it (`culprits.py`).
"""

from .build import Build, BuildResult, build_result, require_go
from .find import find_breaks

__all__ = ["Build", "BuildResult", "build_result", "find_breaks", "require_go"]
