"""Writes the files of the releases that the arguments name, or of all known ones."""

import sys
from collections import defaultdict

from kfork import lifecycle
from kfork.core.go.modules import download
from kfork.core.versions import require_version
from kfork.lifecycle.catalog.index import DATA_FOLDER, shipped_catalog
from kfork.lifecycle.catalog.predict import predict_release, with_known_gates
from kfork.lifecycle.components.index import COMPONENTS_FOLDER, shipped_components
from kfork.lifecycle.components.model import COMPONENTS
from support.conda import control_plane_programs

from .programs import Programs

# The releases whose APIs are in the catalog.
KNOWN = range(20, 39)
# The releases whose programs conda-forge has. The oldest two name the settings that were hidden or gone by 1.20.
RECORDED = (17, 18, *range(20, 26), *range(29, 35))


def write_apis(minor):
    """Write one release's APIs, and print the figures that docs/catalog.md gives for it."""
    source = download(f"k8s.io/api@v0.{minor}.0")
    predicted = predict_release(minor, source, origin=f"k8s.io/api v0.{minor}.0")
    if minor in RECORDED:
        entry = lifecycle.record(control_plane_programs(f"1.{minor}"), source=source)
    else:
        entry = with_known_gates(predicted, shipped_catalog())
    (DATA_FOLDER / f"{entry.name}.json").write_text(entry.to_json())
    servings = [resource.serving for resource in entry.kinds]
    counts = [servings.count(serving) for serving in ("default", "runtime-config", "gate")]
    print(f"{entry.name}, {entry.origin}: {counts} by default, runtime-config and gate", flush=True)
    if minor in RECORDED:
        wrong = {resource.key for resource in entry.served} ^ {resource.key for resource in predicted.served}
        print(f"  source alone is wrong on {len(wrong)}: {', '.join(map(str, sorted(wrong)))}", flush=True)


def write_components(minors):
    """Write what the programs of these releases take. Each is asked about the names of all the others too."""
    releases = [Programs(control_plane_programs(f"1.{minor}")) for minor in minors]
    shipped = shipped_components().entries
    gates = {gate.name for entry in shipped for gate in entry.gates}.union(*(each.gate_names() for each in releases))
    flags = defaultdict(set)
    for program in COMPONENTS:
        flags[program].update(*(entry.flags[program] for entry in shipped))
        flags[program].update(*(each.listed_flags(program) for each in releases))
    for programs in releases:
        entry = programs.record(gates, flags)
        (COMPONENTS_FOLDER / f"{entry.name}.json").write_text(entry.to_json())
        counts = (len(entry.gates), sum(map(len, entry.flags.values())), len(entry.plugins), len(entry.configs))
        print(f"{entry.origin}: {counts} gates, flags, plugins and kinds of configuration", flush=True)


def main():
    """Write the APIs and then the components."""
    minors = [require_version(name).minor for name in sys.argv[1:]] or sorted({*KNOWN, *RECORDED})
    for minor in minors:
        if minor in KNOWN:
            write_apis(minor)
    write_components([minor for minor in minors if minor in RECORDED])


if __name__ == "__main__":
    main()
