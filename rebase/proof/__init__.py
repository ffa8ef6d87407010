"""The proof that a result lost nothing. docs/proof.md describes it for users.

Git merges the fork's whole change onto the new base in one step, which gives the expected tree (`expected.py`). Each
line by which the result differs from that goes into a ledger (`ledger.py`), and the modules of `causes/` strike out
the lines that they can account for. What is left is unexplained (`differences.py`). Whatever a cause
excuses, a change that the result does not have is still named (`overwritten.py` and `reworked.py`). A drop excuses
no line that another commit wrote too (`shared_lines.py` and `shared_vendoring.py`), and its other lines must be
absent (`leftovers.py`). Nor does it excuse a change that a later patch made again (`made_again.py`). Whatever the
causes add up to, a change of upstream's that the result takes back needs a reason of its own (`undone.py`), and
code that is back after a resolution deleted it must have upstream's changes to it (`restored.py`). Git's own
merge can be clean and wrong (`misplaced.py` and `revived.py`), also with what a person chose (`after_people.py`).
Those checks are heuristics, so each change that did not apply exactly is named as well (`inexact.py`). So
is what a resolution took back (`discarded.py`), and what regeneration lost (`regenerated.py`). In a strict run, all
that is named is a stop (`strict.py`).

The planner and the conflict rules are what is being checked, so none of their code is used here.
"""

from .alike_blocks import is_only_in_alike_block
from .claim import Claim, Edit
from .comparison import compare
from .dead_replacements import dead_replacements
from .differences import revivals
from .diffing import hunks
from .file_history import Route, left_behind, passed_over, under_other_names
from .ledger import Ledger
from .lines import (
    EXISTS,
    Delta,
    LineReader,
    Lines,
    delta,
    display,
    excerpt,
    inverse,
    is_code,
    is_module_file,
    is_property,
    is_reordered,
    is_rewording,
    is_significant,
    overlap,
    telling_words,
    total,
    words,
)
from .markers import new_markers
from .misplaced import misplaced_lines
from .model import Difference, InexactChange, OverwrittenLines, Proof, ReworkedLines
from .prove import prove, unexplained_differences
from .repeated_settings import repeated_settings
from .shared_lines import SharedLines
from .single_pick import faults_of_merge, wrongly_merged
from .surroundings import inexact_hunks
from .textless_files import deleted_textless_files, textless_file_on

__all__ = [
    "EXISTS",
    "Claim",
    "Delta",
    "Difference",
    "Edit",
    "InexactChange",
    "Ledger",
    "LineReader",
    "Lines",
    "OverwrittenLines",
    "Proof",
    "ReworkedLines",
    "Route",
    "SharedLines",
    "compare",
    "dead_replacements",
    "deleted_textless_files",
    "delta",
    "display",
    "excerpt",
    "faults_of_merge",
    "hunks",
    "inexact_hunks",
    "inverse",
    "is_code",
    "is_module_file",
    "is_only_in_alike_block",
    "is_property",
    "is_reordered",
    "is_rewording",
    "is_significant",
    "left_behind",
    "misplaced_lines",
    "new_markers",
    "overlap",
    "passed_over",
    "prove",
    "repeated_settings",
    "revivals",
    "telling_words",
    "textless_file_on",
    "total",
    "under_other_names",
    "unexplained_differences",
    "words",
    "wrongly_merged",
]
