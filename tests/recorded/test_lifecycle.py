"""What `kfork lifecycle` prints."""

from support.conda import programs_for_tests

CRON_JOB = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata:\n  name: nightly\n"
USES = {
    "deploy/job.yaml": CRON_JOB,
    "deploy/budget.yaml": "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\n",
    "deploy/endpoints.yaml": "apiVersion: v1\nkind: Endpoints\n",
    "deploy/unknown.yaml": "apiVersion: apps/v9\nkind: Deployment\n",
    "main.go": 'package main\n\nimport batch "k8s.io/api/batch/v1beta1"\n\nvar _ batch.CronJob\n'
    "var _ batch.CronJobList // kfork:waive reads old backups\n",
    "jobs.py": 'from kubernetes import client\n\nclient.BatchV1beta1Api().list_namespaced_cron_job("default")\n',
}


def test_served(cli):
    cli.run("lifecycle served 1.32")


def test_diff(cli):
    cli.run_both("lifecycle diff 1.31 1.32")
    cli.run("lifecycle diff 1.32 v1.32.3")


def test_prediction_from_source(cli, repo):
    types = (
        "package v1beta1\n\n// +genclient\n// +k8s:prerelease-lifecycle-gen:introduced=1.98\n\n// Toy is a kind.\n"
        'type Toy struct {\n\tmetav1.TypeMeta `json:",inline"`\n}\n'
    )
    register = 'package v1beta1\n\nconst GroupName = "toys.k8s.io"\n'
    repo.write({"api/toys/v1beta1/types.go": types, "api/toys/v1beta1/register.go": register})
    cli.run("lifecycle scan --target 1.99 --source api -", stdin="apiVersion: toys.k8s.io/v1beta1\nkind: Toy\n")


def test_scan(cli, repo):
    cli.run("lifecycle scan --target 1.33")
    repo.write(USES)
    cli.run_both("lifecycle scan --target 1.33", code=1)
    cli.run("lifecycle scan --target 1.33 --format github", code=1)
    cli.run("lifecycle scan --target 1.33 main.go --format sarif", code=1)
    cli.run("lifecycle scan --target 1.33 -", stdin=CRON_JOB, code=1)


def test_scan_of_settings_and_templates(cli, repo):
    repo.write(
        {
            "group_vars/all.yml": "kubelet_feature_gates:\n- AppArmor=true\n",
            "kubelet.service": "[Service]\nExecStart=/usr/bin/kubelet --keep-terminated-pod-volumes\n",
            "job.yml.j2": "{% if nightly %}\n" + CRON_JOB + "{% endif %}\n",
            "client.ts": "const jobs = config.makeApiClient(k8s.BatchV1beta1Api);\n",
            "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
            "chart/templates/job.yaml": 'apiVersion: {{ include "common.cronjob" . }}\nkind: CronJob\n',
        }
    )
    cli.run_both("lifecycle scan --target 1.33", code=1)
    cli.run("lifecycle scan --target 1.36 kubelet.service", code=1)


def test_scan_and_fix(cli, repo):
    repo.write({name: text for name, text in USES.items() if name != "deploy/unknown.yaml"})
    cli.run("lifecycle scan --target 1.33 --fix --dry-run", code=1)
    cli.run("lifecycle scan --target 1.33 --fix deploy/job.yaml jobs.py")


def test_errors(cli, repo):
    cli.run("lifecycle scan", code=2)
    cli.run_both("lifecycle served 1.99", code=2)
    cli.run("lifecycle diff 1.31 latest", code=2)
    cli.run("lifecycle scan --target 1.33 missing", code=2)
    repo.write({"broken.yaml": CRON_JOB + "spec: [\n"})
    cli.run("lifecycle scan --target 1.33", code=1)
    cli.run("lifecycle record .", code=2)


def test_cluster(cli, kube):
    cli.run("lifecycle cluster --target 1.34")
    owner = {"apiVersion": "batch/v1beta1", "kind": "CronJob", "name": "nightly", "uid": "1"}
    made = kube.make(owner, name="of-an-old-job")
    try:
        cli.run_both("lifecycle cluster --target 1.34", code=1)
    finally:
        kube.delete(made)


def test_served_json(cli):
    ran = cli.run_unrecorded("lifecycle served 1.32 --format json")
    cli.add_start("lifecycle served 1.32 --format json", ran, lines=40)


def test_record(cli):
    cli.replace(programs_for_tests(), "<programs>")
    cli.replace_pattern(r"v1\.34\.\d+", "v1.34.<patch>")
    command = f"lifecycle record {programs_for_tests()}"
    cli.add_start(command, cli.run_unrecorded(command), lines=8)
