"""What every job needs: errors, kfork.toml and the git gateway. Nothing here knows about a particular job."""

from .errors import KforkError, Refusal
from .findings import Finding

__all__ = ["Finding", "KforkError", "Refusal"]
