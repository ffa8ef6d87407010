"""Warning of a base that does not fit its copy. A merge from a wrong base takes upstream's changes for local edits."""

from collections.abc import Callable
from pathlib import Path

from ....core.config import Copy
from ....core.findings import Finding
from ....core.progress import quiet
from .. import messages
from ..lock import UpstreamFile
from .base import Trial, trace
from .fit import Fit
from .history import History, Requirement, requirement_of
from .outline import read_outline

# A base fits badly if it and the copy each have less than this share of the other's lines.
_POOR_SIMILARITY = 0.5
# Another version fits clearly better if it accounts for this share of the lines that differ, and for two or more.
_CLEAR_GAIN = 0.1
_MIN_LINES_GAINED = 2


def doubts(path: str, base: str, fit: Fit, closest: Trial | None) -> list[Finding]:
    """Return a warning at `path` if a copy's base fits badly, or the version `closest` fits clearly better."""
    gain = fit.distance - closest.fit.distance if closest else 0
    if (
        closest
        and gain > 0
        and (not closest.fit.distance or gain >= max(_MIN_LINES_GAINED, _CLEAR_GAIN * fit.distance))
    ):
        better = closest.release.name
        note = messages.BETTER_BASE(base=base, lines=fit.distance, better=better, fewer=closest.fit.distance, path=path)
        return [Finding("copy-base-doubtful", "warning", path, 1, str(note), {"base": base, "closest": better})]
    if max(fit.similarity, Fit(fit.upstream, fit.copy).similarity) < _POOR_SIMILARITY:
        note = messages.POOR_BASE(base=base, percent=int(100 * fit.similarity))
        return [Finding("copy-base-doubtful", "warning", path, 1, str(note), {"base": base, "closest": None})]
    return []


class BaseJudge:
    """Checks the `revision` that `--base` names against the copies of the project at `root`."""

    def __init__(self, root: Path, revision: str) -> None:
        self._root = root
        self._revision = revision
        self._histories: dict[tuple[Path, Requirement], History] = {}

    def doubts(self, copy: Copy, name: str, shown: str, base: UpstreamFile) -> list[Finding]:
        """Return a warning at `shown` if the file `name` did not come from `base`. For a module, try others too."""
        local = (self._root / name).read_bytes()
        is_go = base.source.endswith(".go")
        fit = Fit(read_outline(local, is_go=is_go), read_outline(base.data, is_go=is_go))
        lineage = None
        if copy.module and fit.distance:
            go_mod, requirement = requirement_of(copy, self._root)
            history = self._histories.setdefault((go_mod, requirement), History(requirement, quiet))
            lineage = trace(local, base.source, copy, history)
        return doubts(shown, self._revision, fit, lineage.closest if lineage else None)

    def gaps(self, shown: Callable[[str], str]) -> list[Finding]:
        """Return a warning for each module with versions that could not be tried. `shown` gives a file's path."""
        return [gap for (go_mod, _), history in self._histories.items() for gap in history.gaps(shown(str(go_mod)))]
