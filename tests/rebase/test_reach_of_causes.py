"""A cause accounts for what its maker did, and not for the rest of the file."""

import pytest

from kfork import rebase
from support.repos import Repo, numbered

CARRY = "UPSTREAM: <carry>: "


def step(repo, command):
    repo.configure(f"[[rebase.regenerate]]\nname = 'stamp'\nrun = '''{command}'''\n")


def backport_with_own_line(repo, path):
    """Have upstream take a backport's change to b.txt, but not its line in another file."""
    with repo.upstream():
        repo.edit("fix (#12)", "b.txt", {5: "fixed"})
    text = repo.show("fork", path) + "the backport's own\n"
    repo.commit("UPSTREAM: 12: fix", {"b.txt": repo.show("upstream", "b.txt"), path: text})


@pytest.mark.parametrize("changed", ["debugPort: 6061", "debugPort: localhost:7070/pprof"])
def test_a_new_value_in_a_deleted_line_is_no_deletion(repo, changed):
    text = "http: 8080\n{}metrics: 9090\n"
    repo.share({"ports": text.format("debugPort: 6060\n")})
    with repo.upstream():
        repo.commit("move the port", {"ports": text.format(f"{changed}\n")})
        repo.edit("fix (#12)", "b.txt", {5: "fixed"})
    repo.commit("UPSTREAM: 12: fix", {"ports": text.format(""), "b.txt": repo.show("upstream", "b.txt")})
    assert repo.apply().proof.unexplained == ["ports"]


def test_a_step_may_not_remove_a_patched_file_that_upstream_renamed(repo):
    repo.edit(f"{CARRY}patch", "a.txt", {5: "the fork's line"})
    with repo.upstream():
        repo.commit("rename", {"a.txt": None, "a.text": numbered("a.txt")})
    step(repo, "rm a.text c.txt")
    assert repo.apply().proof.unexplained == ["a.text"]


@pytest.mark.parametrize("directive", ["replace a.b/c => a.b/c v1.3.0", "exclude a.b/c v1.1.0", "godebug tlsrsakex=1"])
@pytest.mark.parametrize(("command", "status"), [("$d", "unproven"), ("$s/[01]$/2/", "finished")])
def test_a_step_may_change_the_forks_directive_but_not_take_it_back(repo, directive, command, status):
    repo.share({"go.mod": "module m\n"})
    repo.commit(f"{CARRY}pin", {"go.mod": f"module m\n\n{directive}\n"})
    with repo.upstream():
        repo.edit("change", "b.txt", {5: "upstream's line"})
    step(repo, f"sed -i '{command}' go.mod")
    assert repo.apply().status == status


def test_a_file_that_a_step_edited_at_the_last_rebase_is_still_checked(repo):
    repo.edit("UPSTREAM: <drop>: stamp", "a.txt", {1: "old stamp"})
    backport_with_own_line(repo, "a.txt")
    step(repo, "sed -i '1s/.*/new stamp/' a.txt")
    [difference] = repo.apply().proof.differences
    assert (difference.path, difference.lines) == ("a.txt", ("-the backport's own",))


@pytest.mark.parametrize("has_backport", [True, False])
def test_a_deleted_file_that_a_person_keeps_is_still_checked(repo, has_backport):
    repo.edit(f"{CARRY}patch", "a.txt", {5: "the fork's line"})
    if has_backport:
        backport_with_own_line(repo, "a.txt")
    repo.edit(f"{CARRY}more", "a.txt", {15: "another"})
    with repo.upstream("v1.2.0"):
        repo.commit("remove", {"a.txt": None})
    Repo(repo.apply("v1.2.0").worktree).git("add", "a.txt")
    wanted = [("-the backport's own",)] * has_backport
    assert [found.lines for found in rebase.resume(repo.path).proof.differences] == wanted
    if has_backport:
        rebase.abort(repo.path)
    assert [found.lines for found in repo.apply("v1.2.0", "again").proof.differences] == wanted


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_swapped_import_is_not_removed_because_upstream_gave_the_old_one_an_alias(repo, monkeypatch, is_guarded):
    text = 'package p\n\nimport (\n\t"fmt"\n\t{}\n)\n\nfunc F() {{\n\tfmt.Print()\n\t{}.Read(b)\n}}\n'
    sides = (('"math/rand"', "rand"), ('mr "math/rand"', "mr"), ('"crypto/rand"', "rand"))
    repo.diverge(*({"a.go": text.format(*side), "b": side[1] * (at == 2)} for at, side in enumerate(sides)))
    if not is_guarded:
        monkeypatch.setattr("kfork.core.go.import_merge._undoes_swap", lambda *_: False)
    assert repo.apply().status == ("conflict" if is_guarded else "unproven")


def services(agent, server):
    entries = (("agent", agent), ("server", server))
    return "".join(f"{name}:\n  image: {name}\n{line}  replicas: 1\n" for name, line in entries)


PRIVILEGED, ON, OFF = "  privileged: true\n", "  enabled: true\n", "  enabled: false\n"
LOCKED = "func A() {{\n\tmu.Lock()\n\ta()\n\t{}\n\t{}\n\tdone()\n}}\n"
# The base, upstream's version and the fork's.
NEAR_MISSES = {
    "moved past a reworded line": [
        LOCKED.format(*pair)
        for pair in (
            ("mu.Unlock()", "save(state)"),
            ("mu.Unlock()", "save(ctx, state)"),
            ("save(state)", "mu.Unlock()"),
        )
    ],
    "deleted line that is replaced": ["FROM a\nUSER root\nCMD b\n", "FROM a\nUSER 0\nCMD b\n", "FROM a\nCMD b\n"],
    "moved into a block": [
        f"func A() {{\n\tif ok(u) {{\n\t\taudit(u)\n{lines}\tdone()\n}}\n"
        for lines in ("\t}\n\tpurge(store)\n", "\t}\n\tpurge(ctx, store)\n", "\t\tpurge(store)\n\t}\n")
    ],
    "deleted directive": ["a\n#define ALLOW_ROOT 1\nb\n", "a\n#define ALLOW_ROOT true\nb\n", "a\nb\n"],
    "deleted marker": ["a\n//go:build linux\nb\n", "a\n//go:build unix\nb\n", "a\nb\n"],
    "deleted pattern": ["a\n*.pb.go\nb\n", "a\n**/*.pb.go\nb\n", "a\nb\n"],
    "deleted store": ["a\n*allow_root = 1;\nb\n", "a\n*allow_root = true;\nb\n", "a\nb\n"],
    "deleted in another block": [services(PRIVILEGED, PRIVILEGED), services(PRIVILEGED, ""), services("", PRIVILEGED)],
}


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_upstream_has_not_made_a_change_by_making_one_like_it(repo, case):
    base, upstream, fork = ({"f": text} for text in NEAR_MISSES[case])
    repo.share(base)
    with repo.upstream():
        repo.commit("change", upstream)
        repo.edit("fix (#12)", "b.txt", {5: "fixed"})
    repo.commit("UPSTREAM: 12: fix", fork | {"b.txt": repo.show("upstream", "b.txt")})
    assert repo.apply().proof.unexplained == ["f"]
    assert [patch.fate for patch in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..v1.1.0").patches] == ["lost"]


@pytest.mark.parametrize(
    ("base", "fork"),
    [
        ("audit\nquota\nsecurity\n", "security\naudit\nquota\n"),
        (services(ON, OFF), services(OFF, ON)),
        (services(PRIVILEGED, PRIVILEGED), services("", PRIVILEGED)),
    ],
    ids=["move", "swap", "repeated line"],
)
@pytest.mark.parametrize("stamp", ["", "; sed -i 2s/$/:v2/ f"])
def test_a_step_may_not_take_back_a_change_to_lines_that_the_file_still_has(repo, base, fork, stamp):
    repo.diverge({"f": base}, {"other": "new\n"}, {"f": fork})
    step(repo, f"git checkout v1.0.0 -- f{stamp}")
    assert repo.apply().proof.unexplained == ["f"]


@pytest.mark.parametrize("directive", ["replace a.b/c => a.b/c v1.3.5", "go 1.21.5", "toolchain go1.22.5"])
@pytest.mark.parametrize(("digit", "status"), [(2, "unproven"), (9, "finished")])
def test_a_step_may_raise_the_forks_version_but_not_lower_it(repo, directive, digit, status):
    repo.diverge({"go.mod": "module m\n"}, {"other": "new\n"}, {"go.mod": f"module m\n\n{directive}\n"})
    step(repo, f"sed -i '$s/5$/{digit}/' go.mod")
    assert repo.apply().status == status


def test_a_header_that_the_fork_folds_into_another_is_not_just_deleted(repo):
    limits = "".join(f"#define LIMIT_OF_FIELD_{name} 4096\n" for name in "ABCDEF")
    base = {"limits.h": limits, "config.h": numbered("config")}
    folded = {"limits.h": None, "config.h": numbered("config") + limits}
    repo.diverge(base, {"limits.h": limits.replace("C 4096", "C 255")}, folded)
    assert repo.apply().status == "conflict"
