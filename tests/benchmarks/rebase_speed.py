"""`kfork rebase apply` beside `git rebase --onto`. Exits 1 if a target is missed.

Without arguments, the repository is generated, and of Kubernetes' size. With `REPOSITORY FROM BRANCH ONTO`, it is a
temporary clone of a real one, whose rebase must need no person.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from support.benchmarking import ENV, KFORK, build, commit, forget_earlier_runs, git, timed, turn_off_maintenance

FILES, UPSTREAM_COMMITS, PATCHES, LINES = 25_000, 3_000, 100, 60
RUNS, REAL_RUNS = 5, 9
LEAST_RATIO, MAX_MIB = 8, 200
# A shorter series has no target, since git is done with it before Python has started.
LEAST_REAL_RATIO, LEAST_REAL_PATCHES = 1.5, 30
APPLY = [KFORK, "rebase", "apply", "--onto", "new", "--to", "result"]
REBASE = ["git", "rebase", "--onto", "new", "old"]


def history():
    """A fast-import stream. Upstream edits the top half of a file and the fork the bottom, so nothing conflicts."""
    rng = random.Random(1)
    paths = [f"pkg/group{n % 25}/area{n // 25 % 20}/part{n // 500 % 5}/file{n}.go" for n in range(FILES)]

    def files(chosen, edits):
        return {
            path: "".join(edits.get(path, {}).get(n, f"// line {n} of {path}\n") for n in range(LINES))
            for path in chosen
        }

    def series(ref, subjects, lines, files_each):
        edits = {}
        for number, subject in enumerate(subjects):
            chosen = rng.sample(paths, files_each)
            for path in chosen:
                edits.setdefault(path, {})[rng.choice(lines)] = f"// {subject}\n"
            yield from commit(ref, subject, files(chosen, edits), None if number else "refs/tags/old")

    yield from commit("refs/tags/old", "base", files(paths, {}))
    upstream = [f"change {n} (#{n + 1})" for n in range(UPSTREAM_COMMITS)]
    yield from series("refs/tags/new", upstream, range(25), 5)
    fork = [f"UPSTREAM: {90_000 + n if n % 5 == 0 else '<carry>'}: patch {n}" for n in range(PATCHES)]
    yield from series("refs/heads/fork", fork, range(35, LINES), 4)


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


def rebase_once(repo, command):
    """Return the seconds that a rebase takes and the tree that it makes, and undo it."""
    forget_earlier_runs(repo)
    seconds, _ = timed(repo, command)
    tree = git(repo, "rev-parse", "result^{tree}")
    git(repo, "switch", "fork")
    git(repo, "branch", "-D", "result")
    return seconds, tree


def compare(repo, apply, rebase, runs):
    """Let the two take turns. Return how many times as fast kfork is, and whether all made the same tree."""
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(rebase_once(repo, apply))
        git(repo, "switch", "--create", "result")
        theirs.append(rebase_once(repo, rebase))
        print(f"  kfork {ours[-1][0]:.2f} s, git {theirs[-1][0]:.2f} s", flush=True)
    ratio = statistics.median(run[0] for run in theirs) / statistics.median(run[0] for run in ours)
    each = [their_run[0] / our_run[0] for our_run, their_run in zip(ours, theirs, strict=True)]
    same_tree = len({tree for _, tree in ours + theirs}) == 1
    print(f"rebase apply: {ratio:.1f} times as fast as git rebase --onto (median of {runs}, {git(repo, 'version')})")
    print(f"single runs: {min(each):.1f} to {max(each):.1f}; same tree: {'yes' if same_tree else 'no'}")
    return ratio, same_tree


def generated(repo):
    """Compare the two on the generated repository, and return whether the targets are met."""
    print(f"Building {FILES:,} files, {UPSTREAM_COMMITS:,} upstream commits and {PATCHES} patches", flush=True)
    build(repo, history())
    ratio, same_tree = compare(repo, APPLY, REBASE, RUNS)
    memory = peak_mib(repo, APPLY)
    print(f"peak memory with its git processes: {memory:.0f} MiB")
    return ratio >= LEAST_RATIO and same_tree and memory < MAX_MIB


def real(repo, source, *names):
    """Compare the two on a clone of a repository, and return whether the target is met."""
    old, tip, new = (git(source, "rev-parse", "--verify", f"{name}^{{commit}}") for name in names)
    git(repo, "clone", "--shared", "--no-checkout", Path(source).resolve(), ".")
    turn_off_maintenance(repo)
    git(repo, "checkout", "--force", "-B", "fork", tip)
    git(repo, "tag", "--force", "old", old)
    git(repo, "tag", "--force", "new", new)
    patches = int(git(repo, "rev-list", "--count", "--no-merges", "old..fork"))
    print(f"{patches} patches on {len(git(repo, 'ls-files').splitlines()):,} files", flush=True)
    # Git runs no generator, and would stop at conflicts that kfork resolves.
    apply, rebase = [*APPLY, "--from=old", "--no-regenerate"], [*REBASE, "--strategy-option=theirs"]
    ratio, _ = compare(repo, apply, rebase, REAL_RUNS)
    return ratio >= LEAST_REAL_RATIO or patches < LEAST_REAL_PATCHES


if __name__ == "__main__":
    if len(sys.argv) not in (1, 5):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not (real(folder, *sys.argv[1:]) if sys.argv[1:] else generated(folder)))
