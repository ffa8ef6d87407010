"""`git kfork` and `kubectl kfork`, through the real git and kubectl and the installed scripts."""

import os
import subprocess
import sysconfig

import pytest

from support.command import Ran, kfork
from support.conda import kubectl_program
from support.objects import Kube

OLD_CRON_JOB = "apiVersion: batch/v1beta1\nkind: CronJob\n"


@pytest.fixture(autouse=True)
def scripts_on_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return Ran(done.returncode, done.stdout, done.stderr)


def test_git_passes_on_the_output_and_the_exit_code(conflicted):
    plan = ("rebase", "plan", "--onto", "v1.1.0")
    ran = run(conflicted.path, "git", "kfork", *plan)
    assert ran == kfork(conflicted.path, *plan)
    assert (ran.code, "conflict in a.txt" in ran.out) == (1, True)


def test_git_runs_it_in_a_subfolder_and_in_the_folder_of_dash_c(repo, tmp_path):
    repo.commit("jobs", {"deploy/job.yaml": OLD_CRON_JOB, "other/job.yaml": OLD_CRON_JOB})
    scan = ("kfork", "lifecycle", "scan", "--target", "1.32", "--format", "json")
    for ran in (run(repo.path / "deploy", "git", *scan), run(tmp_path, "git", "-C", "repo/deploy", *scan)):
        assert (ran.code, [finding["path"] for finding in ran.json["findings"]]) == (1, ["job.yaml"])


def test_git_dash_c_reaches_a_stopped_rebase_from_its_worktree(conflicted, tmp_path):
    apply = ("rebase", "apply", "--onto", "v1.1.0", "--to", "new")
    assert run(tmp_path, "git", "-C", "repo", "kfork", *apply).code == 1
    (tmp_path / "repo-rebase/a.txt").write_text(conflicted.edited("a.txt", {5: "both", 20: "elsewhere"}))
    assert run(tmp_path, "git", "-C", "repo-rebase", "add", "a.txt").code == 0
    assert run(tmp_path, "git", "-C", "repo-rebase", "kfork", "rebase", "continue").code == 0
    assert conflicted.line("new", "a.txt", 5) == "both"


def test_kubectl_runs_it_in_a_subfolder(repo):
    repo.commit("jobs", {"deploy/job.yaml": OLD_CRON_JOB})
    scan = ("lifecycle", "scan", "--target", "1.32")
    ran = run(repo.path / "deploy", kubectl_program(), "kfork", *scan)
    assert ran == kfork(repo.path / "deploy", *scan)
    assert (ran.code, ran.out.startswith("job.yaml:1: error")) == (1, True)


def test_kubectl_passes_on_the_flags_that_follow_the_name(plane, tmp_path):
    kube = Kube.of(plane).in_new_namespace()
    kube.make(name="web")
    flags = ("--kubeconfig", plane.kubeconfig, "-n", kube.namespace)
    ran = run(tmp_path, kubectl_program(), "kfork", "gc", "explain", "cm/web", *flags)
    assert (ran.code, f"{kube.namespace}/web: unowned" in ran.out) == (0, True)
    ran = run(tmp_path, kubectl_program(), *flags, "kfork", "gc", "explain", "cm/web")
    assert (ran.code, "flags cannot be placed before plugin name" in ran.err) == (1, True)
