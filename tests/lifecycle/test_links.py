"""A fix changes an object and all that names it, or none of them."""

from textwrap import indent

import pytest

from kfork.lifecycle.scanning import scanner
from support.scanning import scan

JOB = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: purge}\n"
BASE = "resources: [job.yaml]\n"
TARGET = "patches:\n- target: {version: v1beta1, kind: CronJob}\n  path: ops.yaml\n"
INLINE = "|-\n" + indent(JOB, "    ")


def texts(folder, files):
    return {name: (folder / name).read_text() for name in files}


def fixed(files):
    return {name: text.replace("v1beta1", "v1") for name, text in files.items()}


@pytest.mark.parametrize(
    "others",
    [
        {"kustomization.yaml": BASE + TARGET},
        {"Kustomization": BASE + TARGET},
        {"kustomization.yaml": BASE + "patches: [{target: {group: batch, version: 'v1beta1', kind: CronJob}}]"},
        {"kustomization.yaml": BASE + "patches:\n- patch: " + INLINE},
        {"kustomization.yaml": BASE + "patchesStrategicMerge:\n- " + INLINE},
        {"kustomization.yaml": BASE + "patches: [{path: patch.yaml}]", "patch.yaml": JOB},
        {"kustomization.yaml": BASE + "replacements: [{source: {version: v1beta1, kind: CronJob, name: 'p.*'}}]"},
        {"kustomization.yaml": BASE + "vars: [{objref: {apiVersion: batch/v1beta1, kind: CronJob, name: a-purge}}]"},
        {"vpa.yaml": "spec: {targetRef: {apiVersion: batch/v1beta1, kind: CronJob, name: purge}}"},
    ],
)
def test_all_change_together(tmp_path, others):
    files = {"job.yaml": JOB} | others
    assert {finding.rule for finding in scan(tmp_path, files, fix=True)} == {"api-fixed"}
    assert texts(tmp_path, files) == fixed(files)


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"kustomization.yaml": BASE + "patches: [{target: {version: v1beta1}}]"}, "kustomization.yaml:2"),
        ({"kustomization.yaml": BASE + "patches: [{path: a.patch}]", "a.patch": JOB}, "a.patch:1"),
        ({"kustomization.yaml": BASE + "patches:\n- patch: |\n    - value: batch/v1beta1"}, "kustomization.yaml:4"),
        ({"argo.yaml": "patches: [{target: {version: v1beta1, name: purge}}]"}, "argo.yaml:1"),
        ({"ytt.yaml": '#@overlay/match by=subset({"apiVersion": "batch/v1beta1", "kind": "CronJob"})'}, "ytt.yaml:1"),
        ({"vpa.tf": 'ref = {\n  apiVersion = "batch/v1beta1"\n  kind = "CronJob"\n  name = "purge"\n}'}, "vpa.tf:2"),
        ({"kustomization.yaml": BASE + "patches: [{target: {version: v1b.*, kind: CronJob}}]"}, "kustomization.yaml:2"),
        ({"kustomization.yaml": BASE + TARGET.replace("}", "} # kfork:waive why")}, "kustomization.yaml:3"),
        ({"kustomization.yaml": "resources: [job.yaml, https://example.com/a]\n" + TARGET}, "kustomization.yaml:3"),
        ({"kustomization.yaml": BASE + "patches: [{path: p.yaml}]", "p.yaml": "# kfork:waive why\n" + JOB}, "p.yaml:2"),
        ({"kustomization.yaml": BASE + "patches: [{path: p.yaml}]", "p.yaml": JOB + "["}, "p.yaml, which can't"),
        ({"kustomization.yaml": BASE + "["}, "kustomization.yaml, which can't"),
        ({"kustomization.yaml": BASE, "e2e/kustomization.yaml": "resources: [..]\n" + TARGET}, "kustomization.yaml:3"),
        (
            {"kustomization.yaml": BASE + TARGET, "own.yaml": JOB.replace("batch", "example.com")},
            "kustomization.yaml:3",
        ),
    ],
    ids=[
        *("no kind", "text patch", "JSON patch", "Argo CD", "ytt", "Terraform", "pattern", "waived", "remote"),
        *("patch", "bad patch", "bad file", "test code", "other group"),
    ],
)
def test_none_changes_if_one_cannot(tmp_path, others, cause):
    files = {"job.yaml": JOB} | others
    (finding,) = (each for each in scan(tmp_path, files, fix=True) if each.path == "job.yaml")
    assert finding.rule == "api-not-served"
    assert cause in finding.message
    assert texts(tmp_path, files) == files


@pytest.mark.parametrize(
    "others",
    [
        {"kustomization.yaml": "resources: [base]\n" + TARGET},
        {"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: p.yaml}]", "prod/p.yaml": JOB},
    ],
)
def test_kustomization_outside_the_scan(repo, others):
    files = {"base/job.yaml": JOB, "base/kustomization.yaml": BASE} | others
    (finding,) = scan(repo.path, files, paths=["base"], fix=True)
    assert "is not part of this scan" in finding.message
    assert texts(repo.path, files) == files
    scan(repo.path, {}, fix=True)
    assert texts(repo.path, files) == fixed(files)


def test_kustomization_above_the_project(tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: [app/job.yaml]\n" + TARGET)
    (finding,) = scan(tmp_path / "app", {"job.yaml": JOB}, fix=True)
    assert "../kustomization.yaml:3" in finding.message


def test_other_objects_hold_nothing_back(tmp_path):
    stay = {
        "tests/copy.yaml": JOB,
        "vpa.yaml": "ref: {apiVersion: batch/v1beta1, kind: CronJob, name: other} # kfork:waive why",
        "kustomization.yaml": BASE + TARGET.replace("CronJob", "Role"),
    }
    found = scan(tmp_path, stay | {"job.yaml": JOB}, fix=True)
    assert [finding.path for finding in found] == ["job.yaml", "tests/copy.yaml", "vpa.yaml"]
    assert texts(tmp_path, [*stay, "job.yaml"]) == stay | fixed({"job.yaml": JOB})


def test_target_without_its_object_stays(tmp_path):
    files = {"kustomization.yaml": TARGET.replace("{", "{group: batch, ")}
    assert [finding.rule for finding in scan(tmp_path, files, fix=True)] == ["api-not-served"]
    assert texts(tmp_path, files) == files


@pytest.mark.parametrize("writes", [1, 2])
def test_interrupted_fix_is_finished_by_the_next(tmp_path, monkeypatch, writes):
    files = {"job.yaml": JOB, "kustomization.yaml": BASE + TARGET + "- path: patch.yaml\n", "patch.yaml": JOB}
    allowed = iter(range(writes))

    def write(path, data):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        path.write_bytes(data)

    with monkeypatch.context() as patched:
        patched.setattr(scanner, "write_atomically", write)
        with pytest.raises(KeyboardInterrupt):
            scan(tmp_path, files, fix=True)
    scan(tmp_path, {}, fix=True)
    assert texts(tmp_path, files) == fixed(files)


def test_a_client_stays_with_the_template_that_it_sends(tmp_path):
    code = 'from kubernetes import client\nclient.BatchV1beta1Api().create_namespaced_cron_job("a", load("job.j2"))\n'
    files = {"send.py": code, "job.j2": JOB}
    assert "job.j2:1" in scan(tmp_path, files, fix=True)[1].message
    assert texts(tmp_path, files) == files


def test_documents_and_other_objects_in_text_hold_nothing_back(tmp_path):
    others = {"README.md": "apiVersion: batch/v1beta1\nkind: CronJob\n", "make.sh": f"cat <<E\n{JOB}E\n"}
    scan(tmp_path, {"job.yaml": JOB} | others, fix=True)
    assert texts(tmp_path, {"job.yaml": JOB} | others) == fixed({"job.yaml": JOB}) | others
