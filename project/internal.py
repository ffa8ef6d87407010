"""What other kfork packages may use of `project` beside its public API. None of it is a promise to users."""

from .demo.cluster import cluster_with_garbage, find_control_plane_programs
from .demo.dependent import dependent_repository
from .demo.repository import DemoRepository

__all__ = ["DemoRepository", "cluster_with_garbage", "dependent_repository", "find_control_plane_programs"]
