"""The lines of a conflicted file that the two sides really dispute."""

import re
from typing import NamedTuple

from ...core.git import Entry, Region, Repository, Stages

_MARKED = re.compile(rb"^<{7} HEAD\r?\n(.*?)^\|{7} base\r?\n(.*?)^={7}\r?\n(.*?)^>{7} patch", re.MULTILINE | re.DOTALL)


class Dispute(NamedTuple):
    """What each side did in the conflicts of one file. Lines are without indentation, and say more than punctuation."""

    # The base's lines that the patch changes there.
    patched: set[bytes]
    # The lines that our side removes and adds there.
    removed: set[bytes]
    added: set[bytes]


def dispute_of(repo: Repository, stages: Stages, draft: Entry | None) -> Dispute:
    """Return what is disputed in a file. If a rule has resolved some of it, `draft` has markers for the rest."""
    base, ours, theirs = (repo.objects.read(side.id) if side and side.is_file else b"" for side in stages)
    if draft:
        regions = [Region(found[2], found[1], found[3]) for found in _MARKED.finditer(repo.objects.read(draft.id))]
    elif stages.ours and stages.theirs:
        regions = [part for part in repo.merges.regions(base, ours, theirs) or () if isinstance(part, Region)]
    else:
        regions = [] if b"\0" in base + ours + theirs else [Region(base, ours, theirs)]
    dispute = Dispute(set(), set(), set())
    for old, upstream, patch in (map(telling_lines, region) for region in regions):
        dispute.patched.update(old - patch)
        dispute.removed.update(old - upstream)
        dispute.added.update(upstream - old)
    return dispute


def telling_lines(text: bytes) -> set[bytes]:
    """Return the lines of a text that hold more than punctuation, with uniform spacing."""
    return {b" ".join(line.split()) for line in text.split(b"\n") if line.strip(b" \t\r{}()[],;")}
