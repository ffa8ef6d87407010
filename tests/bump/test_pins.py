"""A bump moves every pin of Kubernetes, and refuses what it can't do before it changes anything."""

import shutil

import pytest

from kfork import bump
from kfork.core.config import parse_settings
from kfork.core.errors import KforkError
from kfork.core.go import mod as gomod
from support.kubernetes_modules import (
    FORK,
    FORK_NEW,
    FORK_OLD,
    FORK_ROOT_NEW,
    NEW,
    OLD,
    PATCH,
    RUNTIME,
    go_mod,
    staging,
)

CLIENT, ROOT = "k8s.io/client-go", "k8s.io/kubernetes"
SELF_PINS = "".join(f"replace {name} => {name} {OLD}\n" for name in staging(OLD))
FORK_PINS = f"replace {ROOT} => {FORK} {FORK_OLD}\n" + "".join(
    f"replace {name} => {FORK}/staging/src/{name} {FORK_OLD}\n" for name in staging(OLD)
)
MISTYPED = f"replace k8s.io/externaljwt => {FORK}/staging/src/k8s.io/externaljwtd {FORK_OLD}\n"


def apply(repo, kubernetes="v1.32.3", to="new", **options):
    return bump.apply(repo.path, kubernetes=kubernetes, to=to, **{"build": False} | options)


def module(repo, path="go.mod", ref="new"):
    return gomod.parse(repo.show(ref, path).encode())


def replaced(repo, path="go.mod"):
    return {line.words[0]: " ".join(line.words[2:]) for line in module(repo, path).of("replace")}


def test_every_module_and_the_workspace_move_and_the_result_builds(world, monkeypatch):
    monkeypatch.delenv("GOWORK")
    local = "replace example.com/app => ../\n"
    files = {
        "cli/go.mod": go_mod("example.com/app/cli", {"example.com/app": "v0.0.0"}, local),
        "cli/a.go": 'package cli\n\nimport _ "example.com/app"\n',
        "tools/go.mod": go_mod("example.com/tools"),
        "go.work": "go 1.20\n\nuse (\n\t.\n\t./cli\n)\n",
    }
    repo = world.project(files)
    result = apply(repo, build=True)
    assert (result.status, result.run.built, result.needs_a_person) == ("finished", True, False)
    assert {(pin.path, pin.name, pin.new) for pin in result.pins} >= {
        *((path, CLIENT, PATCH) for path in ("go.mod", "cli/go.mod")),
        *((path, "go", "1.21") for path in ("go.mod", "cli/go.mod", "go.work")),
    }
    assert repo.subjects("main..new") == ["Kubernetes v1.32.3: pin Go modules"]
    assert "tools/go.mod" not in repo.git("diff", "--name-only", "main", "new")
    assert not any(module(repo).of("toolchain"))


def test_a_minor_release_means_its_newest_patch_release(world):
    assert apply(world.project(), "1.32").release == "v1.32.3"


@pytest.mark.parametrize("rest", [SELF_PINS, f"replace (\n{SELF_PINS.replace('replace ', '')})\n"])
def test_the_family_of_replacements_gains_and_loses_members(world, rest):
    repo = world.project(requires={ROOT: "v1.31.0"}, rest=rest)
    apply(repo)
    assert list(replaced(repo).items()) == [(name, f"{name} {PATCH}") for name in staging(PATCH)]
    assert len({line.block for line in module(repo).of("replace")}) == 1
    assert module(repo).requires[ROOT] == "v1.32.3"


@pytest.mark.parametrize(
    ("requires", "rest"),
    [
        ({ROOT: "v1.31.0"}, FORK_PINS),
        ({ROOT: "v1.31.0"}, FORK_PINS + MISTYPED),
        ({ROOT: "v1.31.0"}, SELF_PINS),
        (None, ""),
    ],
)
def test_a_fork_replaces_the_whole_family(world, requires, rest):
    sdk = {"sdk/go.mod": go_mod("example.com/sdk", {CLIENT: OLD}), "sdk/a.go": f'package sdk\n\nimport _ "{CLIENT}"\n'}
    repo = world.project(sdk, requires=requires, rest=rest)
    assert apply(repo, fork=f"{FORK}@{FORK_ROOT_NEW}").status == "finished"
    expected = {name: f"{FORK}/staging/src/{name} {FORK_NEW}" for name in staging(PATCH)}
    assert replaced(repo) == expected | {ROOT: f"{FORK} {FORK_ROOT_NEW}"}
    assert (replaced(repo, "sdk/go.mod"), module(repo, "sdk/go.mod").requires) == ({}, {CLIENT: PATCH})


@pytest.mark.parametrize(("release", "version"), [("v1.32.0", "v0.20.0"), ("v1.32.3", "v0.20.1")])
def test_controller_runtime_follows(world, release, version):
    repo = world.project(requires={CLIENT: OLD, RUNTIME: "v0.19.0"})
    apply(repo, release)
    assert module(repo).requires == {CLIENT: f"v0{release[2:]}", RUNTIME: version}


def test_a_module_that_needs_a_later_release_stops_the_pins(world):
    repo = world.project(requires={CLIENT: OLD, RUNTIME: "v0.19.0"})
    result = apply(repo, "v1.32.0", require=[f"{RUNTIME}@v0.20.1"])
    assert result.status == "step-failed"
    assert f"{CLIENT} {PATCH} rather than {NEW}" in result.run.failure


def test_a_module_that_cannot_be_downloaded_is_not_dropped(world):
    world.publish("example.com/lib", "v1.0.0", {"a.go": "package lib\n"})
    repo = world.project(requires={CLIENT: OLD, "example.com/lib": "v1.0.0"})
    for folder in (world.folder / "example.com/lib", world.home / "modules"):
        shutil.rmtree(folder)
    result = apply(repo)
    assert (result.status, " for go.mod:" in result.run.failure) == ("step-failed", True)


def test_the_fork_of_one_module_is_an_error_until_it_is_moved_too(world):
    for version in ("v1.0.0", "v1.1.0"):
        world.publish("example.com/own", version, {"go.mod": go_mod(CLIENT), "a.go": "package clientgo\n"})
    repo = world.project(rest=f"replace {CLIENT} => example.com/own v1.0.0\n")
    result = apply(repo, to="first")
    assert ([each.rule for each in result.findings], result.needs_a_person) == (["pin-not-moved"], True)
    assert not apply(repo, require=["example.com/own@v1.1.0"]).needs_a_person
    assert replaced(repo) == {CLIENT: "example.com/own v1.1.0"}


PINS = """
[lifecycle]
target = "1.31"

[bump]
pin = [
  { path = "Makefile", pattern = '^GEN := (.+)', module = "k8s.io/client-go" },
  { path = "Makefile", pattern = '^RUNTIME := (.+)', module = "sigs.k8s.io/controller-runtime" },
  { path = "Makefile", pattern = '^LINT := (.+)' },
  { path = "ci/*", pattern = 'golang:([0-9.]+)', to = "{go_minor}" },
  { path = "ci/*", pattern = 'node:(\\S+)', to = "{kubernetes}" },
]
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_declared_pins_move_and_other_old_versions_are_listed(world, line_end):
    makefile = "GEN := v0.31.0\nRUNTIME := v0.19.0\nLINT := v1.31.0\n"
    makefile += "ENVTEST := 1.31\nOTHER := 11.31 0.31 1.310\nGO := 1.20.4\n"
    files = {
        "Makefile": makefile.replace("\n", line_end),
        "ci/a.yml": "golang:1.20 node:v1.31.4",
        "CHANGELOG.md": "1.31",
    }
    repo = world.project(files | {"kfork.toml": PINS})
    result = apply(repo)
    moved = makefile.replace("v0.31.0", PATCH).replace("v0.19.0", "v0.20.1").replace("\n", line_end)
    assert repo.raw("show", "new:Makefile").decode() == moved
    assert repo.show("new", "ci/a.yml") == "golang:1.21 node:v1.32.3"
    assert 'target = "1.32"' in repo.show("new", "kfork.toml")
    found = [(each.rule, each.path, each.line) for each in result.findings]
    assert found == [("pin-to-review", "Makefile", 3), ("old-version", "Makefile", 4), ("old-version", "Makefile", 6)]


def test_a_later_patch_release_moves_just_the_pins(world):
    repo = world.project(
        {"Makefile": "GEN := v0.31.0\nRUNTIME := v0.19.0\nLINT := v1\n", "ci/a": "golang:1.20 node:v1.31.0"}
    )
    repo.configure(PINS)
    apply(repo, "v1.32.0", to="first")
    repo.git("switch", "first")
    result = apply(repo)
    assert repo.git("diff", "--name-only", "first", "new").split() == ["Makefile", "ci/a", "go.mod", "go.sum"]
    assert (result.findings, result.news) == ((), {})


def test_a_dry_run_shows_the_pins_of_a_real_run_and_changes_nothing(world):
    repo = world.project(
        {"Makefile": "GEN := v0.31.0\nRUNTIME := v0.19.0\nLINT := v1\n", "ci/a": "golang:1.20 node:v1.31.0"}
    )
    repo.configure(PINS)
    before = repo.observable()
    planned = apply(repo, to=None, dry_run=True)
    assert (planned.status, planned.run.to, repo.observable()) == ("planned", None, before)
    real = apply(repo)
    assert (planned.pins, planned.findings) == (real.pins, real.findings)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"kubernetes": "v1.32.9"}, "bump-version-unavailable"),
        ({"kubernetes": "1.40"}, "bump-version-unavailable"),
        ({"kubernetes": "latest"}, "invalid-version"),
        ({"to": "main"}, "branch-exists"),
        ({"to": "main", "dry_run": True}, "branch-exists"),
        ({"to": None}, "bump-branch-missing"),
        ({"fork": FORK}, "bump-not-module-at-version"),
        ({"fork": f"{FORK}@v9.9.9"}, "bump-version-unavailable"),
        ({"fork": f"{FORK}@{FORK_OLD}"}, "bump-fork-of-other-release"),
        ({"fork": f"{RUNTIME}@v0.20.0"}, "bump-fork-not-kubernetes"),
        ({"require": ["example.com/other@v1.0.0"]}, "bump-module-not-used"),
        ({"require": [f"{CLIENT}@{NEW}"]}, "bump-require-kubernetes"),
    ],
)
def test_bad_input_changes_nothing(world, options, code):
    assert refusal(world.project(), **options) == code


def refusal(repo, **options):
    before = repo.observable()
    with pytest.raises(KforkError) as raised:
        apply(repo, **options)
    assert (repo.observable(), bump.status(repo.path)) == (before, None)
    return raised.value.code


def test_what_the_repository_rules_out_changes_nothing(world, monkeypatch):
    assert refusal(world.project(name="a", requires={ROOT: "v1.31.0"}, rest=FORK_PINS)) == "bump-fork-not-given"
    assert refusal(world.project(name="b", requires={CLIENT: PATCH}), kubernetes="v1.32.0") == "bump-downgrade"
    assert refusal(world.project({"go.mod": go_mod("m"), "uses.go": "package m\n"}, "c")) == "bump-no-kubernetes"
    assert refusal(world.project({"kfork.toml": PINS}, "d")) == "bump-pin-unmatched"
    repo = world.project(name="e")
    (world.home / "bin").mkdir()
    (world.home / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(world.home / "bin"))
    assert refusal(repo) == "bump-no-go"


@pytest.mark.parametrize(
    "keys",
    ["pattern = 'a'", "pattern = '('", "pattern = '(a)', to = '{nope}'", "pattern = '(a)', to = 'x', module = 'y'"],
)
def test_a_malformed_pin_is_refused(keys):
    with pytest.raises(KforkError, match=r"`pattern`|`to`"):
        parse_settings(f"bump.pin = [{{ path = 'a', {keys} }}]".encode(), "kfork.toml")


def test_a_replacement_of_one_version_keeps_its_comments(world):
    repo = world.project(rest=f"// held\nreplace {CLIENT} {OLD} => {CLIENT} {OLD} // see why\n")
    apply(repo)
    assert f"// held\nreplace {CLIENT} => {CLIENT} {PATCH} // see why\n" in repo.show("new", "go.mod")


def test_a_new_staging_module_is_required_where_nothing_is_replaced(world):
    repo = world.project(requires={ROOT: "v1.31.0", **dict.fromkeys(staging(OLD), OLD)})
    repo.commit("use less", {"uses.go": f'package app\n\nimport _ "{ROOT}/pkg/server"\n'})
    assert apply(repo, build=True).run.built
    assert module(repo).requires["k8s.io/externaljwt"] == PATCH


def test_a_follower_that_a_fork_replaces_is_named(world):
    world.publish("example.com/own", "v1.0.0", {"go.mod": go_mod(RUNTIME), "a.go": "package runtime\n"})
    repo = world.project(
        requires={CLIENT: OLD, RUNTIME: "v0.19.0"}, rest=f"replace {RUNTIME} => example.com/own v1.0.0\n"
    )
    assert [(each.rule, each.severity) for each in apply(repo).findings] == [("pin-not-moved", "warning")]


def test_no_declared_pin_is_lowered(world):
    files = {
        "Makefile": "GEN := v0.33.0\nRUNTIME := v0.21.0\nLINT := v1\n",
        "ci/a": "golang:1.20 golang:1.25 node:v1.31.0",
    }
    repo = world.project(files | {"go.mod": go_mod("example.com/app", {CLIENT: OLD}, go="1.22")})
    repo.configure(PINS)
    apply(repo)
    assert repo.show("new", "Makefile") == files["Makefile"]
    assert repo.show("new", "ci/a") == "golang:1.22 golang:1.25 node:v1.32.3"


def test_a_version_in_a_longer_text_is_not_lowered(world):
    repo = world.project({"images": "golang:1.25-alpine\ngolang:1.20-alpine\n"})
    repo.configure("bump.pin = [{ path = 'images', pattern = ':(.+)', to = '{go_minor}-alpine' }]")
    apply(repo)
    assert repo.show("new", "images") == "golang:1.25-alpine\ngolang:1.21-alpine\n"


@pytest.mark.parametrize(
    ("written", "to", "expected"),
    [
        ("registry.k8s.io/pause:v1.33.0", "registry.k8s.io/pause:{kubernetes}", None),
        ("v1.31.0-go1.25", "{kubernetes}-go{go_minor}", None),
        ("k8s-1-33", "k8s-1-{minor}", None),
        ("amd64/golang:1.20", "golang:{go_minor}", "golang:1.21"),
    ],
)
def test_each_version_in_a_longer_text_is_compared(world, written, to, expected):
    repo = world.project({"image": written})
    repo.configure(f"bump.pin = [{{ path = 'image', pattern = '(.+)', to = '{to}' }}]")
    unmoved = [each.path for each in apply(repo).findings if each.rule == "pin-not-moved"]
    assert (repo.show("new", "image"), unmoved) == ((expected, []) if expected else (written, ["image"]))


def test_a_required_module_that_a_fork_replaces_is_named(world):
    for name, version in (("t", "v1.0.0"), ("t", "v1.1.0"), ("fork", "v1.0.0")):
        files = {"go.mod": go_mod("example.com/t", {}), "a.go": "package t\n"}
        world.publish(f"example.com/{name}", version, files)
    rest = "replace example.com/t => example.com/fork v1.0.0\n"
    repo = world.project(requires={CLIENT: OLD, "example.com/t": "v1.0.0"}, rest=rest)
    findings = apply(repo, require=["example.com/t@v1.1.0"]).findings
    assert [(each.rule, each.path) for each in findings] == [("pin-not-moved", "go.mod")]


def test_test_data_that_takes_a_moved_module_from_its_folder_is_named(world):
    text = go_mod("example.com/data", {"example.com/app": "v0.0.0"}) + "replace example.com/app => ../..\n"
    repo = world.project({"testdata/m/go.mod": text})
    assert [(each.rule, each.path) for each in apply(repo).findings] == [("pin-not-moved", "testdata/m/go.mod")]


def test_test_data_moves_only_with_a_workspace(world):
    files = {f"testdata/{name}/go.mod": go_mod(f"example.com/{name}", {CLIENT: OLD}) for name in ("used", "other")}
    files |= {f"testdata/{name}/a.go": f'package a\n\nimport _ "{CLIENT}"\n' for name in ("used", "other")}
    repo = world.project(files | {"go.work": "go 1.20\n\nuse .\nuse ./testdata/used\n"})
    assert [(each.rule, each.path) for each in apply(repo).findings] == [("pin-not-moved", "testdata/other/go.mod")]
    assert module(repo, "testdata/used/go.mod").requires[CLIENT] == PATCH


def test_a_required_version_that_go_overrules_stops_the_pins(world):
    for version in ("v1.1.0", "v1.2.0"):
        world.publish("example.com/t", version, {"a.go": "package t\n"})
    user = {"go.mod": go_mod("example.com/u", {"example.com/t": "v1.2.0"}), "a.go": "package u\n"}
    world.publish("example.com/u", "v1.0.0", user)
    repo = world.project(requires={CLIENT: OLD, "example.com/t": "v1.2.0", "example.com/u": "v1.0.0"})
    assert "v1.2.0 rather than v1.1.0" in apply(repo, require=["example.com/t@v1.1.0"]).run.failure


def test_skipped_pins_leave_an_error(world):
    repo = world.project(rest=f"exclude {CLIENT} {PATCH}\n")
    result = apply(repo)
    while result.status == "step-failed":
        result = bump.skip(repo.path)
    assert ({each.rule for each in result.findings}, result.needs_a_person) == ({"step-skipped", "pin-not-moved"}, True)


@pytest.mark.parametrize(("name", "version"), [("k8s.io/kms", OLD), (ROOT, "v1.31.0")])
def test_a_module_that_go_refuses_is_named_with_the_file_that_wants_it(world, name, version):
    package = f"{name}/pkg/server" if name == ROOT else name
    files = {
        "sub/go.mod": go_mod("example.com/sub", {name: version}, SELF_PINS),
        "sub/a.go": f'package sub\n\nimport _ "{package}"\n',
    }
    repo = world.project(files)
    shutil.rmtree(world.folder / name)
    with pytest.raises(KforkError) as raised:
        apply(repo)
    error = raised.value
    assert (error.code, error.fields["paths"]) == ("bump-version-unavailable", ["sub/go.mod"])
    assert error.cause.startswith(f"for sub/go.mod: {name}@")


def test_the_commits_are_tagged_on_a_fork_that_tags_its_own(world):
    repo = world.project()
    repo.commit("UPSTREAM: <carry>: own", {"own.txt": "x"})
    apply(repo)
    assert repo.subjects("main..new") == ["UPSTREAM: <carry>: Kubernetes v1.32.3: pin Go modules"]
