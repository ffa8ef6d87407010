"""The wording of the demo's errors."""

from ...core.errors import ErrorTemplate

FOLDER_OCCUPIED = ErrorTemplate(
    "demo-folder-occupied", "{folder} exists and is not an empty folder", "Name a new folder, or leave DIR out."
)
UNEXPECTED_EXIT = ErrorTemplate(
    "demo-unexpected-exit", "`kfork {command}` did not end as the demo expects", "Look at {root}."
)
