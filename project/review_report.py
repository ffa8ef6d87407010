"""`kfork rebase report` as a function. It is here because it needs both `rebase` and `lifecycle`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.files import write_atomically
from ..core.progress import Progress, quiet
from ..core.versions import require_version

if TYPE_CHECKING:
    from ..rebase import ReviewReport


def rebase_report(
    folder: Path, series: Sequence[str] | None = None, out: Path | None = None, *, progress: Progress = quiet
) -> "ReviewReport":
    """Describe a rebase for its reviewers: what needs attention, each patch's fate, and what is new upstream.

    `folder` is any folder of the repository. `series` is the two ranges OLD_BASE..OLD_TIP and NEW_BASE..NEW_TIP.
    Without it, the report is on kfork's rebase in progress, or else on its last one. With `out`, a folder relative to
    `folder`, it is also written there as rebase-report.md and rebase-report.html, and `progress` is told of each file.

    Raises KforkError if a range is invalid, or if there is no rebase to report on.
    """
    # Imported here, so that a project's checks load only the packages that they use.
    from ..rebase.internal import gather_report, report_as_html, report_as_markdown

    report = gather_report(folder, series, _Releases(folder))
    if out is not None:
        (folder / out).mkdir(parents=True, exist_ok=True)
        for name, render in (("rebase-report.md", report_as_markdown), ("rebase-report.html", report_as_html)):
            write_atomically(folder / out / name, render(report).encode())
            progress(f"Wrote {out / name}")
    return report


class _Releases:
    """What `lifecycle` knows of two releases of Kubernetes, for the report on the repository in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def removed_apis(self, old: str, new: str) -> list[str]:
        """Return the APIs that one release serves and another does not."""
        from .. import lifecycle

        # No API is removed within a minor release, even one that kfork has no data for.
        if require_version(old).minor == require_version(new).minor:
            return []
        return [f"{kind.api_version} {kind.kind}" for kind in lifecycle.diff(old, new, folder=self._folder).removed]

    def changed_settings(self, old: str, new: str) -> tuple[dict[str, list[str]], tuple[str, ...]]:
        """Return the gates, flags, plugins and configuration that change, by heading, and what is not known."""
        from ..lifecycle.internal import compare_components

        changes = compare_components(require_version(old).minor, require_version(new).minor)
        return changes.by_heading(), changes.unknown
