"""`make catalog`: writes lifecycle/data again, from conda-forge's servers and the k8s.io/api module."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from kfork.lifecycle.catalog import DATA, serialise
from kfork.lifecycle.predict import predict
from kfork.lifecycle.record import record
from kfork.lifecycle.release import minor_of
from support.conda import control_plane_programs

KNOWN = range(20, 37)
# conda-forge has no server for these.
PREDICTED = {26, 27, 28, 35, 36}


def api_source(minor):
    with tempfile.TemporaryDirectory() as outside_any_module:
        command = ["go", "mod", "download", "-json", f"k8s.io/api@v0.{minor}.0"]
        return Path(json.loads(subprocess.check_output(command, cwd=outside_any_module))["Dir"])


def main():
    for minor in map(minor_of, sys.argv[1:]) if sys.argv[1:] else KNOWN:
        release = predicted = predict(minor, api_source(minor), f"k8s.io/api v0.{minor}.0")
        if minor not in PREDICTED:
            release = record(control_plane_programs(f"1.{minor}"), api_source(minor), lambda _: None)
        (DATA / f"1.{minor}.json").write_text(serialise(release))
        counts = [sum(kind.serving == way for kind in release.kinds) for way in ("default", "runtime-config", "gate")]
        wrong = {kind.key for kind in release.served} ^ {kind.key for kind in predicted.served}
        print(f"1.{minor}, {release.origin}: {counts} by default, runtime-config and gate", flush=True)
        if release is not predicted:
            print(f"  source alone is wrong on {len(wrong)}: {', '.join(map(str, sorted(wrong)))}", flush=True)


if __name__ == "__main__":
    main()
