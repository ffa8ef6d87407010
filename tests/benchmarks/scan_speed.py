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

FILES, RUNS = 2_900, 5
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
    """Returns how many files use an API that 1.32 does not serve."""
    rng, stale = random.Random(1), 0
    for number in range(files):
        package, kind = rng.choice(APIS)
        stale += "beta" in package
        text = HEAD.format(area=number // 10, package=package, kind=kind, number=number)
        text += "".join(FUNCTION.format(number=number * 100 + n) for n in range(rng.randint(1, 14)))
        path = root / f"pkg/group{number // 100}/area{number // 10}/file{number}.go"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    return stale


def scan(root, stale=None):
    command = [Path(sys.executable).with_name("kfork"), "lifecycle", "scan", "--target=1.32", "--format=json"]
    start = time.perf_counter()
    ran = subprocess.run(command, cwd=root, capture_output=True)
    seconds = time.perf_counter() - start
    assert stale in (None, len(json.loads(ran.stdout)["findings"]))
    return seconds


def parse(root):
    parser = Parser(Language(tree_sitter_go.language()))
    start = time.perf_counter()
    for path in root.rglob("*.go"):
        parser.parse(path.read_bytes())
    return time.perf_counter() - start


def ratio_to_parsing(root, stale=None):
    runs = [(scan(root, stale), parse(root)) for _ in range(RUNS)]
    ours, theirs = (statistics.median(side) for side in zip(*runs, strict=True))
    print(
        f"lifecycle scan: {ours / theirs:.2f} of the time of one parse ({ours:.2f} s, {theirs:.2f} s; median of {RUNS})"
    )
    return ours, theirs


def main():
    if sys.argv[1:]:
        ours, theirs = ratio_to_parsing(Path(sys.argv[1]))
        return int(ours >= theirs)
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        ours, theirs = ratio_to_parsing(Path(small), build(Path(small), FILES))
        stale = build(Path(large), 10 * FILES)
        growth = statistics.median(scan(large, stale) for _ in range(3)) / ours
    print(f"ten times the files: {growth:.1f} times as long")
    return int(ours >= theirs or growth > 12)


if __name__ == "__main__":
    sys.exit(main())
