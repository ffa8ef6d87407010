"""Starting the local control plane."""

import logging
import socket
from pathlib import Path

import pytest

from kfork.core import KforkError
from kfork.kube import local
from support.conda import programs_for_tests
from support.objects import Kube


def started_programs(caplog):
    return [Path(line.split()[1]).name for line in caplog.messages if line.startswith("run: ")]


def test_it_starts_again_on_other_ports_when_one_is_taken(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "kfork.calls")
    free_ports = local.free_ports
    # First etcd loses its client port, and then the API server loses its own.
    positions = [0, 2]
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))

        def ports_with_one_taken(count):
            ports = free_ports(count)
            if positions:
                ports[positions.pop(0)] = taken.getsockname()[1]
            return ports

        monkeypatch.setattr(local, "free_ports", ports_with_one_taken)
        with local.control_plane(programs_for_tests()) as plane:
            assert Kube.of(plane).request("GET", "/readyz") == (200, "ok")
    assert started_programs(caplog) == ["etcd", "kube-apiserver"] * 3
    assert plane.token not in caplog.text


def test_any_other_failure_is_not_retried(caplog):
    caplog.set_level(logging.DEBUG, "kfork.calls")
    failure = pytest.raises(KforkError, match="unknown flag: --no-such-flag")
    with failure as raised, local.control_plane(programs_for_tests(), ["--no-such-flag"]):
        pass
    assert (raised.value.code, started_programs(caplog)) == ("control-plane-exited", ["etcd", "kube-apiserver"])
