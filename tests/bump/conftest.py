"""The fixtures of the bump's tests."""

import pytest

from support.kubernetes_modules import World


@pytest.fixture
def world(tmp_path, monkeypatch, go):
    """A module proxy in a folder, which Go is set up to use."""
    return World(tmp_path, monkeypatch, go)
