"""The tests' own tools: forked commands are true to real ones, and the transcripts cover every command."""

import re
from pathlib import Path

import pytest

from support.command import kfork
from support.conda import go_environment
from support.reference import commands
from support.transcript import Transcript

RECORDED = Path(__file__).parent / "recorded"
TRANSCRIPTS = sorted(RECORDED.glob("*/*.txt"))


@pytest.mark.parametrize("target", ["1.24", "1.32", "latest"])
def test_a_forked_command_gives_what_a_new_interpreter_does(tmp_path, target):
    # More than a pipe holds.
    manifest = "apiVersion: batch/v1beta1\nkind: CronJob\n" + "# é\n" * 50_000
    command = ("lifecycle", "scan", "--target", target, "-")
    assert kfork(tmp_path, *command, stdin=manifest) == kfork(tmp_path, *command, stdin=manifest, fresh=True)


def test_every_command_has_a_transcript():
    text = "".join(path.read_text(encoding="utf-8") for path in TRANSCRIPTS)
    names = (" ".join(words) for words, _ in commands())
    assert [name for name in names if not re.search(rf"^\$ {name}\b", text, re.M)] == []


def test_every_transcript_has_a_scenario():
    def has_scenario(path):
        return f"def test_{path.stem}(" in (RECORDED / f"test_{path.parent.name}.py").read_text(encoding="utf-8")

    assert [path for path in TRANSCRIPTS if not has_scenario(path)] == []


def test_a_changed_transcript_fails_with_a_diff(tmp_path):
    path = tmp_path / "group/scenario.txt"
    transcript = Transcript(tmp_path)
    transcript.comment("recorded")
    transcript.record(path)
    transcript.compare(path, "id")
    transcript.comment("added")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)\+# added.*make record"):
        transcript.compare(path, "id")


def _hidden_need():
    go_environment()


def test_a_test_cannot_use_go_without_its_marker():
    with pytest.raises(AssertionError, match=r"pytest\.mark\.go"):
        _hidden_need()
