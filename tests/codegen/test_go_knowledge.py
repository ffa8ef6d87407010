"""What codegen takes from go.mod files and import paths, and how it calls go."""

import logging

import pytest

from kfork import codegen
from kfork.codegen.copies.extract_function import extract_function
from kfork.codegen.copies.go_tree import package_name
from kfork.codegen.go_mod import local_folders, module_path

GO_MOD = b'module "example.com/m" // ours\n\nreplace (\n\tx => ../x\n)\n\nuse (\n\t../y/z\n)\n'


@pytest.mark.parametrize(
    "text",
    [
        GO_MOD,
        b"\xef\xbb\xbf" + GO_MOD + b"require (\n",
        b"<<<<<<< HEAD\n" + GO_MOD + b"=======\n>>>>>>> theirs\n",
        GO_MOD.replace(b'm"', b"m"),
        GO_MOD.replace(b"\n", b"\r\n") + b"require x\r\n",
    ],
    ids=["valid", "open block", "conflict", "open quote", "no version"],
)
def test_a_broken_go_mod_still_gives_its_module_and_folders(text):
    assert (module_path(text), local_folders(text)) == ("example.com/m", ["../x", "../y/z"])


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("k8s.io/api/core/v1", "v1"),
        ("k8s.io/klog/v2", "klog"),
        ("gopkg.in/yaml.v3", "yaml"),
        ("github.com/emicklei/go-restful/v3", "restful"),
        ("github.com/opentracing/opentracing-go", "opentracing"),
        ("github.com/nats-io/nats.go", "nats"),
        ("gopkg.in/evanphx/json-patch.v4", "jsonpatch"),
        ("sigs.k8s.io/controller-runtime", "controllerruntime"),
    ],
)
def test_names_of_real_packages(path, name):
    assert package_name(path) == name


@pytest.mark.parametrize(
    ("use", "kept"), [("json", "encoding/json"), ("jsonpatch", "a.io/json-patch"), ("v2", "k8s.io/api/autoscaling/v2")]
)
def test_an_extracted_function_keeps_only_the_import_that_it_uses(use, kept):
    imports = '\t"encoding/json"\n\t"a.io/json-patch"\n\t"k8s.io/api/autoscaling/v2"\n'
    function = f"func F() {{ {use}.Do() }}\n"
    extracted = extract_function(f"package p\n\nimport (\n{imports})\n\n{function}".encode(), "F")
    assert extracted.decode() == f'package p\n\nimport (\n\t"{kept}"\n)\n\n{function}'


def test_go_calls_are_logged(repo, go, caplog):
    repo.write(
        {
            "go.mod": "module m\nrequire example.com/up v0.0.0\nreplace example.com/up => ./up\n",
            "up/a.go": "package up\n",
            "kfork.toml": '[[codegen.copy]]\nmodule = "example.com/up"\nfrom = "a.go"\nto = "copy.go"\n',
        }
    )
    with caplog.at_level(logging.DEBUG, logger="kfork.calls"):
        codegen.check_copies(repo.path)
    assert f"run: go mod edit -json {repo.path}/go.mod" in caplog.messages
