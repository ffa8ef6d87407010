"""The rules about versions that `upgrade plan` and `upgrade wait` apply. They need no server."""

import pytest

from kfork.core.versions import KubernetesVersion
from kfork.upgrade.planning.etcd_checks import check_etcd_version
from kfork.upgrade.planning.skew import API_SERVER, Component, check_skew, check_upgrade_path
from kfork.upgrade.releases import is_release


@pytest.mark.parametrize(
    ("kind", "has", "target", "rule"),
    [
        ("kubelet", "v1.31.0", 34, None),
        ("kubelet", "v1.30.9-eks-1", 34, "version-skew"),
        ("kubelet", "v1.34.0", 34, "version-skew"),
        ("kube-scheduler", "v1.32.0", 34, "version-skew"),
        ("kube-proxy", "latest", 34, "version-unknown"),
        ("kubelet", "v0.0.0-master+1a2b3c", 34, "version-unknown"),
        (API_SERVER, "v1.32.0", 34, "minor-skipped"),
        (API_SERVER, "v1.35.0", 34, "downgrade"),
    ],
)
def test_skew(kind, has, target, rule):
    components = [Component(API_SERVER, "s", "v1.33.1"), Component(kind, "n", has)]
    version = KubernetesVersion(target, 0)
    findings = [*check_upgrade_path(components, version), *check_skew(components, version)]
    assert [finding.rule for finding in findings] == ([rule] if rule else [])


@pytest.mark.parametrize(
    ("reported", "release", "expected"),
    [
        ("v1.33.2", "1.33", True),
        ("v1.33.2+k3s1", "v1.33.2", True),
        ("v1.33.2", "v1.33.1", False),
        ("v1.33.2-rc.1", "v1.33.2", False),
        ("v1.33.2-rc.1", "1.33.2-rc.1", True),
        ("v1.33.2_k3s1", "v1.33.2+k3s1", True),
        ("v1.33.2+k3s2", "v1.33.2+k3s1", False),
        ("v0.33.2", "v1.33.2", False),
        ("", "1.33", False),
    ],
)
def test_whether_a_component_runs_a_release(reported, release, expected):
    assert is_release(reported, release) is expected


def test_etcd_3_5_is_gated_on_its_patch_level():
    """etcd-io/etcd#19557"""
    found = [[severity for severity, _ in check_etcd_version(v, 34)] for v in ((3, 5, 23), (3, 5, 24), (3, 6, 0))]
    assert found == [["error"], [], []]
