"""The wording of the errors in the arguments of `kfork backport`."""

from ...core.errors import ErrorTemplate

CONFLICTING_FLAGS = ErrorTemplate(
    "backport-conflicting-flags", "--{flag} acts on backports in progress", "Give it only --to, --push or --open-pr."
)
REASON_WITHOUT_SKIP = ErrorTemplate("reason-without-skip", "--reason goes with --skip", "Add --skip, or leave it out.")
