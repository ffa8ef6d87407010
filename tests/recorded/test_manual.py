"""What the manual's pages show, on the demo's fork. tests/test_docs.py compares the pages with these transcripts."""

import subprocess
import sys

import pytest

from support.command import Ran
from support.conda import CACHE, programs_for_tests
from support.manual import ROOT, demo_fork, resolve_conflict, walkthrough_examples
from support.repos import Repo


@pytest.fixture
def fork(cli, tmp_path):
    cli.folder = tmp_path / "fork"
    return demo_fork(cli.folder)


def test_walkthrough(cli, tmp_path, monkeypatch, go, request):
    """Type each command of the page into the practice shell, as its reader does."""
    # The script must find the servers by itself, where `make demo` leaves them.
    programs_for_tests()
    monkeypatch.setenv("KFORK_CACHE", str(CACHE))
    cli.replace_pattern(r"v1\.34\.\d+", "v1.34.<patch>")
    commands = [example.command for example in walkthrough_examples()]
    typed = [f"kfork() {{ '{program}' \"$@\"; }}"] if (program := request.config.getoption("--kfork")) else []
    for number, command in enumerate(commands):
        stem = f"'{tmp_path}'/{number}"
        typed.append(f"{{ {command}; }} </dev/null >{stem}.out 2>{stem}.err; echo $? >{stem}.code")
    practice = [sys.executable, ROOT / "docs/examples/practice.py", tmp_path / "practice"]
    subprocess.run(practice, input="\n".join(typed), text=True, check=True)

    failed = []
    for number, command in enumerate(commands):
        code, out, err = ((tmp_path / f"{number}.{part}").read_text() for part in ("code", "out", "err"))
        cli.add_as_typed(command, Ran(int(code), out, err))
        if int(code):
            failed.append((command.partition(" --")[0], int(code)))
    assert failed == [(f"kfork {name}", 1) for name in ("rebase plan", "rebase apply", "bump", "check")]


def test_rebase(cli, fork, tmp_path):
    cli.run("rebase forecast v1.32.0-rc.1 v1.32.0", code=1)
    cli.run("rebase plan --onto v1.32.0", code=1)
    cli.run("rebase apply --onto v1.32.0 --to kcp-1.32", code=1)
    cli.comment("Resolve store/key.go, and stage it.")
    resolve_conflict(tmp_path / "fork-rebase")
    cli.run("rebase continue")
    cli.run("rebase undo", code=1)


def test_audit_of_a_rebase_by_git(cli, fork):
    cli.comment("Rebase with git, taking the fork's side of each conflict, and leave out the last patch.")
    with fork.on("kcp-1.32", "kcp-1.31~1"):
        fork.git("rebase", "--strategy-option=theirs", "--onto", "v1.32.0", "v1.31.0")
    cli.run("rebase audit v1.31.0..kcp-1.31 v1.32.0..kcp-1.32", code=1)


def test_patches(cli, fork):
    cli.run("patches export patches --from v1.31.0")
    cli.run("patches check patches --branch kcp-1.31")


def test_backport(cli, fork):
    cli.run("backport --pr 45 --to release-1.1 --to kcp-1.31", code=1)


def test_stale_generated_code(cli, fork):
    cli.comment("Add a kind, and do not run the generator.")
    fork.write({"api/tenant.go": "package api\n\n// +kind\ntype Tenant struct {\n\tMeta\n}\n"})
    cli.run("codegen verify", code=1)


def test_sync(cli, fork, github, tmp_path):
    settings = fork.show("HEAD", "kfork.toml") + '\n[sync]\nupstream = "../fork"\ntags = "v1.*"\n'
    fork.commit("UPSTREAM: <carry>: follow upstream's releases", {"kfork.toml": settings})
    fork.git("branch", "--move", "main")
    fork.git("clone", "--bare", "--single-branch", "--no-tags", ".", "../origin.git")
    origin = Repo(tmp_path / "origin.git")
    job, person = origin.clone("job"), origin.clone("person")
    cli.run("sync --open-pr", folder=job.path, code=1)
    cli.comment("A person takes the rebase over, resolves the conflict, and shares the answer.")
    cli.run_unrecorded("rebase take-over", folder=person.path, code=1)
    resolve_conflict(tmp_path / "person-rebase")
    cli.run_unrecorded("rebase continue", folder=person.path)
    cli.run_unrecorded("rebase share", folder=person.path)
    cli.run("sync --open-pr", folder=job.path)
