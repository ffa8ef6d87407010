"""The toolbox that every job shares: errors and notes, files, git, Go, GitHub and kfork.toml.

Nothing here imports a job. The schema of every job's settings is here, in `config`, since one file holds them all.
"""

from .errors import KforkError, Refusal
from .findings import Checked, Finding, NewSince
from .notes import Note

__all__ = ["Checked", "Finding", "KforkError", "NewSince", "Note", "Refusal"]
