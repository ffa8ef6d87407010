"""The catalog's gates, flags, plugins and configuration: against the real programs, and compared between releases."""

import json
import os
import random

import pytest

from kfork import lifecycle
from kfork.lifecycle.components.assessment import TargetComponents
from kfork.lifecycle.components.changes import compare_components
from kfork.lifecycle.components.index import COMPONENTS_FOLDER, Setting, shipped_components
from kfork.lifecycle.components.model import COMPONENTS
from support.catalog.programs import Programs
from support.command import kfork
from support.conda import programs_for_tests

# With KFORK_TEST_SEEDS=1000, every removed gate and flag is tried.
SAMPLE = int(os.environ.get("KFORK_TEST_SEEDS", 6))


@pytest.fixture(scope="module")
def programs():
    return Programs(programs_for_tests())


def entry_of(programs):
    return next(entry for entry in shipped_components().entries if entry.minor == programs.minor)


def sample(changes, change):
    found = [each for each in changes if each.change == change]
    assert found
    return random.Random(1).sample(found, min(SAMPLE, len(found)))


def test_shipped_entry_is_what_the_real_programs_list(programs):
    entry = entry_of(programs)
    assert set(programs.listed_gates().values()) <= set(entry.gates)
    assert programs.plugins() == entry.plugins
    assert programs.configs() == entry.configs
    for program in COMPONENTS:
        assert programs.listed_flags(program) <= set(entry.flags[program])


def test_real_programs_refuse_what_was_removed_or_locked(programs):
    changes = compare_components(31, programs.minor)
    for gate in sample(changes.gates, "removed"):
        process = programs.run("kube-apiserver", f"--feature-gates={gate.name}=true", "--version")
        assert process.returncode
        assert f"unrecognized feature gate: {gate.name}" in process.stdout
    for gate in sample(changes.gates, "locked"):
        assert programs.takes_gate("kube-apiserver", gate.name, gate.default)
        assert not programs.takes_gate("kube-apiserver", gate.name, not gate.default)
    for flag in sample(changes.flags, "removed"):
        assert not programs.takes_flag(flag.component, flag.name)
    for flag in sample(changes.flags, "added"):
        assert programs.takes_flag(flag.component, flag.name)


@pytest.mark.parametrize(("version", "is_taken"), [("v1beta3", True), ("v1beta4", False)])
def test_real_kubeadm_agrees_on_a_field(programs, tmp_path, version, is_taken):
    api_version = f"kubeadm.k8s.io/{version}"
    node = {"localAPIEndpoint": {"advertiseAddress": "192.0.2.1"}, "nodeRegistration": {"criSocket": "unix:///none"}}
    cluster = {"kubernetesVersion": programs.version, "apiServer": {"timeoutForControlPlane": "5m"}}
    documents = [{"kind": "InitConfiguration", **node}, {"kind": "ClusterConfiguration", **cluster}]
    file = tmp_path / "kubeadm.yaml"
    file.write_text("\n---\n".join(json.dumps({"apiVersion": api_version, **each}) for each in documents))
    assert (programs.run("kubeadm", "config", "validate", "--config", file).returncode == 0) is is_taken
    rules = [finding.rule for finding in lifecycle.scan(tmp_path, version=programs.version).findings]
    assert rules == ([] if is_taken else ["config-field-unknown"])


def test_entries_are_written_as_they_are_shipped():
    for entry in shipped_components().entries:
        assert entry.to_json() == (COMPONENTS_FOLDER / f"{entry.name}.json").read_text()


def test_no_gate_or_plugin_comes_back_after_its_removal():
    """A release with no record is assessed on this assumption."""
    recorded = [entry.minor for entry in shipped_components().entries]
    for setting, releases in shipped_components().history.items():
        if setting.type in ("gate", "plugin"):
            assert releases == [minor for minor in recorded if releases[0] <= minor <= releases[-1]], setting


def test_diff_names_what_kcp_had_to_mend_for_1_32(tmp_path):
    document = kfork(tmp_path, "lifecycle", "diff", "1.31", "1.32", "--format=json").json
    rows = {
        (row["name"], row["component"], row["change"]) for key in ("gates", "flags", "plugins") for row in document[key]
    }
    assert rows >= {
        ("ServerSideApply", "kube", "removed"),
        ("ServerSideFieldValidation", "kube", "removed"),
        ("MutatingAdmissionPolicy", "kube-apiserver", "added"),
        ("requestheader-uid-headers", "kube-apiserver", "added"),
        ("service-account-signing-endpoint", "kube-apiserver", "added"),
    }
    assert document["unknown"] == []


def test_fields_are_not_listed_beside_the_version_that_holds_them():
    configs = [(each.name, each.change) for each in compare_components(30, 31).configs]
    assert ("kubeadm.k8s.io/v1beta4 ClusterConfiguration", "added") in configs
    assert not [name for name, _ in configs if name.startswith("kubeadm.k8s.io/v1beta4 ClusterConfiguration ")]


@pytest.mark.parametrize(
    ("old", "new", "compared", "stretches"),
    [(33, 36, (33, 34), 1), (35, 36, (34, 34), 1), (27, 30, (29, 30), 1), (25, 29, (25, 29), 0), (28, 35, (29, 34), 2)],
)
def test_what_is_not_recorded_is_said(old, new, compared, stretches):
    changes = compare_components(old, new)
    assert changes._replace(unknown=()) == compare_components(*compared)
    assert len(changes.unknown) == stretches


@pytest.mark.parametrize(
    ("minor", "gate", "value", "rule", "text"),
    [
        (33, "AppArmor", True, "gate-unknown", "removed in 1.33"),
        (32, "AppArmor", False, "gate-locked", "locked to true since 1.31"),
        (30, "MutatingAdmissionPolicy", True, None, ""),
        (31, "PodCertificateRequest", True, "gate-unknown", "first comes in 1.34"),
        (30, "EphemeralContainers", True, "gate-unknown", "removed after 1.25"),
        (27, "EphemeralContainers", True, "settings-unchecked", "1.25 has EphemeralContainers and 1.29 does not"),
        (27, "TTLAfterFinished", True, "gate-unknown", "removed in 1.25"),
        (27, "AppArmor", True, None, ""),
        (36, "AppArmor", True, "gate-unknown", "removed in 1.33"),
        (36, "SidecarContainers", False, "gate-locked", "since 1.33"),
        (36, "SidecarContainers", True, "settings-unchecked", "due to go"),
        (36, "EnvFiles", True, "settings-unchecked", "only against 1.34"),
    ],
)
def test_assessment_of_a_gate(minor, gate, value, rule, text):
    assessment = TargetComponents(shipped_components(), minor).assess(Setting("gate", "kube", gate), value)
    assert (assessment and assessment.rule) == rule
    assert text in (assessment.message if assessment else "")
