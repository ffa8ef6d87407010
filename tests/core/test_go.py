import pytest

from kfork.core.go import syntax
from kfork.core.go.package_names import likely_name, possible_names


@pytest.mark.parametrize(
    ("path", "likely", "others"),
    [
        ("fmt", "fmt", set()),
        ("k8s.io/api/core/v1", "v1", set()),
        ("k8s.io/klog/v2", "klog", {"v2"}),
        ("example.com/m/v10", "m", {"v10"}),
        ("gopkg.in/yaml.v3", "yaml", set()),
        ("example.com/go-cmp", "cmp", {"go-cmp"}),
        ("example.com/json-patch", "json", {"json-patch", "jsonpatch"}),
    ],
)
def test_package_names(path, likely, others):
    assert (likely_name(path), possible_names(path)) == (likely, {likely, *others})


def test_an_api_package_is_imported_under_its_version():
    root = syntax.parse(b'package p\nimport (\n"k8s.io/api/autoscaling/v2"\nx "fmt"\n)\n')
    assert [name for name, _, _ in syntax.imports(root)] == ["v2", "x"]


def test_new_of_an_expression_parses_and_keeps_its_spelling():
    declarations = ["var a = new(1 + 2)", 'var b = new("text")', "var c = new(int)"]
    root = syntax.parse("\n".join(["package p", *declarations, ""]).encode())
    assert syntax.first_error(root) is None
    assert [syntax.text(node) for node in syntax.parts(root)[1:]] == declarations
    assert type(root.text) is bytes
