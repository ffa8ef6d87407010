"""Patch files that git applies without a word, and that do not give what they were made from."""

import pytest

from kfork import rebase
from kfork.core import KforkError
from kfork.core.git import Repository
from kfork.rebase.patchfiles.folder import read_folder
from kfork.rebase.patchfiles.importing import import_patches
from support.repos import Repo


@pytest.fixture
def folder(tmp_path):
    return Repo(tmp_path / "folder")


def findings(repo, folder, files):
    """Write these files, and return the rule and the file of each finding on them."""
    folder.write(files)
    found = rebase.check_patches(repo.path, folder.path, old_base="v1.0.0").findings
    return [(finding.rule, finding.path.rpartition("/")[2]) for finding in found]


def applied(repo, folder):
    """Apply the folder on the base, and return the tree that it gives."""
    assert rebase.apply_patches(repo.path, folder.path, onto="v1.0.0", to="new", old_base="v1.0.0").status == "finished"
    return repo.id("new^{tree}")


def three_mails(repo, name):
    for number in (5, 15, 25):
        repo.edit(f"line {number}", name, {number: "fork"})
    return [b"From " + mail for mail in (b"\n" + repo.raw("format-patch", "--stdout", "-3")).split(b"\nFrom ")[1:]]


@pytest.mark.parametrize(
    ("layout", "cut"),
    [
        ({"1.mbox": "abc", "2.mbox": "xy"}, "2.mbox"),
        ({"1.mbox": "xy", "2.mbox": "cab"}, "1.mbox"),
        ({"1.mbox": "xyabc"}, "1.mbox"),
        ({"1.mbox": "xy", "2.patch": "a", "3.patch": "b", "4.patch": "c"}, "1.mbox"),
        ({"1.mbox": "abcxyz"}, None),
        ({"1.mbox": "ab", "2.patch": "c", "3.mbox": "zxy"}, None),
        ({f"{number}.patch": mail for number, mail in enumerate("axbycz")}, None),
    ],
)
def test_a_series_of_the_same_length_does_not_hide_a_cut_mailbox(repo, folder, layout, cut):
    mails = dict(zip("abcxyz", three_mails(repo, "a.txt") + three_mails(repo, "b.txt"), strict=True))
    files = {name: b"\n".join(mails[key] for key in keys) for name, keys in layout.items()}
    assert findings(repo, folder, files) == ([("patch-unreadable", cut)] if cut else [])
    if cut:
        with pytest.raises(KforkError):
            applied(repo, folder)
    else:
        assert applied(repo, folder) == repo.id("fork^{tree}")


@pytest.mark.parametrize("rest", [b"F", b"From ", b"From 0123456789abcde", b"From 0123456789abcde\n"])
def test_a_mailbox_that_ends_in_the_first_line_of_a_mail_is_refused(repo, folder, rest):
    first, *_ = three_mails(repo, "a.txt")
    assert findings(repo, folder, {"series": "pr.patch", "pr.patch": first}) == []
    assert findings(repo, folder, {"pr.patch": first + b"\n" + rest}) == [("patch-unreadable", "pr.patch")]


def put(repo, content):
    """Make `z` a symlink for a text, and else a file with these bytes."""
    path = repo.path / "z"
    path.unlink(missing_ok=True)
    if isinstance(content, str):
        path.symlink_to(content)
    elif content is not None:
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"x\0y", b"z\0y"), ("a.txt", "b.txt"), (None, b"open"), (b"x\0y", "a.txt"), ("a.txt", b""), (b"x\n", b"y")],
    ids=["binary and mode", "symlink", "new file", "binary to symlink", "symlink to empty", "last line"],
)
def test_a_cut_in_the_last_file_is_refused_or_loses_nothing(repo, folder, old, new):
    put(repo, old)
    repo.share({})
    put(repo, new)
    if isinstance(new, bytes):
        (repo.path / "z").chmod(0o755)
    repo.edit("change", "a.txt", {3: None})
    whole = repo.raw("format-patch", "-1", "--stdout", "--no-signature")
    assert findings(repo, folder, {"1.patch": whole}) == []
    trees = set()
    with Repository(repo.path) as git:
        for end in (at + 1 for at in range(whole.index(b"diff --git a/z"), len(whole)) if whole[at] in b"\n\\"):
            folder.write({"1.patch": whole[:end]})
            commits = import_patches(git, read_folder(git, folder.path).patches, repo.id("v1.0.0")).commits
            trees.update(git.objects.commit(commit).tree for commit in commits)
    assert trees == {repo.id("fork^{tree}")}


def test_an_edit_of_any_file_is_applied_and_named(repo, folder):
    repo.commit("two", {name: repo.edited(name, {5: f"fork {name}"}) for name in ("a.txt", "b.txt")})
    edited = repo.raw("format-patch", "-1", "--stdout").replace(b"+fork a.txt", b"+edited")
    assert findings(repo, folder, {"1.patch": edited}) == [("patch-doubtful", "1.patch")]
    assert repo.line(applied(repo, folder), "a.txt", 5) == "edited"


def test_joined_diffs_of_one_file_agree_with_their_index_lines(repo, folder):
    three_mails(repo, "a.txt")
    assert findings(repo, folder, {"1.diff": repo.raw("log", "-3", "-p", "--reverse", "--format=")}) == []
    assert applied(repo, folder) == repo.id("fork^{tree}")


def emptying(date):
    return f"--- a/z\tTue Mar  4 10:00:00 2014\n+++ b/z\t{date}\n@@ -1,2 +0,0 @@\n-x\n-y\n"


@pytest.mark.parametrize(
    ("date", "is_deleted"),
    [
        ("Thu Jan  1 00:00:00 1970", True),
        ("Wed Dec 31 16:00:00 1969", True),
        ("1970-01-01 01:00:00", True),
        ("1969-12-31 19:00:00.000000000 -0500", True),
        ("1 Jan 1970 00:00:00 -0000", True),
        ("(nonexistent)", True),
        ("Wed Jan  1 00:00:00 2014", False),
    ],
)
def test_a_file_with_no_lines_and_the_date_of_the_epoch_is_deleted(repo, folder, date, is_deleted):
    repo.share({"z": "x\ny\n"})
    repo.commit("expected", {"z": None if is_deleted else ""})
    assert findings(repo, folder, {"1.patch": emptying(date)}) == []
    assert applied(repo, folder) == repo.id("fork^{tree}")


def test_a_new_file_with_the_date_of_the_epoch_is_deleted_in_reverse(repo, folder):
    repo.share({"z": "x\n"})
    text = "--- a/z\tThu Jan  1 00:00:00 1970\n+++ b/z\tTue Mar  4 10:00:00 2014\n@@ -0,0 +1 @@\n+x\n"
    folder.write({"series": "1.patch -R", "1.patch": text})
    assert "z" not in repo.files(applied(repo, folder))


def test_a_deletion_by_date_after_an_edit_is_refused(repo, folder):
    repo.share({"z": "x\nw\n"})
    text = "--- a/z\n+++ b/z\n@@ -1,2 +1,2 @@\n x\n-w\n+y\n" + emptying("1970-01-01 00:00:00 +0000")
    assert findings(repo, folder, {"1.patch": text}) == [("patch-unreadable", "1.patch")]


@pytest.mark.parametrize("changes", [{}, {25: "copy"}], ids=["exact", "changed"])
def test_a_copy_after_an_edit_in_joined_diffs_is_refused(repo, folder, changes):
    repo.edit("edit", "a.txt", {5: "fork"})
    repo.commit("copy", {"z": repo.edited("a.txt", changes)})
    text = repo.raw("log", "-2", "-p", "--reverse", "--format=", "--find-copies-harder")
    assert findings(repo, folder, {"1.diff": text}) == [("patch-unreadable", "1.diff")]


@pytest.mark.parametrize(
    ("changes", "command"),
    [
        ({}, ("format-patch", "--stdout", "--no-stat")),
        ({}, ("format-patch", "--stdout", "--no-signature")),
        ({25: "copy"}, ("diff",)),
    ],
)
def test_a_copy_and_an_edit_in_one_commit_are_applied(repo, folder, changes, command):
    repo.commit("both", {"z": repo.edited("a.txt", changes), "a.txt": repo.edited("a.txt", {5: "fork"})})
    text = repo.raw(*command, "-C", "v1.0.0")
    assert b"copy from a.txt" in text
    assert findings(repo, folder, {"1.patch": text}) == []
    assert applied(repo, folder) == repo.id("fork^{tree}")


@pytest.mark.parametrize(
    "tags",
    [
        "[meta-oe][PATCH {}/3]",
        "[OE-core] [PATCH {}/3]",
        "[PATCH][meta-oe {}/3]",
        "[PATCHv2 {}/3]",
        "[RFC {}/3]",
        "[v2,{}/3]",
        "[PATCH {} of 3]",
        "[PATCH 5.10/5.15 {}/3]",
        "[PATCH 8/9 {}/3]",
        "[el 8/9] [PATCH 0{}/03] [1/7]",
    ],
)
def test_a_cut_mailbox_is_refused_whatever_its_tags(repo, folder, tags):
    mails = [
        mail.replace(b"[PATCH %d/3]" % number, tags.format(number).encode())
        for number, mail in enumerate(three_mails(repo, "a.txt"), 1)
    ]
    assert findings(repo, folder, {"1.mbox": b"\n".join(mails[:2])}) == [("patch-unreadable", "1.mbox")]
    assert findings(repo, folder, {"1.mbox": b"\n".join(mails)}) == []


@pytest.mark.parametrize("tags", ["[PATCH 5.1/5.4]", "[PATCH] [1/3]", "[PATCH] fix 1/3", "[PATCH 1/2/3]"])
def test_other_numbers_in_a_subject_make_no_series(repo, folder, tags):
    first, *_ = three_mails(repo, "a.txt")
    assert findings(repo, folder, {"1.mbox": first.replace(b"[PATCH 1/3]", tags.encode())}) == []


@pytest.mark.parametrize(
    ("old", "new", "files", "changed", "is_doubtful"),
    [
        ("app", "examples/app", {"app": "x\n", "examples/app": "x\n"}, "app", True),
        ("one", "two", {"one": "x\n", "two": "x\n"}, "one", True),
        ("long/a", "d/a", {"long/a": "x\n", "d/a": "x\n"}, "d/a", False),
        ("app.orig", "app", {"app.orig": "x\n", "app": "x\n"}, "app", False),
        ("app", "app.new", {"app": "x\n", "app.new": "x\n"}, "app", False),
        ("one", "two", {"one": "x\n"}, "one", False),
        ("one", "two", {"two": "x\n"}, "two", False),
        ("one", "two", {"one": "other\n", "two": "x\n"}, "two", True),
    ],
)
def test_a_plain_diff_with_two_names_goes_to_the_file_that_patch_takes(
    repo, folder, old, new, files, changed, is_doubtful
):
    repo.share(files)
    repo.commit("expected", {changed: "y\n"})
    text = f"--- a/{old}\t2014-03-04 10:00:00\n+++ b/{new}\t2014-03-04 11:00:00\n@@ -1 +1 @@\n-x\n+y\n"
    expected = [("patch-doubtful", "1.patch")] if is_doubtful else []
    assert findings(repo, folder, {"series": "1.patch", "1.patch": text}) == expected
    assert applied(repo, folder) == repo.id("fork^{tree}")
