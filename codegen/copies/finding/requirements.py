"""Choosing the modules in which to look for the sources of copies, and downloading them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ....core.errors import KforkError
from ....core.go import messages as go_messages
from ..comparing.history import History, Requirement, read_go_mod

_PARALLEL_DOWNLOADS = 4


def searched_requirements(go_mod: Path, root: Path, accepts: Callable[[str], bool]) -> list[Requirement]:
    """Return a go.mod's direct requirements and all those of k8s.io, other than folders of the project at `root`."""
    parsed = read_go_mod(go_mod, root)
    names = (
        line.words[0] for line in parsed.of("require") if not line.is_indirect or line.words[0].startswith("k8s.io/")
    )
    required = (Requirement.of(module, go_mod, parsed) for module in dict.fromkeys(names) if accepts(module))
    return [each for each in required if not (each.folder and each.folder.resolve().is_relative_to(root.resolve()))]


def download_all(histories: Iterable[History]) -> dict[History, KforkError]:
    """Download the required version of each module, and return why some can't be had. Raise KforkError without Go."""

    def attempt(history: History) -> KforkError | None:
        try:
            _ = history.required
        except KforkError as error:
            if go_messages.GO_NOT_INSTALLED.matches(error):
                raise
            return error
        return None

    wanted = list(histories)
    with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
        return {history: error for history, error in zip(wanted, pool.map(attempt, wanted), strict=True) if error}
