"""Marking tests by what they need, so that `make test-fast` can leave out those that need more than git."""

import types

# A test gets the marker if it, or a fixture that it uses, names one of these functions of the support modules.
NEEDS = {
    "programs_for_tests": "server",
    "one_member": "server",
    "go_environment": "go",
    "actionlint": "network",
    "kubectl_program": "network",
}

# The markers of the test that is running, or None outside a test.
current = None


def markers_for(item):
    """Return the names of the markers that a collected test needs."""
    definitions = (one for overridden in item._fixtureinfo.name2fixturedefs.values() for one in overridden[-1:])
    functions = [item.function, *(definition.func for definition in definitions)]
    return {NEEDS[name] for function in functions for name in _names_in(function.__code__) if name in NEEDS}


def _names_in(code):
    """Yield the global names and attributes that a function uses, those of its inner functions included."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def require(marker):
    """Fail the running test unless it has `marker`. This catches a need that `markers_for` can't see."""
    assert current is None or marker in current, f"Mark this test with @pytest.mark.{marker}."
