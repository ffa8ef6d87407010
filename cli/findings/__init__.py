"""Rendering the findings of any check as text, JSON, GitHub annotations, SARIF or JUnit XML."""

from .options import AllOption, CheckFormat, CheckFormatOption, NewSinceOption, ReportOption
from .report import Report
from .text import STYLES, cluster_prefix, totals
from .writing import Reporter, exit_on_errors, show, show_all, write_report

__all__ = [
    "STYLES",
    "AllOption",
    "CheckFormat",
    "CheckFormatOption",
    "NewSinceOption",
    "Report",
    "ReportOption",
    "Reporter",
    "cluster_prefix",
    "exit_on_errors",
    "show",
    "show_all",
    "totals",
    "write_report",
]
