"""A kcp shard in memory, for faults and scale. It keeps metadata only, and answers as the real server does."""

import asyncio
import bisect
import itertools
import json
from collections import Counter, defaultdict
from typing import NamedTuple

CLUSTER = "kcp.io/cluster"
POLICIES = {"Orphan": "orphan", "Foreground": "foregroundDeletion"}


class Kind(NamedTuple):
    """A resource in its one served version."""

    group: str
    kind: str
    plural: str
    namespaced: bool = True
    version: str = "v1"

    @property
    def api_version(self):
        return f"{self.group}/{self.version}".removeprefix("/")

    @property
    def name(self):
        return f"{self.plural}.{self.group}".removesuffix(".")

    @property
    def spec(self):
        """The spec of a CRD that defines it."""
        spec = {"group": self.group, "names": {"kind": self.kind, "plural": self.plural}}
        return spec | {
            "scope": "Namespaced" if self.namespaced else "Cluster",
            "versions": [{"name": self.version, "served": True}],
        }


CONFIG_MAPS = Kind("", "ConfigMap", "configmaps")
SECRETS = Kind("", "Secret", "secrets")
NAMESPACES = Kind("", "Namespace", "namespaces", False)
ROLES = Kind("rbac.authorization.k8s.io", "ClusterRole", "clusterroles", False)
CRDS = Kind("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", False)
BINDINGS = Kind("apis.kcp.io", "APIBinding", "apibindings", False, "v1alpha2")
LOGICAL_CLUSTERS = Kind("core.kcp.io", "LogicalCluster", "logicalclusters", False, "v1alpha1")
BUILT_IN = {kind.name: kind for kind in (CONFIG_MAPS, SECRETS, NAMESPACES, ROLES, CRDS, BINDINGS, LOGICAL_CLUSTERS)}


class Thing:
    """A stored object."""

    def __init__(self, cluster, kind, metadata, spec):
        self.cluster, self.kind, self.metadata, self.spec = cluster, kind, metadata, spec
        self.status = None
        self.uid, self.name, self.namespace = metadata["uid"], metadata["name"], metadata["namespace"]

    @property
    def owners(self):
        return self.metadata["ownerReferences"] or []

    @property
    def finalizers(self):
        return self.metadata["finalizers"] or []

    @property
    def terminating(self):
        return "deletionTimestamp" in self.metadata

    @property
    def document(self):
        """The object as the server sends it."""
        parts = {"metadata": self.metadata, "spec": self.spec, "status": self.status}
        return {name: part for name, part in parts.items() if part}

    def ref(self, block=False):
        """Return an owner reference to this object."""
        named = {"apiVersion": self.kind.api_version, "kind": self.kind.kind, "name": self.name, "uid": self.uid}
        return named | {"blockOwnerDeletion": block}

    def __repr__(self):
        return f"{self.cluster} {self.kind.name} {self.metadata}"


class Request(NamedTuple):
    """What an HTTP request asks for."""

    # get, list, watch, discover, delete, patch or post
    verb: str
    cluster: str
    # The resource's name, or for discovery the path.
    resource: str
    api_version: str = ""
    namespace: str = ""
    name: str = ""


def parse(method, path, query):
    """Return the `Request` that a method, a path below /clusters/ and a query stand for."""
    _, _, cluster, root, *rest = path.split("/")
    group, rest = ("", rest) if root == "api" else ("".join(rest[:1]), rest[1:])
    if len(rest) < 2:
        return Request("discover", cluster, root, "/".join(filter(None, (group, *rest))))
    version, *rest = rest
    namespace, rest = (rest[1], rest[2:]) if len(rest) > 2 else ("", rest)
    verb = method.lower() if method != "GET" or rest[1:] else "watch" if "watch" in query else "list"
    resource, api_version = f"{rest[0]}.{group}".removesuffix("."), f"{group}/{version}".removeprefix("/")
    return Request(verb, cluster, resource, api_version, namespace, "".join(rest[1:]))


class World:
    """The objects and APIs of some logical clusters. Tests change them directly, and the collector through `answer`."""

    def __init__(self):
        # By cluster, then by name.
        self.kinds = {}
        # By resource, then cluster, then namespace and name.
        self.things = defaultdict(lambda: defaultdict(dict))
        self.requests = Counter()
        self.open_watches = 0
        self._version = 0
        self._uids = defaultdict(itertools.count)
        self._log = defaultdict(list)
        self._compacted = 0
        self._pages = {}
        self._wake = defaultdict(list)
        self._generation = Counter()
        # As in kcp, by resource, the one kind that a wildcard serves. None has it serve all.
        self.wildcard_kinds = None

    def add_cluster(self, cluster, annotations=None):
        """Add a logical cluster with the built-in kinds and one namespace. `annotations` go on its LogicalCluster."""
        self.kinds[cluster] = BUILT_IN
        logical_cluster = self.make(cluster, LOGICAL_CLUSTERS, name="cluster")
        if annotations:
            self.update(logical_cluster, annotations={CLUSTER: cluster} | annotations)
        self.make(cluster, NAMESPACES, name="default")

    def remove_cluster(self, cluster):
        """Delete a cluster's objects, its LogicalCluster last, and then the cluster."""
        for thing in sorted(self.all(cluster), key=lambda thing: thing.kind == LOGICAL_CLUSTERS):
            self.remove(thing)
        del self.kinds[cluster]

    def define(self, cluster, kind):
        """Create a CRD, or change its one served version."""
        self.kinds[cluster] = self.kinds[cluster] | {kind.name: kind}
        if crd := self.find(cluster, CRDS.name, "", kind.name):
            crd.spec = kind.spec
            self.update(crd)
            self.disconnect(kind.name)
        else:
            if self.wildcard_kinds is not None and sum(kind.name in kinds for kinds in self.kinds.values()) == 1:
                self.wildcard_kinds[kind.name] = kind.kind
            self.make(cluster, CRDS, name=kind.name, spec=kind.spec)

    def undefine(self, cluster, name):
        """Delete a CRD and its objects."""
        for thing in list(self.things[name][cluster].values()):
            self.remove(thing)
        self.kinds[cluster] = {key: kind for key, kind in self.kinds[cluster].items() if key != name}
        self.remove(self.find(cluster, CRDS.name, "", name))
        self.disconnect(name)

    def all(self, cluster):
        """Return every object of a cluster."""
        return [thing for clusters in self.things.values() for thing in clusters.get(cluster, {}).values()]

    def find(self, cluster, resource, namespace, name):
        """Return an object by name, or None."""
        return self.things[resource].get(cluster, {}).get((namespace, name))

    def has(self, thing):
        """Return whether this very object still exists."""
        return self.find(thing.cluster, thing.kind.name, thing.namespace, thing.name) is thing

    def make(self, cluster, kind, owners=(), *, name=None, namespace="default", finalizers=(), spec=None):
        """Create an object. UIDs count up in each cluster, so the same ones turn up in all."""
        uid = f"{next(self._uids[cluster]):08}-0000-4000-8000-000000000000"
        metadata = {"uid": uid, "name": name or f"thing-{uid[:8]}", "namespace": namespace if kind.namespaced else ""}
        thing = Thing(cluster, kind, metadata | {"annotations": {CLUSTER: cluster}}, spec)
        self.things[kind.name][cluster][thing.namespace, thing.name] = thing
        self._record("ADDED", thing, ownerReferences=list(owners), finalizers=list(finalizers))
        return thing

    def update(self, thing, **metadata):
        """Change an object's metadata, and remove it if that takes its last finalizer while it is terminating."""
        self._record("MODIFIED", thing, **metadata)
        if thing.terminating and not thing.finalizers:
            self.remove(thing)

    def delete(self, thing, policy="Background"):
        """Delete an object as the server does: it is only marked as terminating while it has finalizers."""
        finalizers = [name for name in thing.finalizers if name not in POLICIES.values()]
        finalizers += [POLICIES[policy]] if policy in POLICIES else []
        if finalizers:
            self.update(thing, finalizers=finalizers, deletionTimestamp="2026-01-01T00:00:00Z")
        else:
            self.remove(thing)

    def remove(self, thing):
        """Take an object out of storage, whatever its finalizers."""
        del self.things[thing.kind.name][thing.cluster][thing.namespace, thing.name]
        self._record("DELETED", thing)

    def _record(self, change, thing, **metadata):
        """Apply a change under a new resourceVersion, and send it to the watches."""
        self._version += 1
        thing.metadata = thing.metadata | metadata | {"resourceVersion": str(self._version)}
        self._log[thing.kind.name].append((self._version, change, thing, thing.document))
        for event in self._wake[thing.kind.name]:
            event.set()

    def compact(self):
        """Make a watch that is behind, or that starts from before now, fail with a 410."""
        self._compacted = self._version

    def disconnect(self, resource):
        """End the open watches of a resource, once they have sent their events."""
        self._generation[resource] += 1
        for event in self._wake[resource]:
            event.set()

    async def answer(self, method, path, query, body):
        """Answer an HTTP request with a status, and a document or a stream of bytes."""
        request = parse(method, path, query)
        self.requests[request.verb] += 1
        return await self.respond(request, query, body)

    async def respond(self, request, query, body):
        """Answer a parsed request. Subclasses override this to inject faults."""
        if request.cluster != "*" and request.cluster not in self.kinds:
            return 403, {"message": "no such workspace"}
        if request.verb == "discover":
            return 200, self._discovery(request)
        if request.verb == "post":
            is_review = request.resource.startswith("selfsubjectaccessreviews")
            return 201, body | ({"status": {"allowed": True}} if is_review else {})
        if not self._serves(request):
            return 404, {"message": "the server could not find the requested resource", "details": {}}
        if request.verb == "watch":
            return 200, self._watch(request, int(query["resourceVersion"]))
        if request.verb == "list":
            return 200, self._list(request, query)
        thing = self.find(request.cluster, request.resource, request.namespace, request.name)
        if thing is None:
            return 404, {"reason": "NotFound", "details": {"name": request.name}}
        if request.verb != "get":
            sent = body["preconditions" if request.verb == "delete" else "metadata"]
            if any(sent[key] != thing.metadata[key] for key in ("uid", "resourceVersion") if key in sent):
                return 409, {"reason": "Conflict"}
            self.written(thing, request.verb, body)
        accepted = {"conditions": [{"type": "NamesAccepted", "status": "True"}]}
        return 200, thing.document | ({"status": accepted} if thing.kind == CRDS else {})

    def written(self, thing, verb, body):
        """Apply a DELETE or a PATCH whose preconditions hold."""
        if verb == "delete":
            self.delete(thing, body["propagationPolicy"])
        else:
            self.update(thing, **body["metadata"])

    def _serves(self, request):
        if request.cluster == "*":
            return any(request.resource in kinds for kinds in self.kinds.values())
        kind = self.kinds[request.cluster].get(request.resource)
        if kind is None or kind.api_version != request.api_version:
            return False
        spans_cluster = not request.name and not request.namespace
        return spans_cluster or bool(request.namespace) == kind.namespaced

    def _discovery(self, request):
        kinds, verbs = self.kinds[request.cluster].values(), ["get", "list", "watch", "patch", "delete"]
        if request.api_version:
            rows = [kind for kind in kinds if kind.api_version == request.api_version]
            return {
                "resources": [
                    {"name": k.plural, "kind": k.kind, "namespaced": k.namespaced, "verbs": verbs} for k in rows
                ]
            }
        groups = defaultdict(lambda: defaultdict(list))
        for kind in kinds:
            if bool(kind.group) == (request.resource == "apis"):
                scope = "Namespaced" if kind.namespaced else "Cluster"
                row = {"resource": kind.plural, "responseKind": {"kind": kind.kind}, "scope": scope, "verbs": verbs}
                groups[kind.group][kind.version].append(row)
        return {
            "items": [
                {
                    "metadata": {"name": group},
                    "versions": [{"version": v, "resources": rows} for v, rows in versions.items()],
                }
                for group, versions in groups.items()
            ]
        }

    def _list(self, request, query):
        if token := query.get("continue"):
            version, rest = self._pages.pop(token)
        else:
            clusters = self.things[request.resource]
            places = clusters.values() if request.cluster == "*" else [clusters.get(request.cluster, {})]
            found = [t.document for place in places for t in place.values() if self._shows(request, t)]
            version, rest = self._version, found
        size = int(query["limit"])
        token = f"page-{self.requests['list']}-{len(self._pages)}" if rest[size:] else ""
        # A heartbeat asks for one object, and never for the rest.
        if token and size > 1:
            self._pages[token] = version, rest[size:]
        kind = (self.wildcard_kinds or {}).get(request.resource, "") if request.cluster == "*" else ""
        return {
            "kind": f"{kind}List",
            "items": rest[:size],
            "metadata": {"resourceVersion": str(version), "continue": token},
        }

    def _shows(self, request, thing):
        """Return whether an object belongs in the answer to a list or a watch."""
        if request.cluster != "*":
            return request.cluster == thing.cluster and request.namespace in ("", thing.namespace)
        return (self.wildcard_kinds or {}).get(request.resource, thing.kind.kind) == thing.kind.kind

    async def lag(self, request):
        """Wait before each batch of a watch's events. Subclasses override this to make events late."""

    async def _watch(self, request, since):
        log, generation, event = self._log[request.resource], self._generation[request.resource], asyncio.Event()
        self._wake[request.resource].append(event)
        self.open_watches += 1
        try:
            while True:
                event.clear()
                await self.lag(request)
                if news := log[bisect.bisect_right(log, since, key=lambda entry: entry[0]) :]:
                    if news[0][0] <= self._compacted:
                        yield b'{"type": "ERROR", "object": {"code": 410, "reason": "Expired"}}\n'
                        return
                    since = news[-1][0]
                    yield "".join(
                        json.dumps({"type": change, "object": document}) + "\n"
                        for _, change, thing, document in news
                        if self._shows(request, thing)
                    ).encode()
                if generation != self._generation[request.resource] and not (log and log[-1][0] > since):
                    return
                await event.wait()
        finally:
            self.open_watches -= 1
            self._wake[request.resource].remove(event)
