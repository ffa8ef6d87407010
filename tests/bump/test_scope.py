"""A bump leaves the modules that are unrelated to the project's Kubernetes, and those that kfork.toml excludes."""

import pytest

from kfork import bump
from kfork.core.errors import KforkError
from kfork.core.go import mod as gomod
from support.command import kfork
from support.kubernetes_modules import FORK, FORK_ROOT_NEW, NEW, OLD, PATCH, RUNTIME, go_mod, staging

CLIENT, ROOT, TOOL = "k8s.io/client-go", "k8s.io/kubernetes", "example.com/tool"
TOOLS = "tools/go.mod"


def tools(requires, rest="", folder="tools"):
    imports = "".join(f'import _ "{name}"\n' for name in requires)
    return {
        f"{folder}/go.mod": go_mod("example.com/tools", requires, rest),
        f"{folder}/a.go": f"package tools\n\n{imports}",
    }


def apply(repo, **options):
    return bump.apply(repo.path, **{"kubernetes": "v1.32.3", "to": "new", "build": False} | options)


def version(repo, path):
    return gomod.parse(repo.show("new", path).encode()).requires[CLIENT]


def found(result):
    return [(each.rule, each.severity, each.path) for each in result.findings]


@pytest.fixture
def with_old_tool(world):
    """A project on v1.32.0, whose tools have all of v1.31.0 through a dependency."""
    code = f'package tool\n\nimport _ "{ROOT}/pkg/server"\n'
    world.publish(TOOL, "v1.0.0", {"go.mod": go_mod(TOOL, {ROOT: "v1.31.0"}), "a.go": code})
    pins = "".join(f"replace {name} => {name} {OLD}\n" for name in staging(OLD))
    return world.project(tools({TOOL: "v1.0.0"}, pins), requires={CLIENT: NEW})


def test_a_module_with_another_release_through_a_dependency_stays_and_is_named(with_old_tool):
    repo = with_old_tool
    planned, result = apply(repo, dry_run=True), apply(repo, build=True)
    assert repo.git("diff", "--name-only", "main", "new").split() == ["go.mod", "go.sum"]
    assert found(result) == found(planned) == [("module-left", "note", TOOLS)]
    assert (result.run.built, result.needs_a_person) == (True, False)
    assert f"{TOOLS}: It stays on v1.31.0" in kfork(repo.path, "bump", "--kubernetes=v1.32.3", "--to=new").out


def test_such_a_module_does_not_ask_for_the_fork(with_old_tool, world):
    (world.home / "kfork.toml").write_text('repository = [{ path = "app" }]\n')
    with pytest.raises(KforkError) as raised:
        bump.apply(world.home, kubernetes="v1.32.3", to="new", fork=f"{FORK}@{FORK_ROOT_NEW}")
    assert raised.value.code == "bump-fork-unused"


INDIRECT = {RUNTIME: "v0.19.0"}


@pytest.mark.parametrize(
    ("own", "files", "require"),
    [
        pytest.param(OLD, tools(INDIRECT), [], id="the same release"),
        pytest.param(NEW, tools({CLIENT: OLD}), [], id="a direct use"),
        pytest.param(NEW, tools(INDIRECT, f"tool {CLIENT}/queue\n"), [], id="a tool"),
        pytest.param(NEW, tools(INDIRECT) | {"go.work": "go 1.21\n\nuse .\nuse ./tools\n"}, [], id="a workspace"),
        pytest.param(NEW, tools(INDIRECT, "replace example.com/app => ../\n"), [], id="a folder"),
        pytest.param(NEW, tools(INDIRECT), [f"{RUNTIME}@v0.20.1"], id="a required module"),
    ],
)
def test_a_module_that_is_tied_to_the_project_moves(world, own, files, require):
    repo = world.project(files, requires={CLIENT: own})
    assert (found(apply(repo, require=require)), version(repo, TOOLS)) == ([], PATCH)


def test_the_project_is_the_module_that_uses_kubernetes_itself(world):
    files = tools(INDIRECT) | tools({CLIENT: NEW}, folder="src/app")
    repo = world.project(files | {"uses.go": "package app\n"})
    result = apply(repo)
    assert (result.old_release, version(repo, "src/app/go.mod"), version(repo, TOOLS)) == ("v1.32.0", PATCH, OLD)


@pytest.mark.parametrize("glob", ["tools", "*/go.mod"])
def test_an_excluded_module_stays_even_if_it_takes_a_moved_one(world, glob):
    repo = world.project(tools({CLIENT: OLD, "example.com/app": "v0.0.0"}, "replace example.com/app => ../\n"))
    repo.configure(f"bump.exclude = ['{glob}']")
    assert found(apply(repo, build=True)) == [("module-left", "note", TOOLS)]
    assert repo.git("diff", "--name-only", "main", "new").split() == ["go.mod", "go.sum"]


def test_a_module_can_be_excluded_at_the_step_that_it_fails(world):
    repo = world.project(tools({CLIENT: OLD}, f"exclude {CLIENT} {PATCH}\n"))
    assert apply(repo).status == "step-failed"
    repo.configure("bump.exclude = ['tools']")
    result = bump.resume(repo.path)
    assert (result.status, found(result)) == ("finished", [("module-left", "note", TOOLS)])
    assert (version(repo, "go.mod"), version(repo, TOOLS)) == (PATCH, OLD)


def test_a_glob_that_excludes_nothing_is_refused(world):
    repo = world.project(tools({CLIENT: OLD}))
    repo.configure("bump.exclude = ['tool']")
    with pytest.raises(KforkError) as raised:
        apply(repo)
    assert raised.value.code == "bump-exclude-unmatched"
