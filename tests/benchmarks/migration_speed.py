"""`kfork upgrade crds` beside a serial list-and-update loop, on a real control plane. Exits 1 if a target is missed."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from kfork.kube.local import control_plane
from support.conda import programs_for_tests
from support.crds import Widgets
from support.objects import Kube

OBJECTS = 5_000
ROUNDS = 3


@contextmanager
def stored_as_v1(count):
    """Yield a control plane and a CRD whose `count` objects are stored as v1, while v2 is the storage version."""
    with control_plane(programs_for_tests()) as plane, tempfile.TemporaryDirectory() as folder:
        widgets = Widgets(Kube.of(plane), Path(folder), plane.etcd)
        # The server delays each POST to a CRD that is less than five seconds old.
        time.sleep(5)

        def fill(numbers):
            with closing(widgets.kube.connection()) as connection:
                widgets.kube.keep_connection(connection)
                for number in numbers:
                    body = {"apiVersion": f"{widgets.group}/v1", "kind": "Widget", "metadata": {"name": f"w{number}"}}
                    widgets.kube.call("POST", widgets.path(api="v1"), body | {"spec": {"size": str(number)}})

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(fill, (range(start, count, 8) for start in range(8))))
        widgets.flip()
        time.sleep(2)
        yield plane, widgets


def serially(plane, widgets):
    """Migrate as clusterctl does: list once, then write each object back unchanged, over one connection."""
    with closing(widgets.kube.connection()) as connection:
        widgets.kube.keep_connection(connection)
        for item in widgets.kube.call("GET", widgets.path())["items"]:
            widgets.kube.call("PUT", widgets.path(item["metadata"]["name"]), item)


def with_kfork(plane, widgets):
    """Migrate with the kfork command, and return its peak resident set in MiB."""
    command = [Path(sys.executable).with_name("kfork"), "upgrade", "crds", "-f", widgets.new, "--format=json"]
    with subprocess.Popen(
        [*command, "--kubeconfig", plane.kubeconfig], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        peak = 0
        status = Path(f"/proc/{process.pid}/status")
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max([peak, *(int(row.split()[1]) for row in status.read_text().splitlines() if "VmHWM" in row)])
            time.sleep(0.05)
        assert json.load(process.stdout)["crds"][0]["outcome"] == "migrated"
    return peak / 1024


def measure(migrate, count):
    """Return the seconds that `migrate` takes for `count` objects, and its peak memory if it reports that."""
    with stored_as_v1(count) as (plane, widgets):
        started = time.monotonic()
        memory = migrate(plane, widgets)
        seconds = time.monotonic() - started
        assert widgets.versions_in_etcd() == {"v2"}
    return seconds, memory


def main():
    """Print the figures, and return 1 if a target is missed."""
    rounds = [(measure(serially, OBJECTS), measure(with_kfork, OBJECTS)) for _ in range(ROUNDS)]
    ratios = [peer[0] / ours[0] for peer, ours in rounds]
    speed = statistics.median(ratios)
    _, (_, small) = rounds[0]
    each = ", ".join(f"{peer[0]:.1f} s and {ours[0]:.1f} s" for peer, ours in rounds)
    print(f"{OBJECTS} objects: {speed:.2f} times as fast as a serial loop (target 2); {each}", flush=True)
    large = measure(with_kfork, 10 * OBJECTS)[1] if "quick" not in sys.argv else small
    print(f"Memory: {small:.0f} MiB, and {large / small:.2f} times that at ten times the objects (target 1.2)")
    return 1 if speed < 2 or large > 1.2 * small else 0


if __name__ == "__main__":
    sys.exit(main())
