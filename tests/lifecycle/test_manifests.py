"""Uses of APIs in YAML, JSON and Helm templates, and their fixes."""

import json

import pytest

from support.scanning import brief, scan

CRON_JOB = ("error", "batch/v1beta1", "CronJob")


def test_documents_lists_and_references(tmp_path):
    text = """
        ---
        # apiVersion: apps/v1beta1
        ---
        kind: CronJob
        apiVersion: "batch/v1beta1"
        ---
        apiVersion: v1
        kind: List
        items:
        - &shared {apiVersion: apps/v1beta2, kind: Deployment}
        - <<: *shared
          kind: StatefulSet
        - {apiVersion: tenancy.kcp.io/v1alpha1, kind: Workspace}
        - {apiVersion: policy/v1beta1, kind: Eviction}
        - apiVersion: autoscaling/v2
          kind: HorizontalPodAutoscaler
          metadata: {managedFields: [{apiVersion: autoscaling/v2beta1, kind: HorizontalPodAutoscaler}]}
          spec:
            scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment}
    """
    assert sorted(brief(scan(tmp_path, {"a.yml": text}))) == [
        (5, *CRON_JOB),
        (10, "error", "apps/v1beta2", "Deployment"),
        (10, "error", "apps/v1beta2", "StatefulSet"),
        (19, "error", "extensions/v1beta1", "Deployment"),
    ]


def test_json(tmp_path):
    text = json.dumps({"note": "😀 {{", "items": [{"apiVersion": "batch/v1beta1", "kind": "CronJob"}]}, indent="\t")
    assert brief(scan(tmp_path, {"a.json": text})) == [(5, *CRON_JOB)]


@pytest.mark.parametrize(
    "head", ["apiextensions.k8s.io/v1\nkind: CustomResourceDefinition", "apis.kcp.io/v1alpha1\nkind: APIResourceSchema"]
)
def test_schemas_that_mirror_built_in_groups(tmp_path, head):
    def schema(group):
        return (
            f"apiVersion: {head}\nspec:\n  group: {group}\n  names: {{kind: CronJob}}\n  versions:\n"
            "  - name: v1beta1\n"
            "    schema: {description: as in apps/v1beta1, default: {apiVersion: apps/v1beta1, kind: Deployment}}\n"
            "  - {name: v1, served: true}\n  - {name: v2alpha1, served: false}\nstatus: {storedVersions: [v1beta1]}\n"
        )

    found = scan(tmp_path, {"mirror.yaml": schema("batch"), "own.yaml": schema("example.com")}, fix=True)
    assert brief(found) == [(7, *CRON_JOB), (11, *CRON_JOB)]


def test_each_branch_of_a_template_is_reported(tmp_path):
    """https://github.com/FairwindsOps/pluto/issues/210"""
    text = """
        {{- if .Values.ingress.enabled -}}
        {{- if .Values.stable -}}
        apiVersion: networking.k8s.io/v1
        {{- else if .Values.beta -}}
        apiVersion: networking.k8s.io/v1beta1
        {{- else -}}
        apiVersion: extensions/v1beta1
        {{- end }}
        kind: Ingress
        metadata:
          name: {{ include "name" . }}-web
          labels: {{- include "labels" . | nindent 4 }}
            extra: "{{ "}}" }}"
          {{- /* apiVersion: apps/v1beta1 }} */}}
        {{- end }}
    """
    found = scan(tmp_path, {"ingress.yaml": text}, fix=True)
    assert brief(found) == [
        (5, "error", "networking.k8s.io/v1beta1", "Ingress"),
        (7, "error", "extensions/v1beta1", "Ingress"),
    ]
    assert all(finding.details["conditional"] and "conditional" in finding.message for finding in found)


@pytest.mark.parametrize(
    "text",
    [
        "{{ if .a }}apiVersion: batch/v1beta1{{ end }}\n{{ if .b }}apiVersion: batch/v1{{ end }}\nkind: CronJob\n",
        '{{ define "job" }}apiVersion: batch/v1beta1\nkind: CronJob\n{{ end }}\n{{ include "job" . }}\n',
        '{{ include "cron.line" . }}\nkind: CronJob\n',
        "apiVersion: {{ if .new }}batch/v1{{ else }}batch/v1beta1{{ end }}\nkind: CronJob\n",
        'apiVersion: {{ ternary "batch/v1" "batch/v1beta1" .new }}\nkind: CronJob\n',
        'apiVersion: "{{ include "cron.apiVersion" . }}"\nkind: CronJob\n',
        '{{ $version := "batch/v1beta1" }}apiVersion: {{ $version }}\nkind: CronJob\n',
        "apiVersion: batch/v1beta1\nkind: CronJob\nspec:\n  a: {{ .a }}: {{ .b }}: [\n",
        (
            "{{ if .a }}apiVersion: batch/v1beta1{{ else }}apiVersion: apps/v1{{ end }}\n"
            "{{ if .a }}kind: CronJob{{ else }}kind: Deployment{{ end }}\n"
        ),
    ],
)
def test_other_ways_in_which_charts_choose(tmp_path, text):
    helpers = (
        '{{- define "cron.apiVersion" -}}\n{{- if .new -}}\n{{- print "batch/v1" -}}\n'
        "{{- else -}}\nbatch/v1beta1\n{{- end -}}\n{{- end -}}\n"
    )
    helpers += '{{ define "cron.line" }}\napiVersion: batch/v1beta1\n{{ end }}'
    chart = {"Chart.yaml": "apiVersion: v2\nname: a\n", "templates/_helpers.tpl": helpers, "templates/a.yaml": text}
    assert brief(scan(tmp_path, chart)) == [(1, *CRON_JOB)]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("apiVersion: {{ .Values.apiVersion }}\nkind: Ingress\n", "api-unresolved"),
        ("{{ if .a }}\napiVersion: apps/v1\nkind: Deployment\n", "unreadable"),
        ("apiVersion: apps/v1\nkind: [Deployment\n", "unreadable"),
        (b"apiVersion: apps/v1 # caf\xe9\n", "unreadable"),
        ("apiVersion: " + "[" * 100_000, "unreadable"),
    ],
    ids=["value", "template", "syntax", "encoding", "depth"],
)
def test_what_cannot_be_read_is_never_clean(tmp_path, text, rule):
    """https://github.com/FairwindsOps/pluto/issues/317"""
    (finding,) = scan(tmp_path, {"a.yaml": text})
    assert (finding.rule, finding.severity, finding.path) == (rule, "error", "a.yaml")


def test_aliases_are_never_expanded(tmp_path):
    laughs = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(40))
    assert brief(scan(tmp_path, {"a.yaml": "l0: &l0 {apiVersion: batch/v1beta1, kind: CronJob}\n" + laughs})) == [
        (1, *CRON_JOB)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_fix_keeps_all_other_bytes(tmp_path, encoding, newline):
    text = (
        "# naïve 😀 batch/v1beta1\napiVersion:   'batch/v1beta1'  # why\nkind: CronJob\n---\n"
        "apiVersion: networking.k8s.io/v1beta1\nkind: Ingress\n---\n"
        "{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema}"
    ).replace("\n", newline)
    file = tmp_path / "a.yaml"
    planned = scan(tmp_path, {"a.yaml": text.encode(encoding)}, fix=True, dry_run=True)
    assert [finding.severity for finding in planned] == ["error"] * 3
    assert file.read_bytes() == text.encode(encoding)
    file.chmod(0o640)
    found = scan(tmp_path, {}, fix=True)
    assert [(finding.line, finding.rule) for finding in found] == [
        (2, "api-fixed"),
        (5, "api-not-served"),
        (8, "api-fixed"),
    ]
    assert "does not take the same fields" in found[1].message
    assert file.read_bytes() == text.replace("batch/v1beta1'", "batch/v1'").replace("v1beta3", "v1").encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("text", "named"), [("apiVersion:\xa0v1\nkind: Pod\n", "no-break space"), ("apiVersion: v1\na:\n\tb: c\n", "tab")]
)
def test_unseen_characters_are_named(tmp_path, text, named):
    assert f"look for the {named}" in scan(tmp_path, {"a.yaml": text})[0].message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kustomization.yaml", "patches:\n- target: {group: batch, version: v1beta1, kind: CronJob}\n"),
        ("kustomization.yaml", "patches:\n- patch: |-\n    apiVersion: batch/v1beta1\n    kind: CronJob\n"),
        ("play.yml", "- k8s:\n    api_version: batch/v1beta1\n    kind: CronJob\n"),
        ("stream.json", '{"a": "//"}\n{"apiVersion": "batch/v1beta1", "kind": "CronJob"}\n'),
        ("commented.json", '// why\n{"apiVersion": "batch/v1beta1", /* and */ "kind": "CronJob"}\n'),
        ("templates/_job.tpl", '{{ define "job" }}\napiVersion: batch/v1beta1\nkind: CronJob\n{{ end }}'),
    ],
)
def test_other_tools_files(tmp_path, name, text):
    assert brief(scan(tmp_path, {name: text})) == [(2, *CRON_JOB)]


@pytest.mark.parametrize("value", ["${BATCH}", '{{ .Values.api | default "batch/v1" }}'])
def test_version_that_is_filled_in_later(tmp_path, value):
    assert [found.rule for found in scan(tmp_path, {"a.yaml": f"apiVersion: {value}\nkind: CronJob\n"})] == [
        "api-unresolved"
    ]


def test_fix_leaves_a_version_that_no_release_has(tmp_path):
    unknown = "apiVersion: apps/v9\nkind: Deployment\n"
    found = scan(tmp_path, {"a.yaml": unknown, "b.yaml": "apiVersion: batch/v1beta1\nkind: CronJob\n"}, fix=True)
    assert [finding.rule for finding in found] == ["api-unknown", "api-fixed"]
    assert (tmp_path / "a.yaml").read_text() == unknown
