"""The manual's examples: the repository that they run in, and comparing their output with the recorded transcripts."""

import os
import re
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from kfork.project.internal import DemoRepository

from .repos import Repo, lasting_folder

ROOT = Path(__file__).parents[2]
GAP = "..."
# What the scenarios write for values that differ from run to run. A page may show any value there.
_PLACEHOLDER = re.compile(r"<(?:tmp|time|uid|port|patch|id|n|random|namespace|kubeconfig)>")
_RECORDED_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*?)\[exit \d+\]$", re.M)


class Example(NamedTuple):
    """A command of a `console` block, and the lines that the page shows below it."""

    command: str
    lines: list[str]


def demo_fork(path):
    """Return a copy of the demo's repository, with the branches and tags that the manual names."""
    return _demo_template().copy(path)


@cache
def _demo_template():
    repo = Repo(lasting_folder() / "fork")
    # Building it changes the environment.
    with mock.patch.dict(os.environ):
        DemoRepository.build(repo.path)
    repo.git("branch", "--move", "kcp-1.31")
    for name, commit in {"v1.31.0": "v1.0.0", "v1.32.0-rc.1": "v1.1.0~3", "v1.32.0": "v1.1.0"}.items():
        repo.git("tag", name, commit)
    repo.git("tag", "--delete", "v1.0.0", "v1.1.0")
    repo.git("branch", "release-1.1", "v1.31.0")
    repo.git("branch", "release-1.2", "v1.32.0~2")
    return repo


def resolve_conflict(worktree):
    """Resolve and stage the demo's conflict, as the text between two examples has the reader do."""
    shutil.copy(ROOT / "patches/demo/resolution/store/key.go", worktree / "store")
    Repo(worktree).git("add", "store/key.go")


def code_blocks(page, language):
    """Return the text of a page's code blocks in one language."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def examples_in(block):
    """Split a `console` block at its prompts."""
    before, *parts = re.split(r"^\$ ", block, flags=re.M)
    assert not before, "A console block starts with `$ ` and a command."
    return [Example(command, lines) for command, *lines in (part.rstrip().splitlines() for part in parts)]


def walkthrough_examples():
    """Return all that the reader of the walk-through types, in order."""
    return [example for block in code_blocks(ROOT / "docs/walkthrough.md", "console") for example in examples_in(block)]


def recorded_outputs(command):
    """Return the outputs of a command in all transcripts, as `runs_in` gives them."""
    return _all_recorded_outputs().get(command, [])


def runs_in(transcript):
    """Yield each command of a transcript, with its lines twice: with its stderr in front, and without."""
    for command, text in _RECORDED_COMMAND.findall(transcript.read_text(encoding="utf-8")):
        lines = text.splitlines()
        with_stderr = [re.sub(r"^2> ?", "", line) for line in lines]
        yield command, [with_stderr, [line for line in lines if not line.startswith("2>")]]


@cache
def _all_recorded_outputs():
    found = {}
    for transcript in sorted(ROOT.glob("tests/recorded/*/*.txt")):
        for command, outputs in runs_in(transcript):
            found.setdefault(command, []).extend(outputs)
    return found


def is_excerpt(shown, recorded):
    """Return whether the lines `shown` are all the `recorded` ones, where a line `...` stands for one or more."""
    if not shown or not recorded:
        return not shown and not recorded
    if shown[0].strip() == GAP:
        return any(is_excerpt(shown[1:], recorded[start:]) for start in range(1, len(recorded) + 1))
    pattern = r"\S+".join(map(re.escape, _PLACEHOLDER.split(recorded[0].rstrip())))
    return bool(re.fullmatch(pattern, shown[0].rstrip())) and is_excerpt(shown[1:], recorded[1:])
