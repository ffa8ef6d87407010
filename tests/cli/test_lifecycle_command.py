"""The output and exit codes of `kfork lifecycle`."""

import pytest
import typer

from kfork.cli import findings
from kfork.core import Finding
from support.command import kfork

OLD = "apiVersion: batch/v1beta1\nkind: CronJob\n"
SCAN = ("lifecycle", "scan", "--target", "1.32")


def test_served(tmp_path):
    found = kfork(tmp_path, "lifecycle", "served", "v0.32.3", "--format", "json").json
    assert (found["version"], found["source"]) == ("1.32", "recorded")
    rows = {(row["apiVersion"], row["kind"], row["resource"], row["default"]) for row in found["kinds"]}
    assert ("apps/v1", "Deployment", "deployments", True) in rows
    assert ("resource.k8s.io/v1beta1", "DeviceClass", "deviceclasses", False) in rows
    assert "predicted" in kfork(tmp_path, "lifecycle", "served", "1.36").out


def test_diff(tmp_path):
    assert "Removed (7)" in kfork(tmp_path, "lifecycle", "diff", "1.31", "1.32").out
    removed = kfork(tmp_path, "lifecycle", "diff", "1.31", "1.32", "--format", "json").json["removed"]
    assert removed[0]["replacement"] == {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicy",
    }


def test_scan_of_standard_input(tmp_path):
    ran = kfork(tmp_path, *SCAN, "-", "--format", "json", stdin=OLD)
    (finding,) = ran.json["findings"]
    fields = ("rule", "severity", "path", "line", "apiVersion", "kind")
    assert (ran.code, [finding[name] for name in fields]) == (
        1,
        ["api-not-served", "error", "-", 1, "batch/v1beta1", "CronJob"],
    )
    assert kfork(tmp_path, "lifecycle", "scan", "--target", "1.24", "-", stdin=OLD).code == 0


def test_annotations_and_sarif_keep_names_as_text(tmp_path):
    (tmp_path / "a,b: 1%\n.yaml").write_text(OLD)
    (annotation,) = kfork(tmp_path, *SCAN, "--format", "github").out.splitlines()
    assert annotation.startswith(
        "::error file=a%2Cb%3A 1%25%0A.yaml,line=1,title=api-not-served::a,b: 1%25%0A.yaml:1: batch/v1beta1 CronJob"
    )
    (result,) = kfork(tmp_path, *SCAN, "--format", "sarif").json["runs"][0]["results"]
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a%2Cb%3A%201%25%0A.yaml"


def test_dry_run_then_fix(tmp_path):
    (tmp_path / "a.yaml").write_text(OLD)
    planned = kfork(tmp_path, *SCAN, "--fix", "--dry-run")
    assert planned.code == 1
    assert "-apiVersion: batch/v1beta1\n+apiVersion: batch/v1\n" in planned.out
    assert kfork(tmp_path, *SCAN, "--fix").code == 0
    assert kfork(tmp_path, *SCAN).out == "1 file against 1.32: no findings.\n"


def test_many_files_are_shared_among_processes_and_none_is_missed(tmp_path):
    for number in range(600):
        (tmp_path / f"{number:03}.yaml").write_text(OLD if number % 2 else "apiVersion: [")
    findings = kfork(tmp_path, *SCAN, "--format", "json").json["findings"]
    assert [finding["rule"] for finding in findings] == ["unreadable", "api-not-served"] * 300


def test_obstacles_to_a_fix_come_back_from_worker_processes(tmp_path):
    for number in range(600):
        (tmp_path / f"{number:03}.yaml").write_text("target: {group: batch, version: v1beta1, kind: CronJob}\n")
    findings = kfork(tmp_path, *SCAN, "--fix", "--format", "json").json["findings"]
    obstacles = [finding["message"].partition("Not fixed: ")[2] for finding in findings]
    assert obstacles == ["it must change with what it selects, and the scan may not hold all of that."] * 600


@pytest.mark.parametrize(
    ("args", "stdin"), [(("--target", "1.99"), None), (("-",), ""), (("-", "--fix"), OLD), (("--dry-run",), None)]
)
def test_bad_usage_exits_2(tmp_path, args, stdin):
    ran = kfork(tmp_path, *SCAN, *args, stdin=stdin)
    assert (ran.code, ran.out) == (2, "")


def test_dozens_of_refusals_are_one_group_that_names_each(capsys):
    refused = [
        Finding("unreadable", "error", f"kind{n}", None, "GET: 403 forbidden.", {"status": 403}) for n in range(9)
    ]
    findings.write_report(refused, findings.CheckFormat.TEXT, "All", {})
    with pytest.raises(typer.Exit):
        findings.exit_on_errors(refused)
    first, others, total = capsys.readouterr().out.splitlines()
    assert (all(found.path in first + others for found in refused), total) == (True, "All: 9 errors.")
