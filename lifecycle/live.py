"""The old path of `cluster_check`. Use `internal`."""

from .cluster_check import check_cluster

__all__ = ["check_cluster"]
