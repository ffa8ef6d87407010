"""Playing a deletion through in memory, by the collector's rules and the server's."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ...core.notes import Note
from ...kube.metadata import OwnerReference
from . import messages, rules
from .containers import Contents, endpoints_of, foreign_finalizers
from .cycles import CycleFinder
from .graph import OwnerGraph
from .objects import (
    COLLECTOR_FINALIZERS,
    DEAD_STATES,
    ORPHAN_FINALIZER,
    ObjectKey,
    ObjectNode,
    OwnerLookup,
    OwnerState,
    owner_found,
)
from .resource_names import CRDS

# Stands for the finalizer by which the server keeps a container until it is empty. No real one has a space.
_UNTIL_EMPTY = "its contents"
_DELETED = OwnerLookup(OwnerState.ABSENT, messages.OWNER_DELETED())


class ClusterPicture(NamedTuple):
    """What is known of a cluster before the deletion."""

    nodes: Collection[ObjectNode]
    # By the key of the dependent and the UID that it names, the state of each owner that is not among the nodes.
    other_owners: Mapping[tuple[ObjectKey, str], OwnerLookup]
    # The names of the resources that a collector acts on.
    collected: Collection[str]
    # What the containers hold, for those that the deletion may reach.
    contents: Mapping[ObjectKey, Contents]


class Cascade:
    """One order in which a collector and the server may carry out a deletion, and where that leaves each object."""

    def __init__(self, picture: ClusterPicture, *, orphans_first: bool) -> None:
        """A dependent of two owners can be orphaned by one before the other goes, or after. `orphans_first` chooses."""
        self._picture = picture
        self._orphans_first = orphans_first
        self.graph = OwnerGraph()
        self._cycles = CycleFinder(self.graph)
        # Why each object was deleted, and why each lost a reference to an owner that orphaned it.
        self.deleted: dict[ObjectKey, Note] = {}
        self.orphaned: dict[ObjectKey, Note] = {}
        # By container that is being deleted, what it still holds, and the other way round.
        self._remaining: dict[ObjectKey, set[ObjectKey]] = {}
        self._holders: dict[ObjectKey, list[ObjectKey]] = {}
        # The objects to look at, by urgency.
        self._queues: tuple[deque[ObjectKey], ...] = (deque(), deque(), deque(), deque())
        self._spared: ObjectKey | None = None
        for node in picture.nodes:
            self.graph.put(self._with_modelled_finalizers(node))

    def delete(self, key: ObjectKey, deletion: rules.Delete) -> None:
        """Collect what is garbage already, then delete an object, and go on until only other controllers can act."""
        self._spared = key
        self._enqueue(self.graph)
        self._settle()
        self._spared = None
        if node := self.graph.get(key):
            # The server takes no policy for a CRD.
            policy = rules.policy_of_finalizers(node) if node.collection.name == CRDS else deletion.policy
            self._apply(node, rules.Delete(policy, deletion.reason))
            self._settle()

    def held(self) -> dict[ObjectKey, list[str]]:
        """Return the objects that are being deleted and have finalizers of other controllers, with those finalizers."""
        found = {node.key: _held_by(node) for node in self.graph if node.terminating}
        return {key: finalizers for key, finalizers in found.items() if finalizers}

    def release(self, keys: Iterable[ObjectKey]) -> None:
        """Have other controllers remove their finalizers from these objects, and go on from there."""
        for node in filter(None, map(self.graph.get, keys)):
            self._change(node, _without_finalizers(node, _held_by(node)))
        self._settle()

    def look_up(self, node: ObjectNode, reference: OwnerReference) -> OwnerLookup:
        """Return the state that an owner is in by now."""
        if owner := self.graph.find_owner(reference, node.namespace):
            return owner_found(owner)
        return self._picture.other_owners.get((node.key, reference.uid), _DELETED)

    def _with_modelled_finalizers(self, node: ObjectNode) -> ObjectNode:
        contents = self._picture.contents.get(node.key)
        own = [name for name in node.finalizers if name in COLLECTOR_FINALIZERS]
        more = (_UNTIL_EMPTY, *contents.finalizers) if contents else ()
        return replace(node, finalizers=(*own, *foreign_finalizers(node), *more))

    def _enqueue(self, nodes: Iterable[ObjectNode]) -> None:
        for node in nodes:
            if ORPHAN_FINALIZER in node.finalizers:
                urgency = 0 if self._orphans_first else 2
            else:
                # A foreground owner lets go only after each dependent has had its turn.
                urgency = 3 if node.terminating else 1
            self._queues[urgency].append(node.key)

    def _settle(self) -> None:
        while queue := next(filter(None, self._queues), None):
            key = queue.popleft()
            node = self.graph.get(key)
            if node is None or key == self._spared:
                continue
            if node.terminating and _UNTIL_EMPTY in node.finalizers and self._empty(node):
                self._change(node, _without_finalizers(node, [_UNTIL_EMPTY]))
            elif node.collection.name in self._picture.collected and (action := self._decide(node)):
                self._apply(node, action)

    def _empty(self, container: ObjectNode) -> bool:
        """Delete what a container holds, the first time that it is asked. Return whether all that is gone."""
        key = container.key
        if key not in self._remaining:
            held = self._picture.contents[key].select(self.graph)
            self._remaining[key] = {node.key for node in held}
            for node in held:
                self._holders.setdefault(node.key, []).append(key)
            is_cluster = self._picture.contents[key].is_whole_cluster
            reason = messages.DELETED_WITH_WORKSPACE() if is_cluster else messages.DELETED_WITH(container=container)
            for node in held:
                # A CRD's objects go by their own finalizers. All other contents go in the background.
                policy = rules.policy_of_finalizers(node) if container.collection.name == CRDS else "Background"
                self._apply(node, rules.Delete(policy, reason))
        return not self._remaining[key]

    def _decide(self, node: ObjectNode) -> rules.WriteAction | None:
        collected = self._picture.collected
        dependents = (each for each in self.graph.dependents(node.uid) if each.collection.name in collected)
        if node.state is OwnerState.ORPHANING:
            for dependent in list(dependents):
                dead = [each for each in dependent.owners if self.look_up(dependent, each).state in DEAD_STATES]
                if action := rules.orphan(dependent, {node.uid}, dead):
                    self.orphaned[dependent.key] = action.reason
                    self._apply(dependent, action)
            return rules.FINISH_ORPHAN_DELETION
        if node.state is OwnerState.WAITING:
            if any(rules.blocks(dependent, node) for dependent in dependents):
                return self._cycles.break_cycle(node)
            return rules.FINISH_FOREGROUND_DELETION
        lookups = [self.look_up(node, reference) for reference in node.owners]
        return rules.decide_by_owners(node, lookups, has_dependents=any(dependents))

    def _apply(self, node: ObjectNode, action: rules.WriteAction) -> None:
        # An object that owns itself has changed while it was decided on.
        current = self.graph.get(node.key) or node
        if isinstance(action, rules.Delete):
            self.deleted.setdefault(node.key, action.reason)
        self._change(current, rules.predict(current, action))

    def _change(self, old: ObjectNode, new: ObjectNode | None) -> None:
        """Replace or remove an object, and queue all that this may affect."""
        key = old.key
        if new is None:
            self.graph.remove(key)
            self._cycles.on_remove(key)
            endpoints = endpoints_of(old)
            for node in endpoints.select(self.graph) if endpoints else ():
                self._apply(node, rules.Delete("Background", messages.DELETED_WITH(container=old)))
            for holder in self._holders.get(key, ()):
                self._remaining[holder].discard(key)
                if not self._remaining[holder]:
                    self._enqueue(filter(None, [self.graph.get(holder)]))
        else:
            self.graph.put(new)
            self._cycles.on_put(new)
            self._enqueue([new])
        if new is None or new.state is not old.state:
            self._enqueue(self.graph.dependents(old.uid))
        self._enqueue(rules.owners_waiting_for(old, self.graph))


def _held_by(node: ObjectNode) -> list[str]:
    return [name for name in node.finalizers if name not in (*COLLECTOR_FINALIZERS, _UNTIL_EMPTY)]


def _without_finalizers(node: ObjectNode, names: Collection[str]) -> ObjectNode | None:
    """Return a terminating object without some finalizers, or None if the server would then remove it."""
    remaining = tuple(name for name in node.finalizers if name not in names)
    return replace(node, finalizers=remaining) if remaining else None
