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
