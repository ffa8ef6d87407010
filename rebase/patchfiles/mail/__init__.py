"""The format of a patch file: the mail that `git am` takes, or the diff with a DEP-3 header that quilt takes.

`reading.py` has git read a file, `completeness.py` checks that git passed over no change in it, and `exact.py` writes
the files of an export.
"""

from .compose import signed
from .exact import write
from .model import BareChange, Doubts, IndexLine, Mail, NotAPatchError
from .reading import Reading, read

__all__ = ["BareChange", "Doubts", "IndexLine", "Mail", "NotAPatchError", "Reading", "read", "signed", "write"]
