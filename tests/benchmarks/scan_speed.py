"""`kfork lifecycle scan` beside parsing the same tree once with tree-sitter, and on ten times the files.

Exits 1 if the scan is the slower, or if ten times the files take more than twelve times as long.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tree_sitter_go
from tree_sitter import Language, Parser

FILES = 2_900
RUNS = 5
# As in kcp, where generated clients make half of the files use a prerelease API.
APIS = [("batch/v1beta1", "CronJob"), ("flowcontrol/v1beta3", "FlowSchema"), *[("apps/v1", "Deployment")] * 2]

HEAD = """package area{area}

import (
	"context"
	"fmt"

	api "k8s.io/api/{package}"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	tenancyv1alpha1 "example.com/project/apis/tenancy/v1alpha1"
)

func label{number}(object *api.{kind}) string {{ return object.Name }}
"""
FUNCTION = """
// reconcile{number} brings a workspace to the phase that its spec asks for, and reports what it could not do.
func (c *Controller) reconcile{number}(ctx context.Context, workspace *tenancyv1alpha1.Workspace) error {{
	options := metav1.GetOptions{{ResourceVersion: "{number}"}}
	for index, name := range workspace.Spec.Shards {{
		shard, err := c.client.Shards().Get(ctx, name, options)
		if err != nil {{
			return fmt.Errorf("shard %d of %s: %w", index, workspace.Name, err)
		}}
		workspace.Status.Ready = workspace.Status.Ready && shard.Status.Phase == "Ready"
	}}
	return nil
}}
"""


def build(root, files):
    """Write a tree of Go files, and return how many of them use an API that 1.32 does not serve."""
    rng = random.Random(1)
    stale = 0
    for number in range(files):
        package, kind = rng.choice(APIS)
        if "beta" in package:
            stale += 1
        text = HEAD.format(area=number // 10, package=package, kind=kind, number=number)
        text += "".join(FUNCTION.format(number=number * 100 + n) for n in range(rng.randint(1, 14)))
        path = root / f"pkg/group{number // 100}/area{number // 10}/file{number}.go"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    return stale


def time_scan(root, stale=None):
    """Return the seconds that a scan takes, and check that it has `stale` findings if that is given."""
    command = [Path(sys.executable).with_name("kfork"), "lifecycle", "scan", "--target=1.32", "--format=json"]
    start = time.perf_counter()
    ran = subprocess.run(command, cwd=root, capture_output=True)
    seconds = time.perf_counter() - start
    assert stale in (None, len(json.loads(ran.stdout)["findings"]))
    return seconds


def time_parse(root):
    """Return the seconds that it takes to parse every Go file once."""
    parser = Parser(Language(tree_sitter_go.language()))
    start = time.perf_counter()
    for path in root.rglob("*.go"):
        parser.parse(path.read_bytes())
    return time.perf_counter() - start


def compare_with_parsing(root, stale=None):
    """Print and return the median seconds of a scan and of a parse."""
    runs = [(time_scan(root, stale), time_parse(root)) for _ in range(RUNS)]
    scanning, parsing = (statistics.median(side) for side in zip(*runs, strict=True))
    times = f"{scanning:.2f} s, {parsing:.2f} s; median of {RUNS}"
    print(f"lifecycle scan: {scanning / parsing:.2f} of the time of one parse ({times})")
    return scanning, parsing


def main():
    """Measure the folder that the argument names, or else generated trees. Return the exit code."""
    if sys.argv[1:]:
        scanning, parsing = compare_with_parsing(Path(sys.argv[1]))
        return 0 if scanning < parsing else 1
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        scanning, parsing = compare_with_parsing(Path(small), build(Path(small), FILES))
        stale = build(Path(large), 10 * FILES)
        growth = statistics.median(time_scan(large, stale) for _ in range(3)) / scanning
    print(f"ten times the files: {growth:.1f} times as long")
    return 0 if scanning < parsing and growth <= 12 else 1


if __name__ == "__main__":
    sys.exit(main())
