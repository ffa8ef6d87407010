"""Which APIs a Kubernetes release serves, and which files and live objects use the others."""

from .catalog.model import ApiKind, ApiResource, CatalogEntry
from .commands import cluster, diff, record, scan, served
from .components.changes import ComponentChanges, SettingChange
from .results import ApiDiff, ClusterFindings, Coverage, Recommendation, ScanResult, ServedApis

__all__ = [
    "ApiDiff",
    "ApiKind",
    "ApiResource",
    "CatalogEntry",
    "ClusterFindings",
    "ComponentChanges",
    "Coverage",
    "Recommendation",
    "ScanResult",
    "ServedApis",
    "SettingChange",
    "cluster",
    "diff",
    "record",
    "scan",
    "served",
]
