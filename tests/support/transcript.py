"""Transcripts of kfork commands, to compare with those recorded in tests/recorded."""

import difflib
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from .command import KFORK, Ran, kfork


class Transcript:
    """What a user sees in one scenario.

    Each command is written as `$ kfork ...`, then its stderr with `2>` before each line, its stdout, and `[exit N]`.
    Lines that start with `#` between the commands say what the user did meanwhile.
    """

    def __init__(self, folder, program=None):
        """Commands run in `folder`. `program` is another kfork to run in place of this checkout's."""
        self.folder = folder
        self._program = program
        self._entries = []
        self._replacements = []

    def run(self, command, *, code=0, stdin=None, folder=None, sort=False):
        """Run `kfork COMMAND`, check its exit code, and add it to the transcript.

        The scenario states the exit code so that recording again can't accept a command that has begun to fail.
        `sort` is for output whose lines come in no fixed order.
        """
        ran = self.run_unrecorded(command, code=code, stdin=stdin, folder=folder)
        self.add(command, ran, sort=sort)
        return ran

    def add(self, command, ran, *, sort=False):
        """Add a command that the scenario has run in a way of its own."""
        self.add_as_typed(f"kfork {command}".rstrip(), ran, sort=sort)

    def add_as_typed(self, line, ran, *, sort=False):
        """The same as `add`, for a whole command line, which need not run kfork."""
        errors, output = ran.err.splitlines(), ran.out.splitlines()
        if sort:
            errors, output = sorted(errors), sorted(output)
        lines = [f"$ {line}", *(f"2> {error}" if error else "2>" for error in errors), *output]
        if ran.out and not ran.out.endswith("\n"):
            lines.append("[no newline at the end]")
        self._entries.append("\n".join([*lines, f"[exit {ran.code}]"]))

    def add_start(self, command, ran, *, lines):
        """Add a command with only the first lines of its stdout, for long data that other tests check."""
        start = "".join(ran.out.splitlines(keepends=True)[:lines])
        self.add(command, ran._replace(out=f"{start}[and so on]\n"))

    def run_both(self, command, **options):
        """Run a command that changes nothing twice: for text, and for JSON. Return the JSON run."""
        self.run(command, **options)
        return self.run(f"{command} --format json", **options)

    def run_unrecorded(self, command, *, code=0, stdin=None, folder=None):
        """Run a command that only prepares the scenario, and check its exit code."""
        arguments, folder = shlex.split(command), folder or self.folder
        if self._program:
            done = subprocess.run([self._program, *arguments], cwd=folder, input=stdin, capture_output=True, text=True)
            ran = Ran(done.returncode, done.stdout, done.stderr)
        else:
            ran = kfork(folder, *arguments, stdin=stdin)
        assert ran.code == code, f"kfork {command}\n{ran.err}{ran.out}"
        return ran

    def start(self, command):
        """Start a command that runs until it is stopped, and return its process."""
        program = [self._program] if self._program else KFORK
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*program, *shlex.split(command)], cwd=self.folder, text=True, **pipes)

    def comment(self, text):
        """Tell the reader what happens between two commands."""
        self._entries.append(f"# {text}")

    def show(self, name):
        """Add the content of a file that a command wrote."""
        self._entries.append(f"$ cat {name}\n{(self.folder / name).read_text().rstrip()}")

    def replace(self, value, placeholder):
        """Write `placeholder` wherever the transcript has `value`, which differs from run to run."""
        self.replace_pattern(re.escape(str(value)), placeholder)

    def replace_pattern(self, pattern, placeholder):
        """The same as `replace`, for a regular expression."""
        self._replacements.append((pattern, placeholder))

    def replace_server_values(self):
        """Replace what real servers choose anew on each run: ports, UIDs and times."""
        self.replace_pattern(r"127\.0\.0\.1:\d+", "127.0.0.1:<port>")
        self.replace_pattern(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uid>")
        self.replace_pattern(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z", "<time>")

    def text(self):
        """The whole transcript, with its placeholders."""
        text = "\n\n".join(self._entries) + "\n"
        for pattern, placeholder in self._replacements:
            text = re.sub(pattern, placeholder, text)
        return text

    def record(self, path):
        """Save the transcript as the expected one."""
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.text(), encoding="utf-8")

    def compare(self, path, test_id):
        """Fail the test, with a diff, unless the transcript is the one recorded at `path`."""
        recorded = path.read_text(encoding="utf-8") if path.exists() else ""
        if self.text() == recorded:
            return
        name = Path(*path.parts[-4:])
        diff = difflib.unified_diff(recorded.splitlines(), self.text().splitlines(), str(name), "now", lineterm="")
        advice = f"If the change is meant, run `make record`, or for this scenario `pytest {test_id} --record`."
        pytest.fail("\n".join(["The output differs from the recording.", *diff, advice]), pytrace=False)
