"""Each stop of a fork with a large vendor commit, beside `git cherry-pick` of that commit. Exits 1 if one is slow.

The series is a patch that conflicts, the vendor commit, and two more patches that conflict. The last command
includes the proof and, if `vendor` conflicted, `go mod tidy` and `go mod vendor`. The modules come from a folder.
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

import pytest

from support.benchmarking import ENV, KFORK, build, commit, forget_earlier_runs, git, timed
from support.module_proxy import ModuleProxy

MODULES, PACKAGES, FILES_EACH, RUNS = 100, 10, 10, 3
MAX_RATIO = 5
SOURCES = [f"pkg/part{number}/part.go" for number in range(3)]
NAMES = [f"example.com/module{number}" for number in range(MODULES)]
MAIN = "package main\n\n" + "".join(f'import _ "{name}/p{n}"\n' for name in NAMES for n in range(PACKAGES))
# Of every module: in the old base, in the fork, and in the new base.
VERSIONS = ("v1.1.0", "v1.2.0", "v1.3.0")
# By scenario: the tag of the vendor commit, and whether upstream has a `vendor` too.
SCENARIOS = {
    "only the fork vendors": ("<carry>", False),
    "both sides vendor new versions": ("<carry>", True),
    "the same, with the vendor commit tagged <drop>": ("<drop>", True),
}


def package_files(package, version):
    """Return the files of one version of a package. Each version changes a line of every file."""
    return {
        f"f{number}.go": f'package p\n\nconst V{number} = "{version}"\n'
        + "".join(f'const C{number}x{line} = "{package}"\n' for line in range(60))
        for number in range(FILES_EACH)
    }


def module_files(module, version):
    packages = ((f"p{number}", package_files(f"{module}/p{number}", version)) for number in range(PACKAGES))
    return {f"{folder}/{name}": text for folder, files in packages for name, text in files.items()}


def vendored(repo, version):
    """Return go.mod, go.sum and `vendor` as Go writes them, for one version of every module."""
    with tempfile.TemporaryDirectory(dir=repo.parent) as name:
        folder = Path(name)
        requirements = "".join(f"require {module} {version}\n" for module in NAMES)
        (folder / "go.mod").write_text(f"module example.com/project\n\ngo 1.22\n\n{requirements}")
        (folder / "main.go").write_text(MAIN)
        timed(folder, ["sh", "-c", "go mod tidy && go mod vendor"])
        return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def source(value):
    return f'package part\n\nconst Owner = "{value}"\n'


def history(repo, tag, upstream_vendors):
    old, forks, new = (vendored(repo, version) for version in VERSIONS)
    if not upstream_vendors:
        forks = old
        old = new = {path: text for path, text in forks.items() if not path.startswith("vendor/")}
    fork = "refs/heads/fork"
    yield from commit("refs/tags/old", "base", dict.fromkeys(SOURCES, source("base")) | old)
    yield from commit("refs/tags/new", "release", dict.fromkeys(SOURCES, source("upstream")) | new, "refs/tags/old")
    yield from commit(fork, "UPSTREAM: <carry>: first", {SOURCES[0]: source("fork")}, "refs/tags/old")
    yield from commit(fork, f"UPSTREAM: {tag}: vendor", forks)
    for path in SOURCES[1:]:
        yield from commit(fork, f"UPSTREAM: <carry>: {path}", {path: source("fork")})


def cherry_pick(repo):
    """Return the seconds that git takes to pick the vendor commit, or to stop at its conflicts."""
    git(repo, "switch", "--detach", "new")
    forget_earlier_runs(repo)
    seconds, _ = timed(repo, ["git", "cherry-pick", f"fork~{len(SOURCES) - 1}"], ok=(0, 1))
    git(repo, "reset", "--hard")
    git(repo, "switch", "fork")
    return seconds


def stops(repo):
    """Return the seconds of each command of a rebase in which a person resolves each conflict."""
    forget_earlier_runs(repo)
    worktree, times = Path(repo).with_name("worktree"), []
    command = ["apply", "--onto=new", "--to=result", f"--worktree={worktree}", "--no-recorded"]
    for path in (*SOURCES, None):
        seconds, output = timed(repo, [KFORK, "rebase", *command, "--format=json"], ok=(1,) if path else (0,))
        assert json.loads(output)["status"] == ("conflict" if path else "finished"), output
        times.append(seconds)
        if path:
            (worktree / path).write_text(source("both"))
            git(worktree, "add", path)
        command = ["continue"]
    git(repo, "branch", "-D", "result")
    return times


def measure(name, scenario):
    """Print the ratios of one scenario, and return whether they meet the target."""
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "fork")
        repo.mkdir()
        build(repo, history(repo, *scenario))
        runs = [(cherry_pick(repo), *stops(repo)) for _ in range(RUNS)]
    theirs, *ours = map(statistics.median, zip(*runs, strict=True))
    ratios = ", ".join(f"{seconds / theirs:.1f}" for seconds in ours)
    print(f"{name}: {ratios} times git's {theirs:.2f} s (apply, then each continue; median of {RUNS})", flush=True)
    return max(ours) <= MAX_RATIO * theirs


def main():
    print(f"A vendor commit of {MODULES * PACKAGES * FILES_EACH:,} files", flush=True)
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as environment:
        proxy = ModuleProxy(Path(home), environment)
        ENV.update({name: os.environ[name] for name in ("GOPROXY", "GOMODCACHE", "GOSUMDB")})
        ENV.update(HOME=home, GOFLAGS="-modcacherw", GOTOOLCHAIN="local")
        for module in NAMES:
            for version in VERSIONS:
                proxy.publish(module, version, module_files(module, version))
        return all([measure(*each) for each in SCENARIOS.items()])  # noqa: C419 - every scenario runs


if __name__ == "__main__":
    sys.exit(not main())
