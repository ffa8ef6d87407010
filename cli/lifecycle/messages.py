"""The wording of the usage errors of `kfork lifecycle`."""

from ...core.errors import ErrorTemplate

DRY_RUN_WITHOUT_FIX = ErrorTemplate(
    "scan-dry-run-without-fix", "--dry-run goes with --fix", "Add --fix. Without it, a scan changes nothing anyway."
)
