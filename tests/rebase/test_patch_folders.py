"""Folders that kfork did not write: mailboxes, quilt series and plain diffs, whole or damaged."""

import gzip
from email.message import EmailMessage

import pytest

from kfork import rebase
from kfork.core import KforkError
from kfork.core.git import Repository
from kfork.rebase.patchfiles import mail
from support.command import kfork
from support.repos import Repo, numbered


def diff(name, line=2, to="new", prefixes=("a/", "b/")):
    """Return a plain diff that replaces one line of a file of the base."""
    return (
        f"--- {prefixes[0]}{name}\n+++ {prefixes[1]}{name}\n@@ -{line - 1},3 +{line - 1},3 @@\n"
        f" {name} line {line - 1}\n-{name} line {line}\n+{to}\n {name} line {line + 1}\n"
    )


A, B = diff("a.txt"), diff("b.txt")
MAIL = "From: Pat <pat@example.com>\nDate: Tue, 14 Nov 2023 23:15:00 +0100\nSubject: [PATCH] mail\n\n"


@pytest.fixture
def folder(tmp_path):
    return Repo(tmp_path / "folder")


def apply(repo, folder, files, to="new"):
    """Apply these files on the base, and return the codes of the notes on them."""
    folder.write(files)
    assert rebase.apply_patches(repo.path, folder.path, onto="v1.0.0", to=to, old_base="v1.0.0").status == "finished"
    return [finding.rule for finding in rebase.check_patches(repo.path, folder.path, old_base="v1.0.0").findings]


def reason(git, text):
    """Return the code of the reason why a file cannot be read, or None if it can."""
    try:
        mail.read(git, "1.patch", text if isinstance(text, bytes) else text.encode())
    except mail.NotAPatchError as error:
        return error.reason.code
    return None


@pytest.fixture
def git(repo):
    with Repository(repo.path) as opened:
        yield opened


def test_a_series_file_gives_the_order_and_the_options_and_the_rest_is_named(repo, folder):
    folder.write(
        {
            "series": "\ufeff# words\r\nz.diff -p0 # why\r\n\r\n./sub/deep -p 2\r\n#off.patch\r\nback.patch -R\r\n",
            "z.diff": diff("a.txt", prefixes=("", "")),
            "sub/deep": diff("b.txt", prefixes=("x/a/", "x/b/")),
            "back.patch": A,
            "off.patch": diff("c.txt"),
            "sub/forgotten.patch": diff("c.txt"),
            "README": "words\n",
        }
    )
    command = (repo.path, "patches", "apply", "../folder", "--onto=v1.0.0", "--to=new")
    text = kfork(*command, "--dry-run").out
    left_out = {row["path"]: row["reason_code"] for row in kfork(*command, "--format=json").json["left_out"]}
    assert left_out == {
        "../folder/off.patch": "patch-left-out-commented",
        "../folder/sub/forgotten.patch": "patch-left-out-unlisted",
        "../folder/README": "patch-left-out-unlisted",
    }
    assert all(path in text for path in left_out)
    assert repo.subjects("v1.0.0..new") == ["z", "deep", "back"]
    assert repo.git("diff", "--name-only", "v1.0.0", "new") == "b.txt"


@pytest.mark.parametrize(
    ("series", "code"),
    [
        ("1.patch -F3", "patches-series-option-unknown"),
        ("../1.patch", "patches-series-leaves-folder"),
        ("1.patch\n./1.patch", "patches-series-repeats-file"),
        ("1.patch\n2.patch", "patches-folder-damaged"),
        ("#1.patch", "patches-all-left-out"),
    ],
)
def test_a_bad_series_file_is_an_error(repo, folder, series, code):
    with pytest.raises(KforkError) as raised:
        apply(repo, folder, {"series": series, "1.patch": A})
    assert raised.value.code == code


@pytest.mark.parametrize(
    ("header", "author", "message"),
    [
        (
            "Description: Short\n Long\n .\n More\nAuthor: Zoë <z@example.com>\nLast-Update: 2024-06-11\n\n",
            "Zoë <z@example.com> 1718064000 +0000",
            "Short\n\nLong\n\nMore\n\nLast-Update: 2024-06-11\n",
        ),
        ("From: Pat\nDescription: Short\nForwarded: no\n", "Pat <>", "Short\n\nForwarded: no\n"),
        ("Subject: Short\nFrom: Pat\nOrigin: vendor\n\nLong\n", "Pat <>", "Short\n\nLong\n\nOrigin: vendor\n"),
        ("cri: free text\n\nLong\n", "Unknown <unknown@invalid>", "cri: free text\n\nLong\n"),
        ("Bug: 7\nIndex: x/a.txt\n" + "=" * 67 + "\n", "Unknown <unknown@invalid>", "name\n\nBug: 7\n"),
    ],
)
def test_a_quilt_header_gives_the_author_and_the_message(repo, folder, header, author, message):
    assert apply(repo, folder, {"name.patch": header + A}) == []
    assert repo.git("log", "-1", "--format=%an <%ae> %ad", "--date=raw", "new").startswith(author)
    assert (repo.message("new"), repo.line("new", "a.txt", 2)) == (message, "new")


def test_a_mailbox_gives_each_patch_and_names_its_other_mails(repo, folder):
    for number in (5, 15, 25):
        repo.edit(f"line {number}", "a.txt", {number: "fork"})
    mailbox = repo.raw("format-patch", "--stdout", "--cover-letter", "--interdiff=v1.0.0", "v1.0.0")
    reply = "From x Thu Jan  1 00:00:00 1970\nFrom: a@b\nSubject: Re: line 5\nIn-Reply-To: <1@b>\n\n> +fork\nGood.\n"
    assert apply(repo, folder, {"all.mbox": mailbox + reply.encode()}) == ["patch-left-out"] * 2
    assert repo.git("log", "--format=%T %an %ad %B", "new") == repo.git("log", "--format=%T %an %ad %B", "fork")
    with pytest.raises(KforkError, match="patch 2 of 3"):
        apply(repo, folder, {"all.mbox": mailbox[: mailbox.rindex(b"\nFrom ") + 1]}, to="cut")


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        (MAIL + A + "diff --git a/b.txt b/b.txt\n" + B, []),
        (A + B.removesuffix("\n"), []),
        ("--- a/a.txt\n+++ b/a.txt\n@@ -1,0 +2 @@\n+new\n" + B, []),
        (A + "\nAnd the other file:\n" + B, ["patch-doubtful"]),
        (A + "Only in b: c.txt\n" + B, ["patch-doubtful"]),
        (
            MAIL + "---\n a.txt | 4 ++--\n b.txt | 2 +-\n 2 files changed, 6 insertions(+)\n\n" + A + B,
            ["patch-doubtful"],
        ),
    ],
    ids=["mixed", "no last line feed", "no context", "text between", "only in", "stale diffstat"],
)
def test_each_diff_of_a_file_is_applied(repo, folder, text, findings):
    assert apply(repo, folder, {"1.patch": text}) == findings
    assert (repo.line("new", "a.txt", 2), repo.line("new", "b.txt", 2)) == ("new", "new")


def test_a_diff_in_a_message_is_named_and_not_applied(repo, folder):
    repo.edit(f"quotes\n\n{B}words", "a.txt", {5: "fork"})
    assert apply(repo, folder, {"1.patch": repo.raw("format-patch", "-1", "--stdout")}) == ["patch-doubtful"]
    assert (repo.id("new^{tree}"), repo.message("new")) == (repo.id("fork^{tree}"), repo.message("fork"))


def test_a_series_gets_fuzz_as_in_quilt_but_never_applies_twice(repo, folder):
    context = [f" a.txt line {number}\n" for number in range(5, 11)]
    text = "".join(["--- a/a.txt\n+++ b/a.txt\n@@ -5,6 +5,7 @@\n", *context[:3], "+new\n", *context[3:]])
    assert apply(repo, folder, {"1.patch": text.replace("line 5", "stale"), "series": "1.patch"}) == ["patch-doubtful"]
    assert repo.line("new", "a.txt", 8) == "new"
    with pytest.raises(KforkError, match=r"2\.patch does not apply"):
        apply(repo, folder, {"2.patch": text, "series": "1.patch\n2.patch"}, to="twice")


def test_a_bare_git_diff_that_lacks_its_last_hunk_is_named(repo, folder):
    repo.edit("two hunks", "a.txt", {5: "one", 25: "two"})
    text = repo.raw("diff", "v1.0.0")
    assert apply(repo, folder, {"1.diff": text[: text.rindex(b"@@ -")]}) == ["patch-doubtful"]


def test_what_git_would_pass_over_is_an_error(git):
    context_diff = "*** a/b.txt\n--- b/b.txt\n***************\n*** 1 ****\n! x\n--- 1 ----\n! y\n"
    binary = "Binary files a/x and b/x differ\n"
    header = "diff --git a/x b/x\n"
    expected = {
        "": "mail-empty",
        "words\n": "mail-without-diff",
        MAIL + "The message is cut": "mail-without-diff",
        A + "+more\n": "mail-hunk-too-long",
        "Binary file x has changed\n" + A: "diff-part-unread",
        "Index: x\nCannot display: file marked as a binary type.\n" + A: "diff-part-unread",
        A + " a.txt line 4\n-a.txt line 5\n": "mail-hunk-too-long",
        A + "words\n@@ -9 +9 @@\n-a.txt line 9\n+nine\n": "diff-corrupt",
        A + context_diff: "diff-part-unread",
        context_diff + A: "diff-part-unread",
        A + "diff a/b.txt b/b.txt\n1c1\n< x\n---\n> y\n": "diff-part-unread",
        A + binary: "diff-part-unread",
        MAIL + binary + A: "diff-part-unread",
        A + "old mode 100644\nnew mode 100755\n": "diff-part-unread",
        A.removesuffix(" a.txt line 3\n"): "diff-corrupt",
        header + "old mode 100644\nnew mode 100755\n" + A: "diff-part-unread",
        A + "--": "diff-ends-in-a-line",
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n{MAIL}--": "mail-without-diff",
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n{MAIL}-- \n2.45.0\n": None,
        A + "--- a/b.txt\n": "diff-lacks-change",
        A + header: "diff-lacks-change",
        A + header + "new file mode 100644\nindex 0000000..587be6b\n": "diff-lacks-change",
        A + header + "new file mode 100644\nGIT binary patch\nliteral 3\nKcmZQz\n\n" + B: "diff-read-in-part",
        "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+half a li": "diff-ends-in-a-line",
    }
    assert {text: reason(git, text) for text in expected} == expected


def test_a_patch_that_is_cut_at_any_line_is_an_error(repo, git):
    (repo.path / "b.txt").chmod(0o755)
    repo.git("mv", "c.txt", "moved")
    edited = repo.edited("a.txt", {1: "one", 30: "two"})
    repo.commit("all kinds\n\nwords", {"a.txt": edited, "binary": b"\0\1", "empty": "", "z": "last\n"})
    lines = repo.raw("format-patch", "-1", "--stdout", "--no-signature").rstrip().splitlines(keepends=True)
    assert [end for end in range(len(lines)) if reason(git, b"".join(lines[:end])) is None] == []
    assert reason(git, b"".join(lines) + b"\n") is None


@pytest.mark.parametrize("series", [{}, {"series": "1.patch"}], ids=["by name", "series"])
@pytest.mark.parametrize("kind", ["edit", "add", "rename", "mode"])
def test_a_git_diff_without_prefixes_keeps_its_paths(repo, folder, kind, series):
    repo.share({"ü b": "same\n", "pkg/ü b": "same\n"})
    if kind == "mode":
        (repo.path / "pkg/ü b").chmod(0o755)
    changes = {
        "edit": {"pkg/ü b": "other\n"},
        "add": {"pkg/new": "new\n"},
        "rename": {"pkg/ü b": None, "pkg/moved": "same\n"},
    }
    repo.commit(kind, changes.get(kind, {}))
    text = repo.raw("format-patch", "-1", "--stdout", "--no-prefix")
    assert apply(repo, folder, {"1.patch": text, **series}) == []
    assert repo.id("new^{tree}") == repo.id("fork^{tree}")


def test_a_diff_with_and_without_prefixes_is_an_error(git):
    bare = "diff --git pkg/x pkg/x\n" + diff("pkg/x", prefixes=("", ""))
    assert {reason(git, bare + other) for other in (A, "diff --git a/a.txt b/a.txt\n" + A)} == {"diff-mixes-prefixes"}


def test_a_plain_diff_whose_prefix_may_be_a_folder_needs_a_level(repo, folder):
    repo.share({"pkg/a.txt": repo.show("v1.0.0", "a.txt")})
    with pytest.raises(KforkError, match="-p0 for the folder"):
        apply(repo, folder, {"1.patch": diff("a.txt", prefixes=("pkg/", "pkg/"))})
    assert apply(repo, folder, {"series": "1.patch -p0"}) == []
    assert repo.git("diff", "--name-only", "v1.0.0", "new") == "pkg/a.txt"


def without_context(repo, folder, changed):
    """Write a patch without context, and have upstream move the lines of its file down."""
    text = "one\nsame\ntwo\nsame\nthree\nend\n"
    repo.share({"f": text})
    with repo.upstream():
        repo.commit("move down", {"f": "new\nnewer\n" + text})
    repo.commit("patch", {"f": text.replace("two\nsame\nthree\n", changed)})
    folder.write({"1.patch": repo.raw("diff", "-U0", "v1.0.0")})
    return "new\nnewer\n" + repo.show("fork", "f")


@pytest.mark.parametrize("changed", ["two\nadded\nsame\nthree\n", "two\nother\nthree\n"], ids=["adds", "replaces"])
def test_a_hunk_that_only_its_line_number_places_needs_its_own_file(repo, folder, changed):
    expected = without_context(repo, folder, changed)
    with pytest.raises(KforkError, match="another version of f"):
        rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")
    rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new", old_base="v1.0.0")
    assert repo.show("new", "f") == expected


def test_a_hunk_without_context_is_placed_by_lines_that_its_file_has_once(repo, folder):
    expected = without_context(repo, folder, "other\nsame\nthree\n")
    rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")
    assert repo.show("new", "f") == expected


def test_a_hunk_with_no_context_index_line_or_base_is_named(repo, folder):
    folder.write({"1.patch": "--- a/a.txt\n+++ b/a.txt\n@@ -1,0 +2 @@\n+new\n"})
    result = rebase.apply_patches(repo.path, folder.path, onto="v1.0.0", to="new")
    assert any("went by their line numbers" in str(note) for note in result.notes)


def test_a_plain_diff_of_only_a_new_file_does_not_lose_its_folder(repo, folder):
    with pytest.raises(KforkError, match="-p0 for the folder"):
        apply(repo, folder, {"1.patch": "--- /dev/null\n+++ tenancy/api/x\n@@ -0,0 +1 @@\n+new\n"})
    apply(repo, folder, {"series": "1.patch -p0"})
    assert repo.git("diff", "--name-only", "v1.0.0", "new") == "tenancy/api/x"


@pytest.mark.parametrize(("line", "applies"), [("1\n", True), ("4\n", False)])
def test_a_hunk_does_not_go_to_a_block_that_looks_like_its_own(repo, folder, line, applies):
    block = "".join(f"{number}\n" for number in range(1, 8))
    changed, patched = block.replace(line, "upstream\n"), block.replace("4", "fork")
    repo.diverge(*({"f": f"one\n{own}two\n{block}end\n"} for own in (block, changed, patched)))
    folder.write({"1.patch": repo.raw("diff", "v1.0.0")})
    if applies:
        rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")
        assert repo.show("new", "f") == f"one\n{changed.replace('4', 'fork')}two\n{block}end\n"
    else:
        with pytest.raises(KforkError, match="look like them"):
            rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")


@pytest.mark.parametrize("command", [("rm", "a.txt"), ("mv", "a.txt", "moved.txt")])
def test_a_diff_that_edits_a_file_and_then_removes_it_is_an_error(repo, git, command):
    repo.edit("edit", "a.txt", {5: "new"})
    repo.git(*command)
    repo.commit("remove")
    assert reason(git, repo.raw("log", "-p", "--reverse", "--format=", "v1.0.0..")) == "diff-removes-edited"


@pytest.mark.parametrize("name", ["a.txt", "\u00e9.txt"])
@pytest.mark.parametrize("is_renamed_first", [False, True])
def test_joined_diffs_that_leave_a_file_behind_are_an_error_whatever_its_name(repo, git, name, is_renamed_first):
    repo.commit("add", {name: numbered(name)})
    if not is_renamed_first:
        repo.edit("edit", name, {5: "new"})
    repo.git("mv", name, "moved.txt")
    repo.commit("rename")
    if is_renamed_first:
        repo.commit("delete", {"moved.txt": None})
    assert reason(git, repo.raw("log", "-2", "-p", "--reverse", "--format=")) == "diff-removes-edited"


def with_attachments(*contents):
    letter = EmailMessage()
    letter["From"], letter["Subject"] = "Pat <pat@example.com>", "fixes"
    letter.set_content("See attached.\n")
    for number, content in enumerate(contents):
        kind = {"maintype": "application", "subtype": "octet-stream"} if isinstance(content, bytes) else {}
        letter.add_attachment(content, filename=f"{number}.patch", **kind)
    return letter


def test_each_attached_diff_is_applied(repo, folder):
    assert apply(repo, folder, {"1.eml": bytes(with_attachments(A, B.encode()))}) == []
    assert [repo.line("new", name, 2) for name in ("a.txt", "b.txt")] == ["new", "new"]


@pytest.mark.parametrize(
    "unread",
    [gzip.compress(A.encode()), A.encode("utf-16"), with_attachments(A.encode())],
    ids=["compressed", "UTF-16", "in a forwarded mail"],
)
def test_an_attachment_that_git_cannot_read_is_an_error(git, unread):
    assert reason(git, bytes(with_attachments(unread, B))) == "mail-part-unread"


def test_a_diff_after_the_last_attachment_is_an_error(git):
    assert reason(git, bytes(with_attachments(A)) + B.encode()) == "diff-part-unread"


def test_an_encoded_mail_that_is_joined_to_another_without_a_separator_is_an_error(git):
    assert reason(git, f"{MAIL}{A}".encode() + bytes(with_attachments(B.encode()))) == "diff-part-unread"


def test_an_attachment_without_a_diff_is_named(git):
    (reading,) = mail.read(git, "1.eml", bytes(with_attachments("Change line 2 of a.txt.\n", B)))
    assert [(note.code, note.fields) for note in reading.warnings] == [("mail-part-without-diff", {"name": "0.patch"})]


@pytest.mark.parametrize("name", ["0-first", "b-between", "z-last"])
@pytest.mark.parametrize("style", ["log", "diff"])
def test_a_summary_of_a_submodule_is_refused(repo, git, name, style):
    repo.write({"a.txt": "a\n", "c.txt": "c\n"})
    repo.git("add", "--all")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.id()},{name}")
    assert reason(git, repo.raw("diff", "--cached", "--submodule=short")) is None
    summary = repo.raw("diff", "--cached", f"--submodule={style}")
    assert reason(git, summary) == reason(git, MAIL.encode() + summary) == "diff-submodule-unread"


@pytest.mark.parametrize("change", ["1234567..89abcde:\n  > fix", "1234567...89abcde (commits not present)"])
def test_a_summary_of_a_bump_is_no_subject(git, change):
    assert reason(git, f"Submodule my lib {change}\n{A}") == "diff-submodule-unread"


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Nur in b: fips.go.\n", ["patch-doubtful"]),
        (f"Index: .keep\n{'=' * 67}\nIndex: a.txt\n", ["patch-doubtful"]),
        ("Fix line two\n\n", []),
        ("Description: Fix line two\n", []),
    ],
)
def test_text_that_may_be_a_tools_notice_of_a_change_is_named(repo, folder, text, notes):
    assert apply(repo, folder, {"1.diff": f"{text}diff -ru a/a.txt b/a.txt\n{A}"}) == notes


def functions(*names, checked=""):
    body = "func {}() {{\n\tlock()\n\tread()\n\tplan()\n{}\twrite()\n\tflush()\n\tunlock()\n}}\n\n"
    return "".join(body.format(name, "\tcheck()\n" * (name == checked)) for name in names)


@pytest.mark.parametrize(
    ("names", "checked"),
    [(("Create", "Update", "Delete"), None), (("Create", "Delete", "Update"), "Delete"), (("Create", "Drop"), "Drop")],
)
def test_a_plain_diff_may_not_pass_over_the_function_that_its_header_names(repo, folder, names, checked):
    repo.share({"a.go": functions("Create", "Delete")})
    repo.commit("check", {"a.go": functions("Create", "Delete", checked="Delete")})
    patch = repo.git("diff", "HEAD~")
    folder.write({"1.patch": patch[patch.index("--- ") :] + "\n"})
    with repo.upstream():
        repo.commit("more", {"a.go": functions(*names)})
    if checked is None:
        with pytest.raises(KforkError, match="func Delete"):
            rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")
    else:
        rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")
        assert repo.show("new", "a.go") == functions(*names, checked=checked)


def test_a_diff_that_is_merged_with_its_blob_gets_the_checks_of_a_rebase(repo, folder):
    rest = "".join(f"key{number}: 1\n" for number in range(9))
    repo.diverge(*({"v.yaml": text} for text in (rest, f"{rest}open: true\n", f"open: false\n{rest}")))
    folder.write({"1.patch": repo.raw("diff", "v1.0.0")})
    with pytest.raises(KforkError, match="no effect"):
        rebase.apply_patches(repo.path, folder.path, onto="v1.1.0", to="new")


def test_a_reversed_diff_is_merged_with_its_blob_too(repo, folder):
    both = functions("Create", checked="Create") + functions("Delete", checked="Delete")
    repo.share({"a.go": functions("Create", "Delete", checked="Delete")})
    repo.commit("check", {"a.go": both})
    folder.write({"1.patch": repo.raw("diff", "v1.0.0"), "series": "1.patch -R\n"})
    repo.commit("strict", {"a.go": both.replace("read()", "readAll()", 1)})
    rebase.apply_patches(repo.path, folder.path, onto="fork", to="new")
    assert repo.show("new", "a.go") == repo.show("v1.0.0", "a.go").replace("read()", "readAll()", 1)
