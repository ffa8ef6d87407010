"""Lint, forecast and audit."""

import random

import pytest

from kfork import rebase
from kfork.core import KforkError
from support.command import kfork

OLD, NEW = "v1.0.0..fork", "v1.1.0..new"


@pytest.mark.parametrize(
    ("subject", "rule"),
    [
        ("UPSTREAM: <carry>: fine", None),
        ("UPSTREAM: 123: fine", None),
        ("fixup! UPSTREAM: <carry>: fine", None),
        ('Revert "UPSTREAM: <drop>: fine"', None),
        ("K3S: <keep>: fine", None),
        ("add a flag", "tag-missing"),
        ("UPSTREAM: <cary>: typo", "tag-unknown"),
        ("UPSTREAM: <carry>: bump <drop>", "drop-misplaced"),
        ("UPSTREAM: <carry>:", "title-missing"),
    ],
)
def test_lint_reads_tags_as_the_rebase_does(repo, subject, rule):
    repo.configure('[rebase.tags]\nprefixes = ["K3S"]\ncarry = ["keep"]\n')
    repo.commit(subject)
    assert [found.rule for found in rebase.lint(repo.path, "v1.0.0..").findings] == ([rule] if rule else [])


def test_lint_sees_a_branch_that_is_behind_its_base_and_fails_on_an_empty_range(repo):
    commit = repo.commit("untagged")
    repo.release()
    behind = kfork(repo.path, "rebase", "lint", "upstream..fork", "--format=json")
    assert (behind.code, [found["commit"] for found in behind.json["findings"]]) == (1, [commit])
    empty = kfork(repo.path, "rebase", "lint", "fork..v1.0.0")
    assert (empty.code, "range-empty" in empty.out) == (1, True)
    assert kfork(repo.path, "rebase", "lint", "fork").code == 2


def test_lint_of_a_rebase_leaves_upstreams_commits_out(repo):
    repo.commit("UPSTREAM: <carry>: ours", {"ours": "x"})
    repo.release()
    repo.apply()
    assert rebase.lint(repo.path, "fork..new", upstream=["v1.1.0"]) == ([], 1)


def test_forecast_shows_from_which_tag_a_patch_conflicts_and_changes_nothing(repo):
    commit = repo.edit("UPSTREAM: <carry>: ours", "a.txt", {5: "ours"})
    repo.release("v1.1.0-rc.1")
    with repo.upstream():
        repo.edit("theirs", "a.txt", {5: "theirs"})
    before = repo.observable()
    ran = kfork(repo.path, "rebase", "forecast", "v1.1.0-rc.1", "v1.1.0")
    assert (ran.code, ran.out.splitlines()[1].split()[:3]) == (1, ["clean", "conflict", commit[:10]])
    [plan] = kfork(repo.path, "rebase", "forecast", "v1.1.0-rc.1", "--format=json").json["plans"]
    assert (plan["tag"], plan["patches"][0]["outcome"]) == ("v1.1.0-rc.1", "clean")
    assert repo.observable() == before


def fates(report):
    return {row.patch.subject: row.fate for row in report.patches}


def test_audit_tells_each_fate_of_a_series_that_was_rebased_by_hand(repo):
    repo.edit("kept", "a.txt", {2: "kept one", 4: "kept two"})
    repo.edit("folded", "a.txt", {8: "folded in"})
    repo.edit("changed", "b.txt", {2: "call(cluster, name, options)"})
    repo.edit("taken", "b.txt", {20: "upstream takes this"})
    repo.edit("lost", "c.txt", {10: "nobody carries this"})
    repo.commit("folder", {"tools/one": "1", "tools/deep/two": "2"})
    repo.commit("UPSTREAM: <drop>: generated", {"generated": "x"})
    with repo.upstream():
        repo.edit("theirs", "b.txt", {20: "upstream takes this"})
        repo.git("mv", "a.txt", "moved.txt")
        repo.edit("their fix", "c.txt", {25: "an important fix"})
    with repo.on("new", "v1.1.0"):
        home = repo.edit("reworded", "moved.txt", {2: "kept one", 4: "kept two", 8: "folded in"})
        repo.edit("adapted", "b.txt", {2: "call(ctx, cluster, name, options)"})
        repo.edit("bad resolution", "c.txt", {25: "c.txt line 25"})
    report = rebase.audit(repo.path, OLD, NEW)
    same = {name: name for name in ("kept", "folded", "changed", "lost")}
    assert fates(report) == same | {"taken": "upstream", "folder": "lost", "UPSTREAM: <drop>: generated": "dropped"}
    assert [row.new_commit for row in report.patches[:2]] == [home, home]
    assert [(found.rule, found.path, found.line) for found in report.findings] == [
        ("hunk-changed", "b.txt", 2),
        ("hunk-lost", "c.txt", 10),
        ("path-lost", "tools", None),
        ("upstream-undone", "c.txt", 25),
    ]
    ran = kfork(repo.path, "rebase", "audit", OLD, NEW)
    assert (ran.code, ran.out.count("  LOST  ")) == (1, 2)


@pytest.mark.parametrize("what", ["binary", "mode", "deletion", "empty file", "brace"])
def test_audit_sees_losses_that_have_no_words(repo, what):
    if what == "mode":
        (repo.path / "a.txt").chmod(0o755)
    files = {"binary": {"logo": b"\0\1"}, "deletion": {"a.txt": None}, "empty file": {"marker": ""}}
    repo.commit("ours", (files | {"brace": {"a.txt": repo.edited("a.txt", {3: "a.txt line 3\n}"})}}).get(what))
    repo.release()
    repo.apply()
    assert rebase.audit(repo.path, OLD, NEW).findings == []
    assert fates(rebase.audit(repo.path, OLD, "v1.1.0..v1.1.0")) == {"ours": "lost"}


def test_audit_finds_each_of_fifty_single_hunk_losses_and_none_in_a_faithful_rebase(repo):
    rng = random.Random(1)
    common = ["\treturn nil", "\tif err != nil {", "\t\treturn err", "\t}", "", "\tcluster := ClusterFrom(ctx)"]
    names = [f"pkg/file{number}.go" for number in range(5)]
    originals = {
        name: [f"\tstep{number}({name!r})" if number % 3 else rng.choice(common) for number in range(140)]
        for name in names
    }
    # By file and line, what goes in its place. Many hunks are alike, and some only remove.
    hunks = {}
    for name in names:
        for line in range(1, 120, 12):
            new = [
                rng.choice([*common[:3], common[-1], f"\tfork{rng.randrange(9)}(cluster)"])
                for _ in range(rng.randint(0, 3))
            ]
            hunks[name, line] = [originals[name][line], *new] if new and rng.random() < 0.5 else new

    def texts(chosen, released=False):
        lines = {
            name: [hunks[name, n] if (name, n) in chosen else [old] for n, old in enumerate(originals[name])]
            for name in names
        }
        tail = ["\treturn err", "\treleased()"] if released else []
        return {name: "".join(f"{line}\n" for row in (*rows, tail) for line in row) for name, rows in lines.items()}

    with repo.on("upstream"):
        base = repo.commit("files", texts(()))
    repo.git("reset", "--hard", base)
    order = rng.sample(sorted(hunks), len(hunks))
    for end in range(5, 51, 5):
        repo.commit(f"UPSTREAM: <carry>: part {end}", texts(order[:end]))
    with repo.upstream():
        repo.commit("release", texts((), released=True))
    repo.apply()
    old = f"{base}..fork"
    faithful = rebase.audit(repo.path, old, NEW)
    assert (faithful.findings, set(fates(faithful).values())) == ([], {"kept"})
    repo.git("switch", "--detach", "new")
    for lost in order:
        tip = repo.commit("a slip", texts(set(order) - {lost}, released=True))
        errors = [
            found for found in rebase.audit(repo.path, old, f"v1.1.0..{tip}").findings if found.severity == "error"
        ]
        assert {found.path for found in errors} == {lost[0]}, lost
        repo.git("reset", "--hard", "new")


def test_audit_refuses_ranges_that_prove_nothing(repo):
    repo.commit("ours", {"ours": "x"})
    repo.release()
    for old, new, cause in (
        ("fork..fork", "v1.1.0..v1.1.0", "holds no patches"),
        (OLD, "v1.1.0..fork", "does not contain"),
    ):
        with pytest.raises(KforkError, match=cause):
            rebase.audit(repo.path, old, new)
