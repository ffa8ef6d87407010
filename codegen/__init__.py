"""Generated and copied code: build constraints, verification, copies of upstream, and Python clients."""

from .commands import check_constraints, check_copies, generate_client, sync_copies, verify_generated

__all__ = ["check_constraints", "check_copies", "generate_client", "sync_copies", "verify_generated"]
