"""Uses of APIs in Python, and their fixes."""

import pytest

from support.scanning import brief, scan

HEAD = "import kubernetes\nfrom kubernetes import client, watch\n"
CRON_JOB = ("error", "batch/v1beta1", "CronJob")


def python(tmp_path, text, **options):
    return scan(tmp_path, {"a.py": HEAD + text + "\n"}, **options)


@pytest.mark.parametrize(
    "text",
    [
        "client.BatchV1beta1Api().list_cron_job_for_all_namespaces()",
        (
            "api = kubernetes.client.BatchV1beta1Api()\nother = api\n"
            "other.read_namespaced_cron_job_status_with_http_info()"
        ),
        "from kubernetes.client import BatchV1beta1Api as Old\nOld().delete_collection_namespaced_cron_job()",
        "import kubernetes.aio.client as k\nasync def f():\n    await k.BatchV1beta1Api().patch_namespaced_cron_job()",
        "from kubernetes.client import *\nBatchV1beta1Api().list_namespaced_cron_job()",
        "def f(api: client.BatchV1beta1Api):\n    api.list_namespaced_cron_job()",
        "def make():\n    return client.BatchV1beta1Api()\nmake().list_namespaced_cron_job()",
        (
            "class A:\n    def go(self):\n        self.api.list_namespaced_cron_job()\n"
            "    def __init__(self):\n        self.api = client.BatchV1beta1Api()"
        ),
        "api = client.BatchV1beta1Api()\ndef f():\n    watch.Watch().stream(api.list_namespaced_cron_job, 'a')",
        "api = client.BatchV1Api()\nif old:\n    api = client.BatchV1beta1Api()\napi.list_namespaced_cron_job()",
        "def f(api: Optional[client.BatchV1beta1Api]):\n    api.list_namespaced_cron_job()",
        "class A:\n    V = 'v1beta1'\n    def f(self): a.list_cluster_custom_object('batch', self.V, 'cronjobs')",
        "G, V = 'batch', 'v1beta1'\napi.list_cluster_custom_object(G, V, 'cronjobs')",
        "api.call_api(f'/apis/batch/v1beta1/namespaces/{name}/cronjobs', 'GET')",
        "body = load('apiVersion: batch/v1beta1\\nkind: CronJob')",
        "client.V1beta1CronJob()",
        "from kubernetes.client.models import V1beta1CronJobList as Jobs\nJobs()",
        "api.list_namespaced_custom_object('batch', 'v1beta1', namespace, 'cronjobs')",
        "VERSION = 'v1beta1'\napi.list_cluster_custom_object(group='batch', version=VERSION, plural='cronjobs')",
        "watch.Watch().stream(api.list_cluster_custom_object, 'batch', 'v1beta1', 'cronjobs')",
        "dynamic.resources.get(api_version='batch/v1beta1', kind='CronJob')",
        "dynamic.resources.get(group='batch', api_version='v1beta1', name='cronjobs')",
        "body = {'apiVersion': 'batch/v1beta1', 'kind': 'CronJob', **rest}",
    ],
)
def test_forms_of_use(tmp_path, text):
    assert [row[1:] for row in brief(python(tmp_path, text))] == [CRON_JOB]


@pytest.mark.parametrize(
    "text",
    [
        "# client.BatchV1beta1Api()\n'''V1beta1CronJob of batch/v1beta1'''",
        "from mine import BatchV1beta1Api\nBatchV1beta1Api().list_namespaced_cron_job()",
        "client.BatchV1Api().list_namespaced_cron_job()\nclient.V1Pod()\nclient.CoreV1Event()",
        "client.V1beta1Eviction()\nclient.CoreV1Api().create_namespaced_pod_eviction()",
        "api.list_cluster_custom_object('example.com', 'v1beta1', 'cronjobs')",
        "body = {'apiVersion': 'policy/v1beta1', 'kind': 'Eviction'}",
    ],
)
def test_false_leads(tmp_path, text):
    assert python(tmp_path, text) == []


def test_class_and_method_are_judged_together_and_scopes_stay_apart(tmp_path):
    text = (
        "def old():\n    api = client.AdmissionregistrationV1alpha1Api()\n"
        "    api.list_validating_admission_policy_binding()\n    api.list_mutating_admission_policy()\n"
        "def new():\n    api = client.AdmissionregistrationV1Api()\n    api.list_validating_admission_policy()\n"
        "unused = client.BatchV1beta1Api()"
    )
    assert [(row[0], row[1], row[3]) for row in brief(python(tmp_path, text))] == [
        (5, "error", "ValidatingAdmissionPolicyBinding"),
        (6, "warning", "MutatingAdmissionPolicy"),
        (10, "error", None),
    ]


def test_fix_keeps_all_other_bytes(tmp_path):
    text = (
        "\ufefffrom kubernetes.client import BatchV1beta1Api, V1beta1CronJob as Job  # naïve v1beta1\r\n"
        "import kubernetes as k\r\n"
        "api   = BatchV1beta1Api( )\r\n"
        "job = Job(api_version='batch/v1beta1', kind='CronJob', spec=k.client.V1beta1CronJobSpec())\r\n"
        "api.create_namespaced_cron_job('é', job)\r\n"
        'custom.list_cluster_custom_object("batch", "v1beta1", "cronjobs")'
    )
    found = scan(tmp_path, {"a.py": text.encode()}, fix=True)
    assert {finding.rule for finding in found} == {"api-fixed"}
    fixed = text.replace("V1beta1", "V1").replace("v1beta1'", "v1'").replace('v1beta1"', 'v1"')
    assert (tmp_path / "a.py").read_bytes() == fixed.encode()
    assert scan(tmp_path, {}) == []


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            (
                "api = client.AdmissionregistrationV1alpha1Api()\n"
                "api.list_validating_admission_policy_binding()\napi.list_mutating_admission_policy()"
            ),
            "shares a client",
        ),
        (
            (
                "V = 'v1beta1'\napi.list_cluster_custom_object('batch', V, 'cronjobs')\n"
                "api.list_cluster_custom_object('example.com', V, 'toys')"
            ),
            "constant",
        ),
        (
            (
                "api = client.AdmissionregistrationV1alpha1Api()\n"
                "api.list_validating_admission_policy_binding()\nhand_over(api)"
            ),
            "passed on",
        ),
        ("client.NetworkingV1beta1Api().list_namespaced_ingress()", "does not take the same fields"),
        ("client.PolicyV1beta1Api().list_namespaced_pod_disruption_budget()", "empty selector"),
        (
            (
                "from kubernetes.client.api.batch_v1beta1_api import BatchV1beta1Api\n"
                "BatchV1beta1Api().list_namespaced_cron_job()"
            ),
            "named after the version",
        ),
        ("client.V2beta2HorizontalPodAutoscaler(spec=client.V2beta2MetricSpec())", "other models"),
    ],
)
def test_fix_leaves_what_needs_a_person_and_says_why(tmp_path, text, why):
    found = python(tmp_path, text, fix=True)
    assert (found[0].severity, (tmp_path / "a.py").read_text()) == ("error", HEAD + text + "\n")
    assert why in found[0].message


@pytest.mark.parametrize(
    "rest",
    [
        "body.api_version = 'batch/v1beta1'",
        "body = load('apiVersion: batch/v1beta1\\nkind: CronJob')",
        "def elsewhere(given): given.read_namespaced_cron_job()",
    ],
)
def test_fix_never_converts_half_of_a_file(tmp_path, rest):
    text = f"client.BatchV1beta1Api().list_namespaced_cron_job()\n{rest}"
    assert [finding.severity for finding in python(tmp_path, text, fix=True)] == ["error", "error"]
    assert (tmp_path / "a.py").read_text() == HEAD + text + "\n"


@pytest.mark.parametrize("odd", ["try: pass\nexcept Exception :\n    pass\n", "if a:\n\f    pass\n", "é = 'é'; "])
def test_fix_finds_its_place_after_odd_white_space_and_in_a_declared_encoding(tmp_path, odd):
    text = f"# coding: latin-1\n{HEAD}{odd}x = client.V1beta1CronJob(api_version='batch/v1beta1', kind='CronJob')\n"
    scan(tmp_path, {"a.py": text.encode("latin-1")}, fix=True)
    assert (tmp_path / "a.py").read_bytes() == text.replace("1beta1", "1").encode("latin-1")


def test_values_that_refer_to_each_other(tmp_path):
    method = (
        "    def f(self):\n        self.api = self.api or client.BatchV1beta1Api()\n        self.api.list_cron_job()\n"
    )
    assert len(python(tmp_path, "class A:\n" + method * 30)) == 30


def test_one_file_with_a_bad_encoding_does_not_end_the_scan(tmp_path):
    use = f"{HEAD}é = client.V1beta1CronJob()\n"
    files = {"a.py": f"# coding: hex\n{use}".encode(), "b.py": f"\n# -*- coding: latin-1 -*-\n{use}".encode("latin-1")}
    assert [finding.rule for finding in scan(tmp_path, files)] == ["unreadable", "api-not-served"]
