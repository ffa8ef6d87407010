"""Running the real `kfork gc run`, and reading its log and metrics."""

import json
import signal
import subprocess
import tempfile
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from support.command import KFORK
from support.objects import eventually


class RunningCollector:
    """A `kfork gc run` process, whose stdout and stderr go to files in a folder."""

    def __init__(self, process, folder):
        self.process, self._folder = process, folder

    def _entries(self, name):
        """Return the JSON entries of `out` or `err`, without a last line that is still being written."""
        text = (self._folder / name).read_text()
        lines = text[: text.rfind("\n") + 1].splitlines()
        assert all(line.startswith("{") for line in lines), text
        return [json.loads(line) for line in lines]

    def changes(self, event=None):
        """Return the changes logged so far, or only those of one event."""
        return [entry for entry in self._entries("out") if event in (None, entry["event"])]

    def changes_to(self, item):
        """Return the changes logged so far to one object."""
        return [entry for entry in self.changes() if entry["uid"] == item["metadata"]["uid"]]

    def notices(self, event=None, about=""):
        """Return the notices logged so far, or only those of one event whose subject contains `about`."""
        return [e for e in self._entries("err") if event in (None, e["event"]) and about in e["subject"]]

    def wait_for(self, event, about="", seconds=30):
        """Wait for such a notice, and return the latest."""
        return eventually(lambda: self.notices(event, about), seconds)[-1]

    def get(self, path):
        """Return the status and the text of one of its health endpoints."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            answer = opener.open(self.wait_for("listening")["subject"] + path)
        except urllib.error.HTTPError as error:
            answer = error
        with answer:
            return answer.status, answer.read().decode()

    def metric(self, name, **labels):
        """Return the sum of a metric's samples that have these labels."""
        samples = (s for family in text_string_to_metric_families(self.get("/metrics")[1]) for s in family.samples)
        return sum(s.value for s in samples if s.name == f"kfork_gc_{name}" and labels.items() <= s.labels.items())

    @contextmanager
    def paused(self):
        """Stop the process for a block. Its watches fall behind, and their events then come in any order."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        """End the process with SIGKILL."""
        self.process.kill()
        self.process.wait()


@contextmanager
def collecting(kubeconfig, *flags, until="started"):
    """Run a collector, and yield it once it has logged `until`. Unless killed, it must exit cleanly on SIGTERM."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*KFORK, "gc", "run", "--format=json", "--listen=:0", *flags, f"--kubeconfig={kubeconfig}"]
        with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
            running = RunningCollector(subprocess.Popen(command, cwd=folder, stdout=out, stderr=err), folder)
        try:
            running.wait_for(until, seconds=120)
            yield running
            if running.process.returncode != -signal.SIGKILL:
                running.process.terminate()
                assert running.process.wait(30) == 0
                assert running.notices()[-1]["event"] == "stopped"
        except BaseException:
            print((folder / "err").read_text()[-6000:], (folder / "out").read_text()[-3000:])
            raise
        finally:
            running.kill()
