"""`kfork rebase apply` beside `git rebase --onto`, on a repository of Kubernetes' size.

Exits 1 if kfork is less than 5 times as fast, makes another tree, or takes 200 MiB.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

FILES, UPSTREAM_COMMITS, PATCHES, RUNS = 25_000, 3_000, 100, 5
LEAST_RATIO, MAX_MIB = 5, 200
LINES = 60
ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.com",
}


def git(repo, *args):
    return subprocess.run(["git", *args], cwd=repo, env=ENV, check=True, capture_output=True, text=True).stdout.strip()


def history():
    """A fast-import stream. Upstream edits the top half of a file and the fork the bottom, so nothing conflicts."""
    rng = random.Random(1)
    paths = [f"pkg/group{n % 25}/area{n // 25 % 20}/part{n // 500 % 5}/file{n}.go" for n in range(FILES)]
    clock = iter(range(1_700_000_000, 1_800_000_000))

    def commit(ref, subject, edits, chosen, parent=""):
        yield f"commit {ref}\ncommitter Benchmark <benchmark@example.com> {next(clock)} +0000\n"
        yield f"data {len(subject)}\n{subject}\n{parent}"
        for path in chosen:
            changed = edits.get(path, {})
            text = "".join(changed.get(n, f"// line {n} of {path}\n") for n in range(LINES))
            yield f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"

    def series(ref, subjects, lines, files_each):
        edits = {}
        for number, subject in enumerate(subjects):
            chosen = rng.sample(paths, files_each)
            for path in chosen:
                edits.setdefault(path, {})[rng.choice(lines)] = f"// {subject}\n"
            yield from commit(ref, subject, edits, chosen, "" if number else "from refs/tags/old\n")

    yield from commit("refs/tags/old", "base", {}, paths)
    upstream = [f"change {n} (#{n + 1})" for n in range(UPSTREAM_COMMITS)]
    yield from series("refs/tags/new", upstream, range(25), 5)
    fork = [f"UPSTREAM: {90_000 + n if n % 5 == 0 else '<carry>'}: patch {n}" for n in range(PATCHES)]
    yield from series("refs/heads/fork", fork, range(35, LINES), 4)


def build(repo):
    git(repo, "init", "--initial-branch=fork")
    git(repo, "config", "gc.auto", "0")
    git(repo, "config", "maintenance.auto", "false")
    with subprocess.Popen(
        ["git", "fast-import", "--quiet"], cwd=repo, env=ENV, stdin=subprocess.PIPE, text=True
    ) as load:
        load.stdin.writelines(history())
    git(repo, "reset", "--hard")


def resident_mib(pid):
    """The memory of a process and all its descendants, on Linux."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(map(resident_mib, children))


def peak_mib(repo, command):
    """Sampling disturbs timing, so this is a run of its own."""
    process = subprocess.Popen(command, cwd=repo, env=ENV, stdout=subprocess.DEVNULL)
    samples, done = [0], threading.Event()

    def sample():
        while not done.wait(0.002):
            samples.append(resident_mib(process.pid))

    sampler = threading.Thread(target=sample)
    sampler.start()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    done.set()
    sampler.join()
    assert process.returncode == 0
    return max(*samples, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def timed(repo, command):
    # Neither side may reuse the objects that an earlier run wrote.
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "prune")
    # Nor may it pay for writing out the other's files.
    os.sync()
    start = time.perf_counter()
    subprocess.run(command, cwd=repo, env=ENV, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    tree = git(repo, "rev-parse", "result^{tree}")
    git(repo, "switch", "fork")
    git(repo, "branch", "-D", "result")
    return seconds, tree


def main():
    kfork = [str(Path(sys.executable).with_name("kfork")), "rebase", "apply", "--onto", "new", "--to", "result"]
    with tempfile.TemporaryDirectory() as repo:
        print(f"Building {FILES:,} files, {UPSTREAM_COMMITS:,} upstream commits and {PATCHES} patches", flush=True)
        build(repo)
        ours, theirs = [], []
        for _ in range(RUNS):
            ours.append(timed(repo, kfork))
            git(repo, "switch", "--create", "result")
            theirs.append(timed(repo, ["git", "rebase", "--onto", "new", "old"]))
            print(f"  kfork {ours[-1][0]:.2f} s, git {theirs[-1][0]:.2f} s", flush=True)
        memory = peak_mib(repo, kfork)
        version = git(repo, "version")
    ratio = statistics.median(run[0] for run in theirs) / statistics.median(run[0] for run in ours)
    same_tree = len({tree for _, tree in ours + theirs}) == 1
    print(f"rebase apply: {ratio:.1f} times as fast as git rebase --onto (median of {RUNS}, {version})")
    print(f"same tree: {'yes' if same_tree else 'NO'}; peak memory with its git processes: {memory:.0f} MiB")
    return 0 if ratio >= LEAST_RATIO and same_tree and memory < MAX_MIB else 1


if __name__ == "__main__":
    sys.exit(main())
