"""The shipped catalog, and how an API is assessed against one of its releases."""

import pytest

from kfork import lifecycle
from kfork.core import KforkError
from kfork.lifecycle import ApiKind
from kfork.lifecycle.catalog.index import DATA_FOLDER, shipped_catalog
from kfork.lifecycle.internal import load_target, removal_notice
from support.conda import programs_for_tests

POLICY = ApiKind("admissionregistration.k8s.io/v1alpha1", "ValidatingAdmissionPolicy")


def test_shipped_entry_is_what_the_real_server_serves():
    live = lifecycle.record(programs_for_tests())
    entry = shipped_catalog().releases[live.minor]
    assert entry.source == "recorded"
    assert {(k.key, k.resource, k.serving) for k in entry.served} == {
        (k.key, k.resource, k.serving) for k in live.served
    }
    assert next(kind for kind in live.kinds if kind.kind == "ComponentStatus").deprecated == 19


def test_coverage_has_no_gap_and_predictions_are_labelled():
    sources = {minor: release.source for minor, release in shipped_catalog().releases.items()}
    assert list(sources) == list(range(20, 39))
    assert [minor for minor, source in sources.items() if source == "predicted"] == [26, 27, 28, 35, 36, 37, 38]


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
    assert [load_target(name).replacement(flow_schema).api_version[-7:] for name in ("1.25", "1.26")] == [
        "v1beta2",
        "v1beta3",
    ]
    assert (
        load_target("1.32").replacement(ApiKind("extensions/v1beta1", "Ingress")).api_version == "networking.k8s.io/v1"
    )
    for minor, release in shipped_catalog().releases.items():
        target = load_target(f"1.{minor}")
        assert {target.replacement(key) for key in shipped_catalog().history} <= {None, *release.served}


@pytest.mark.parametrize(
    ("release", "key", "rule", "text"),
    [
        ("1.32", POLICY, "api-not-served", "removed in 1.32. Use admissionregistration.k8s.io/v1 "),
        ("1.25", POLICY, "api-not-served", "first comes in 1.26"),
        ("1.32", POLICY._replace(kind="MutatingAdmissionPolicy"), "api-opt-in", "needs --runtime-config"),
        ("1.30", ("certificates.k8s.io/v1alpha1", "ClusterTrustBundle"), "api-deprecated", "a feature gate"),
        ("1.32", ("apps/v1beta1", "Deployment"), "api-not-served", "removed in 1.16"),
        ("1.32", ("policy/v1beta1", "PodSecurityPolicy"), "api-not-served", "Nothing that it serves replaces it"),
        ("1.36", ("batch/v1beta1", "CronJob"), "api-not-served", "1.36 (predicted)"),
        ("1.38", ("resource.k8s.io/v1beta1", "ResourceClaim"), "api-not-served", "removed in 1.38"),
        ("1.35", ("certificates.k8s.io/v1beta1", "ClusterTrustBundle"), "api-opt-in", "a feature gate"),
        ("1.37", ("scheduling.k8s.io/v1alpha3", "Workload"), "api-opt-in", "Use scheduling.k8s.io/v1beta1 "),
        ("1.32", ("apps/v1beta1", "Deploymnet"), "api-not-served", "no kind of apps/v1beta1"),
        ("1.32", ("apps/v1", "Deploymnet"), "api-unknown", "spelling"),
    ],
)
def test_assessments(release, key, rule, text):
    assessment = load_target(release).assess(ApiKind(*key))
    assert assessment.rule == rule
    assert text in assessment.message


def test_later_removal_is_a_warning_and_not_a_blocker():
    """https://github.com/FairwindsOps/pluto/issues/320"""
    assessment = load_target("1.31").assess(ApiKind("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema"))
    assert assessment.severity == "warning"
    assert "due to go in 1.32" in assessment.message


def test_entries_are_written_as_they_are_shipped():
    for minor in shipped_catalog().releases:
        assert lifecycle.served(f"1.{minor}").to_json() == (DATA_FOLDER / f"1.{minor}.json").read_text()


def test_results_recommend_a_replacement_only_for_kinds_that_need_one():
    assert lifecycle.diff("1.31", "1.32").new.replacement_for(POLICY).api_version == "admissionregistration.k8s.io/v1"
    served = lifecycle.served("1.32")
    assert served.replacement_for(ApiKind("extensions/v1beta1", "Ingress")).api_version == "networking.k8s.io/v1"
    # autoscaling/v2 is newer, but nothing is wrong with v1.
    assert served.replacement_for(ApiKind("autoscaling/v1", "HorizontalPodAutoscaler")) is None


def test_removal_notice_is_only_for_apis_that_end():
    assert "removed in 1.25" in removal_notice("batch/v1beta1", "CronJob")
    # Deprecated, but with no removal announced.
    assert removal_notice("v1", "ComponentStatus") is None
    assert removal_notice("example.com/v1beta1", "Widget") is None
