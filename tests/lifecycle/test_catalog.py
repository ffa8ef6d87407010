import pytest

from kfork import lifecycle
from kfork.core import KforkError
from kfork.lifecycle.catalog import shipped
from kfork.lifecycle.commands import target
from kfork.lifecycle.model import ApiKind
from kfork.lifecycle.record import record
from support.conda import programs_for_tests

POLICY = ApiKind("admissionregistration.k8s.io/v1alpha1", "ValidatingAdmissionPolicy")


def test_shipped_entry_is_what_the_real_server_serves():
    live = record(programs_for_tests(), None, lambda _: None)
    entry = shipped().releases[live.minor]
    assert entry.source == "recorded"
    assert {(k.key, k.resource, k.serving) for k in entry.served} == {
        (k.key, k.resource, k.serving) for k in live.served
    }
    assert next(kind for kind in live.kinds if kind.kind == "ComponentStatus").deprecated == 19


def test_coverage_has_no_gap_and_predictions_are_labelled():
    sources = {minor: release.source for minor, release in shipped().releases.items()}
    assert list(sources) == list(range(20, 37))
    assert [minor for minor, source in sources.items() if source == "predicted"] == [26, 27, 28, 35, 36]


def test_all_removals_from_1_29_to_1_34_are_known():
    """https://github.com/FairwindsOps/pluto/issues/554"""
    removed = {
        kind.key: minor for minor in range(30, 35) for kind in lifecycle.diff(f"1.{minor - 1}", f"1.{minor}").removed
    }
    assert len(removed) == 23
    assert removed[POLICY] == removed["flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema"] == 32


@pytest.mark.parametrize(
    "name", ["1.32", "v1.32", "v1.32.3", "v0.32.3", "1.32.0-rc.1", "v1.32.3+k3s1", "kubernetes-1.32.3"]
)
def test_names_of_a_release(name):
    assert lifecycle.served(name).minor == 32


@pytest.mark.parametrize("name", ["1.99", "1.3", "2.32", "32", "latest", "", "1.32.x"])
def test_unknown_release_is_refused(name):
    """https://github.com/FairwindsOps/pluto/issues/500"""
    with pytest.raises(KforkError):
        lifecycle.served(name)


def test_replacement_is_always_one_that_the_target_serves():
    """https://github.com/FairwindsOps/pluto/issues/524"""
    flow_schema = ApiKind("flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema")
    assert [target(name).replacement(flow_schema).api_version[-7:] for name in ("1.25", "1.26")] == [
        "v1beta2",
        "v1beta3",
    ]
    assert target("1.32").replacement(ApiKind("extensions/v1beta1", "Ingress")).api_version == "networking.k8s.io/v1"
    for minor, release in shipped().releases.items():
        judge = target(f"1.{minor}")
        assert {judge.replacement(key) for key in shipped().history} <= {None, *release.served}


@pytest.mark.parametrize(
    ("release", "key", "rule", "said"),
    [
        ("1.32", POLICY, "api-not-served", "removed in 1.32. Use admissionregistration.k8s.io/v1 "),
        ("1.25", POLICY, "api-not-served", "first comes in 1.26"),
        ("1.32", POLICY._replace(kind="MutatingAdmissionPolicy"), "api-opt-in", "needs --runtime-config"),
        ("1.30", ("certificates.k8s.io/v1alpha1", "ClusterTrustBundle"), "api-deprecated", "a feature gate"),
        ("1.32", ("apps/v1beta1", "Deployment"), "api-not-served", "removed in 1.16"),
        ("1.32", ("policy/v1beta1", "PodSecurityPolicy"), "api-not-served", "Nothing that it serves replaces it"),
        ("1.36", ("batch/v1beta1", "CronJob"), "api-not-served", "1.36 (predicted)"),
        ("1.32", ("apps/v1beta1", "Deploymnet"), "api-not-served", "no kind of apps/v1beta1"),
        ("1.32", ("apps/v1", "Deploymnet"), "api-unknown", "spelling"),
    ],
)
def test_verdicts(release, key, rule, said):
    verdict = target(release).judge(ApiKind(*key))
    assert verdict.rule == rule
    assert said in verdict.message


def test_later_removal_is_a_warning_and_not_a_blocker():
    """https://github.com/FairwindsOps/pluto/issues/320"""
    verdict = target("1.31").judge(ApiKind("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema"))
    assert verdict.severity == "warning"
    assert "due to go in 1.32" in verdict.message
