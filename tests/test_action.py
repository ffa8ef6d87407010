"""The GitHub action: its metadata and expressions under actionlint, and its check step in a real shell."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.conda import actionlint

ROOT = Path(__file__).parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
EXAMPLE = (ROOT / "docs/examples/kfork.yml").read_text()
JOB = "apiVersion: batch/v1beta1\nkind: CronJob\n"


def test_actionlint_accepts_the_action_and_its_use_in_the_example(repo):
    shutil.copy(ROOT / "action.yml", repo.path)
    # actionlint does not look into an action's steps, so they are also given to it as a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}}
    example = EXAMPLE.replace("OWNER/kfork@COMMIT", "./")
    assert example != EXAMPLE
    repo.write({".github/workflows/example.yml": example, ".github/workflows/steps.yml": yaml.dump(steps)})
    ran = subprocess.run([actionlint()], cwd=repo.path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_no_script_has_an_expression_and_the_example_needs_nothing_that_a_fork_lacks():
    assert [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")] == []
    assert re.findall(r"\b(?:vars|secrets)\.|: write", EXAMPLE) == []


@pytest.fixture
def run_action(repo, tmp_path):
    """Run the action's last step as the runner does, with this environment standing for the one that it installs."""
    repo.share({"kfork.toml": '[lifecycle]\ntarget = "1.32"\n', "sub dir/old.yaml": JOB})
    (tmp_path / "kfork").symlink_to(sys.prefix)
    step = ACTION["runs"]["steps"][-1]

    def run(given):
        inputs = {name: one["default"] for name, one in ACTION["inputs"].items()} | given
        env = {name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", text)[1]] for name, text in step["env"].items()}
        env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=repo.path, env=os.environ | env, capture_output=True, text=True)

    return run


def test_the_action_reports_what_is_new(run_action, repo, tmp_path):
    assert run_action({}).returncode == 1
    assert run_action({"new-since": "upstream"}).returncode == 0
    assert run_action({"checks": "constraints\nlifecycle\n", "skip": "lifecycle copies"}).returncode == 0
    repo.commit("no tag", {"sub dir/new.yaml": JOB})
    ran = run_action({"new-since": "upstream", "sarif-file": "a b.sarif", "working-directory": "sub dir"})
    (annotation,) = ran.stdout.splitlines()
    assert (ran.returncode, annotation.startswith("::error file=sub dir/new.yaml,line=1,")) == (1, True)
    assert len(json.loads((repo.path / "sub dir/a b.sarif").read_text())["runs"][0]["results"]) == 1
    assert "\n    new.yaml:1: error: " in (tmp_path / "summary").read_text()


@pytest.mark.parametrize("name", ["new-since", "base", "checks", "skip", "working-directory"])
def test_an_input_is_never_run_or_taken_for_an_option(run_action, repo, name):
    assert run_action({name: '--help "; touch ran; $(touch ran) *'}).returncode == 2
    assert not (repo.path / "ran").exists()
