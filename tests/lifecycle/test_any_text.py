"""A scan accounts for every file: text of any language is searched, and what is not read is counted."""

import pytest

from support.command import kfork
from support.scanning import brief, scan

USES = {
    "jobs.libsonnet": "{\n  nightly(name):: { apiVersion: 'batch/v1beta1', kind: 'CronJob' },\n}\n",
    "main.tf": 'manifest = {\n  "apiVersion" = "batch/v1beta1"\n  "kind"       = "CronJob"\n}\n',
    "job.cue": 'job: {\n\tapiVersion: "batch/v1beta1"\n\tkind:       "CronJob"\n}\n',
    "index.ts": 'apply({\n  apiVersion: "batch/v1beta1",\n  kind: "CronJob",\n});\n',
    "deploy": "kubectl apply -f - <<EOF\napiVersion: batch/v1beta1\nkind: CronJob\nEOF\n",
    "job.yaml.tmpl": "{{ if .On }}\napiVersion: batch/v1beta1\n{{ end }}\nkind: CronJob\n",
    "job.tpl": "kind: CronJob\napiVersion: batch/v1beta1\nname: ${name}\n",
    "Makefile": "list:\n\tkubectl get cronjobs.v1beta1.batch\n",
    "list.sh": "set -e\ncurl $SERVER/apis/batch/v1beta1/namespaces/default/cronjobs\n",
    "latin1.sh": b"# caf\xe9\nkubectl get cronjobs.v1beta1.batch\n",
    "resources.yaml": "data:\n  job.yaml: {apiVersion: batch/v1beta1, kind: CronJob}\n",
}
UNCLEAR = {
    "Jobs.java": "BatchV1beta1Api api = new BatchV1beta1Api();",
    "Job.cs": "var job = new V1beta1CronJob();",
    "main.rs": "use k8s_openapi::api::batch::v1beta1::CronJob;",
    "client.rb": 'get(group: "batch", version: "v1beta1")',
    "has.sh": "kubectl api-versions | grep batch/v1beta1",
    "defaults.yml": "cron_job_api: batch/v1beta1",
}
FINE = {
    "mesh.jsonnet": "{ apiVersion: 'networking.istio.io/v1beta1', kind: 'Ingress' }",
    "route.cue": 'apiVersion: "gateway.networking.k8s.io/v1beta1"\nkind: "HTTPRoute"',
    "evict.ts": "post({ apiVersion: 'policy/v1beta1', kind: 'Eviction' })",
    "job.jsonnet": "// batch/v1beta1 is gone.\n{ apiVersion: 'batch/v1', kind: 'CronJob' }",
    "hook.j2": "path: /validate-metallb-io-v1beta1-ipaddresspool",
    "generate.sh": "gen --input example.com/project/apis/batch/v1beta1",
    "crd.yaml": "apiVersion: v1\nkind: ConfigMap\ndescription: Like batch/v1beta1, but ours.\n",
}


@pytest.mark.parametrize("name", USES)
def test_a_version_with_its_kind_is_a_use(tmp_path, name):
    assert brief(scan(tmp_path, {name: USES[name]})) == [(2, "error", "batch/v1beta1", "CronJob")]


@pytest.mark.parametrize("name", UNCLEAR)
def test_any_other_spelling_is_named_as_not_understood(tmp_path, name):
    (found,) = scan(tmp_path, {name: UNCLEAR[name]})
    assert (found.rule, found.severity, found.details["apiVersion"]) == ("not-understood", "warning", "batch/v1beta1")
    assert scan(tmp_path, {}, "1.20") == []


def test_other_groups_comments_and_served_apis_are_left_alone(tmp_path):
    assert scan(tmp_path, FINE) == []


def test_a_document_never_fails_a_scan(tmp_path):
    files = {
        "CHANGELOG.md": "- Dropped batch/v1beta1.\n",
        "guide.md": "```\napiVersion: batch/v1beta1\nkind: CronJob\n```",
    }
    assert [(each.rule, each.severity) for each in scan(tmp_path, files)] == [
        ("not-understood", "note"),
        ("api-not-served", "warning"),
    ]


def test_named_files_with_no_sign_of_an_api_are_fine(tmp_path):
    files = {
        "README.md": "# A: b: c\n\t- [",
        "logo.png": b"\x89PNG\0\0",
        "a.yaml": "a: [",
        "a.go": "func (",
        "a.py": "(",
    }
    assert scan(tmp_path, files, paths=list(files)) == []


def test_the_summary_counts_what_was_read_and_what_was_not(tmp_path):
    files = {
        "kfork.toml": '[lifecycle]\nexclude = ["old/**"]\n',
        "old/a.sh": "",
        "logo.png": b"\x89PNG\0",
        "a.go": b"\0",
    }
    scan(tmp_path, files | UNCLEAR)
    ran = kfork(tmp_path, "lifecycle", "scan", "--target=1.32", "--format=json")
    assert ran.json["files"] == 8
    assert ran.json["coverage"] == {
        "read": 1,
        "not_understood": sorted(UNCLEAR),
        "unreadable": ["a.go"],
        "binary": ["logo.png"],
        "excluded": 1,
    }
    summary = kfork(tmp_path, "lifecycle", "scan", "--target=1.32").out
    assert "8 files against 1.32 (6 not understood, 1 unreadable, skipped 1 binary, skipped 1 excluded)" in summary
