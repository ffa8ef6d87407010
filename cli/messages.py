"""The wording of the errors that the command line itself raises, for any command."""

from ..core.errors import ErrorTemplate

USAGE = ErrorTemplate("usage", "{problem}", "Run the command with --help to see what it takes.")
FOLDER_NOT_ENTERED = ErrorTemplate(
    "folder-not-entered", "-C: cannot enter {folder}: {reason}", "Name a folder that exists."
)
INVALID_DURATION = ErrorTemplate(
    "invalid-duration", "{flag}: `{text}` is not a time", "Give one such as 500ms, 30s or 1m30s."
)
INVALID_SIZE = ErrorTemplate("invalid-size", "{flag}: `{text}` is not a size", "Give one such as 500Mi or 2Gi.")
INVALID_ASSIGNMENT = ErrorTemplate(
    "invalid-assignment", "{flag}: `{text}` is not NAME=VALUE, or repeats a name", "Give the flag once for each name."
)
INVALID_ADDRESS = ErrorTemplate(
    "invalid-address", "{flag}: `{text}` is not an address", "Give HOST:PORT, such as 127.0.0.1:9380."
)
DRY_RUN_WITHOUT_FIX = ErrorTemplate(
    "dry-run-without-fix", "--dry-run goes with --fix", "Add --fix. Without it, nothing is changed anyway."
)
UNSUPPORTED_LOCALE = ErrorTemplate(
    "unsupported-locale", "this locale can't spell {text!a}", "Use a UTF-8 locale, or set PYTHONUTF8=1."
)
SYSTEM_ERROR = ErrorTemplate(
    "system-error", "{reason}", "Check the path, its permissions and the free space, then run the command again."
)
INTERNAL_ERROR = ErrorTemplate(
    "internal-error", "kfork has a bug: {error!r}", "Run the command again with KFORK_DEBUG=1 and report the traceback."
)
