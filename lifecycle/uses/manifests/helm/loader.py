"""Finding the chart that a file belongs to, and loading it once for all its files."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from .....core.sources import read_source
from ...model import UnreadableSourceError
from .archives import SUFFIX, is_packed_subchart, unpack
from .charts import Chart

_OWN_FILES = ("Chart.yaml", "requirements.yaml", "values.yaml")
# A scan goes through files in the order of their paths, so it is soon done with a chart.
_CACHED_CHARTS = 4


class ChartLoader:
    """Loads the charts of one scan."""

    def __init__(self) -> None:
        self._family = lru_cache(_CACHED_CHARTS)(_load_family)

    def chart_of(self, path: Path) -> Chart | None:
        """Return the innermost chart that holds a file. The path is absolute, and may lead into an archive."""
        top = next((each for each in path.parents if _is_chart(each)), None)
        if top is None:
            return None
        while top.parent.name == "charts" and _is_chart(top.parent.parent):
            top = top.parent.parent
        family = self._family(top)
        return next((family[name] for name in map(str, path.parents) if name in family), None)


def _is_chart(path: Path) -> bool:
    return os.path.isfile(path / "Chart.yaml") or (path.suffix == SUFFIX and os.path.isfile(path))  # noqa: PTH113


def _load_family(top: Path) -> dict[str, Chart]:
    """Return a chart and its subcharts, by location."""
    if top.is_dir():
        chart = Chart(str(top), _read_folder(top, frozenset()))
    else:
        files = _read_archive(top)
        folder = next((name.partition("/")[0] for name in files if name.partition("/")[2] == "Chart.yaml"), "")
        chart = Chart(f"{top}/{folder}", {name.partition("/")[2]: data for name, data in files.items()})
    return {member.location: member for member in chart.family()}


def _read_folder(folder: Path, outer: frozenset[Path]) -> dict[str, bytes]:
    """Return the files that decide how a chart renders. The scan itself reports those that can't be read."""
    files: dict[str, bytes] = {}
    # Helm follows a link to a subchart, which may lead back to a chart that holds it.
    if folder.resolve() in outer:
        return files
    for path in (*(folder / name for name in _OWN_FILES), *folder.glob("templates/**/*")):
        with suppress(OSError):
            files[path.relative_to(folder).as_posix()] = read_source(str(path))
    for path in sorted(folder.glob("charts/*")):
        if _is_chart(path) and (path.is_dir() or is_packed_subchart(str(path))):
            inner = _read_folder(path, outer | {folder.resolve()}) if path.is_dir() else _read_archive(path)
            files |= {f"charts/{path.name}/{name}": data for name, data in inner.items()}
    return files


def _read_archive(path: Path) -> dict[str, bytes]:
    with suppress(OSError, UnreadableSourceError):
        return {name: data for name, data in unpack(read_source(str(path))).items() if isinstance(data, bytes)}
    return {}
