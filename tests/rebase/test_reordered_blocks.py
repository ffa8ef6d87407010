"""Where one side reorders blocks that look alike, nothing turns git's conflict into a merge in the wrong block."""

import pytest

from kfork import rebase
from kfork.core.git import Repository
from kfork.rebase.conflicts.rules import go_imports
from support.command import kfork
from support.repos import Repo, rules

CHECK = "\tif !allowed(o) {\n\t\treturn errDenied\n\t}\n"


def code(*names, imports=("fmt",)):
    """A Go file with alike functions. After a name, + adds a check, and ! and * each change a line."""

    def function(name):
        return (
            f"\nfunc {name.rstrip('+!*')}(o *Obj) error {{\n\tif err := validate(o); err != nil {{\n"
            f"\t\treturn wrap(err)\n\t}}\n{CHECK * ('+' in name)}"
            f"\to.Mark({int('!' in name)})\n\treturn store(o{', x' * ('*' in name)})\n}}\n"
        )

    block = "".join(f'\t_ "{path}"\n' for path in imports)
    return {"a.go": f"package a\n\nimport (\n{block})\n" + "".join(map(function, names))}


SWAPS = [
    (("Update", "Create+"), ("Create+", "Update"), ("Update+", "Create+")),
    (("Create", "Update"), ("Create+", "Update"), ("Update", "Create")),
    # Here git's conflict is between neighbouring lines, but of two functions.
    (("Create", "Update*", "Delete"), ("Delete*", "Update*", "Create"), ("Create!*", "Update*", "Delete")),
]


@pytest.mark.parametrize("versions", SWAPS)
@pytest.mark.parametrize("imports", [("fmt",), ("fmt", "os")])
def test_a_person_is_asked(repo, versions, imports):
    base, ours, theirs = versions
    patch = repo.diverge(code(*base), code(*ours, imports=imports), code(*theirs, imports=("fmt", "io")))
    result = repo.apply()
    assert (result.stopped_at.commit, rules(result)) == (patch, {})


def test_a_reordering_elsewhere_does_not_keep_imports_from_merging(repo):
    def version(first, second, last, *imports):
        text = code(last, imports=imports)["a.go"]
        return {"a.go": text.replace("\nfunc", f"\nvar {first} = 1\n\nvar {second} = 1\n\nfunc")}

    repo.diverge(
        version("a", "b", "F", "fmt"), version("b", "a", "F", "fmt", "os"), version("a", "b", "F+", "fmt", "io")
    )
    assert rules(repo.apply()) == {"a.go": "imports"}
    assert repo.show("new", "a.go") == version("b", "a", "F+", "fmt", "io", "os")["a.go"]


def test_a_backport_stops(repo):
    repo.share(code("Create", "Update"))
    repo.commit("reorder", code("Update", "Create"))
    repo.commit("check access in Update", code("Update+", "Create"))
    assert kfork(repo.path, "backport", "fork", "--to", "upstream", "--name", "new").code == 1
    assert not repo.git("branch", "--list", "new")


def test_a_change_that_only_an_alike_block_has_is_not_present(repo):
    repo.share(code("Create", "Update", "Delete+"))
    with repo.upstream():
        repo.commit("reorder", code("Delete+", "Update", "Create"))
    fix = repo.commit("check access in Create", code("Create+", "Update", "Delete+"))
    assert repo.git("merge-tree", "upstream", "fork") == repo.id("upstream^{tree}")
    repo.configure(f'[[release.backport]]\ncommit = "{fix}"\n')
    assert kfork(repo.path, "release", "status", "--branch", "upstream", "--offline").code == 1
    ran = kfork(repo.path, "backport", "fork", "--to", "upstream", "--name", "new")
    assert (ran.code, repo.git("branch", "--list", "new")) == (1, "")


@pytest.mark.parametrize("versions", SWAPS[:2])
def test_the_proof_catches_a_rule_that_merges_by_another_algorithm(repo, monkeypatch, tmp_path, versions):
    def merge_file(_pick, *texts):
        for name, text in zip(("base", "ours", "theirs"), texts, strict=True):
            (tmp_path / name).write_bytes(text)
        return repo.raw("merge-file", "-p", *(str(tmp_path / name) for name in ("ours", "base", "theirs")))

    monkeypatch.setattr(go_imports, "_merge_code", merge_file)
    monkeypatch.setattr(go_imports, "_conflicts_only_in_imports", lambda *_: True)
    repo.diverge(*(code(*names) for names in versions))
    assert repo.apply().status == "unproven"


@pytest.mark.parametrize(
    "versions",
    [
        ("Create Update Delete!", "Update Create Delete!", "Create! Update Delete!+", "Update Create! Delete!+"),
        ("Create Update Delete+", "Delete+ Update Create", "Create+ Update! Delete+", "Delete+ Update! Create+"),
    ],
)
def test_the_proof_catches_gits_own_clean_merge_in_the_wrong_block(repo, versions):
    *sides, right = (code(*names.split()) for names in versions)
    repo.diverge(*sides)
    repo.git("merge-tree", "fork", "v1.1.0")
    result = repo.apply()
    assert [(found.path, found.kind) for found in result.proof.differences] == [("a.go", "misplaced")]
    Repo(result.worktree).commit("Move the change", right)
    assert rebase.resume(repo.path).status == "finished"


def test_a_line_that_upstream_has_only_in_an_alike_block_is_not_upstreams(repo):
    def containers(*names):
        entry = "- name: {}\n  image: i\n  securityContext:\n    runAsUser: 1\n{}    readOnly: true\n  pull: Always\n"
        return {"a.yaml": "".join(entry.format(name[0], "    privileged: false\n" * ("+" in name)) for name in names)}

    repo.share(containers("b", "a+"))
    repo.commit("UPSTREAM: 12: harden", containers("b+", "a+") | {"t": "2\n"})
    with repo.upstream():
        repo.commit("harden (#12)", {"t": "2\n"})
        repo.commit("sort", containers("a+", "b"))
    assert repo.apply().proof.unexplained == ["a.yaml"]


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("has_last_end", [True, False])
def test_texts_merge_whatever_the_attributes_and_line_ends(repo, end, has_last_end):
    base, ours, theirs = (end.join((b"a", b"b", last)) + end * has_last_end for last in (b"c", b"ours", b"theirs"))
    repo.diverge({"f": base}, {"f": ours}, {"f": theirs})
    with Repository(repo.path) as git:
        merge = git.merges.pick(git.objects.commit(repo.id("fork")), repo.id("v1.1.0^{tree}"))
        repo.write({".git/info/attributes": "* merge=union conflict-marker-size=9\n"})
        assert git.objects.read_file(git.merges.take_side(merge, "theirs"), "f") == theirs
        assert git.merges.merge_cleanly(base, ours, theirs) is None
        assert git.merges.merge_cleanly(base, b"top" + end + base, theirs) == b"top" + end + theirs
        marked = b"a b <<<<<<<_HEAD ours |||||||_base c ======= theirs >>>>>>>_patch "
        assert git.merges.with_markers(base, ours, theirs) == marked.replace(b" ", end).replace(b"_", b" ")
