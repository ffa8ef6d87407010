"""Sorting a folder's mails into series by the numbers in their subjects, such as `[PATCH 2/3]`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .mail import Reading


class NumberedSeries(NamedTuple):
    """Mails that have the same total, and each number at most once."""

    total: int
    # The file that holds each number.
    files: dict[int, str]

    @property
    def absent(self) -> list[int]:
        """The numbers that no file holds."""
        return [number for number in range(1, self.total + 1) if number not in self.files]

    @property
    def last_file(self) -> str:
        """The file that holds the highest number."""
        return self.files[max(self.files)]

    @property
    def ends_in_mailbox(self) -> bool:
        """Whether the last file is meant to hold several mails."""
        last = self.last_file
        return list(self.files.values()).count(last) > 1 or last.lower().endswith((".mbox", ".mbx"))


def numbered_series(readings: Mapping[str, Sequence[Reading]]) -> list[NumberedSeries]:
    """Return the series in some files. A file continues the latest series that has none of its numbers."""
    found: list[NumberedSeries] = []
    for name, mails in readings.items():
        for part in _parts(name, mails):
            _join(found, part)
    return found


def _parts(name: str, mails: Sequence[Reading]) -> Iterator[NumberedSeries]:
    """Yield the series of one file, in which a number that comes again starts another."""
    latest: dict[int, NumberedSeries] = {}
    for number, total in filter(None, (one.number for one in mails)):
        if total in latest and number in latest[total].files:
            yield latest.pop(total)
        latest.setdefault(total, NumberedSeries(total, {})).files[number] = name
    yield from latest.values()


def _join(found: list[NumberedSeries], part: NumberedSeries) -> None:
    for series in reversed(found):
        if series.total == part.total and series.files.keys().isdisjoint(part.files):
            series.files.update(part.files)
            return
    found.append(part)
