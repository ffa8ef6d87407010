"""The wording of the errors and notes of the modules directly in `core/`."""

from .errors import ErrorTemplate
from .notes import NoteTemplate

INVALID_VERSION = ErrorTemplate(
    "invalid-version", "`{text}` is not a Kubernetes release", "Write it as 1.32, v1.32.3 or v0.32.3."
)
PATH_NOT_FOUND = ErrorTemplate("source-path-not-found", "{name} does not exist", "Name files or folders.")

SOURCE_TOO_LARGE = NoteTemplate("source-too-large", "it is larger than {mib} MiB")
COMMAND_EXITED = NoteTemplate("command-exited", "exited with status {status}")
COMMAND_KILLED = NoteTemplate("command-killed", "was killed by signal {signal}")
COMMAND_NOT_STARTED = NoteTemplate("command-not-started", "could not start: {reason}: {program}")
