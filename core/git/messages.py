"""The wording of the errors of running git and of reading its objects."""

from ..errors import ErrorTemplate

GIT_NOT_FOUND = ErrorTemplate("git-not-found", "git was not found", "Install git and put it on PATH.")
GIT_TOO_OLD = ErrorTemplate(
    "git-too-old", "git {version} is too old to merge without a checkout", "Install git {oldest} or newer."
)
GIT_FAILED = ErrorTemplate(
    "git-failed", "git {command} failed: {stderr}", "Fix what git reports, then run the command again."
)
OBJECT_MISSING = ErrorTemplate(
    "git-object-missing", "the repository lacks the object {name}", "Fetch it again, or run `git fsck`."
)
