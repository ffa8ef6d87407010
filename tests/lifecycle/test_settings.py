"""Finding feature gates, flags, admission plugins and configuration in files, and leaving other programs' alone."""

from textwrap import dedent

import pytest

from support.scanning import scan

GATE = ("gate-unknown", "AppArmor")
FLAG = ("flag-unknown", "cloud-provider")
PLUGIN = ("plugin-unknown", "PodSecurityPolicy")
KUBELET_FLAG = ("flag-unknown", "network-plugin")


def found(tmp_path, name, text, target="1.33"):
    return [(each.line, each.rule, each.details["name"]) for each in scan(tmp_path, {name: text}, target)]


STATIC_POD = """
    apiVersion: v1
    kind: Pod
    spec:
      containers:
      - command:
        - kube-apiserver
        - --etcd-servers
        - http://127.0.0.1:2379
        - --cloud-provider=external
        - --feature-gates=EnvoyMode=true,AppArmor=true
        - --enable-admission-plugins=NodeRestriction,PodSecurityPolicy
        # - --insecure-port=0
        image: example.com/anything:1
      - name: proxy
        image: example.com/kube-rbac-proxy:1
        args: ["--logtostderr", "--cloud-provider=aws", "--feature-gates=AppArmor=true"]
      - image: example.com/kube-scheduler:v1.33.0
        args: [--logtostderr]
"""
KUBEADM = """
    apiVersion: kubeadm.k8s.io/v1beta3
    kind: ClusterConfiguration
    featureGates: {IPv6DualStack: true}
    apiServer:
      timeoutForControlPlane: 4m
      extraArgs:
        cloud-provider: external
        feature-gates: AppArmor=true
    controllerManager:
      extraArgs:
        cloud-provider: external
    ---
    kind: ClusterConfiguration
    apiVersion: kubeadm.k8s.io/v1beta4
    apiServer:
      timeoutForControlPlane: 4m
      extraArgs:
      - name: cloud-provider
        value: external
      - name: feature-gates
        value: AppArmor=true
      - {name: enable-admission-plugins, value: "PodSecurityPolicy"}
"""
SCRIPT = """
    #!/bin/sh
    "$BIN/kube-apiserver" --v=2 \\
      --cloud-provider=external
    KUBELET_EXTRA_ARGS="--v=2 --network-plugin=cni"
    k3s server --kubelet-arg network-plugin=cni --kube-apiserver-arg=feature-gates=AppArmor=true
    cat <<EOF > scheduler.yaml
    apiVersion: kubescheduler.config.k8s.io/v1beta3
    kind: KubeSchedulerConfiguration
    EOF
    kubelet --version && registrar --root /var/lib/kubelet --logtostderr
    docker run -v /var/lib/kubelet:/var/lib/kubelet example.com/agent --network-plugin=cni
    # kubelet --network-plugin=cni
    kubectl port-forward kube-scheduler --address 127.0.0.1
"""
ANSIBLE = """
    kube_apiserver_feature_gates: ['AppArmor=true']
    kube_feature_gates:
      - "AppArmor={{ apparmor_enabled }}"
    kubelet_custom_flags:
      - --network-plugin=cni
    kube_kubeadm_apiserver_extra_args:
      cloud-provider: external
    kube_apiserver_enable_admission_plugins: [PodSecurityPolicy]
    cert_manager_feature_gates: ["ServerSideApply=true"]
    kubelet_csr_approver_args: [--logtostderr]
"""
GO = """
    package server

    import (
        genericfeatures "k8s.io/apiserver/pkg/features"
        utilfeature "k8s.io/apiserver/pkg/util/feature"
        kube "k8s.io/kubernetes/pkg/features"

        "example.com/project/pkg/features"
    )

    var on = gates.Enabled(genericfeatures.ServerSideApply) && gates.Enabled(features.AppArmor)
    var overrides = map[string]bool{string(kube.SidecarContainers): false, string(kube.NodeSwap): false}

    func start() {
        utilfeature.DefaultMutableFeatureGate.Set("AppArmor=true")
        exec.Command("kube-apiserver", "--cloud-provider=external")
        exec.Command("manager", "--cloud-provider=external", "--feature-gates=AppArmor=true")
        node := Node{KubeletExtraArgs: map[string]string{"network-plugin": "cni"}}
        node.KubeletExtraArgs = []Arg{{Name: "feature-gates", Value: "AppArmor=true"}}
        // kubelet --network-plugin=cni
        config := `
    apiVersion: kubeadm.k8s.io/v1beta2
    kind: InitConfiguration
    `
    }
"""
CASES = {
    "pod.yaml": (STATIC_POD, [(9, *FLAG), (10, *GATE), (11, *PLUGIN), (18, "flag-unknown", "logtostderr")]),
    "kubeadm.yaml": (
        KUBEADM,
        [
            (7, *FLAG),
            (8, *GATE),
            (16, "config-field-unknown", "apiServer.timeoutForControlPlane"),
            (18, *FLAG),
            (21, *GATE),
            (22, *PLUGIN),
        ],
    ),
    "up.sh": (
        SCRIPT,
        [
            (3, *FLAG),
            (4, *KUBELET_FLAG),
            (5, *KUBELET_FLAG),
            (5, *GATE),
            (7, "config-version-unknown", "KubeSchedulerConfiguration"),
        ],
    ),
    "group_vars/all": (ANSIBLE, [(1, *GATE), (3, *GATE), (5, *KUBELET_FLAG), (7, *FLAG), (8, *PLUGIN)]),
    "group_vars/all.yml": (ANSIBLE, [(1, *GATE), (3, *GATE), (5, *KUBELET_FLAG), (7, *FLAG), (8, *PLUGIN)]),
    "server.go": (
        GO,
        [
            (11, "gate-unknown", "ServerSideApply"),
            (12, "gate-locked", "SidecarContainers"),
            (15, *GATE),
            (16, *FLAG),
            (18, *KUBELET_FLAG),
            (19, *GATE),
            (22, "config-version-unknown", "InitConfiguration"),
        ],
    ),
    "node.service": ("[Service]\nExecStart=/usr/bin/kubelet \\\n  --network-plugin=cni\n", [(3, *KUBELET_FLAG)]),
    "10-extra.conf": ('[Service]\nEnvironment="KUBELET_EXTRA_ARGS=--network-plugin=cni"\n', [(2, *KUBELET_FLAG)]),
    "kubelet.env": ("--v=2\n--network-plugin=cni\n", [(2, *KUBELET_FLAG)]),
    "nodes.tf": ('module "eks" {\n  kubelet_extra_args = "--network-plugin=cni"\n}\n', [(2, *KUBELET_FLAG)]),
    "start.py": ('run([\n    "kube-apiserver",\n    "--cloud-provider=external",\n])\n', [(3, *FLAG)]),
    "kubelet.json": (
        '{"kind":"KubeletConfiguration","apiVersion":"kubelet.config.k8s.io/v1beta1","featureGates":{"AppArmor":true}}',
        [(1, *GATE)],
    ),
    "kind.yaml": ("kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nfeatureGates:\n  AppArmor: true\n", [(4, *GATE)]),
    "patch.yaml": (
        "- op: add\n  path: /spec/nodeRegistration/kubeletExtraArgs/-\n  value:\n    name: network-plugin\n",
        [(4, *KUBELET_FLAG)],
    ),
    "values.yaml": (
        "featureGates: ServerSideApply=true\nscheduler:\n  extraArgs: [--logtostderr]\n"
        "controllerManager:\n  args:\n  - --logtostderr\n",
        [],
    ),
    "other.yaml": ("apiVersion: installer.example.com/v1\nkind: ClusterConfiguration\nuseHyperKubeImage: true\n", []),
}


@pytest.mark.parametrize("name", CASES)
def test_settings_are_found_where_kubernetes_gets_them_and_nowhere_else(tmp_path, name):
    text, expected = CASES[name]
    assert sorted(found(tmp_path, name, text)) == sorted(expected)


KUBEADM_HEAD = "kind: ClusterConfiguration\napiServer:\n  extraArgs:\n"
GO_HEAD = """package a
import (
    "k8s.io/apiserver/pkg/util/feature"
    "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
    config "k8s.io/kubelet/config/v1beta1"
    scheduler "k8s.io/kube-scheduler/config/v1beta3"
)
var _ = """


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.sh", "bootstrap.sh c --kubelet-extra-args '--node-labels=a=b --network-plugin=cni'", KUBELET_FLAG),
        ("a.tf", "extra = \"--kubelet-extra-args '--v=2 --network-plugin=cni'\"", KUBELET_FLAG),
        ("a.sh", "kubelet --node-ip=\"$(hostname -I | awk '{print $1}')\" --network-plugin=cni", KUBELET_FLAG),
        ("a.sh", 'sudo -E "${OUT}/kubelet" --network-plugin=cni', KUBELET_FLAG),
        ("a.sh", "docker exec node kubelet --network-plugin=cni", KUBELET_FLAG),
        ("a.sh", "ssh node sudo kubelet --network-plugin=cni", KUBELET_FLAG),
        ("a.sh", "kubelet --node-ip=`hostname -I | cut -f1` --network-plugin=cni", KUBELET_FLAG),
        ("a.sh", "hyperkube kubelet --network-plugin=cni", KUBELET_FLAG),
        ("a.sh", "docker run --rm example.com/kube-apiserver:v1.33.0 --cloud-provider=external", FLAG),
        ("a.sh", "minikube start --extra-config=kubelet.network-plugin=cni", KUBELET_FLAG),
        ("a.sh", "minikube start --feature-gates=AppArmor=true", GATE),
        ("a.sh", 'kubelet --feature-gates="${GATES:-AppArmor=true}"', GATE),
        ("a.sh", "kubelet --feature-gates=SidecarContainers=0", ("gate-locked", "SidecarContainers")),
        ("a.sh", KUBEADM_HEAD + "${EXTRA}\n    cloud-provider: external", FLAG),
        ("a.tftpl", KUBEADM_HEAD + "%{ if cloud ~}\n    cloud-provider: external\n%{ endif }", FLAG),
        ("k3s.yaml", 'kubelet-arg: "network-plugin=cni"', KUBELET_FLAG),
        ("k3s.service", "ExecStart=k3s server '--kubelet-arg' \\\n  'network-plugin=cni'", KUBELET_FLAG),
        ("talos.yaml", "cluster:\n  apiServer: {}\n  scheduler: {extraArgs: {feature-gates: AppArmor=true}}", GATE),
        ("k0s.yaml", "kind: ClusterConfig\nspec: {api: {extraArgs: {cloud-provider: external}}}", FLAG),
        ("part.yaml", "apiServer: {extraArgs: {cloud-provider: external}}", FLAG),
        ("patch.yaml", "- {op: add, path: /clusterConfiguration/apiServer/extraArgs/cloud-provider, value: a}", FLAG),
        ("compose.yaml", "api: {image: 'example.com/kube-apiserver:v1', command: [--cloud-provider=a]}", FLAG),
        ("Dockerfile", 'ENTRYPOINT ["kube-apiserver"]\nCMD ["--cloud-provider=external"]', FLAG),
        ("a.go", GO_HEAD + 'config.KubeletConfiguration{FeatureGates: map[string]bool{"AppArmor": true}}', GATE),
        ("a.go", GO_HEAD + 'Container{Command: []string{"kube-apiserver"}, Args: []string{"--cloud-provider"}}', FLAG),
        ("a.go", GO_HEAD + 'testing.StartTestServer(t, []string{"--cloud-provider=a"})', FLAG),
        ("a.go", GO_HEAD + 'env.ControlPlane.GetAPIServer().Configure().Set("cloud-provider", "a")', FLAG),
        ("a.go", GO_HEAD + 'feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{"AppArmor": true})', GATE),
        (
            "a.go",
            GO_HEAD + "scheduler.KubeSchedulerConfiguration{}",
            ("config-version-unknown", "KubeSchedulerConfiguration"),
        ),
    ],
)
def test_the_ways_of_giving_a_setting(tmp_path, name, text, expected):
    assert [each[1:] for each in found(tmp_path, name, text)] == [expected]


@pytest.mark.parametrize(
    "command",
    [
        "sudo aws elbv2 create-target-group --name kube-apiserver --port 6443",
        "gcloud compute health-checks create tcp kube-apiserver --port 6443",
        "ssh kube-apiserver -- etcd --log-dir=/x",
        "go test ./pkg/kubelet --logtostderr",
        "kubelet --node-ip=$(tool --network-plugin=cni | head -1)",
        "sudo -u kubelet tool --network-plugin=cni",
        "apiServer: {image: example.com/own, extraArgs: {cloud-provider: external}}",
        "ginkgo --focus kubelet --log-dir=/x",
        "bootstrap.sh --kubelet-extra-args '--v=2' --network-plugin=cni",
    ],
)
def test_a_program_s_name_as_an_argument_does_not_get_the_flags(tmp_path, command):
    assert found(tmp_path, "a.sh", command) == []


@pytest.mark.parametrize("name", ["pod.yaml", "kubeadm.yaml", "up.sh", "group_vars/all"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_file_saved_on_another_system_gives_the_same(tmp_path, name, encoding, line_end):
    text, expected = CASES[name]
    saved = dedent(text).lstrip("\n").replace("\n", line_end).encode(encoding)
    assert sorted(found(tmp_path, name, saved)) == sorted(expected)


def test_an_older_target_takes_them(tmp_path):
    assert found(tmp_path, "group_vars/all.yml", ANSIBLE, "1.23") == []


def test_a_gate_is_locked_only_against_the_other_value(tmp_path):
    text = "kubelet_feature_gates:\n- SidecarContainers=true\n- SidecarContainers=False\n- SidecarContainers=$ON\n"
    assert found(tmp_path, "a.yml", text) == [(3, "gate-locked", "SidecarContainers")]


def test_a_release_with_no_record_is_said_once_for_each_file(tmp_path):
    findings = scan(
        tmp_path, {"a.sh": "kubelet --v=2 --node-ip=$IP \\\n --network-plugin=cni\n", "b.sh": "ls\n"}, "1.36"
    )
    assert [(each.path, each.rule, each.severity) for each in findings] == [
        ("a.sh", "settings-unchecked", "warning"),
        ("a.sh", "flag-unknown", "error"),
    ]


def test_waivers_tests_and_documents_lower_the_severity(tmp_path):
    line = "kubelet --network-plugin=cni"
    files = {
        "kfork.toml": '[[lifecycle.waive]]\nname = "network-plugin"\npath = "old/**"\nreason = "for 1.23"\n',
        "README.md": f"```sh\n{line}\n```\n",
        "a.sh": f"{line} # kfork:waive only on old nodes\n{line}\n",
        "old/a.sh": line,
        "test/a.sh": line,
    }
    assert [(each.path, each.severity) for each in scan(tmp_path, files, "1.33")] == [
        ("README.md", "warning"),
        ("a.sh", "note"),
        ("a.sh", "error"),
        ("old/a.sh", "note"),
        ("test/a.sh", "warning"),
    ]


def test_helm_branches_are_read_unless_the_target_rules_them_out(tmp_path):
    template = """
        apiVersion: v1
        kind: Pod
        spec:
          containers:
          - command:
            - kube-apiserver
            {{- if .Values.plain }}
            - --v=2
            {{- else }}
            - --cloud-provider=external
            {{- end }}
            {{- if semverCompare "<1.24-0" .Capabilities.KubeVersion.Version }}
            - --insecure-port=0
            {{- end }}
    """
    scan(tmp_path, {"Chart.yaml": "name: a\n"})
    assert found(tmp_path, "templates/pod.yaml", template) == [(10, *FLAG)]
