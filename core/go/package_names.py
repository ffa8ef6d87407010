"""Guessing a Go package's name from its import path, for when its source is not at hand."""

import re

# In Kubernetes, a folder v1 holds a package of that name. From v2 on, it is usually a module's major version.
_MAJOR_VERSION = re.compile(r"/v(?:[2-9]|\d\d+)$")


def likely_name(path: str) -> str:
    """Guess the name as goimports does: rand for math/rand/v2, yaml for yaml.v3, and cmp for go-cmp."""
    last = _MAJOR_VERSION.sub("", path).rpartition("/")[2]
    return re.split(r"\W", last.removeprefix("go-"))[0]


def possible_names(path: str) -> set[str]:
    """Return every name that the package may well have, for decisions that must not miss a use of it.

    Beside the likely name, a last element such as v2 may be an API's package, and hyphens may simply be left out.
    """
    last = path.rpartition("/")[2]
    package = _MAJOR_VERSION.sub("", path).rpartition("/")[2]
    joined = re.sub(r"^go-|-go$|\.v\d+$", "", package).replace("-", "")
    return {likely_name(path), last.partition(".")[0], joined}
