"""The engine, which applies a plan to make a new branch. It can stop for a person, and it survives a kill.

It runs an `Operation`, such as a rebase or a backport, and knows none of them by name. This file is its whole interface
to the rest of kfork. `phases.py` has the map of what it does.
"""

from .earlier_work import find_earlier_work
from .job import Job
from .journal import AT_THE_END, Answer, Hold, Journal, ObjectId
from .messages import COMMITTED_BY_HAND, REGENERATION_SKIPPED, RESOLVED_BY_HAND
from .operation import Operation, Options, Slot, exec_commands
from .phases import ExecFailed, Finishing, Stop
from .planned import dry_run
from .proving import given_up
from .rehearsal import Rehearsal, rehearse
from .replay import was_emptied_by_person, was_skipped
from .result import RebaseResult, StepOutcome, result_of
from .session import Session, busy
from .state import State
from .undo import branch_made, journal_of
from .unfinished_work import UnfinishedWork

__all__ = [
    "AT_THE_END",
    "COMMITTED_BY_HAND",
    "REGENERATION_SKIPPED",
    "RESOLVED_BY_HAND",
    "Answer",
    "ExecFailed",
    "Finishing",
    "Hold",
    "Job",
    "Journal",
    "ObjectId",
    "Operation",
    "Options",
    "RebaseResult",
    "Rehearsal",
    "Session",
    "Slot",
    "State",
    "StepOutcome",
    "Stop",
    "UnfinishedWork",
    "branch_made",
    "busy",
    "dry_run",
    "exec_commands",
    "find_earlier_work",
    "given_up",
    "journal_of",
    "rehearse",
    "result_of",
    "was_emptied_by_person",
    "was_skipped",
]
