"""The wording of the errors about the options of `kfork gc`."""

from ...core.errors import ErrorTemplate

TRASH_LIMIT_WITHOUT_TRASH = ErrorTemplate(
    "gc-trash-limit-without-trash", "--trash-max-age and --trash-max-size go with --trash", "Add --trash DIR."
)
NAME_AND_ALL = ErrorTemplate("gc-name-and-all", "KIND/NAME and --all exclude each other", "Give one of them.")
TRASH_EMPTY = ErrorTemplate("gc-trash-empty", "--trash is empty", "Name a folder.")
