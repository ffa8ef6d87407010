"""Set up the repositories and the cluster of docs/walkthrough.md, and open a shell in which to follow that page."""

import argparse
import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from kfork.core import KforkError
from kfork.core.files import is_occupied
from kfork.kube.client import JSON, MERGE_PATCH, connect
from kfork.kube.kubeconfig import find_access
from kfork.kube.local import control_plane
from kfork.project.internal import DemoRepository, dependent_repository, find_control_plane_programs

CHECKOUT = Path(__file__).resolve().parents[2]
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# Through these, a command in the practice shell could reach the reader's own accounts or cluster.
HIDDEN_VARIABLES = ("GH_", "GITHUB_", "KUBERNETES_", "BASH_ENV")


def main():
    """Build everything in the folder that the command line names, and run the shell until the reader leaves it."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    folder = parser.parse_args().folder.resolve()
    if is_occupied(folder):
        parser.error(f"{folder} exists and is not an empty folder")
    programs = find_programs()
    if programs is None or shutil.which("go") is None:
        parser.error("this needs Go on PATH, and the etcd and kube-apiserver that `make demo` downloads")

    with ExitStack() as stack:
        fork = DemoRepository.build(folder / "tinykube")
        stack.enter_context(dependent_repository(folder / "operator"))
        write_prepared_files(folder)
        plane = stack.enter_context(control_plane(programs))
        asyncio.run(fill_cluster(plane.kubeconfig))
        run_shell(fork.root, plane.kubeconfig)


def find_programs():
    """Return the folder with etcd and kube-apiserver: KUBEBUILDER_ASSETS, or else the one that `make demo` filled."""
    cache = Path(os.environ.get("KFORK_CACHE") or CHECKOUT / ".cache")
    os.environ.setdefault("KUBEBUILDER_ASSETS", str(cache / "kubernetes-1.34/bin"))
    return find_control_plane_programs()


def write_prepared_files(folder):
    """Write the answers to the two stops, and the CRD of the new release."""
    (folder / "answers").mkdir()
    shutil.copyfile(CHECKOUT / "patches/demo/resolution/store/key.go", folder / "answers/key.go")
    source = (folder / "operator/main.go").read_text()
    fixed = source.replace("Run(2)", 'Run(2, "widgets")').replace("util/version", "version")
    (folder / "answers/main.go").write_text(fixed)
    (folder / "crds").mkdir()
    (folder / "crds/widgets.json").write_text(json.dumps(widget_crd(["v1"], storage="v1"), indent=2))


def widget_crd(versions, *, storage):
    """Return the CRD of Widgets, with these versions."""
    spec = {"type": "object", "properties": {"size": {"type": "integer"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Cluster",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [
                {"name": name, "served": True, "storage": name == storage, "schema": schema} for name in versions
            ],
        },
    }


async def fill_cluster(kubeconfig):
    """Add a simulated control-plane node, and two Widgets that are still stored as v1alpha1."""
    async with connect(find_access(kubeconfig)) as client:

        async def call(method, path, body=None):
            content_type = MERGE_PATCH if method == "PATCH" else JSON
            query = {"fieldManager": "operator"}
            response = await client.send(method, path, body=body, query=query, content_type=content_type)
            response.check()
            return response.decode(dict)

        version = (await call("GET", "/version"))["gitVersion"]
        metadata = {"name": "cp-1", "labels": {"node-role.kubernetes.io/control-plane": ""}}
        status = {"conditions": [{"type": "Ready", "status": "True"}], "nodeInfo": {"kubeletVersion": version}}
        await call("POST", "/api/v1/nodes", {"metadata": metadata, "status": status})

        await call("POST", CRDS, widget_crd(["v1alpha1", "v1"], storage="v1alpha1"))
        widgets = "/apis/example.com/v1alpha1/widgets"
        async with asyncio.timeout(60):
            while (await client.send("GET", widgets)).status != 200:
                await asyncio.sleep(0.1)
        for size, name in enumerate(("small", "large"), 1):
            widget = {"apiVersion": "example.com/v1alpha1", "kind": "Widget", "metadata": {"name": name}}
            await call("POST", widgets, widget | {"spec": {"size": size}})
        await call("PATCH", f"{CRDS}/widgets.example.com", widget_crd(["v1alpha1", "v1"], storage="v1"))


def run_shell(folder, kubeconfig):
    """Run bash without the reader's start-up files, which might point KUBECONFIG at a real cluster."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(HIDDEN_VARIABLES)}
    variables["KUBECONFIG"] = str(kubeconfig)
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables["PS1"] = r"practice \W $ "
    variables["HISTFILE"] = os.devnull
    # A closed terminal must stop the servers too.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    sys.stderr.write("This is the practice shell. `exit` leaves it, and stops its cluster.\n")
    subprocess.run(["bash", "--norc", "--noprofile"], cwd=folder, env=variables, check=False)


if __name__ == "__main__":
    try:
        main()
    except KforkError as error:
        sys.exit(f"error: {error}")
