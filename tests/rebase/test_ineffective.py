"""Changes whose lines git's merge keeps, although the other side's change takes away their effect."""

import pytest

from kfork import rebase


def differences(result):
    return [(found.path, found.kind, *found.lines) for found in result.proof.differences]


def between(first, last, template):
    """Return a file whose fixed lines keep additions at its two ends from conflicting."""
    head, item, tail = template
    return head + first + "".join(item.format(n) for n in range(6)) + last + tail


YAML = ("auth:\n", "  key{}: value\n", "")
JSON = ("{\n", '  "key{}": 1,\n', '  "end": 1\n}\n')
ENV = ("env:\n", "- name: VAR{}\n  value: x\n", "")
ARGS = ("args:\n", "- --flag{}=x\n", "")
VARIABLES = ("", "VAR{}=x\n", "")
TOML = ("[server]\n", "key{} = 1\n", "")
REPEATS = [
    ("c.yaml", YAML, "  anonymous: false\n", "  anonymous: true\n"),
    ("c.yml", YAML, "  limits:\n    cpu: 1\n", "  limits:\n    memory: 1\n"),
    ("c.json", JSON, '  "anonymous": false,\n', '  "anonymous": true,\n'),
    ("pod.yaml", ENV, "- name: MODE\n  value: strict\n", "- name: MODE\n  value: lax\n"),
    ("pod.yaml", ARGS, "- --anonymous-auth=false\n", "- --anonymous-auth=true\n"),
    ("Makefile", VARIABLES, "REGISTRY ?= fork.example\n", "REGISTRY := upstream.example\n"),
    ("env.sh", VARIABLES, "export MODE=strict\n", 'MODE="very lax"\n'),
    ("c.toml", TOML, "port = 1\n", "port = 2\n"),
    ("pod.yaml", ARGS, "- --feature-gates=One=true\n", "- --feature-gates=One=false\n"),
    ("pod.yaml", ARGS, "- --feature-gates=One=true,Two=true\n", "- --feature-gates=Three=true,Two=false\n"),
    ("pod.yaml", ARGS, "- --selector=app=fork\n", "- --selector=tier=web\n"),
    ("pod.yaml", ARGS, "- --selector=managed\n", "- --selector=tier=web\n"),
    ("pod.yaml", ARGS, "- --token=Zm9yaw==\n", "- --token=dXBzdA==\n"),
    ("c.ini", TOML, "port: 1\n", "port: 2\n"),
    ("c.json", JSON, '  "anonymous":false,\n', '  "anonymous":true,\n'),
    ("pod.yaml", ENV, "- name: MODE # downstream\n  value: strict\n", "- name: MODE\n  value: lax\n"),
    ("pod.yaml", ARGS, "- --profiling=false\n", "- --profiling\n"),
    ("env.sh", VARIABLES, "export CGO_ENABLED=1 # for FIPS\n", "export CGO_ENABLED=0\n"),
    ("env.sh", VARIABLES, 'FLAGS="${FLAGS:-} -tags=fips"\n', "FLAGS=-trimpath\n"),
    ("Dockerfile", VARIABLES, "ENV CGO_ENABLED 1\n", "ENV GOOS=linux CGO_ENABLED=0\n"),
    ("Makefile", VARIABLES, "LDFLAGS=-X main.vendor=acme\n", "LDFLAGS=-s -w\n"),
    ("rules.mk", VARIABLES, "GOFLAGS += -tags=fips\n", "GOFLAGS := -trimpath\n"),
    ("Makefile", VARIABLES, "image:\n\tpodman build\n", "image:\n\tdocker build\n"),
]
HARMLESS = [
    ("c.yaml", YAML, "  one:\n    size: 1\n", "  two:\n    size: 2\n"),
    ("c.yaml", YAML, "  size: 1\n", "---\nauth:\n  size: 2\n"),
    ("c.yaml", ("items:\n", "- key{}: 1\n", ""), "- path: a\n  mode: 1\n", "- path: b\n  mode: 2\n"),
    ("Makefile", VARIABLES, ".PHONY: one\n", ".PHONY: two\n"),
    ("Makefile", VARIABLES, "FLAGS += -a\n", "FLAGS += -b\n"),
    ("env.sh", VARIABLES, "PATH=$PATH:/a\n", "PATH=/b:${PATH}\n"),
    ("env.sh", VARIABLES, "GOOS=linux go build\n", "GOOS=darwin go build\n"),
    ("env.sh", VARIABLES, "MODE=strict\n", "MODE=strict\n"),
    ("c.toml", TOML, "port = 1\n", "[client]\nport = 2\n"),
    ("Makefile", VARIABLES, "FLAGS := -a\n", "FLAGS += -b\n"),
    ("Makefile", VARIABLES, "all: one\n", "all: two\n"),
    ("Makefile", ("ifdef X\n", "A{} = 1\n", "endif\n"), "CC := gcc\n", "else\nCC := clang\n"),
    ("c.yaml", ("a:\n{{ if .x }}\n", YAML[1], "{{ end }}\n"), "  size: 1\n", "{{- else }}\n  size: 2\n"),
    ("Makefile", VARIABLES, "ifdef X\nCC := gcc\nendif\n", "ifdef Y\nCC := clang\nendif\n"),
    ("pod.yaml", ARGS, "- --feature-gates=One=true\n", "- --feature-gates=Two=true\n"),
    ("pod.yaml", ARGS, '- "--kubelet-arg=max-pods=9"\n', '- "--kubelet-arg=v=2"\n'),
    ("notes.md", YAML, "Note: one\n", "Note: two\n"),
]


def add_on_both_sides(repo, path, template, forks, upstreams):
    versions = (between(*ends, template) for ends in (("", ""), ("", upstreams), (forks, "")))
    repo.diverge(*({path: text} for text in versions))


@pytest.mark.parametrize(("path", "template", "forks", "upstreams"), REPEATS)
def test_a_setting_that_both_sides_add_stops_the_run(repo, path, template, forks, upstreams):
    add_on_both_sides(repo, path, template, forks, upstreams)
    lines = (f"+{text.splitlines()[0].strip()}" for text in (forks, upstreams))
    assert differences(repo.apply()) == [(path, "ineffective", *lines)]


@pytest.mark.parametrize(("path", "template", "forks", "upstreams"), HARMLESS)
def test_alike_additions_that_both_take_effect_pass(repo, path, template, forks, upstreams):
    add_on_both_sides(repo, path, template, forks, upstreams)
    assert repo.apply().status == "finished"


def test_the_first_key_of_a_lists_entry_counts_as_its_other_keys_do(repo):
    keys = "".join(f"  key{n}: 1\n" for n in range(6))
    versions = (f"- image: a\n{keys}", f"- image: a\n{keys}  command: two\n", f"- command: one\n  image: a\n{keys}")
    repo.diverge(*({"pod.yaml": text} for text in versions))
    assert differences(repo.apply()) == [("pod.yaml", "ineffective", "+- command: one", "+command: two")]


def test_removing_one_of_the_two_settings_mends_the_result(repo):
    add_on_both_sides(repo, *REPEATS[0])
    worktree = type(repo)(repo.apply().worktree)
    worktree.commit("keep the fork's", {"c.yaml": between(REPEATS[0][2], "", YAML)})
    assert rebase.resume(repo.path).status == "finished"


def test_the_audit_finds_a_setting_that_the_other_side_overrides(repo):
    add_on_both_sides(repo, *REPEATS[0])
    with repo.on("new", "fork"):
        repo.git("rebase", "v1.1.0")
    findings = rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").findings
    assert "hunk-lost" in [finding.rule for finding in findings]


def program(*, check="", opening="", closing=""):
    calls = [f"\tstep{n}()\n" for n in range(8)]
    body = (*calls[:2], opening, *calls[2:4], check, *calls[4:6], closing, *calls[6:])
    return {"a.go": "package a\n\nfunc A() {\n" + "".join(body) + "}\n"}


CHECK, FENCES = "\tauthorize(user)\n", {"opening": "\t/* disabled\n", "closing": "\t*/\n"}


@pytest.mark.parametrize("order", [1, -1])
def test_a_line_that_lands_in_the_other_sides_comment_stops_the_run(repo, order):
    repo.diverge(program(), *(program(**FENCES), program(check=CHECK))[::order])
    assert differences(repo.apply()) == [("a.go", "ineffective", "+authorize(user)")]


@pytest.mark.parametrize(("tag", "status"), [("<carry>", "unproven"), ("<drop>", "finished")])
def test_a_patch_that_upstream_took_and_commented_out_is_lost_unless_it_is_unwanted(repo, tag, status):
    repo.share(program())
    with repo.upstream():
        repo.commit("check (#5)", program(check=CHECK))
        repo.commit("disable", program(check=CHECK, **FENCES))
    repo.commit(f"UPSTREAM: {tag}: check", program(check=CHECK))
    assert repo.apply().status == status


def test_the_fork_may_comment_out_what_it_backported(repo):
    repo.diverge(program(), program(check=CHECK), program(check=CHECK), subject="UPSTREAM: 5: check")
    repo.commit("UPSTREAM: <carry>: disable", program(check=CHECK, **FENCES))
    assert repo.apply().status == "finished"


def test_the_signs_of_a_comment_in_a_string_hide_nothing(repo):
    repo.diverge(program(), program(opening='\tserve("/api/*")\n', closing='\tfind("*/x")\n'), program(check=CHECK))
    assert repo.apply().status == "finished"


@pytest.mark.parametrize(("setting", "unexplained"), [("tlsrsakex=1", ["go.mod"]), ("panicnil=1", [])])
def test_both_sides_may_not_set_one_godebug_setting(repo, setting, unexplained):
    module = "module m\n\n{}go 1.23\n\nrequire example.com/a v1.0.0\n\nrequire example.com/b v1.0.0\n{}"
    lines = (("", ""), ("", f"\ngodebug {setting}\n"), ("godebug tlsrsakex=0\n\n", ""))
    repo.diverge(*({"go.mod": module.format(*both)} for both in lines))
    assert repo.apply().proof.unexplained == unexplained
