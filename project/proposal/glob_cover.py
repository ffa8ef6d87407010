"""Finding a short list of globs that match some files and no others. Globs have no negation, so this takes a search."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from ...core.globs import matches_glob


def cover(wanted: Iterable[str], others: Collection[str], candidates: Callable[[str], Iterable[str]]) -> list[str]:
    """Return globs that match the `wanted` files and none of the `others`.

    `candidates` gives globs that match a path, with the preferred first. A file that none can single out is left out.
    """
    matched: dict[str, set[str]] = defaultdict(set)
    for path in sorted(wanted):
        for glob in candidates(path):
            matched[glob].add(path)
    chosen: list[str] = []
    while matched:
        sizes = {glob: len(paths) for glob, paths in matched.items()}
        best = max(sizes, key=sizes.__getitem__)
        paths = matched.pop(best)
        if not _matches_any(best, others):
            chosen.append(best)
            matched = {glob: rest for glob, before in matched.items() if (rest := before - paths)}
    return sorted(chosen)


def _matches_any(glob: str, paths: Iterable[str]) -> bool:
    # Comparing the plain start first saves most of the time on a large tree.
    start = glob[: min((glob.index(sign) for sign in "*?[" if sign in glob), default=len(glob))]
    return any(matches_glob(path, glob) for path in paths if path.startswith(start))
