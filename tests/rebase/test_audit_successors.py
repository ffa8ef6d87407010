"""The audit names each line of a reworked hunk that has no successor."""

import pytest

from kfork import rebase

CHECK, QUOTA, LOG = "checkTenant(user, request)", "enforceQuota(user, request)", "audit(user, request)"
NEW_CHECK, NEW_QUOTA, NEW_LOG = (call.replace("(", "(ctx, ") for call in (CHECK, QUOTA, LOG))


def go(*lines):
    body = "".join(f"\t{line}\n" for line in lines)
    return f"package p\n\nfunc F() {{\n\tfirst()\n{body}\tlast()\n}}\n"


def audit(repo, old, files):
    """Return the patch's fate, and the rule and the lines of each finding."""
    repo.share({"f.go": go(), "g.go": "package p\n"})
    repo.commit("UPSTREAM: <carry>: checks", {"f.go": go(*old)})
    repo.release()
    with repo.on("new", "v1.1.0"):
        repo.commit("UPSTREAM: <carry>: checks", files)
    report = rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new")
    return report.patches[0].fate, [
        (found.rule, [line[1:] for line in found.details["lines"]]) for found in report.findings
    ]


@pytest.mark.parametrize(
    ("gone", "more"),
    [(QUOTA, []), (QUOTA, ["// enforceQuota(ctx, user, request)"]), ("checkTenants(user, request)", [])],
    ids=["plain", "commented out", "like another line"],
)
def test_a_line_with_no_successor_is_lost(repo, gone, more):
    assert audit(repo, [CHECK, gone, LOG], {"f.go": go(NEW_CHECK, *more, NEW_LOG)}) == (
        "lost",
        [("hunk-changed", [CHECK, LOG]), ("hunk-lost", [gone])],
    )


def test_a_line_that_is_left_behind_by_a_move_is_lost(repo):
    fate, found = audit(repo, [CHECK, QUOTA, LOG], {"g.go": f"package p\n\t{CHECK}\n\t{LOG}\n"})
    assert (fate, found[1:]) == ("lost", [("hunk-lost", [QUOTA])])


def test_a_line_that_is_reworded_in_a_move_is_changed(repo):
    files = {"g.go": f"package p\n\t{CHECK}\n\t{NEW_QUOTA}\n\t{LOG}\n"}
    assert audit(repo, [CHECK, QUOTA, LOG], files) == ("changed", [("hunk-changed", [CHECK, QUOTA, LOG])])


@pytest.mark.parametrize(("line", "now"), [(QUOTA, [NEW_QUOTA]), ("// This is only a remark.", [])])
def test_a_hunk_that_keeps_all_its_code_is_one_finding(repo, line, now):
    files = {"f.go": go(NEW_CHECK, *now, NEW_LOG)}
    assert audit(repo, [CHECK, line, LOG], files) == ("changed", [("hunk-changed", [CHECK, line, LOG])])


@pytest.mark.parametrize(
    ("line", "new"),
    [
        (QUOTA, [NEW_CHECK, "limits.For(ctx).Charge(user)", NEW_LOG]),
        ("who := user.ID", [NEW_CHECK, "audit(user.ID, request)"]),
    ],
    ids=["rewritten", "written in place"],
)
def test_a_line_with_an_unclear_successor_is_shown_by_itself(repo, line, new):
    found = [("hunk-changed", [CHECK, LOG]), ("hunk-changed", [line])]
    assert audit(repo, [CHECK, line, LOG], {"f.go": go(*new)}) == ("changed", found)
