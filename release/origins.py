"""Finding the pull requests that a pull request is a backport of."""

import re

from ..core.github.api import Pull
from ..core.github.pull_requests import numbers_in, picked_by_branch

# A line such as "This is an automated cherry-pick of #1" or "Backport of #1, #2".
_BACKPORT_OF = re.compile(
    r"^\W*(?:this is an? )?(?:automated |manual |partial )?(?:cherry[ -]?pick|backport)(?:s| of):? ((?:#\d+[ ,]*)+)",
    re.IGNORECASE | re.MULTILINE,
)


def declared_origins(pull: Pull) -> list[int]:
    """Return the pull requests that this one says it backports, by its branch's name or else in its description."""
    numbers = picked_by_branch(pull.head.ref) or numbers_in(*_BACKPORT_OF.findall(pull.body or ""))
    return [number for number in numbers if number != pull.number]
