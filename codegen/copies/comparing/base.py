"""Finding the release that a copy came from, by comparing it with ever older ones."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ....core.config import Copy
from ....core.go import mod
from ..transforms import apply_transform
from ..upstream import take_part
from .fit import Fit, significant_keys
from .history import History, Release
from .moves import former_source
from .outline import Outline, read_outline

# The search ends after this many changes of the file that each fit worse than the best, or this many releases.
_MAX_WORSE = 2
_MAX_WITHOUT_GAIN = 8


class Trial(NamedTuple):
    """A copy's fit with one release."""

    release: Release
    fit: Fit
    # The path of upstream's file in that release.
    source: str


class Lineage(NamedTuple):
    """What the releases of a module say about one copy."""

    # The required version, and then earlier minor releases.
    trials: list[Trial]
    # The best fit, which is the newest of several. It may be a patch release between two of `trials`.
    closest: Trial
    # How many of `trials` are newer than that.
    newer: int

    @property
    def last_followed(self) -> Trial:
        """The newest release with a change that the copy has, as when its owners merged by hand and skipped some."""
        own = significant_keys(self.closest.fit.copy)
        known = significant_keys(self.closest.fit.upstream)
        latest = self.closest
        for older, trial in pairwise([self.closest, *reversed(self.trials[: self.newer])]):
            keys = significant_keys(trial.fit.upstream)
            is_unchanged = older is latest and trial.fit is older.fit
            if is_unchanged or (keys - known) & own:
                latest = trial
            known |= keys
        return latest


def transformed_outline(data: bytes, source: str, copy: Copy | None) -> Outline:
    """Return the outline of upstream's text, after those of a copy's transforms that change its lines."""
    is_go = source.endswith(".go")
    for transform in copy.transforms if copy else ():
        if transform.rename or transform.replace:
            data = apply_transform(data, transform, is_go=is_go).source
    return read_outline(data, is_go=is_go)


def trace(local: bytes, source: str, copy: Copy | None, history: History) -> Lineage | None:
    """Compare a file with the versions of upstream's `source`. Return None if the required version lacks that.

    `copy` is the file's declaration, if it has one.
    """
    own = read_outline(local, is_go=source.endswith(".go"))
    fits: dict[bytes, Fit | None] = {}

    def attempt(release: Release | None) -> Trial | None:
        path = release and former_source(source, history.required.origin, release.origin)
        if not (release and path):
            return None
        data = release.origin.read(path)
        if data not in fits:
            part = take_part(data, copy).data if copy else data
            fits[data] = None if part is None else Fit(own, transformed_outline(part, source, copy))
        fit = fits[data]
        return Trial(release, fit, path) if fit else None

    first = attempt(history.required)
    if first is None:
        return None
    trials, best = _go_back(first, map(attempt, history.minors()))
    closest = trials[best]
    if not _is_exact(closest):
        patches = _differing_patches(history.patches(closest.release), lambda each: attempt(history.release(each)))
        # No patch release is preferred on a tie, so that the base does not depend on which of them were looked at.
        closest = min([closest, *patches], key=lambda trial: trial.fit.rank)
    return Lineage(trials, closest, best if closest is trials[best] else max(best, 1))


def _go_back(first: Trial, earlier: Iterator[Trial | None]) -> tuple[list[Trial], int]:
    """Try earlier releases until the fit has got worse. Return all that were tried, and the index of the best."""
    trials, best, worse = [first], 0, 0
    while not _is_exact(trials[best]) and worse < _MAX_WORSE and len(trials) - best <= _MAX_WITHOUT_GAIN:
        trial = next(earlier, None)
        if trial is None:
            break
        if trial.fit.rank < trials[best].fit.rank:
            best, worse = len(trials), 0
        elif trial.fit.distance > max(trials[best].fit.distance, trials[-1].fit.distance):
            worse += 1
        trials.append(trial)
    return trials, best


def _differing_patches(versions: list[mod.Module], attempt: Callable[[mod.Module], Trial | None]) -> list[Trial]:
    """Return a trial for each form that the file has in these releases, newest first, by bisecting them."""
    if not versions:
        return []
    oldest, newest = attempt(versions[0]), attempt(versions[-1])
    if len(versions) <= 2 or (oldest and newest and oldest.fit is newest.fit) or not (oldest or newest):
        return [trial for trial in (newest, oldest) if trial]
    middle = len(versions) // 2
    return _differing_patches(versions[middle:], attempt) + _differing_patches(versions[: middle + 1], attempt)


def _is_exact(trial: Trial) -> bool:
    return trial.fit.rank == (0, False, 0)
