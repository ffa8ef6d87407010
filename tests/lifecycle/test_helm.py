"""Helm charts: their syntax, the conditions that the target decides, their values and their subcharts."""

import gzip
import io
import tarfile

import pytest

from kfork.lifecycle.uses.manifests.helm import archives, charts
from kfork.lifecycle.uses.manifests.helm.semver import satisfies
from support.scanning import brief, scan

OLD = "apiVersion: batch/v1beta1\nkind: CronJob\n"
CRON_JOB = ("error", "batch/v1beta1", "CronJob")
HAS = ".Capabilities.APIVersions.Has"
VERSION = ".Capabilities.KubeVersion.Version"
HELPERS = """
{{- define "version" -}}
{{- default (default .Capabilities.KubeVersion.Version .Values.kubeVersion) ((.Values.global).kubeVersion) -}}
{{- end -}}
{{- define "branching" -}}
{{- if .Values.kubeVersion }}{{ .Values.kubeVersion }}{{ else }}{{ .Capabilities.KubeVersion.GitVersion }}{{ end -}}
{{- end -}}
{{- define "has" -}}
{{- $given := default .context.Values.apiVersions ((.context.Values.global).apiVersions) -}}
{{- if and (empty $given) (.context.Capabilities.APIVersions.Has .version) -}}true
{{- else if has .version $given -}}true{{- end -}}
{{- end -}}
{{- define "old" -}}{{ if semverCompare "<1.25-0" (include "version" .) }}{{ true }}{{ end }}{{- end -}}
{{- define "endless" -}}{{ include "endless" . }}{{- end -}}
"""
# Each condition with its outcome on 1.32, where None is that it can go both ways.
CONDITIONS = [
    (f'{HAS} "policy/v1"', True),
    (f'{HAS} "policy/v1beta1"', False),
    (f'${HAS} "batch/v1/CronJob"', True),
    (f'{HAS} "batch/v1/Deployment"', False),
    (f'{HAS} "v1/Pod"', True),
    (f'{HAS} "apps/v1/Scale"', None),
    (f'{HAS} "resource.k8s.io/v1beta1"', None),
    (f'{HAS} "monitoring.coreos.com/v1"', None),
    (f'"policy/v1" | {HAS} | not', False),
    (f'semverCompare ">=1.21-0" {VERSION}', True),
    (f'semverCompare ">=1.32.3" {VERSION}', None),
    (f'semverCompare "<1.21" (regexFind "v[0-9]+\\\\.[0-9]+" {VERSION} | trimPrefix `v`)', False),
    ('semverCompare "<1.21" .Values.tag', None),
    ("ge (.Capabilities.KubeVersion.Minor | int) 0x15", True),
    ('eq .Capabilities.KubeVersion.Minor "20" "21"', False),
    (f"lt (semver {VERSION}).Minor 21", False),
    (f'and .Values.on ({HAS} "policy/v1beta1")', False),
    (f'and .Values.on ({HAS} "policy/v1")', None),
    (f'or .Values.on ({HAS} "policy/v1")', True),
    (".Values.on | default false", None),
    ('eq (default "a" .Values.mode) "b"', None),
    ("eq 'a' 97", True),
    ('eq "\\x41\\"}}" `A"}}`', True),
    (f'semverCompare "<1.21-0" (default {VERSION} .Values.kubeVersionOverride)', False),
    ('semverCompare "<1.21-0" (include "version" .)', False),
    ('semverCompare "<1.21-0" (include "branching" $)', False),
    ('include "has" (dict "version" "policy/v1" "context" $)', True),
    ('include "has" (dict "version" "policy/v1beta1" "context" $)', False),
    ('eq (include "old" .) "true"', False),
    ('include "endless" .', None),
]


def chart(template, name="web", more="", **files):
    """Return the files of a chart with one template."""
    return {"Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 1.0.0\n{more}", "templates/a.yaml": template} | files


def pack(name, files):
    """Return the archive of a chart."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def places(findings):
    return [(finding.path, finding.rule) for finding in findings]


@pytest.mark.parametrize(("condition", "outcome"), CONDITIONS)
def test_conditions(tmp_path, condition, outcome):
    text = f"{{{{ if {condition} }}}}\n{OLD}{{{{ else }}}}\n{OLD}{{{{ end }}}}\n"
    found = scan(tmp_path, chart(text) | {"templates/_helpers.tpl": HELPERS, "values.yaml": "on: false\ntag: '1.0'"})
    assert [finding.line for finding in found] == {True: [2], False: [5], None: [2, 5]}[outcome]


def test_the_target_chooses_the_branch(tmp_path):
    text = f'apiVersion: {{{{ ternary "batch/v1" "batch/v1beta1" ({HAS} "batch/v1/CronJob") }}}}\nkind: CronJob\n'
    assert [scan(tmp_path, chart(text), target) for target in ("1.20", "1.32")] == [[], []]
    text = f'{{{{ if {HAS} "batch/v1" }}}}apiVersion: batch/v1{{{{ end }}}}\nkind: CronJob\n'
    assert brief(scan(tmp_path, chart(text), "1.20")) == [(1, "error", "batch/v1", "CronJob")]


def test_version_that_the_chart_itself_overrides(tmp_path):
    files = chart('{{ if include "old" . }}\n' + OLD + "{{ end }}") | {"templates/_helpers.tpl": HELPERS}
    assert brief(scan(tmp_path, files | {"values.yaml": "kubeVersion: 1.20.0"})) == [(2, *CRON_JOB)]


@pytest.mark.parametrize(
    ("before", "is_reported"),
    [
        (f'{{{{ $old := true }}}}{{{{ if {HAS} "batch/v1" }}}}{{{{ $old = false }}}}{{{{ end }}}}', False),
        (f'{{{{ $old := true }}}}{{{{ if {HAS} "batch/v1" }}}}{{{{ $old := false }}}}{{{{ end }}}}', True),
        ("{{ $old := true }}{{ if .Values.a }}{{ $old = false }}{{ end }}", True),
        ("{{ $old := false }}{{ range.Values.a }}{{ $old = true }}{{ end }}", True),
        ("{{ $old := false }}{{ $a := false }}{{ range .Values.a }}{{ $old = $a }}{{ $a = true }}{{ end }}", True),
        ("{{ $old := 0 }}{{ range list 1 0 }}{{ $old = . }}{{ end }}", False),
        ("{{ $old := 0 }}{{ range list 1 0 }}{{ $old = . }}{{ break }}{{ end }}", True),
        ('{{ $d := dict "a" false }}{{ $_ := set $d "a" true }}{{ $old := $d.a }}', True),
        ('{{ $old := 1 }}{{ with 0 }}{{ else with.Capabilities }}{{ $old = .APIVersions.Has "v2" }}{{ end }}', False),
    ],
)
def test_variables(tmp_path, before, is_reported):
    found = scan(tmp_path, chart(before + "{{ if $old }}\n" + OLD + "{{ end }}"))
    assert brief(found) == [(2, *CRON_JOB)] * is_reported


@pytest.mark.parametrize(
    "line",
    [
        "{{ with.Values.a }}{{ else with(.Values.b) }}{{ else }}{{ end }}",
        "{{ range $key, $value := .Values.a }}{{ if(not $key) }}{{ continue }}{{ end }}{{ end }}",
        '{{- /* {{ end }} " */ -}} {{/* */}}',
        "# {{ `{{ end }}` }} {{ '\"' }} {{-3}} {{ 1.5e+3 }}",
        '{{ block "a" . }}{{ end }}{{ template "a" }}',
    ],
)
def test_valid_syntax(tmp_path, line):
    assert brief(scan(tmp_path, chart(OLD + line))) == [(1, *CRON_JOB)]


@pytest.mark.parametrize(
    "line",
    [
        "{{ if }}{{ end }}",
        "{{ end }}",
        "{{ if .a }}",
        "{{ if .a }}{{ else }}{{ else }}{{ end }}",
        "{{ if .a }}{{ else with .b }}{{ end }}",
        "{{ (.a }}",
        '{{ "a }}',
        "{{ .a-b }}",
        "{{ /* a */ }}",
        "{{ break }}",
        "{{ if$ }}{{ end }}",
        "{{ .a",
    ],
)
def test_invalid_syntax(tmp_path, line):
    (finding,) = scan(tmp_path, chart(OLD + line))
    assert (finding.rule, finding.line) == ("unreadable", 3)


def test_other_languages_are_read_outside_a_chart(tmp_path):
    assert brief(scan(tmp_path, {"a.yaml": OLD + "name: {{ names['a'] }}-b\n"})) == [(1, *CRON_JOB)]


@pytest.mark.parametrize(
    ("version", "values", "expected"),
    [
        ("batch/{{ .Values.api }}", "api: v1beta1", ["api-not-served"]),
        ("batch/{{ .Values.api }}", "api: v1", []),
        ("{{ .Values.api }}", "", ["api-unresolved"]),
        ('{{ .Values.api | default "batch/v1" | quote }}', "", []),
        ('{{ .Values.api | default "batch/v1beta1" }}', "", ["api-not-served"]),
        ('{{ .Values.api | default "batch/v1" }}', "api: batch/v1beta1", ["api-not-served"]),
        ('{{ .Values.api | default "batch/v1beta1" }}', "api: batch/v1", []),
        ("{{ if .Values.api }}{{ .Values.api }}{{ else }}batch/v1{{ end }}", "", []),
        ("{{ range .Values.jobs }}{{ .api }}{{ end }}", "jobs: {a: {api: batch/v1beta1}}", ["api-not-served"]),
    ],
)
def test_version_from_the_charts_values(tmp_path, version, values, expected):
    found = scan(tmp_path, chart(f"apiVersion: {version}\nkind: CronJob\n") | {"values.yaml": values})
    assert [finding.rule for finding in found] == expected


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('{{ include "job" (dict "api" "batch/v1") }}', []),
        ('{{ include "outer" "batch/v1beta1" }}', ["api-not-served"]),
        (f'{{{{ if {HAS} "batch/v1beta1" }}}}{{{{ include "outer" "batch/v1beta1" }}}}{{{{ end }}}}', []),
        ("", ["api-unresolved"]),
    ],
)
def test_object_in_a_helper_is_read_as_it_is_called(tmp_path, call, expected):
    helpers = '{{ define "job" }}\napiVersion: {{ .api }}\nkind: CronJob\n{{ end }}'
    if "dict" not in call:
        helpers += '{{ define "outer" }}{{ include "job" (dict "api" .) }}{{ end }}'
    found = scan(tmp_path, chart(call) | {"templates/_job.tpl": helpers})
    assert places(found) == [("templates/_job.tpl", rule) for rule in expected]


def test_packed_subcharts(repo):
    library = chart("", "lib") | {"templates/_a.tpl": '{{ define "lib.api" }}batch/v1beta1{{ end }}'}
    inner = chart(OLD, "cache") | {"charts/lib-1.0.tgz": pack("lib", library)}
    db = chart("apiVersion: {{ .Values.api }}\nkind: CronJob\n", "db")
    db |= {"values.yaml": "api: batch/v1", "charts/cache-1.0.tgz": pack("cache", inner)}
    files = chart('apiVersion: {{ include "lib.api" . }}\nkind: CronJob\n')
    files |= {"values.yaml": "db: {api: batch/v1beta1}", "charts/db-1.0.tgz": pack("db", db), ".gitignore": "*.tgz"}
    paths = ["charts/db-1.0.tgz/db/charts/cache-1.0.tgz/cache/", "charts/db-1.0.tgz/db/", ""]
    assert places(scan(repo.path, files, fix=True)) == [(f"{at}templates/a.yaml", "api-not-served") for at in paths]
    assert (repo.path / "charts/db-1.0.tgz").read_bytes() == files["charts/db-1.0.tgz"]
    assert len(scan(repo.path, {}, paths=["charts/db-1.0.tgz"])) == 2
    assert len(scan(repo.path, {"kfork.toml": '[lifecycle]\nexclude = ["**/cache"]'})) == 2


def test_the_parents_helper_wins(tmp_path):
    db = chart('apiVersion: {{ include "api" . }}\nkind: CronJob\n', "db")
    db |= {"templates/_a.tpl": '{{ define "api" }}batch/v1{{ end }}'}
    files = chart('{{ define "api" }}batch/v1beta1{{ end }}') | {f"charts/db/{name}": db[name] for name in db}
    assert places(scan(tmp_path, files)) == [("charts/db/templates/a.yaml", "api-not-served")]


GOOD = pack("db", chart(OLD, "db"))


@pytest.mark.parametrize(
    ("data", "inside"),
    [
        (b"", ""),
        (b"text", ""),
        (GOOD[:-20], ""),
        (GOOD[:-8] + bytes(8), ""),
        (gzip.compress(b"no tar" * 200), ""),
        (pack("db", {"a.yaml": OLD}), ""),
        (pack("db", chart("", "db") | {"../../a.yaml": OLD}), ""),
        (pack("db", chart("", "db") | {"large": bytes(2**20)}), ""),
        (pack("db", chart("", "db") | {"charts/x.tgz": b"text"}), "/db/charts/x.tgz"),
    ],
    ids=["empty", "text", "cut", "checksum", "no tar", "no chart", "outside", "large", "nested"],
)
def test_damaged_archive(tmp_path, monkeypatch, data, inside):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2**20)
    found = scan(tmp_path, chart("") | {"charts/db.tgz": data})
    assert places(found) == [(f"charts/db.tgz{inside}", "unreadable")]


@pytest.mark.parametrize(
    "text",
    ['apiVersion: {{ include "lib.api" . }}\nkind: CronJob\n', '{{ if include "lib.old" . }}' + OLD + "{{ end }}"],
)
def test_dependency_that_is_not_downloaded(tmp_path, text):
    (finding,) = scan(tmp_path, chart(text, more="dependencies: [{name: lib}, {name: db}]"))
    assert (finding.rule, finding.severity) == ("api-unresolved", "error")
    assert "needs lib to be downloaded. Run `helm dependency build`" in finding.message
    helpers = '{{ define "lib.api" }}batch/v1{{ end }}{{ define "lib.old" }}{{ end }}'
    assert scan(tmp_path, {"charts/lib-1.tgz": pack("lib", chart("", "lib") | {"templates/_a.tpl": helpers})}) == []


def test_helper_that_a_downloaded_dependency_lacks(tmp_path):
    files = chart(
        'apiVersion: {{ include "lib.typo" . }}\nkind: CronJob\n', more="dependencies: [{name: lib}, {name: db}]"
    )
    (finding,) = scan(tmp_path, files | {"charts/lib-1.tgz": pack("lib", chart("", "lib"))})
    assert finding.rule == "api-unresolved"
    assert "helm dependency build" not in finding.message


def test_helpers_are_parsed_once(tmp_path, monkeypatch):
    parsed, parse = [], charts.parse_template
    monkeypatch.setattr(charts, "parse_template", lambda text: parsed.append(text) or parse(text))
    text = 'apiVersion: {{ include "api" . }}\nkind: CronJob\n'
    files = chart(text) | {"templates/b.yaml": text, "templates/_a.tpl": '{{ define "api" }}batch/v1beta1{{ end }}'}
    assert (len(scan(tmp_path, files)), len(parsed)) == (2, 1)


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        *((each, True) for each in (">= 1.27.x", "1.32", "~1.32.1", "^1.20", "<=1.32", "1.20 - 1.32", "<1.9 || >1.31")),
        *((each, False) for each in (">1.32", "<1.32-0", "!=1.32", "~1.31", ">=1.19-0, <1.25-0", ">1.19 <1.32.4")),
        *((each, None) for each in ("", "new", ">=1.19 or so")),
    ],
)
def test_version_ranges(constraint, expected):
    assert satisfies("v1.32.4", constraint) is expected
