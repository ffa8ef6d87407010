"""What regeneration loses is named, also where the lines of the file add up."""

import pytest

from kfork import rebase
from support.repos import resolve


def step(command, outputs=()):
    return f'[[rebase.regenerate]]\nname = "make"\nrun = "{command}"\noutputs = {list(outputs)}\n'


def schema(*nullable):
    return "".join(f"{name}:\n" + "  nullable: true\n" * (name in nullable) + "  type: string\n" for name in "abc")


def lost(result):
    assert result.status == "finished"
    return [(one.path, one.commit, one.signed_lines) for one in result.proof.overwritten]


def test_a_hand_edit_that_a_step_wipes_is_not_paid_for_by_an_equal_line(repo):
    repo.share({"crd.yaml": schema(), "source": schema()})
    by_hand = repo.commit("by hand", {"crd.yaml": schema("a")})
    repo.commit("in the source", {"source": schema("c")})
    repo.release()
    repo.configure(step("cp source crd.yaml", ["crd.yaml"]))
    assert lost(repo.apply()) == [("crd.yaml", by_hand, ("-  nullable: true",))]


def test_a_file_that_a_step_leaves_empty_is_named(repo):
    repo.share({"crd.yaml": "kind: CRD\n"})
    repo.commit("patch", {"x": "x"})
    repo.release()
    repo.configure(step("false | cat >crd.yaml", ["crd.yaml"]))
    assert lost(repo.apply()) == [("crd.yaml", repo.id("v1.1.0"), ("-kind: CRD",))]


@pytest.mark.parametrize(
    ("path", "old", "amended", "line"),
    [
        ("config/own.yaml", "a: 1\n", "a: 1\nsafe: true\n", "safe: true"),
        ("go.mod", "module m\n", "module m\nexclude a.com/a v1.0.0\n", "exclude a.com/a v1.0.0"),
        ("run.sh", "write\ncheck\nend\n", "check\nend\nwrite\n", "write"),
        ("deploy.yaml", "image: none\n", "image: old\nsafe: true\n", "safe: true"),
        (
            "go.mod",
            "module m\nrequire a.com/a v1.0.0\n",
            "module m\nrequire a.com/a v1.7.0\n",
            "require a.com/a v1.7.0",
        ),
    ],
)
def test_a_fix_that_was_amended_into_a_steps_commit_is_named(repo, path, old, amended, line):
    repo.share({"deploy.yaml": "image: none\n", path: old})
    dropped = repo.commit("UPSTREAM: <drop>: make", {path: amended})
    repo.release()
    repo.configure(step("echo image: new >deploy.yaml", ["config/**"]))
    assert lost(repo.apply()) == [(path, dropped, (f"-{line}",))]


def rules(*patching):
    def rule(name):
        return f"- apiGroups:\n  - core\n  resources:\n  - {name}\n  verbs:\n  - get\n" + "  - patch\n" * (
            name in patching
        )

    return "rules:\n" + "".join(map(rule, ("configmaps", "secrets")))


def test_the_entries_of_a_list_are_told_apart(repo):
    repo.share({"role.yaml": rules(), "source": rules()})
    by_hand = repo.commit("by hand", {"role.yaml": rules("configmaps")})
    repo.commit("in the source", {"source": rules("secrets")})
    repo.release()
    repo.configure(step("cp source role.yaml", ["role.yaml"]))
    assert lost(repo.apply()) == [("role.yaml", by_hand, ("-  - patch",))]


def test_a_patch_that_only_takes_back_a_steps_line_is_named_when_that_returns(repo):
    repo.share({"crd.yaml": schema(), "source": schema("a")})
    repo.commit("UPSTREAM: <drop>: make", {"crd.yaml": schema("a")})
    by_hand = repo.commit("by hand", {"crd.yaml": schema()})
    repo.release()
    repo.configure(step("cp source crd.yaml", ["crd.yaml"]))
    assert lost(repo.apply()) == [("crd.yaml", by_hand, ("+  nullable: true",))]


def test_a_step_is_not_blamed_for_a_resolution_or_for_what_upstream_removed(repo):
    repo.share({"a.txt": repo.edited("a.txt", {25: "image: up/old"})})
    repo.commit("UPSTREAM: <drop>: make", {"a.txt": repo.edited("a.txt", {25: "image: own/old"})})
    repo.edit("pull", "a.txt", {5: "docker build --pull"})
    with repo.upstream():
        repo.edit("podman", "a.txt", {5: "podman build", 25: None})
    repo.configure(step("echo stamp >>a.txt"))
    resolve(repo.apply(), "a.txt", repo.show("v1.1.0", "a.txt").replace("podman build", "podman build --pull"))
    assert lost(rebase.resume(repo.path)) == []


def test_a_move_that_a_step_takes_back_is_named(repo):
    repo.share(dict.fromkeys(("source", "plugins"), "one\ntwo\ntenant\n"))
    moved = repo.commit("tenants first", {"plugins": "tenant\none\ntwo\n"})
    repo.release()
    repo.configure(step("cp source plugins", ["plugins"]))
    assert lost(repo.apply()) == [("plugins", moved, ("-tenant",))]


@pytest.mark.parametrize(
    ("path", "old", "amended", "upstream", "lines"),
    [
        ("flags", "open\nv=1\n", "v=1\n", "open\nv=2\n", ("+open",)),
        ("run.sh", "start\nend\n", "start\ncheck\nend\n", "start\nlog\nend\n", ("-check",)),
        ("pods", "a:\n root\nb:\n root\n", "a:\nb:\n root\n", None, ("+ root",)),
        (
            "args",
            "run\n",
            "run\n--enable-plugins=Tenant\n",
            "run\n--disable-plugins=Quota\n",
            ("---enable-plugins=Tenant",),
        ),
        ("admin.yaml", "a: 1\n", None, "a: 2\n", ("+(the file)",)),
        ("go.mod", "module m\nexclude a.com/a v1.0.0\n", "module m\n", None, ("+exclude a.com/a v1.0.0",)),
    ],
)
def test_a_fix_in_a_steps_commit_is_named_although_upstream_changed_its_place(
    repo, path, old, amended, upstream, lines
):
    dropped = repo.diverge({path: old}, {path: upstream or old}, {path: amended}, subject="UPSTREAM: <drop>: make")
    repo.configure(step("true"))
    assert lost(repo.apply()) == [(path, dropped, lines)]


def test_a_fix_in_a_steps_commit_is_followed_through_the_forks_rename(repo):
    dropped = repo.edit("UPSTREAM: <drop>: make", "a.txt", {5: "a.txt line 5\ncheck"})
    repo.git("mv", "a.txt", "z.txt")
    repo.commit("rename")
    repo.release()
    repo.configure(step("true"))
    assert lost(repo.apply()) == [("z.txt", dropped, ("-check",))]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_the_commits_of_earlier_steps_are_judged_together_even_if_their_file_is_gone(repo, is_deleted):
    repo.edit("UPSTREAM: <drop>: make", "a.txt", {5: "a.txt line 5\ncheck()"})
    second = repo.edit("UPSTREAM: <drop>: make", "a.txt", {6: "check(true)"})
    with repo.upstream():
        repo.commit("upstream's", {"a.txt": None} if is_deleted else {"other": "x"})
    repo.configure(step("true"))
    assert lost(repo.apply()) == [("a.txt", second, ("-check(true)",))]
