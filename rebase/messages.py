"""The wording of the errors and notes of the modules directly in `rebase/`."""

from ..core.errors import ErrorTemplate
from ..core.notes import NoteTemplate

INVALID_RANGE = ErrorTemplate("invalid-range", "{role}: `{text}` is not a range", "Write BASE..TIP, with two dots.")
UNKNOWN_RESOLUTION = ErrorTemplate(
    "unknown-resolution", "no resolution is called {id}", "`kfork rebase resolutions` lists them."
)

MAY_MEAN_BUMP = NoteTemplate(
    "may-mean-bump",
    "{hint} If this repository only depends on Kubernetes, run `kfork bump --kubernetes {version} --to NEW_BRANCH`.",
)
SETTINGS_OF_CHECKOUT = NoteTemplate(
    "settings-of-checkout", "The settings are those of {path}, which differs from the kfork.toml of {branch}."
)
MADE_EARLIER = NoteTemplate("rebase-made-earlier", "An earlier run made this branch. Delete it to rebase again.")
