"""What an owner reference is worth. The graph can show that an owner lives; only the server, that it is gone."""

from ..core.errors import KforkError
from ..kube.discovery import discover_version
from ..kube.errors import ApiError
from ..kube.metadata import OwnerReference
from .api import Api
from .cluster import Cluster
from .jobs import Confirm
from .kinds import Kinds
from .model import Answer, Collection, Node, Owner, Standing, is_custom
from .rules import LIVING

_POLL_SECONDS = 30
_POLLS_A_SECOND = 10
_SAID = {
    Standing.ALIVE: "exists",
    Standing.ORPHANING: "is being deleted with the orphan policy",
    Standing.WAITING: "is being deleted in the foreground",
}


def answer_of(owner: Node) -> Answer:
    return Answer(owner.standing, _SAID[owner.standing])


async def read_owner(api: Api, owner: Owner) -> tuple[Answer, Node | None]:
    try:
        found = await api.read(owner.resource, owner.namespace, owner.name, Collection.of(owner.resource))
    except KforkError as error:
        forbidden = isinstance(error, ApiError) and error.status == 403
        return Answer(Standing.UNREADABLE, f"can't be read: {error.cause}", passing=not forbidden), None
    if found is None:
        return Answer(Standing.ABSENT, f"does not exist{f' in {owner.namespace}' if owner.namespace else ''}"), None
    if found.uid != owner.uid:
        return Answer(Standing.ABSENT, "is gone, and another object has its name"), None
    return answer_of(found), found


def known_answer(cluster: Cluster, kinds: Kinds, dependent: Node, reference: OwnerReference) -> Answer | None:
    """None if a live read is needed. That is queued, and the dependent is examined again after it."""
    cached = cluster.graph.owner(reference, dependent.namespace)
    if cached and cached.standing in LIVING:
        return answer_of(cached)
    place = kinds.locate(reference, dependent)
    if isinstance(place, Answer):
        deleted = cluster.deletions.get(reference.uid)
        if place.standing is Standing.UNKNOWN and deleted and deleted[0].is_named_by(reference, dependent.namespace):
            return Answer(Standing.ABSENT, "was deleted, and then its kind")
        return place
    answer = cluster.answers.get(reference.uid, {}).get(place)
    if answer is None and not cluster.services.queue.is_due(cluster, Confirm(place)):
        cluster.add(Confirm(place))
    return answer


async def confirm(cluster: Cluster, kinds: Kinds, owner: Owner) -> bool:
    if not cluster.graph.has_dependents(owner.uid):
        return True
    before = _cached_standing(cluster, owner)
    if owner.resource not in kinds.resources or before in LIVING:
        cluster.consider_dependents(owner.uid)
        return True
    answer = await live_answer(cluster, owner)
    if cluster.graph.has_dependents(owner.uid) and cluster.answers.get(owner.uid, {}).get(owner) != answer:
        cluster.answers.setdefault(owner.uid, {})[owner] = answer
        cluster.consider_dependents(owner.uid)
    after = _cached_standing(cluster, owner)
    if answer.standing in (Standing.ABSENT, after):
        return True
    if answer.passing or before or after:
        return False
    # No event may ever tell of an owner that the graph does not show.
    cluster.add(Confirm(owner), max(_POLL_SECONDS, len(cluster.answers) / _POLLS_A_SECOND))
    return True


async def live_answer(cluster: Cluster, owner: Owner) -> Answer:
    answer, _ = await read_owner(cluster.api, owner)
    if answer.standing is not Standing.ABSENT or not is_custom(owner.resource.group) or owner.uid in cluster.deletions:
        return answer
    # A CRD can be made again under another plural. A 404 from the old one then says nothing of the kind.
    if owner.resource in (await discover_version(cluster.api.client, owner.resource.api_version)).resources:
        return answer
    return Answer(Standing.UNREADABLE, "can't be read: discovery does not confirm its API", passing=True)


def _cached_standing(cluster: Cluster, owner: Owner) -> Standing | None:
    cached = cluster.graph.get((owner.resource.name, owner.uid))
    return cached.standing if cached and (cached.namespace, cached.name) == (owner.namespace, owner.name) else None
