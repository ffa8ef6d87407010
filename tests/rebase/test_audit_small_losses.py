"""Losses that look like a routine difference: in `vendor`, in a version, or in spacing."""

import pytest

from kfork import rebase
from support.repos import numbered

CARRY = "UPSTREAM: <carry>: patch"


def audit(repo, files=None):
    """Audit a new series that has these files on v1.1.0. Return the old patches' fates, and the findings."""
    with repo.on("new", "v1.1.0"):
        repo.commit(CARRY, files)
    report = rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new")
    return [row.fate for row in report.patches], [(found.rule, found.path) for found in report.findings]


def vendored(version, edit=""):
    return {
        "vendor/modules.txt": f"# a.b/c {version}\n",
        "vendor/a.b/c/c.go": f"// {version}\n{numbered('c')}{edit}",
    }


@pytest.mark.parametrize("later", [[], ["v1.2.0"]], ids=["same version", "updated again"])
@pytest.mark.parametrize(
    ("files", "named"),
    [
        (vendored("v1.1.0"), None),
        (vendored("v1.1.0", "by hand\n"), "vendor/a.b/c/c.go"),
        (vendored("v1.1.0") | {"vendor/a.b/c/x.go": "package c\n"}, "vendor/a.b/c/x.go"),
    ],
    ids=["plain", "edited", "added"],
)
def test_a_hand_edit_in_a_backport_that_upstream_merged_is_named(repo, files, named, later):
    repo.share(vendored("v1.0.0"))
    repo.commit("UPSTREAM: 99: update c", files)
    with repo.upstream():
        repo.commit("update c (#99)", vendored("v1.1.0"))
        for version in later:
            repo.commit("update c again", vendored(version))
    assert audit(repo) == (["upstream"], [("derived-unchecked", named)] if named else [])


OLDER, NEWER = "v0.0.0-20240101000000-0123456789ab", "v0.0.0-20250101000000-0123456789ab"


@pytest.mark.parametrize(
    ("target", "pinned", "now", "is_lost"),
    [
        ("a.b/c", "v1.3.9", "v1.3.2", True),
        ("a.b/c", "v1.3.1", "v1.3.2", False),
        ("a.b/c", "v1.2.0", "v1.3.2", True),
        ("fork.io/c", "v1.3.0-fork.2", "v1.3.0-fork.1", True),
        ("fork.io/c", "v1.3.0-fork.2", "v1.3.2-fork.1", False),
        ("fork.io/c", NEWER, OLDER, True),
        ("fork.io/c", OLDER, NEWER, False),
        ("fork.io/c", "v1.3.0-fork.2", NEWER, False),
    ],
)
def test_a_replace_is_lost_with_its_version(repo, target, pinned, now, is_lost):
    def module(replacement):
        return {"go.mod": f"module x\n\nrequire a.b/c v1.0.0\n\nreplace a.b/c => {replacement}\n"}

    repo.diverge(module("a.b/c v1.3.0"), module("a.b/c v1.3.2"), module(f"{target} {pinned}"))
    fates, findings = audit(repo, module(f"{target} {now}"))
    assert (fates == ["lost"], ("hunk-lost", "go.mod") in findings) == (is_lost, is_lost)
