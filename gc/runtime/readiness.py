"""Whether the collector can do its job for a shard or a named cluster, which /readyz reports."""

from collections.abc import Iterator

from ...core.notes import Note
from ..watching.single_cluster import SingleClusterSource
from ..watching.source import WatchSource
from . import messages
from .target_runner import TargetRunner

# The problems that keep any garbage of a target from being collected.
_FATAL_FOR_TARGET = ("cluster-missing", "lease-failed")
_FATAL_FOR_CLUSTER = ("cluster-empty", "namespace-missing", "may-not-delete", "resync-failed", "brake-unreadable")


def why_not_ready(runner: TargetRunner) -> Iterator[Note]:
    """Yield the reasons for which a target's garbage is not collected, or could not be if a standby had to take over.

    One broken kind does not count, nor does one tenant of a shard. Neither does a brake, which holds by design.
    """
    where = str(runner.location) or runner.target.client.server
    problems = [problem for problem in runner.problems() if problem.rule in _FATAL_FOR_TARGET]
    yield from (messages.NOT_READY(where=where, why=problem.message) for problem in problems)
    if runner.source:
        yield from (messages.NOT_READY(where=where, why=why) for why in _why_not_collecting(runner.source))
    elif not problems and not (runner.candidate and runner.candidate.has_read_lease):
        yield messages.NOT_READY(where=where, why=messages.NOT_READY_STARTING())


def _why_not_collecting(source: WatchSource) -> Iterator[object]:
    if outage := source.watches.outage():
        yield outage.message
        return
    if not source.has_started:
        yield messages.NOT_READY_LISTING()
    failing, watched = len(source.watches.failing()), len(source.watches.by_name)
    if 2 * failing > watched or (source.has_started and not watched):
        yield messages.NOT_READY_KINDS(failing=failing, watched=watched)
    fatal = ("trash-unwritable", *(_FATAL_FOR_CLUSTER if isinstance(source, SingleClusterSource) else ()))
    by_rule = {problem.rule: problem for problem in source.problems() if problem.rule in fatal}
    yield from (f"{problem.path}: {problem.message}" for problem in by_rule.values())
