"""`make catalog`: writes lifecycle/data again, from conda-forge's servers and the k8s.io/api module."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from kfork import lifecycle
from kfork.core.versions import require_version
from kfork.lifecycle.catalog.index import DATA_FOLDER
from kfork.lifecycle.catalog.predict import predict_release
from support.conda import control_plane_programs

KNOWN = range(20, 37)
# conda-forge has no server for these.
PREDICTED = {26, 27, 28, 35, 36}


def api_source(minor):
    """Download k8s.io/api for a minor release, and return its folder."""
    with tempfile.TemporaryDirectory() as outside_any_module:
        command = ["go", "mod", "download", "-json", f"k8s.io/api@v0.{minor}.0"]
        return Path(json.loads(subprocess.check_output(command, cwd=outside_any_module))["Dir"])


def write_entry(minor):
    """Write one release's file, and print the figures that docs/catalog.md gives for it."""
    source = api_source(minor)
    predicted = predict_release(minor, source, origin=f"k8s.io/api v0.{minor}.0")
    entry = predicted if minor in PREDICTED else lifecycle.record(control_plane_programs(f"1.{minor}"), source=source)
    (DATA_FOLDER / f"{entry.name}.json").write_text(entry.to_json())
    servings = [resource.serving for resource in entry.kinds]
    counts = [servings.count(serving) for serving in ("default", "runtime-config", "gate")]
    print(f"{entry.name}, {entry.origin}: {counts} by default, runtime-config and gate", flush=True)
    if entry is not predicted:
        wrong = {resource.key for resource in entry.served} ^ {resource.key for resource in predicted.served}
        print(f"  source alone is wrong on {len(wrong)}: {', '.join(map(str, sorted(wrong)))}", flush=True)


def main():
    """Write the releases that the arguments name, or all known ones."""
    for minor in [require_version(name).minor for name in sys.argv[1:]] or KNOWN:
        write_entry(minor)


if __name__ == "__main__":
    main()
