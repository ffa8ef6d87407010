"""The job that judges one object by its owners, or takes its foreground deletion a step further."""

from ..core.errors import KforkError
from ..kube.metadata import OwnerReference
from . import rules
from .cluster import Cluster
from .jobs import Examine, Orphan
from .kinds import Kinds
from .model import FOREGROUND, Answer, Node, Standing, describe
from .owners import known_answer
from .rules import Action, RemoveFinalizer
from .writes import carry_out

# Owners that are deleted together share one live list.
_ORPHAN_BATCH_SECONDS = 0.05
_DOUBTS = {
    Standing.UNREADABLE: "owner-unreadable",
    Standing.UNKNOWN: "owner-unknown",
    Standing.INVALID: "owner-invalid",
}


async def examine(cluster: Cluster, kinds: Kinds, job: Examine) -> bool:
    node = cluster.graph.get(job.key)
    if node is None or job.key in cluster.awaited or not cluster.needs_work(node):
        return True
    if node.standing is Standing.ORPHANING:
        cluster.add(Orphan(node.namespace), _ORPHAN_BATCH_SECONDS)
        return True
    examination = _Examination(cluster, kinds, job)
    try:
        await carry_out(cluster, kinds.resource_of(node), node, examination.decide)
    except KforkError as error:
        cluster.report(node, "write-failed", "error", f"Kept for now: {error.cause}")
        return False
    finally:
        if not node.terminating and not examination.pending:
            cluster.wake_owners(node)
    if not examination.doubts and not examination.pending:
        cluster.troubles.pop(job.key, None)
    return examination.doubts <= {Standing.INVALID}


class _Examination:
    def __init__(self, cluster: Cluster, kinds: Kinds, job: Examine) -> None:
        self._cluster, self._kinds = cluster, kinds
        self._after = cluster.changes if job.after is None else job.after
        self.doubts: set[Standing] = set()
        self.pending = False

    async def decide(self, node: Node) -> Action | None:
        if node.terminating:
            return self._finish_foreground(node) if node.standing is Standing.WAITING else None
        cluster = self._cluster
        answers = [a for ref in node.owners if (a := known_answer(cluster, self._kinds, node, ref)) is not None]
        self.pending = len(answers) < len(node.owners)
        if self.pending:
            return None
        judged = list(zip(node.owners, answers, strict=True))
        if node.key not in cluster.troubles:
            for reference, answer in judged:
                await self._warn_if_invalid(node, reference, answer)
        self.doubts = {answer.standing for answer in answers} & _DOUBTS.keys()
        if worst := next((standing for standing in _DOUBTS if standing in self.doubts), None):
            said = "; ".join(f"its owner {describe(ref)} {a.why}" for ref, a in judged if a.standing in _DOUBTS)
            cluster.report(
                node, _DOUBTS[worst], "error" if worst is Standing.UNREADABLE else "warning", f"Kept: {said}"
            )
        return rules.judge(node, answers, cluster.graph.has_dependents(node.uid))

    async def _warn_if_invalid(self, node: Node, reference: OwnerReference, answer: Answer) -> None:
        cluster = self._cluster
        elsewhere = answer.standing is Standing.ABSENT and any(
            other.namespace not in ("", node.namespace) for other in cluster.graph.with_uid(reference.uid)
        )
        if elsewhere or answer.standing is Standing.INVALID:
            message = f"The owner {describe(reference)} ({reference.uid}) {answer.why}."
            try:
                await cluster.api.warn(self._kinds.resource_of(node), node, "OwnerRefInvalidNamespace", message)
            except KforkError as error:
                cluster.services.journal.note("event-failed", cluster.name, node, f"{message} {error.cause}")

    def _finish_foreground(self, node: Node) -> Action | None:
        cluster = self._cluster
        if any(self._holds_up(dependent, node) for dependent in cluster.graph.dependents(node.uid)):
            return rules.break_cycle(node, cluster.graph)
        if cluster.lock.held or cluster.synced < self._after:
            cluster.park(Examine(node.key, self._after))
            return None
        return RemoveFinalizer(FOREGROUND, "no dependent blocks its foreground deletion any more")

    def _holds_up(self, dependent: Node, owner: Node) -> bool:
        """One that does not block still gets its turn: without its finalizer, the owner would count as alive."""
        cluster, key = self._cluster, dependent.key
        if rules.blocks(dependent, owner):
            return True
        if dependent.terminating or key in cluster.awaited or key in cluster.troubles:
            return False
        answers = (
            known_answer(cluster, self._kinds, dependent, ref) for ref in dependent.owners if ref.uid == owner.uid
        )
        return any(answer is None or answer.standing is Standing.WAITING for answer in answers)
