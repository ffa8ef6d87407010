"""How long the tests take, as measured by `make durations`. It decides which are `slow`, and which start first.

A figure is CPU time, which a busy machine changes little, or elapsed time for a test that waits for servers.
The figures only have to be roughly right. A test that is not listed counts as quick, and none fails for its time.
"""

import json
import resource
from collections import defaultdict
from pathlib import Path

import pytest

from .forkserver import ForkServer

FILE = Path(__file__).parents[1] / "durations.json"
# Tests that take longer are marked `slow`. Lower this if `make test-fast` outgrows its minute.
SLOW_SECONDS = 0.2
_MIN_REORDERED_SECONDS = 2
_MIN_LISTED_SECONDS = 0.2


def load():
    """Return the seconds that one case of each test function takes, by `name_of`."""
    return json.loads(FILE.read_text())


def name_of(test_id):
    """Return a test's id without its parameters and its xdist group."""
    return test_id.partition("[")[0].partition("@")[0]


def longest_first(items, seconds):
    """Order tests so that no worker is left with a long one at the end.

    The tests of an xdist group run on one worker, so they count as one and keep their order. So do the quick tests,
    which come last.
    """
    units = defaultdict(list)
    for item in items:
        group = item.get_closest_marker("xdist_group")
        units[group.args[0] if group else item.nodeid].append(item)

    def cost(unit):
        total = sum(seconds.get(name_of(item.nodeid), 0) for item in unit)
        return total if total >= _MIN_REORDERED_SECONDS else 0

    return [item for unit in sorted(units.values(), key=cost, reverse=True) for item in unit]


def _cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages) + ForkServer.cpu_seconds


class Recorder:
    """A pytest plugin that updates the file with the tests that ran, and removes those that no longer exist."""

    def __init__(self):
        self._cases = defaultdict(list)
        self._cpu_at_start = 0.0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self):
        """Start measuring."""
        self._cpu_at_start = _cpu_seconds()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item):
        """Put the figure in the report, which xdist sends from the worker to the main process."""
        report = yield
        report.seconds = report.duration if item.get_closest_marker("server") else _cpu_seconds() - self._cpu_at_start
        return report

    def pytest_runtest_logreport(self, report):
        """Collect the figure of a test that passed."""
        if report.when == "call" and report.passed:
            self._cases[name_of(report.nodeid)].append(report.seconds)

    def pytest_sessionfinish(self, session):
        """Write the file, from the main process."""
        if hasattr(session.config, "workerinput"):
            return
        seconds = load() | {name: round(sum(cases) / len(cases), 2) for name, cases in self._cases.items()}
        kept = {name: value for name, value in seconds.items() if value >= _MIN_LISTED_SECONDS and _exists(name)}
        FILE.write_text(json.dumps(kept, indent=0, sort_keys=True) + "\n")


def _exists(name):
    path, _, function = name.partition("::")
    file = FILE.parents[1] / path
    return file.exists() and f"def {function}(" in file.read_text(encoding="utf-8")
