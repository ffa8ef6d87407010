"""The family of `replace k8s.io/X => k8s.io/X vN` lines, which must all name the same release.

A module that imports k8s.io/kubernetes needs such a line for each staging module.
"""

import re
from collections.abc import Mapping

from . import mod as gomod
from .mod import Directive, Key

# Every family has one of these, and klog, utils and the like are not released with it.
LEADERS = (("replace", "k8s.io/apimachinery"), ("replace", "k8s.io/api"))
_RELEASE = re.compile(r"v[01]\.[1-9]\d\.\d+(-(alpha|beta|rc)\.\d+)?")


def pins_kubernetes(directive: Directive) -> bool:
    """Return whether a directive replaces a module of k8s.io by its own version for a release of Kubernetes."""
    words = directive.words
    is_pin = directive.verb == "replace" and len(words) == 4 and words[0] == words[2]
    return is_pin and words[0].startswith("k8s.io/") and _RELEASE.fullmatch(words[3]) is not None


def aligned_family(
    base: Mapping[Key, Directive],
    ours: Mapping[Key, Directive],
    theirs: Mapping[Key, Directive],
    merged: Mapping[Key, Directive | None],
) -> dict[Key, Directive]:
    """Return the members that one side put at its own release, raised to that of the merged family."""
    version = _release(merged)
    raised: dict[Key, Directive] = {}
    for side in (ours, theirs):
        own = _release(side)
        if not (version and own and (gomod.order(own) or ()) < (gomod.order(version) or ())):
            continue
        for key in (key for key in side if key not in base or base[key].words != side[key].words):
            member = merged.get(key)
            if member and pins_kubernetes(member) and member.words[-1] == own:
                spelling = version.join(member.spelling.rsplit(own, 1))
                raised[key] = member._replace(words=(*member.words[:-1], version), spelling=spelling)
    return raised


def _release(directives: Mapping[Key, Directive | None]) -> str | None:
    leaders = (directives.get(key) for key in LEADERS)
    return next((leader.words[-1] for leader in leaders if leader and pins_kubernetes(leader)), None)
