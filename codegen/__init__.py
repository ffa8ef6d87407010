"""Generated and copied code: build constraints, verification, copies of upstream code, and Python clients."""

from ..core.findings import Checked, Finding
from .commands import check_constraints, check_copies, find_copies, generate_client, sync_copies, verify_generated
from .results import FoundCopies, FoundCopy, GeneratedClient

__all__ = [
    "Checked",
    "Finding",
    "FoundCopies",
    "FoundCopy",
    "GeneratedClient",
    "check_constraints",
    "check_copies",
    "find_copies",
    "generate_client",
    "sync_copies",
    "verify_generated",
]
