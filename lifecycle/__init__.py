"""Which APIs a release serves, and who uses the others."""

from .commands import cluster, diff, scan, served

__all__ = ["cluster", "diff", "scan", "served"]
