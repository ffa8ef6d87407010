"""The demo's throwaway cluster, which holds garbage for the collector.

The Kubernetes client is imported only once it is needed, because it is slow to load.
"""

import os
import shutil
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def find_control_plane_programs() -> Path | None:
    """Return the folder with etcd and kube-apiserver: KUBEBUILDER_ASSETS if that is set, or else one on PATH."""
    server = shutil.which("kube-apiserver", path=os.environ.get("KUBEBUILDER_ASSETS") or None)
    if server is None or not Path(server).with_name("etcd").is_file():
        return None
    return Path(server).parent.resolve()


@contextmanager
def cluster_with_garbage(programs: Path) -> Generator[None]:
    """Run a control plane on loopback with two orphaned ConfigMaps, and point this process's KUBECONFIG at it."""
    import asyncio

    from ...kube.local import control_plane

    with control_plane(programs) as plane:
        # It is never restored, so that no command of the demo can reach the user's own cluster.
        os.environ["KUBECONFIG"] = str(plane.kubeconfig)
        asyncio.run(_leave_garbage(plane.kubeconfig))
        yield


async def _leave_garbage(kubeconfig: Path) -> None:
    """Create the ConfigMaps `shop`, `cache` and `index`, each of which owns the next, and delete `shop`."""
    from ...kube.client import connect
    from ...kube.kubeconfig import find_access
    from ...kube.paths import resource_path

    config_maps = resource_path("v1", "configmaps", "default")
    async with connect(find_access(kubeconfig)) as client:
        # The server makes this namespace too, but not always before it is ready.
        await client.send("POST", resource_path("v1", "namespaces"), body={"metadata": {"name": "default"}})
        owners: list[dict[str, str]] = []
        for name in ("shop", "cache", "index"):
            metadata = {"name": name, "ownerReferences": owners}
            response = await client.send("POST", config_maps, body={"metadata": metadata})
            uid = response.decode(dict[str, Any])["metadata"]["uid"]
            owners = [{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid}]
        response = await client.send("DELETE", f"{config_maps}/shop")
        response.check()
