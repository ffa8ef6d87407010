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
