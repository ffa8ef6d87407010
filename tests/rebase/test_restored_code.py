"""Code that is back after a resolution deleted it must have upstream's changes to it."""

import pytest

from kfork import rebase
from support.repos import Repo

OLD, STRICT, FIXED = "\tvalidateA(o)\n", "\tvalidateA(o, strict)\n", "\tfix(o)\n\tvalidateA(o)\n"
FIXES = pytest.mark.parametrize(
    ("fix", "lines"),
    [(FIXED, {"-fix(o)"}), (STRICT, {"-validateA(o, strict)", "+validateA(o)"}), ("", {"+validateA(o)"})],
)


def go(names, call=OLD):
    """A file with a function for each letter. A has `call` as its second line."""
    body = "\nfunc X(o *Options) error {\n\tprepareX(o)\n\tvalidateX(o)\n\trecordX(o)\n\treturn finishX(o)\n}\n"
    return "package p\n" + "".join(body.replace("X", name) for name in names).replace(OLD, call)


def resolve(repo, text):
    work = Repo(repo.apply().worktree)
    work.write({"a.go": text})
    work.git("add", "--all")
    return rebase.resume(repo.path)


def delete_then(repo, fix, deleted, later):
    repo.diverge({"a.go": go("ABCG"), "b.go": go("DEF")}, {"a.go": go("ABCG", fix)}, {"a.go": deleted})
    repo.commit("later", later | {"own": "own\n"})
    return resolve(repo, deleted)


def unexplained(result):
    return {found.path: {line.replace("\t", "") for line in found.lines} for found in result.proof.differences}


@FIXES
@pytest.mark.parametrize(("path", "names"), [("a.go", "AG"), ("a.go", "GA"), ("b.go", "DEFA"), ("new.go", "A")])
def test_a_function_that_is_back_without_its_fix(repo, fix, lines, path, names):
    result = delete_then(repo, fix, go("G"), {path: go(names)})
    assert unexplained(result) == {path: lines}
    Repo(result.worktree).commit("Keep the fix", {path: go(names, fix)})
    assert rebase.resume(repo.path).status == "finished"


@pytest.mark.parametrize("fix", [FIXED, STRICT])
@pytest.mark.parametrize(
    "call",
    [
        f"\tif o.On {{\n\t{OLD}\t}}\n",
        "\tvalidateA(o) // again\n",
        "\tif err := validateA(o); err != nil {\n\t\tpanic(err)\n\t}\n",
    ],
    ids=["guarded", "commented", "checked"],
)
def test_a_call_that_is_back_in_another_layout(repo, fix, call):
    assert list(unexplained(delete_then(repo, fix, go("ABCG", ""), {"a.go": go("ABCG", call)}))) == ["a.go"]


def test_the_block_is_enough_and_the_fix_may_be_adapted(repo):
    result = delete_then(repo, STRICT, go("G"), {"a.go": go("AG", "\tvalidateA(o, cluster)\n")})
    assert unexplained(result) == {"a.go": {"-validateA(o, strict)"}}
    Repo(result.worktree).commit("Keep the fix", {"a.go": go("AG", "\tvalidateA(o, strict, cluster)\n")})
    assert rebase.resume(repo.path).status == "finished"


def test_a_copy_that_was_made_before_the_deletion(repo):
    repo.diverge({"a.go": go("ABCG")}, {"a.go": go("ABCG", FIXED)}, {"b.go": go("A")})
    repo.commit("delete the original", {"a.go": go("BCG")})
    assert unexplained(resolve(repo, go("BCG"))) == {"b.go": {"-fix(o)"}}


def test_a_function_of_a_deleted_file(repo):
    repo.diverge({"a.go": go("ABCG"), "b.go": go("DEF")}, {"a.go": go("ABCG", FIXED)}, {"a.go": None})
    repo.commit("A is needed", {"b.go": go("DEFA")})
    result = repo.apply()
    if result.proof is None:
        Repo(result.worktree).git("rm", "a.go")
        result = rebase.resume(repo.path)
    assert "-fix(o)" in unexplained(result)["b.go"]


@FIXES
@pytest.mark.parametrize(
    "later", [{"a.go": go("BG")}, {"b.go": go("DEFB")}, {"b.go": go("DEFH").replace("validateH", "validateA")}]
)
def test_other_code_may_come_back(repo, fix, lines, later):
    assert delete_then(repo, fix, go("G"), later).status == "finished"


def test_the_fork_may_bring_the_code_back_with_the_fix(repo):
    assert delete_then(repo, FIXED, go("G"), {"b.go": go("DEFA", FIXED)}).status == "finished"


@pytest.mark.parametrize("fix", [FIXED, STRICT])
def test_another_file_may_share_most_of_the_deleted_lines(repo, fix):
    assert delete_then(repo, fix, go("G"), {"new.go": go("A", "\tlint(o)\n")}).status == "finished"


def test_one_equal_line_in_another_file_of_the_fork_is_not_the_old_code(repo):
    def manifest(name, replicas):
        return {f"{name}.yaml": f"kind: {name}\nspec:\n  replicas: {replicas}\n"}

    repo.diverge(manifest("web", 1), manifest("web", 2), manifest("etcd", 1))
    repo.commit("three", manifest("web", 3))
    work = Repo(repo.apply().worktree)
    work.commit("three", manifest("web", 3))
    assert rebase.resume(repo.path).status == "finished"
