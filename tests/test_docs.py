"""The docs' examples are run on the demo's repository, and the output they show is compared with tests/recorded."""

import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from kfork import release
from kfork.core.config import parse_settings
from support.command import kfork
from support.conda import actionlint
from support.manual import (
    ROOT,
    code_blocks,
    demo_fork,
    examples_in,
    is_excerpt,
    recorded_outputs,
    resolve_conflict,
    runs_in,
    walkthrough_examples,
)
from support.reference import PAGE, commands, reference

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# For a bump, that is a module proxy. The examples with a remote or an earlier rebase are in tests/recorded.
NEEDS_A_SERVER = re.compile(
    r"kfork (?:sync|rebase (?:share|take-over|undo)|upgrade|bump|gc (?!manifests)|lifecycle (?:cluster|record))"
    r"|--open-pr|--milestone|--source"
)
# What each example gives on the demo's fork: the exit code, and something in the output. The longest prefix counts.
OUTCOMES = {
    "backport": (0, "cherry-pick-47-to-release-1.2"),
    "backport --continue": (0, "cherry-pick-45-to-kcp-1.31"),
    "check": (1, "constraint-hides-code"),
    "codegen client": (0, "example_com_v1.py"),
    "codegen constraints": (1, "constraint-hides-code"),
    "codegen constraints --fix": (0, "constraint-fixed"),
    "codegen copies check": (0, "copy-edited"),
    # The demo requires a module, and tests have no proxy.
    "codegen copies find": (1, "copy-not-searched"),
    "codegen copies sync": (0, "copy-synced"),
    "codegen verify": (0, "no findings"),
    "gc manifests": (0, "kind: Deployment"),
    "init": (0, "[check]"),
    "lifecycle diff": (0, "FlowSchema"),
    "lifecycle scan": (1, "api-not-served"),
    "lifecycle scan --target 1.32 -": (0, "no findings"),
    "lifecycle served": (0, "MutatingWebhookConfiguration"),
    "patches apply": (1, "store/key.go"),
    "patches check": (0, "no findings"),
    "patches export": (0, "0007-UPSTREAM-carry-serve-tenants.patch"),
    "patches log": (0, "keep logical clusters apart"),
    "rebase apply": (1, "store/key.go"),
    "rebase audit": (1, "hunk-lost"),
    "rebase continue": (0, "Made kcp-1.32"),
    "rebase forecast": (1, "1 conflict"),
    "rebase lint": (0, "no findings"),
    "rebase plan": (1, "store/key.go"),
    "rebase report": (0, "review/rebase-report.html"),
    "release candidates": (0, "release-1.2 lacks"),
    "release notes": (0, "put the namespace in keys (#45"),
}
# The pages show these only in console blocks, whose scenarios never start a new interpreter.
ALSO_RUN = """\
kfork rebase forecast v1.32.0
kfork rebase audit v1.31.0..kcp-1.31 v1.32.0..kcp-1.32
kfork patches export patches --from v1.31.0
kfork patches check patches --branch kcp-1.31
kfork release candidates --branch release-1.2 --main upstream
kfork codegen verify
kfork codegen client config/crds --out widgets
kfork lifecycle scan --target 1.32 config
"""
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "schema": {"openAPIV3Schema": {"type": "object"}}}],
    },
}


def blocks(language):
    """Return the pages' code blocks in one language, as test parameters."""
    found = ((page, code_blocks(page, language)) for page in PAGES)
    return [pytest.param(text, id=f"{page.stem}-{n}") for page, texts in found for n, text in enumerate(texts, 1)]


@pytest.fixture
def fork(tmp_path):
    """The demo's repository, with the branches and tags that the examples name."""
    repo = demo_fork(tmp_path / "fork")
    repo.git("tag", "v1.2.0", "v1.31.0")
    repo.git("update-ref", "refs/remotes/origin/kcp-1.32", "HEAD~1")
    repo.git("tag", "3d06f17", "v1.32.0~1")
    repo.write({"config/crds/widget.yaml": yaml.dump(CRD)})
    return repo


def expected_outcome(words):
    """Return the entry of OUTCOMES for a command."""
    prefixes = (" ".join(words[:size]) for size in range(len(words), 0, -1))
    outcome = next((OUTCOMES[prefix] for prefix in prefixes if prefix in OUTCOMES), None)
    assert outcome, f"Add `{' '.join(words)}` to OUTCOMES."
    return outcome


@pytest.mark.parametrize("block", [*blocks("sh"), pytest.param(ALSO_RUN, id="others")])
def test_each_command_is_valid_and_the_offline_ones_run(block, fork, go):
    known, calls = dict(commands()), re.findall(r"(?:^|\| )(kfork .*)", block.replace("\\\n", " "), re.M)
    if "kfork init" in block:
        (fork.path / "kfork.toml").unlink()
    if block.startswith("kfork patches apply"):
        assert kfork(fork.path, "patches", "export", "patches", "--from", "v1.31.0").code == 0
    if "rebase audit" in block or block.startswith("kfork rebase report"):
        fork.git("branch", "kcp-1.32", fork.apply("v1.32.0", "done").tip)
    if "backport --continue" in block:
        (stopped,) = release.backport(fork.path, ["v1.32.0~2"], to=["kcp-1.31"])
        resolve_conflict(stopped.report.worktree)
    for call in calls:
        words = shlex.split(re.split(r" (?:&&|\||>)", call)[0], comments=True)
        name = next(tuple(words[:size]) for size in (4, 3, 2) if tuple(words[:size]) in known)
        known[name].make_context("kfork", words[len(name) :])
        if not NEEDS_A_SERVER.search(call) and "take-over" not in block:
            # A new interpreter, so that each command is also seen to import all that it needs.
            ran = kfork(fork.path, *words[1:], stdin="kind: List\n", fresh=True)
            code, text = expected_outcome(words[1:])
            shown = f"{call}\n{ran.err}{ran.out}"
            assert (ran.code, text in ran.out + ran.err, "error: " in ran.err) == (code, True, False), shown
            if "rebase apply" in call:
                resolve_conflict(fork.path.with_name("fork-rebase"))
    assert calls or block.startswith(("make ", "git ", "pipx ", "uvx "))


def require_excerpt(example, outputs):
    """Fail the test, with a diff, unless an example shows one of these outputs."""
    assert outputs, f"No scenario in tests/recorded runs `{example.command}`."
    if not any(is_excerpt(example.lines, output) for output in outputs):
        closest = max(outputs, key=lambda output: len(set(output) & set(example.lines)))
        diff = difflib.unified_diff(example.lines, closest, "the page", "recorded", lineterm="")
        pytest.fail("\n".join([f"`{example.command}` prints something else.", *diff]), pytrace=False)


@pytest.mark.parametrize("block", blocks("console"))
def test_the_output_shown_is_recorded(block):
    for example in examples_in(block):
        require_excerpt(example, recorded_outputs(example.command))


def test_the_walkthrough_shows_each_run_in_its_turn():
    """A command such as `kfork check` runs twice there, with different results."""
    runs = runs_in(ROOT / "tests/recorded/manual/walkthrough.txt")
    for example, (command, outputs) in zip(walkthrough_examples(), runs, strict=True):
        assert example.command == command
        require_excerpt(example, outputs)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("a,in /home/x,<carry>", True),
        ("a,...", True),
        ("...,<carry>", True),
        ("a,<carry>", False),
        ("a,in /home/x", False),
        ("a,...,in /home/x,<carry>", False),
        ("...,<carry>,...,a", False),
        ("a,in /home/y,<carry>", False),
        ("a,...,<drop>", False),
        ("...,a,...", False),
    ],
)
def test_an_excerpt_marks_each_gap_and_changes_only_placeholders(shown, expected):
    assert is_excerpt(shown.split(","), ["a", "in <tmp>/x", "<carry>"]) == expected


@pytest.mark.parametrize("block", blocks("toml"))
def test_each_piece_of_settings_is_valid(block):
    assert parse_settings(block.encode(), "kfork.toml") != parse_settings(b"", "kfork.toml")


def test_the_python_example_runs(fork):
    (code,) = (block.values[0] for block in blocks("python") if block.id.startswith("scripting"))
    assert "drop upstream" in subprocess.check_output([sys.executable, "-c", code], cwd=fork.path, text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        titles = re.findall(r"^#+ (.*)", file.read_text(), re.M) if anchor else ()
        assert not anchor or anchor in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_command_reference_is_current():
    assert PAGE.read_text() == reference(), "Run `make docs`."


@pytest.mark.parametrize(
    "workflow", ["docs/examples/kfork.yml", "docs/examples/kfork-sync.yml", ".github/workflows/ci.yml"]
)
def test_actionlint_accepts_the_workflow(tmp_path, workflow):
    copy = shutil.copy(ROOT / workflow, tmp_path)
    ran = subprocess.run([actionlint(), copy], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "")


@pytest.mark.parametrize(
    ("start", "variables", "report"),
    [
        ("presubmits:", {"PULL_BASE_SHA": "HEAD~1", "ARTIFACTS": "."}, "junit_kfork.xml"),
        ("kfork:", {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD~1", "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}, "kfork.xml"),
    ],
    ids=["prow", "gitlab"],
)
def test_the_recipe_fails_on_a_new_finding_and_reports_it(fork, monkeypatch, start, variables, report):
    (recipe,) = (yaml.safe_load(text) for text in code_blocks(ROOT / "docs/ci.md", "yaml") if text.startswith(start))
    if "presubmits" in recipe:
        (container,) = recipe["presubmits"][0]["spec"]["containers"]
        lines = container["args"][0].splitlines()
    else:
        lines = recipe["kfork"]["script"]
    script = "\n".join(line for line in lines if not line.startswith("pip install"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    ran = subprocess.run(["bash", "-ec", script], cwd=fork.path, env=os.environ | variables, capture_output=True)
    assert (ran.returncode, "constraint-hides-code" in (fork.path / report).read_text()) == (1, True)


def test_the_pre_commit_hook_finds_what_check_does(fork):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    ran = kfork(fork.path, *hook["entry"].split()[1:], *hook["args"])
    assert (ran.code, "constraint-hides-code" in ran.out) == (1, True)
