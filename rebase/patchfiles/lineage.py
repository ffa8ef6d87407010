"""Which patch of the last export each new one is, and what became of those that are gone."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.text import short
from ..auditing.compare import Auditor
from ..ends import Ends
from ..model import Ref
from ..planning.planner import make_plan
from .mail import Mail
from .manifest import Event


def changed_lines(mail: Mail) -> tuple[bytes, ...]:
    """What a diff does, whatever its context and line numbers. A binary file counts by its blob."""
    lines: list[bytes] = []
    for section in mail.diff.split(b"\ndiff --git "):
        kept = (b"index",) if b"\nGIT binary patch\n" in section else (b"+", b"-", b"rename ", b"new mode ")
        lines += (line for line in section.split(b"\n") if line.startswith(kept) and line != b"-- ")
    return tuple(lines)


# From the surest to the least sure. Rebases keep the author's date, and rewording keeps the diff.
_SIGNS: tuple[Callable[[Mail], object], ...] = (
    lambda mail: (mail.author, mail.subject, changed_lines(mail)),
    lambda mail: (mail.author, mail.subject),
    lambda mail: changed_lines(mail) or object(),
    lambda mail: mail.subject,
    lambda mail: (mail.author, frozenset(line for line in changed_lines(mail) if line.startswith(b"+++ "))),
)


def match(old: Sequence[Mail], new: Sequence[Mail]) -> dict[int, int]:
    """By the index of a new patch, that of the old one which it is."""
    pairs: dict[int, int] = {}
    for sign in _SIGNS:
        taken = set(pairs.values())
        free: dict[object, list[int]] = {}
        for index in (index for index in range(len(old)) if index not in taken):
            free.setdefault(sign(old[index]), []).append(index)
        for index in (index for index in range(len(new)) if index not in pairs):
            if candidates := free.get(sign(new[index])):
                pairs[index] = candidates.pop(0)
    return pairs


def new_id(mail: Mail, taken: set[str]) -> str:
    seeds = (b"%d %b %b" % (number, mail.author, mail.message) for number in count())
    return next(name for seed in seeds if (name := hashlib.sha256(seed).hexdigest()[:10]) not in taken)


def endings(
    repo: Repository, old_base: str, old: Sequence[str], base: Ref, homes: dict[str, str], settings: RebaseSettings
) -> Iterator[tuple[str, Event]]:
    """For each old commit, what happened if it is gone. `homes` has the id of each new commit's patch, in order."""
    ends = Ends(Ref(short(old_base), old_base), Ref("the last export", old[-1]), base)
    plan = make_plan(repo, ends, settings, [])
    for patch, fate, home in Auditor(repo, plan, next(reversed(homes), base.commit)).audit().patches:
        if fate == "upstream":
            yield patch.commit, Event(base.name, "upstream", patch.evidence)
        elif fate == "dropped":
            yield patch.commit, Event(base.name, "dropped", patch.evidence or patch.reason)
        elif fate == "lost":
            yield patch.commit, Event(base.name, "lost", "neither the series nor upstream has all of its changes")
        elif home in homes:
            yield patch.commit, Event(base.name, "folded", f"into {homes[home]}")
