"""Which files are read, and which findings get a lower severity."""

import os
from pathlib import Path

import pytest

from kfork import lifecycle
from kfork.core import KforkError
from support.scanning import scan

OLD = "apiVersion: batch/v1beta1\nkind: CronJob\n"


def severities(findings):
    return {finding.path: finding.severity for finding in findings}


def test_vendored_ignored_and_excluded_files_are_skipped_unless_named(repo):
    files = dict.fromkeys(
        ("a b/é.yaml", "vendor/a.yaml", "x/node_modules/a.yaml", "out/a.yaml", "gen/x/a.yaml", "a.txt"), OLD
    )
    files |= {".gitignore": "/out\n", "kfork.toml": '[lifecycle]\nexclude = ["gen/**/*.yaml"]'}
    assert severities(scan(repo.path, files)) == {"a b/é.yaml": "error", "a.txt": "error"}
    found = scan(repo.path / "a b", {}, paths=["../out", "../vendor/a.yaml", "../a.txt"])
    assert list(severities(found)) == ["../a.txt", "../out/a.yaml", "../vendor/a.yaml"]


def test_test_code_is_a_warning_wherever_the_project_lies(tmp_path):
    go = 'package a\nvar _ = gvr("batch", "v1beta1", "cronjobs")\n'
    files = {
        "a_test.go": go,
        "latest.go": go,
        "test/e2e/a.yaml": OLD,
        "pkg/testdata/a.yaml": OLD,
        "contest/a.yaml": OLD,
    }
    found = scan(tmp_path / "tests" / "project", files, fix=True, dry_run=True)
    assert [path for path, severity in severities(found).items() if severity == "error"] == [
        "contest/a.yaml",
        "latest.go",
    ]
    assert len(found) == 5


def test_waivers_need_a_reason_and_stay_visible(tmp_path):
    files = {
        "above.yaml": "# kfork:waive old clusters\n" + OLD,
        "beside.go": (
            'package a\nvar _ = gvr("batch", "v1beta1", "cronjobs") // kfork:waive: migration\n'
            'var _ = "batch/v1beta1"\n'
        ),
        "bare.yaml": "# kfork:waive\n" + OLD,
        "legacy/a.yaml": OLD + "---\napiVersion: apps/v1beta1\nkind: Deployment\n",
        "kfork.toml": '[[lifecycle.waive]]\npath = "legacy"\nkind = "CronJob"\nreason = "kept for 1.20"',
    }
    found = scan(tmp_path, files)
    assert [(f.path, f.severity, f.message.partition("Waived: ")[2]) for f in found] == [
        ("above.yaml", "note", "old clusters"),
        ("bare.yaml", "error", ""),
        ("beside.go", "note", "migration"),
        ("beside.go", "error", ""),
        ("legacy/a.yaml", "note", "kept for 1.20"),
        ("legacy/a.yaml", "error", ""),
    ]
    assert "gives no reason" in found[1].message
    scan(tmp_path, {}, fix=True)
    assert (tmp_path / "above.yaml").read_text() == files["above.yaml"]


def test_unreadable_files_are_named_and_the_rest_is_scanned(tmp_path):
    (tmp_path / "dangling.yaml").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.yaml")
    files = {
        "a.go": 'package a\nimport "k8s.io/api/batch/v1beta1"\nfunc (',
        "a.py": "import kubernetes\ndef (",
        "a.yaml": OLD,
    }
    rules = {finding.path: finding.rule for finding in scan(tmp_path, files)}
    assert rules == dict.fromkeys(("a.go", "a.py", "dangling.yaml"), "unreadable") | {"a.yaml": "api-not-served"}


def test_missing_path_is_an_error(tmp_path):
    with pytest.raises(KforkError, match="typo does not exist"):
        lifecycle.scan(tmp_path, ["typo"], version="1.32")


def test_standard_input_that_was_not_given_is_an_error(tmp_path):
    with pytest.raises(KforkError, match="standard input is empty"):
        lifecycle.scan(tmp_path, ["-"], version="1.32")


@pytest.mark.parametrize(("folder", "path"), [(".", "../a.yaml"), ("..", "a.yaml"), ("../../other/../sub", "a.yaml")])
def test_relative_folder_finds_the_projects_target(tmp_path, monkeypatch, folder, path):
    (tmp_path / "sub/deep").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    (tmp_path / "sub/a.yaml").write_text(OLD)
    (tmp_path / "kfork.toml").write_text("[lifecycle]\ntarget = 1.30\n")
    # Another project, which holds the working directory but not the folders above it.
    (tmp_path / "sub/deep/kfork.toml").write_text("[lifecycle]\ntarget = 1.31\n")
    monkeypatch.chdir(tmp_path / "sub/deep")
    result = lifecycle.scan(Path(folder), [path])
    assert result.version == ("1.31" if folder == "." else "1.30")
    assert severities(result.findings) == {path: "error"}


def test_scan_without_any_target_is_an_error(tmp_path):
    with pytest.raises(KforkError) as raised:
        lifecycle.scan(tmp_path)
    assert raised.value.code == "lifecycle-no-target"
