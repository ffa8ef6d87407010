"""Predicting from a checkout, on a small API module of the test's own."""

import zipfile

import pytest

from kfork import lifecycle
from kfork.core import KforkError
from support.conda import go_environment
from support.scanning import brief, scan

MARKER = "// +k8s:prerelease-lifecycle-gen:"


def go_type(name, *markers, fields='Size int `json:"size,omitempty"`'):
    comments = "".join(f"{marker}\n" for marker in markers)
    return (
        f"{comments}\n// {name} is a kind.\ntype {name} struct {{\n"
        f'\tmetav1.TypeMeta `json:",inline"`\n\t{fields}\n}}\n\n'
    )


@pytest.fixture
def source(tmp_path):
    client = "// +genclient"
    packages = {
        "v1alpha1": go_type("Policy", client, MARKER + "introduced=1.26") + go_type("Widget", client),
        "v1beta1": go_type("Policy", client, MARKER + "introduced=1.28", fields='Old int `json:"old"`')
        + go_type("Widget", client, MARKER + "introduced=1.20", MARKER + "removed=1.40"),
        "v1": go_type("Policy", client, MARKER + "introduced=1.30")
        + go_type("Widget", client, "// +resourceName=gizmos")
        + go_type("WidgetList")
        + go_type("Review", client, "// +genclient:noVerbs"),
    }
    for version, types in packages.items():
        folder = tmp_path / "api/toys" / version
        folder.mkdir(parents=True)
        (folder / "register.go").write_text(f'package {version}\n\nconst GroupName = "toys.k8s.io"\n')
        (folder / "types.go").write_text(f"package {version}\n\n{types}")
    (tmp_path / "api/toys/v1beta1/zz_generated.prerelease-lifecycle.go").write_text(
        "package v1beta1\n"
        "func (in *Widget) APILifecycleRemoved() (major, minor int) {\n\treturn 1, 33\n}\n"
        "func (in *Widget) APILifecycleReplacement() schema.GroupVersionKind {\n"
        '\treturn schema.GroupVersionKind{Group: "toys.k8s.io", Version: "v1", Kind: "Widget"}\n}\n'
    )
    return tmp_path / "api"


def toys(version, source):
    kinds = lifecycle.served(version, source=source).served
    return {f"{k.api_version[12:]} {k.resource}": k.serving for k in kinds if k.api_version.startswith("toys")}


def test_markers_predict_a_removal_before_the_generator_is_switched_on(source):
    assert toys("1.29", source) == {
        "v1 gizmos": "default",
        "v1alpha1 policies": "runtime-config",
        "v1beta1 policies": "runtime-config",
        "v1beta1 widgets": "default",
    }
    assert "v1alpha1 policies" in toys("1.31", source)
    assert "v1alpha1 policies" not in toys("1.32", source)


def test_generated_methods_beat_markers(source):
    assert "v1beta1 widgets" not in toys("1.33", source)


def test_scan_and_fix_for_a_fork_of_an_unknown_release(source, tmp_path):
    release = lifecycle.served("1.50", source=source)
    assert (release.source, release.non_resources) == ("predicted", (("toys.k8s.io/v1", "Review"),))
    text = "apiVersion: toys.k8s.io/v1beta1\nkind: Widget\n---\napiVersion: toys.k8s.io/v1beta1\nkind: Policy\n"
    found = scan(tmp_path / "project", {"a.yaml": text}, "1.50", source=source, fix=True)
    assert [row[1] for row in brief(found)] == ["note", "error"]


def test_checkout_that_cannot_be_read_is_an_error(source, tmp_path):
    with pytest.raises(KforkError, match="has no API packages"):
        lifecycle.served("1.32", source=tmp_path / "nowhere")
    (source / "toys/v1/types.go").write_text("package v1\ntype Broken struct {")
    with pytest.raises(KforkError, match=r"types\.go:\d: not valid Go"):
        lifecycle.served("1.32", source=source)


@pytest.fixture
def proxy(source, tmp_path, monkeypatch):
    """A module proxy with k8s.io/api v0.49.0 and v0.50.2, which need a newer Go than there is."""
    versions = tmp_path / "proxy/k8s.io/api/@v"
    versions.mkdir(parents=True)
    (source / "go.mod").write_text("module k8s.io/api\n\ngo 1.99.0\n")
    for version in ("v0.49.0", "v0.50.2"):
        (versions / f"{version}.mod").write_text((source / "go.mod").read_text())
        (versions / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
        with zipfile.ZipFile(versions / f"{version}.zip", "w") as archive:
            for path in filter(lambda path: path.is_file(), source.rglob("*")):
                archive.write(path, f"k8s.io/api@{version}/{path.relative_to(source)}")
    local = {"GOPROXY": (tmp_path / "proxy").as_uri(), "GOMODCACHE": str(tmp_path / "modules"), "GOSUMDB": "off"}
    for name, value in (go_environment() | local).items():
        monkeypatch.setenv(name, value)


def test_a_newer_release_is_predicted_from_what_the_project_requires(proxy, tmp_path):
    project = tmp_path / "project"
    files = {
        "go.mod": "module example.com/p\n\nrequire k8s.io/api v0.50.2\n",
        "a.yaml": "apiVersion: toys.k8s.io/v1beta1\nkind: Widget\n",
    }
    assert brief(scan(project, files, "1.50")) == [(1, "error", "toys.k8s.io/v1beta1", "Widget")]
    difference = lifecycle.diff("1.49", "1.50", folder=project)
    assert (difference.old.origin, difference.new.origin) == ("k8s.io/api v0.49.0", "k8s.io/api v0.50.2")
    assert difference.components.unknown
    with pytest.raises(KforkError) as refused:
        lifecycle.served("1.51", folder=project)
    assert refused.value.code == "catalog-unknown-release"


def test_a_replaced_module_is_read_where_go_reads_it(source, tmp_path):
    (tmp_path / "go.mod").write_text("module p\n\nrequire k8s.io/api v0.50.0\n\nreplace k8s.io/api => ./api\n")
    assert lifecycle.served("1.50", folder=tmp_path).kinds == lifecycle.served("1.50", source=source).kinds


def test_a_removal_in_a_gap_of_the_catalog_gets_no_exact_release(source, tmp_path):
    (found,) = scan(tmp_path / "p", {"a.yaml": "apiVersion: apps/v1\nkind: Deployment\n"}, "1.50", source=source)
    assert "removed after 1.38" in found.message
