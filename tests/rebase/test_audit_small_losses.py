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


def source(line, code="\t", last="end"):
    """Return a Go file with a line in a raw string, and with this indentation of its code."""
    return {"m.go": f"package x\n\nconst Pod = `\n{line}\n{numbered('pod')}{last}`\n\nfunc f() {{\n{code}g()\n}}\n"}


@pytest.mark.parametrize(
    ("old", "new"), [("  key: 1", "    key: 1"), ("key: 1", "\tkey: 1"), ("a b", "a  b"), ("a", "a ")]
)
@pytest.mark.parametrize("is_carried", [False, True])
def test_spacing_in_a_string_is_a_change(repo, old, new, is_carried):
    repo.diverge(source(old), source(old, last="more"), source(new))
    fates, findings = audit(repo, source(new if is_carried else old, code="\t\t", last="more"))
    assert (fates == ["lost"], findings) == ((False, []) if is_carried else (True, [("hunk-lost", "m.go")]))


@pytest.mark.parametrize(
    ("subject", "upstreams", "now", "expected"),
    [
        (CARRY, "  key", "  key", (["upstream"], [])),
        (CARRY, "key", "    key", (["changed"], [("hunk-changed", "m.go")])),
        (CARRY, " key", "   key", (["changed"], [("hunk-changed", "m.go")])),
        (CARRY, "keys", "  keys", (["changed"], [("hunk-changed", "m.go")])),
        (CARRY, " key", " key", (["lost"], [("hunk-lost", "m.go")])),
        (CARRY, "keys", "keys", (["lost"], [("hunk-lost", "m.go")])),
        ("UPSTREAM: <drop>: patch", "key", "key", (["dropped"], [])),
    ],
)
def test_spacing_is_lost_only_if_nothing_accounts_for_it(repo, subject, upstreams, now, expected):
    repo.diverge(source("key"), source(upstreams, last="more"), source("  key"), subject)
    assert audit(repo, source(now, code="\t\t", last="more")) == expected


def test_upstreams_spacing_in_a_string_must_stay(repo):
    repo.diverge(source("key"), source("  key"), source("key", last="more"))
    assert audit(repo, source("key", last="more")) == (["kept"], [("upstream-undone", "m.go")])
