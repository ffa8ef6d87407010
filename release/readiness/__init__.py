"""`release status`: the blockers and the missing backports that stand between a branch and its tag."""

from .commands import status
from .model import Readiness, ReadinessItem

__all__ = ["Readiness", "ReadinessItem", "status"]
