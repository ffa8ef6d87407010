"""`kfork gc run` beside a tuned kube-controller-manager, on real control planes. Exits 1 if a target is missed.

Arguments choose among: cascade, memory, crd, orphans.
"""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from kfork.kube.local import control_plane
from support.conda import programs_for_tests
from support.objects import SECRET, Kube, eventually, nobody

OWNERS, DEPENDENTS, ROUNDS, TRASH_ROUNDS = 30, 3000, 9, 3
KCM_FLAGS = (
    "--controllers=garbage-collector-controller",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=5000",
    "--kube-api-burst=5000",
    "--concurrent-gc-syncs=50",
)
CONTENDERS = {
    "kfork": lambda: [Path(sys.executable).with_name("kfork"), "gc", "run", "--qps=0", "--listen=:0"],
    "KCM": lambda: [programs_for_tests() / "kube-controller-manager", *KCM_FLAGS],
}


@contextmanager
def running(contender, plane, *flags):
    """Start a collector, and yield its process once it has collected something. It logs to a file, as in a pod."""
    kube = Kube.of(plane)
    with plane.kubeconfig.with_name(f"{contender}.out").open("w") as log:
        process = subprocess.Popen(
            [*CONTENDERS[contender](), *flags, f"--kubeconfig={plane.kubeconfig}"], stdout=log, stderr=log, env={}
        )
    try:
        canary = kube.make(nobody())
        eventually(lambda: not kube.get(canary), 120)
        yield process
    finally:
        process.kill()
        process.wait()


def in_parallel(kube, action, items):
    """Call `action` on each item from eight threads, each with a connection of its own."""
    connections = []

    def connect():
        connections.append(kube.connection())
        kube.keep_connection(connections[-1])

    with ThreadPoolExecutor(8, initializer=connect) as pool:
        results = list(pool.map(action, items))
    for connection in connections:
        connection.close()
    return results


def populate(kube, dependents):
    """Create the owners, and this many dependents among them. Return the owners."""
    owners = [kube.make() for _ in range(OWNERS)]
    in_parallel(kube, lambda number: kube.make(owners[number % OWNERS]), range(dependents))
    return owners


def config_map_requests(kube):
    """Return the server's count of ConfigMap requests, without lists and watches, which the benchmark makes too."""
    rows = re.findall(
        r'^apiserver_request_total\{(.*resource="configmaps".*)\} (\S+)$', kube.call("GET", "/metrics"), re.M
    )
    return sum(float(count) for labels, count in rows if not re.search('verb="(LIST|WATCH)"', labels))


def cpu_seconds(process):
    """Return the CPU time of a running process and all its threads, on Linux."""
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Cascade(NamedTuple):
    """What one cascade cost."""

    seconds: float
    cpu_seconds: float
    requests_each: float


def cascade_once(contender, *flags):
    """Measure one cascade on a fresh control plane."""
    with control_plane(programs_for_tests()) as plane:
        kube = Kube.of(plane).in_new_namespace()
        owners = populate(kube, DEPENDENTS)
        with running(contender, plane, *flags) as process:
            time.sleep(3)
            before = config_map_requests(kube)
            kube.keep_connection(connection := kube.connection())
            start, cpu_at_start = time.perf_counter(), cpu_seconds(process)
            for owner in owners:
                kube.delete(owner)
            while kube.call("GET", f"/api/v1/namespaces/{kube.namespace}/configmaps?limit=1")["items"]:
                time.sleep(0.1)
            seconds = time.perf_counter() - start
            time.sleep(1)
            requests = config_map_requests(kube) - before - OWNERS
            connection.close()
            return Cascade(seconds, cpu_seconds(process) - cpu_at_start, requests / DEPENDENTS)


def cascade():
    """Compare the time, the CPU time and the requests of a cascade, and return whether the targets are met."""
    runs = {name: [] for name in CONTENDERS}
    for number in range(ROUNDS):
        for name in sorted(CONTENDERS, reverse=bool(number % 2)):
            runs[name].append(cascade_once(name))
    ours, theirs = (statistics.median(run.seconds for run in runs[name]) for name in CONTENDERS)
    our_cpu, their_cpu = (statistics.median(run.cpu_seconds for run in runs[name]) for name in CONTENDERS)
    our_requests, their_requests = (max(run.requests_each for run in runs[name]) for name in CONTENDERS)
    print(f"cascade: {ours / theirs:.2f} of KCM's time ({ours:.2f} s, {theirs:.2f} s; median of {ROUNDS})")
    print("  seconds:", json.dumps({name: [round(run.seconds, 2) for run in runs[name]] for name in runs}))
    print(f"CPU time: {our_cpu / their_cpu:.2f} of KCM's ({our_cpu:.2f} s, {their_cpu:.2f} s; median of {ROUNDS})")
    print(f"requests a dependent: {our_requests:.3f} (KCM {their_requests:.3f}; worst of {ROUNDS})")
    return ours <= 0.75 * theirs and our_cpu <= their_cpu and our_requests <= 1.05


def trash():
    """Compare a cascade with the trash on and off. There is no target, since the cost depends on the disk."""
    runs = {False: [], True: []}
    for number in range(TRASH_ROUNDS):
        for is_on in sorted(runs, reverse=bool(number % 2)):
            # In the checkout, because the temporary folder may be in memory, where fsync is free.
            with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as folder:
                runs[is_on].append(cascade_once("kfork", *([f"--trash={folder}"] if is_on else [])))
    off, on = (statistics.median(run.seconds for run in each) for each in runs.values())
    print(f"with --trash: {on / off:.2f} times as long ({on:.2f} s, {off:.2f} s; median of {TRASH_ROUNDS})")
    print(f"requests a dependent with --trash: {max(run.requests_each for run in runs[True]):.3f}")
    return True


def memory():
    """Compare the peak memory at 20,000 objects, and return whether kfork's is lower."""
    with control_plane(programs_for_tests()) as plane:
        populate(Kube.of(plane).in_new_namespace(), 20_000 - OWNERS)
        peaks = []
        for name in CONTENDERS:
            with running(name, plane) as process:
                time.sleep(10)
                peaks.append(
                    int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
                )
    print(f"memory at 20,000 objects: {peaks[0] / peaks[1]:.2f} of KCM's ({peaks[0]:.0f} MiB, {peaks[1]:.0f} MiB)")
    return peaks[0] < peaks[1]


def crd():
    """Time from the request that creates a CRD until its garbage is gone, and return whether the target is met."""
    times = []
    for name in CONTENDERS:
        with control_plane(programs_for_tests()) as plane, running(name, plane):
            kube = Kube.of(plane)
            start = time.perf_counter()
            garbage = kube.make(nobody(), kind=kube.define()[1])
            eventually(lambda kube=kube, garbage=garbage: not kube.get(garbage), 120)
            times.append(time.perf_counter() - start)
    print(f"a new CRD's garbage: gone in {times[0]:.2f} s (KCM {times[1]:.1f} s)")
    return times[0] <= 3


def orphans_lost(contender):
    """Return how many of 1,000 dependents a collector fails to orphan, when it is paused during their creation."""
    with control_plane(programs_for_tests()) as plane, running(contender, plane) as process:
        kube = Kube.of(plane).in_new_namespace()

        def race(_):
            owner = kube.make()
            kube.make(owner, kind=SECRET)
            kube.delete(owner, "Orphan")

        def left(plural):
            return kube.call("GET", f"/api/v1/namespaces/{kube.namespace}/{plural}")["items"]

        for _ in range(5):
            process.send_signal(signal.SIGSTOP)
            in_parallel(kube, race, range(200))
            process.send_signal(signal.SIGCONT)
            eventually(lambda: time.sleep(0.3) or not left("configmaps"), 120)
        time.sleep(3)
        return 1000 - sum(not secret["metadata"].get("ownerReferences") for secret in left("secrets"))


def orphans():
    """Compare the dependents lost in orphan races, and return whether kfork lost none."""
    ours, theirs = map(orphans_lost, CONTENDERS)
    print(f"lost in 1,000 orphan races while paused: {ours} (KCM {theirs})")
    return ours == 0


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cascade, trash, memory, crd, orphans)}
    sys.exit(not all([parts[name]() for name in sys.argv[1:] or parts]))  # noqa: C419 - every part runs
