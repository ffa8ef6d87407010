import pytest

from kfork.kube.local import control_plane
from support.conda import programs_for_tests
from support.objects import Kube


@pytest.fixture(scope="session")
def gc_plane():
    """A control plane of their own, since these tests break APIs and their collectors delete whatever is garbage."""
    with control_plane(programs_for_tests()) as running:
        yield running


@pytest.fixture
def kube(gc_plane):
    return Kube.of(gc_plane).in_new_namespace()
