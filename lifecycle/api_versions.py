"""Splitting, joining and ordering API versions, such as `batch/v1beta1`."""

import re
from enum import IntEnum
from typing import NamedTuple

_VERSION = re.compile(r"v(?P<major>\d+)(?:(?P<stage>alpha|beta)(?P<number>\d+))?")


class Stability(IntEnum):
    """The stage of an API version, from the least stable to generally available."""

    ALPHA = 0
    BETA = 1
    GA = 2


class Maturity(NamedTuple):
    """The parts of a version such as v2beta1. They sort as in Kubernetes: by stability, and then by number."""

    stability: Stability
    major: int
    number: int


def maturity(api_version: str) -> Maturity | None:
    """Parse the version of an API, or return None if it does not follow Kubernetes' pattern."""
    found = _VERSION.fullmatch(version_of(api_version))
    if found is None:
        return None
    stability = Stability[found["stage"].upper()] if found["stage"] else Stability.GA
    return Maturity(stability, int(found["major"]), int(found["number"] or 0))


def version_of(api_version: str) -> str:
    """Return the version without its group: `v1beta1` for `batch/v1beta1`."""
    return api_version.rpartition("/")[2]


def join_api_version(group: str, version: str) -> str:
    """Return the `apiVersion` for a group and a version. The core group is the empty string."""
    return f"{group}/{version}" if group else version
