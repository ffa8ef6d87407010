"""Stopping the servers that tests share as soon as their xdist group is done.

An idle control plane uses a twentieth of a core, and several would otherwise run until the last test ends.
"""

import pytest

_SERVER_FIXTURES = ("plane", "gc_plane", "shards")


def _group(item):
    marker = item.get_closest_marker("xdist_group")
    return marker.args[0] if marker else None


class IdleServerStopper:
    """A pytest plugin for a worker, which runs the tests of a group one after another."""

    def __init__(self):
        self._running = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef, request):
        """Take note of a server that is about to start."""
        if fixturedef.argname in _SERVER_FIXTURES and fixturedef.scope == "session":
            self._running[fixturedef] = request

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item, nextitem):
        """Stop the servers at the end of a group. A later test that needs one starts it again."""
        if nextitem and _group(item) not in (None, _group(nextitem)):
            for fixturedef in [one for one in self._running if one.argname not in nextitem.fixturenames]:
                fixturedef.finish(self._running.pop(fixturedef))
