"""A kcp of several shards in memory, behind a front proxy. It answers for a cluster that it lacks as kcp does."""

import asyncio
import itertools

from support.world import BINDINGS, Kind, World, parse

WORKSPACES = Kind("tenancy.kcp.io", "Workspace", "workspaces", False, "v1alpha1")
PROXY = "proxy"
_NEVER = 3600


def url_of(server):
    """Return the URL of a shard, or of the `PROXY`."""
    return f"http://kcp/{server}"


class Installation:
    """Shards by name, each a `World`, and the workspaces that lead to their clusters."""

    def __init__(self, shards=("root", "second")):
        self.shards = {name: World() for name in shards}
        # By shard, the status with which it answers everything, or "hang".
        self.broken = {}
        # It gets each parsed request first, and may give a status and a body.
        self.script = lambda request: None
        self.requests = []
        self.ids = {}
        self._numbers = itertools.count()
        self._add_cluster("root", "root", "root")
        for name in shards[1:]:
            self._add_cluster(f"home-{name}", f"home-{name}", name)

    def world_of(self, path):
        """Return the shard that has the cluster at a path, and that cluster's id."""
        cluster = self.ids.get(path, path)
        return next((world for world in self.shards.values() if cluster in world.kinds), None), cluster

    def make(self, path, kind, owners=(), **fields):
        """Create an object in the cluster at a path. Return a function that says whether it still exists."""
        world, cluster = self.world_of(path)
        thing = world.make(cluster, kind, owners, **fields)
        return lambda: world.has(thing)

    def make_workspace(self, path, shard):
        """Create a workspace whose cluster is on a shard, and return that cluster's id."""
        parent, _, name = path.rpartition(":")
        cluster = f"id{next(self._numbers)}"
        self._add_cluster(path, cluster, shard)
        world, parent_id = self.world_of(parent)
        workspace = world.make(parent_id, WORKSPACES, name=name, spec={"cluster": cluster})
        workspace.status = {"phase": "Ready"}
        world.update(workspace)
        return cluster

    def delete_workspace(self, path):
        """Delete a workspace and its cluster. The open watches of that cluster stay open, as in kcp."""
        parent, _, name = path.rpartition(":")
        world, cluster = self.world_of(path)
        world.remove_cluster(cluster)
        del self.ids[path]
        world, parent_id = self.world_of(parent)
        world.remove(world.find(parent_id, WORKSPACES.name, "", name))

    def move(self, path, shard):
        """Move a workspace's cluster to another shard, without its objects."""
        world, cluster = self.world_of(path)
        world.remove_cluster(cluster)
        self._add_cluster(path, cluster, shard)

    def _add_cluster(self, path, cluster, shard):
        world = self.shards[shard]
        self.ids[path] = cluster
        world.add_cluster(cluster, {"kcp.io/path": path, "core.kcp.io/shard": shard})
        # As in kcp, every workspace gets this API through a binding.
        world.kinds[cluster] = world.kinds[cluster] | {WORKSPACES.name: WORKSPACES}
        binding = world.make(cluster, BINDINGS)
        bound = {"group": WORKSPACES.group, "resource": WORKSPACES.plural, "schema": {"UID": "workspaces"}}
        binding.status = {"boundResources": [bound]}
        world.update(binding)

    async def answer(self, method, path, query, body):
        """Answer an HTTP request to a shard or to the front proxy."""
        await asyncio.sleep(0.01)
        _, server, rest = path.split("/", 2)
        request = parse(method, f"/{rest}", query)
        self.requests.append(request)
        world, cluster = self.world_of(request.cluster)
        shard = server if server != PROXY else next((name for name, each in self.shards.items() if each is world), "")
        if status := self.broken.get(shard):
            await asyncio.sleep(_NEVER if status == "hang" else 0)
            return status, {}
        if scripted := self.script(request):
            return scripted
        if request.resource == "shards.core.kcp.io":
            items = [{"metadata": {"name": name}, "spec": {"baseURL": url_of(name)}} for name in self.shards]
            return (200, {"items": items}) if shard == "root" else (404, {})
        if request.cluster == "*" and server != PROXY:
            return await self.shards[shard].respond(request, query, body)
        if world is not None and world is self.shards[shard]:
            return await world.respond(request._replace(cluster=cluster), query, body)
        if server == PROXY:
            return 403, {"message": "workspace access not permitted"}
        if ":" in request.cluster:
            return (429, {"message": "Not found on this shard"}) if world else (404, {"details": {"name": cluster}})
        nothing = World()
        nothing.kinds[cluster] = self.shards["root"].kinds["root"]
        return await nothing.respond(request, query, body)
