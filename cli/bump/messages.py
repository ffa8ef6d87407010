"""The wording of the errors in the arguments of `kfork bump`."""

from ...core.errors import ErrorTemplate

ARGUMENTS_MISSING = ErrorTemplate(
    "bump-arguments-missing",
    "a bump needs --kubernetes, and --to or --dry-run",
    "Run it as in `kfork bump --kubernetes v1.32.3 --to kube-1.32`.",
)
ARGUMENTS_BEFORE_COMMAND = ErrorTemplate(
    "bump-arguments-before-command",
    "`kfork bump {command}` takes none of the options that start a bump",
    "Put its own options after `{command}`.",
)
