"""Scanning Jinja2 templates, as Ansible and Salt have them."""

import pytest

from support.scanning import brief, scan

CRON_JOB = ("error", "batch/v1beta1", "CronJob")


@pytest.mark.parametrize("name", ["job.yml.j2", "job.j2", "job.yaml.jinja2", "templates/job.yml"])
def test_a_manifest_is_read_in_every_branch(tmp_path, name):
    text = """
        {# apiVersion: policy/v1beta1 #}
        {% for job in jobs | selectattr('on') %}
        ---
        {% if job.old %}
        apiVersion: batch/v1beta1
        {% else %}
        apiVersion: batch/v1
        {% endif %}
        kind: CronJob
        metadata:
          name: "{{ job.name | regex_replace('}}', '') }}"
          labels:
            {{ job.labels | to_nice_yaml | indent(4) }}
        {% endfor %}
    """
    (found,) = scan(tmp_path, {name: text}, fix=True)
    assert (brief([found]), found.details["conditional"]) == ([(5, *CRON_JOB)], True)
    assert "v1beta1\n{% else" in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    "head",
    [
        "{% set version = 'v1beta1' %}\napiVersion: batch/{{ version | d('v1') }}",
        "\napiVersion: {{ api | default('batch/v1beta1') }}",
        "\napiVersion: {{ 'batch/v1' if new else 'batch/' ~ 'v1beta1' }}",
        "\napiVersion: batch/{{ new | ternary('v1', 'v1beta1') }}",
        "{% if new %}{% set v = 'v1' %}{% else %}{% set v = 'v1beta1' %}{% endif %}\napiVersion: batch/{{ v }}",
        "#jinja2: variable_start_string: '[[', variable_end_string: ']]'\napiVersion: [[ 'batch/v1beta1' ]]",
    ],
)
def test_a_version_is_followed_through_expressions(tmp_path, head):
    assert [row[1:] for row in brief(scan(tmp_path, {"a.yml.j2": f"{head}\nkind: CronJob\n"}))] == [CRON_JOB]


def test_a_version_from_elsewhere_is_unresolved(tmp_path):
    (found,) = scan(tmp_path, {"a.yml.j2": "apiVersion: {{ cron_api }}\nkind: CronJob\n"})
    assert found.rule == "api-unresolved"


@pytest.mark.parametrize(
    ("condition", "is_rendered"),
    [
        ("kube_version is version('v1.21.0', '<')", False),
        ("kube_version is version('1.32', '<') and old", False),
        ("kube_version is not version('1.21', operator='ge')", False),
        ("kube_version is version('1.32.2', '<')", True),
        ("kube_version is version('1.21', '<') or old", True),
        ("kube_version is version('1.21', '>=')", True),
        ("calico_version is version('1.21', '<')", True),
    ],
)
def test_the_target_decides_a_test_of_the_kubernetes_version(tmp_path, condition, is_rendered):
    text = f"{{% if {condition} %}}\napiVersion: batch/v1beta1\nkind: CronJob\n{{% endif %}}\n"
    assert brief(scan(tmp_path, {"a.yml.j2": text})) == ([(2, *CRON_JOB)] if is_rendered else [])


def test_settings_in_templates(tmp_path):
    files = {
        "kubeadm.yaml.j2": """
            apiVersion: kubeadm.k8s.io/v1beta4
            kind: ClusterConfiguration
            apiServer:
              certSANs:
            {% for name in names %}
              - "{{ name }}"
            {% endfor %}
              timeoutForControlPlane: 5m0s
        """,
        "node.env.j2": """
            {% set flags -%}
            --v=2 \\
            {% if plugin %}
            --network-plugin=cni \\
            {% endif %}
            {%- endset %}
            KUBELET_ARGS="{{ flags }} {{ more | join(' ') }}"
        """,
        "scheduler.yaml.j2": """
            {% set version = "v1beta3" %}
            apiVersion: kubescheduler.config.k8s.io/{{ version | d('v1') }}
            kind: KubeSchedulerConfiguration
        """,
    }
    assert [(each.path, each.line, each.rule) for each in scan(tmp_path, files)] == [
        ("kubeadm.yaml.j2", 8, "config-field-unknown"),
        ("node.env.j2", 4, "flag-unknown"),
        ("scheduler.yaml.j2", 2, "config-version-unknown"),
    ]


def test_a_broken_template_is_unreadable_only_if_it_shows_an_api(tmp_path):
    files = {"a.yml.j2": "apiVersion: batch/v1\nkind: Job\n{% if x %}\n{% endfor %}\n", "motd.j2": "{% if %}"}
    assert [(each.path, each.line, each.rule) for each in scan(tmp_path, files)] == [("a.yml.j2", 4, "unreadable")]


def test_variables_that_double_do_not_explode(tmp_path):
    text = "{% set a = 'x' %}\n" + "{% if b %}{% set a = a ~ a %}{% endif %}\n" * 60
    text += "apiVersion: batch/v1beta1\nkind: CronJob\nname: {{ a }}\n"
    assert brief(scan(tmp_path, {"a.j2": text})) == [(62, *CRON_JOB)]


def test_json_with_statements_is_a_template(tmp_path):
    text = '{\n{% if old %}\n"apiVersion": "batch/v1beta1",\n{% endif %}\n"kind": "CronJob"\n}\n'
    assert brief(scan(tmp_path, {"job.json": text})) == [(3, *CRON_JOB)]
