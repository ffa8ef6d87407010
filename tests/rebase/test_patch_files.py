"""patches export, apply, check and log."""

import codecs
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kfork import rebase
from kfork.core import KforkError
from kfork.rebase.patchfiles import mail
from support.command import kfork
from support.repos import Repo, resolve

DATA = Path(__file__).parent / "data"
KEPT = ("log", "--format=%T|%an|%ae|%ad|%e|%B", "--date=raw")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "the patches"


def export(repo, out, *more, base="v1.0.0"):
    return kfork(repo.path, "patches", "export", out, "--from", base, *more)


def apply(repo, out, onto, *more):
    return kfork(repo.path, "patches", "apply", out, "--onto", onto, "--to=new", *more)


def check(repo, out, *more):
    ran = kfork(repo.path, "patches", "check", out, "--format=json", *more)
    assert ran.code == bool(ran.json["findings"])
    return [finding["rule"] for finding in ran.json["findings"]]


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


@pytest.fixture
def awkward(repo):
    repo.commit("UPSTREAM: <carry>: dashes\n\nAbove\n---\nBelow\n\nSigned-off-by: A <a@b>", {"one": "1\n"})
    repo.commit("quotes a diff\n\ndiff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n-a\n+b\nFrom: x", {"two": "-- \n"})
    repo.commit("[branch] CRLF\r\n\r\nbody \r", {"crlf": "a=1 \r\nb\r\n", "latin": b"\xe9\n"})
    repo.commit("binary, and\ntwo lines", {"ü b": bytes(range(256)), "empty": ""}, author="Zoë Z. O <z@example.com>")
    repo.git("-c", "i18n.commitEncoding=latin1", "commit", "--allow-empty", "--file=-", stdin=b"empty, caf\xe9\n")
    (repo.path / "link").symlink_to("one")
    (repo.path / "b.txt").chmod(0o755)
    repo.git("mv", "a.txt", "moved.txt")
    repo.commit("UPSTREAM: <drop>: generated", {"c.txt": None, "crlf": "a=1 \r\nc\r\nno end"})
    repo.commit("fixup! UPSTREAM: <carry>: dashes", {"one": "2\n"})
    return repo


def test_on_its_own_base_a_series_comes_back_whole(awkward, out):
    for setting in ("diff.noprefix", "format.signOff", "diff.suppressBlankEmpty"):
        awkward.git("config", setting, "true")
    awkward.git("config", "apply.whitespace", "fix")
    assert export(awkward, out).code == apply(awkward, out, "v1.0.0").code == 0
    assert awkward.raw(*KEPT, "new") == awkward.raw(*KEPT, "fork")
    assert check(awkward, out, "--branch=fork") == []


def test_git_am_takes_the_files_and_keeps_each_word(awkward, out):
    export(awkward, out)
    awkward.git("switch", "--create", "am", "v1.0.0")
    awkward.git("am", "--empty=keep", *sorted(out.glob("*.patch")))
    kept = ("log", "--format=%T|%an|%ae|%ad")
    assert awkward.git(*kept, "am") == awkward.git(*kept, "fork")
    assert awkward.message("am~6").split() == awkward.message("fork~6").split()


lines = st.sampled_from(
    [
        "---",
        "-- ",
        "",
        " ",
        "From x",
        "diff --git a/x b/x",
        "index 0..1",
        "é",
        "=41",
        "a\r",
        "[x] y",
        "+++ b/x\n@@ -1 +1 @@",
        "-- \n2.39",
    ]
)


def written_and_read(one):
    """Return what a mail's file gives. It needs no repository, because the digest confirms it."""
    return [reading.mail for reading in mail.read(None, "1.patch", mail.write(one), digest=one.digest)]


@given(st.lists(lines, max_size=6), st.booleans())
def test_any_message_comes_back(message, is_empty):
    diff = b"" if is_empty else b"diff --git a/x b/x\nnew file mode 100644\n"
    one = mail.Mail(b"A. B <a@b> 17 -0230", "\n".join(message).encode(), None, diff)
    assert written_and_read(one) == [one]


def test_a_message_that_was_edited_in_the_file_wins(awkward, out):
    export(awkward, out)
    first = min(out.glob("*.patch"))
    first.write_bytes(first.read_bytes().replace(b"Above", b"Edited"))
    assert check(awkward, out) == ["patch-edited"]
    assert (export(awkward, out).code, b"Edited" in first.read_bytes()) == (1, True)
    assert "Edited since the export" in apply(awkward, out, "v1.0.0").out
    assert "Edited" in awkward.message("new~6")
    assert export(awkward, out, "--branch=new").code == 0
    assert check(awkward, out) == []


def test_exporting_again_touches_only_what_changed(repo, out):
    repo.edit("shifted", "a.txt", {20: "fork"})
    repo.edit("new context", "b.txt", {20: "fork"})
    export(repo, out)
    before = contents(out)
    export(repo, out)
    assert contents(out) == before
    with repo.upstream():
        repo.edit("insert", "a.txt", {1: "one\nmore"})
        repo.edit("nearby", "b.txt", {18: "upstream"})
    repo.apply()
    assert "1 unchanged, 1 changed" in export(repo, out, "--branch=new", "--dry-run", base="v1.1.0").out
    assert contents(out) == before
    export(repo, out, "--branch=new", base="v1.1.0")
    assert {name for name, data in contents(out).items() if data == before[name]} == {"0001-shifted.patch"}
    assert check(repo, out, "--branch=new") == []
    assert check(repo, out, "--branch=fork") == ["export-stale"]


def test_a_branch_with_merges_gives_its_own_tree(repo, out):
    repo.edit("one", "a.txt", {5: "one"})
    with repo.on("side", "v1.0.0"):
        repo.edit("two", "a.txt", {5: "two"})
    repo.git("merge", "side", check=False)
    repo.commit("Merge side", {"a.txt": "by hand\n"})
    export(repo, out)
    apply(repo, out, "v1.0.0")
    assert repo.id("new^{tree}") == repo.id("fork^{tree}")


def test_on_a_new_base_it_is_a_rebase_with_stops(conflicted, out):
    conflicted.commit("UPSTREAM: <drop>: generated", {"gen": "x"})
    export(conflicted, out)
    assert (apply(conflicted, out, "v1.1.0", "--dry-run").code, rebase.status(conflicted.path)) == (1, None)
    ran = apply(conflicted, out, "v1.1.0", "--format=json")
    assert [row["outcome"] for row in ran.json["patches"]] == ["clean", "conflict", "clean", None]
    conflicted.git("gc", "--prune=now")
    resolve(rebase.status(conflicted.path))
    assert rebase.resume(conflicted.path).status == "finished"
    assert len(conflicted.subjects()) == 3


@pytest.mark.parametrize("options", [[], ["--no-stat", "--no-signature"], ["--cover-letter", "--base=v1.0.0"]])
def test_a_plain_folder_without_ids_merges_three_ways(repo, out, options):
    repo.edit("a long subject " * 8 + "é\n\nAbove\n---\nBelow", "a.txt", {5: "fork"}, author="Zoë, Z. <z@example.com>")
    with repo.upstream():
        repo.edit("context", "a.txt", {7: "upstream"})
    repo.git("format-patch", "--zero-commit", *options, "-o", out, "v1.0.0")
    for path in out.iterdir():
        path.write_bytes(re.sub(rb"\nindex .*", b"", path.read_bytes()))
    refused = apply(repo, out, "v1.1.0")
    assert (refused.code, "--from" in refused.err) == (1, True)
    assert apply(repo, out, "v1.1.0", "--from=v1.0.0").code == 0
    assert [repo.line("new", "a.txt", number) for number in (5, 7)] == ["fork", "upstream"]
    kept = ("log", "-1", "--format=%an %ad %B")
    assert repo.git(*kept, "new") == repo.git(*kept, "fork")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r\n")])
def test_files_as_people_save_them(conflicted, out, encoding, end):
    export(conflicted, out)
    for path in out.iterdir():
        path.write_bytes(path.read_text().replace("\n", end).encode(encoding))
    assert check(conflicted, out, "--branch=fork") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_with_any_byte_order_mark_opens(repo, out, encoding):
    repo.commit("café", {"one": "é\n"})
    file = rebase.export_patches(repo.path, out, old_base="v1.0.0").files[0].file
    (out / file).write_bytes(("\ufeff" + (out / file).read_text()).encode(encoding))
    assert rebase.check_patches(repo.path, out, branch="fork").findings == []


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_diff_in_another_encoding_stays_bytes(repo, out, mark):
    repo.commit("patch", {"latin": b"caf\xe9\n"})
    file = rebase.export_patches(repo.path, out, old_base="v1.0.0").files[0].file
    (out / file).write_bytes(mark + (out / file).read_bytes())
    assert rebase.check_patches(repo.path, out, branch="fork").findings == []


def commit_in_legacy_encodings(repo):
    """Add commits that are not UTF-8. They are written directly, because `git commit` would convert them."""
    commits = [
        (b"Zo\xeb", b"", b"caf\xe9 one\n\nna\xefve\n"),
        ("Zoë".encode(), b"", b"caf\xe9 two\n\nAbove\n---\nBelow \xe9\n"),
        (b"Zo\xeb", b"", "café three\n".encode()),
        (b"Zo\xeb", b"encoding ISO-8859-1\n", b"caf\xe9 four\n"),
        (b"Zo\xeb", b"encoding no-such-encoding\n", b"caf\xe9 five\n"),
    ]
    for number, (name, encoding, message) in enumerate(commits):
        repo.write({f"file{number}": "x\n"})
        repo.git("add", "--all")
        head = f"tree {repo.git('write-tree')}\nparent {repo.id()}\n".encode()
        people = b"".join(role + name + b" <z@example.com> 1700000100 +0100\n" for role in (b"author ", b"committer "))
        data = head + people + encoding + b"\n" + message
        repo.git("reset", repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=data))


def authors_and_messages(repo, branch):
    """Return each commit of a series as git stores it, without its parent and committer."""
    commits = (repo.raw("cat-file", "commit", commit) for commit in repo.git("rev-list", f"v1.0.0..{branch}").split())
    return [re.sub(rb"(?m)^(parent|committer) .*\n", b"", commit) for commit in commits]


def test_commits_in_legacy_encodings_come_back_byte_for_byte(repo, out):
    commit_in_legacy_encodings(repo)
    assert export(repo, out).code == apply(repo, out, "v1.0.0").code == 0
    assert authors_and_messages(repo, "new") == authors_and_messages(repo, "fork")
    assert check(repo, out, "--branch=fork") == []
    repo.git("switch", "--create", "am", "v1.0.0")
    repo.git("am", min(out.glob("*.patch")))
    assert repo.raw("log", "-1", "--format=%an %B").decode().split() == ["Zoë", "café", "one", "naïve"]


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-2022-JP", "Shift_JIS", "hex"])
def test_a_message_that_is_invalid_in_its_declared_encoding_comes_back(encoding):
    one = mail.Mail(b"A <a@b> 17 +0000", b"odd \x1b$B\xe9\n\nbody.\n", encoding, b"")
    assert written_and_read(one) == [one]


def test_a_released_export_of_legacy_encodings_is_unchanged(repo, out):
    commit_in_legacy_encodings(repo)
    shutil.copytree(DATA / "patches-legacy-encodings", out)
    before = contents(out)
    assert check(repo, out, "--branch=fork") == []
    assert apply(repo, out, "v1.0.0").code == export(repo, out).code == 0
    assert authors_and_messages(repo, "new") == authors_and_messages(repo, "fork")
    assert contents(out) == before
    first = min(out.glob("*.patch"))
    first.write_bytes(first.read_bytes().replace("ï".encode(), "î".encode()))
    assert check(repo, out) == ["patch-edited"]


def test_the_python_api_returns_exported_types(repo, out):
    repo.edit("one", "a.txt", {5: "one"})
    exported = rebase.export_patches(repo.path, out, old_base="v1.0.0")
    assert isinstance(exported, rebase.ExportResult)
    assert [(file.file, file.change) for file in exported.files] == [("0001-one.patch", "added")]
    assert rebase.patch_log(repo.path, "1", patches=out) == rebase.PatchHistory(out, exported.files[0].patch)
    assert rebase.apply_patches(repo.path, out, onto="v1.0.0", to="new").status == "finished"
    with pytest.raises(KforkError) as raised:
        rebase.patch_log(repo.path, "no such words", patches=out)
    assert raised.value.code == "patch-name-not-found"


@pytest.mark.parametrize(
    ("harm", "found"),
    [
        (lambda path: path.unlink(), ["patch-missing"]),
        (lambda path: shutil.copy(path, path.with_name("0009-x.patch")), ["patch-unlisted"]),
        (lambda path: path.write_text("words\n"), ["patch-unreadable"]),
        (lambda path: path.write_text(path.read_text().replace("line 4", "other")), ["patch-edited", "patch-fails"]),
        (lambda path: path.write_text(path.read_text()[:-40]), ["patch-unreadable"]),
    ],
)
def test_a_damaged_folder_is_never_applied_in_part(conflicted, out, harm, found):
    export(conflicted, out)
    harm(min(out.glob("*.patch")))
    assert check(conflicted, out) == found
    assert (apply(conflicted, out, "v1.0.0").code, conflicted.git("branch", "--list", "new")) == (2, "")


@pytest.mark.parametrize("path", ["../outside", ".git/hooks/pre-commit"])
def test_a_patch_cannot_write_outside_the_repository(repo, out, path):
    repo.commit("patch", {"harmless": "x\n"})
    repo.git("format-patch", "-o", out, "v1.0.0")
    (file,) = out.iterdir()
    file.write_text(file.read_text().replace("harmless", path))
    assert apply(repo, out, "v1.0.0").code == 1
    assert not (repo.path / path).exists()


def test_log_follows_each_patch_through_releases(repo, out):
    repo.edit("adapts", "a.txt", {5: "fork"})
    repo.edit("stays", "b.txt", {5: "stays"})
    repo.edit("fixup! stays", "b.txt", {15: "folded"})
    repo.edit("UPSTREAM: 7: backport", "c.txt", {5: "fix"})
    repo.edit("forgotten", "c.txt", {25: "forgotten"})
    with repo.upstream():
        repo.edit("clash", "a.txt", {5: "upstream"})
        repo.edit("backport (#7)", "c.txt", {5: "fix"})
    export(repo, out)
    resolve(repo.apply(), text=repo.show("v1.1.0", "a.txt").replace("upstream", "upstream, fork"))
    rebase.resume(repo.path)
    assert "(lost: " in export(repo, out, "--branch=new^", base="v1.1.0").out

    def log(patch):
        return kfork(repo.path, "patches", "log", patch, "--dir", out, "--format=json").json

    stays = log("0002")
    assert stays == kfork(repo.path, "patches", "log", out / "0002-stays.patch", "--format=json").json
    events = {name: log(name)["history"] for name in ("adapts", "fixup!", "backport", "forgotten")}
    assert {name: [(row["release"], row["event"]) for row in rows] for name, rows in events.items()} == {
        name: [("v1.0.0", "added"), ("v1.1.0", event)]
        for name, event in zip(events, ("adapted", "folded", "upstream", "lost"), strict=True)
    }
    assert events["fixup!"][1]["detail"] == f"into {stays['id']}"
    assert sorted(contents(out)) == ["0001-adapts.patch", "0002-stays.patch", "kfork-patches.json"]


def test_format_1_still_opens(tmp_path):
    repo = Repo.with_base(tmp_path / "repo")
    assert check(repo, DATA / "patches-format-1") == []
    assert apply(repo, DATA / "patches-format-1", "v1.0.0").code == 0
    assert repo.message("new") == "patch\n\nAbove\n---\nBelow\n"


def test_the_folder_may_be_committed_on_the_branch(repo):
    repo.edit("one", "a.txt", {5: "one"})
    for _ in range(2):
        assert kfork(repo.path, "patches", "export", "patches", "--from=v1.0.0").code == 0
        repo.commit("two, with the export", {"two": "x"})
    kfork(repo.path, "patches", "export", "patches", "--from=v1.0.0")
    assert len(list((repo.path / "patches").glob("*.patch"))) == 2
    assert kfork(repo.path, "patches", "check", "patches", "--branch=fork").code == 0


def test_blank_lines_at_the_end_are_no_edit(repo):
    repo.edit("one", "a.txt", {5: "one"})
    kfork(repo.path, "patches", "export", "patches", "--from=v1.0.0")
    (file,) = (repo.path / "patches").glob("*.patch")
    file.write_text(file.read_text() + "\n \n")
    assert kfork(repo.path, "patches", "check", "patches").code == 0


def test_names_and_messages_that_git_would_tidy_come_back(repo, out):
    repo.commit("two  spaces\n\nfrom: me\nsubject: this\n\n\ntrailing \n@@ -1 +1 @@", {"1": "x"}, author="A  B <a@b>")
    repo.commit("an address in the name", {"2": "x"}, author="bot@ci (nightly) <no-address>")
    repo.commit("a long name", {"3": "x"}, author="Name " * 15 + "<a@b>")
    assert export(repo, out).code == apply(repo, out, "v1.0.0").code == 0
    assert authors_and_messages(repo, "new") == authors_and_messages(repo, "fork")


def test_an_exported_file_may_be_edited_but_not_cut_short(repo, out):
    repo.commit("two files", {name: repo.edited(name, {5: "five", 25: "more"}) for name in ("a.txt", "b.txt")})
    export(repo, out)
    (file,) = out.glob("*.patch")
    text = file.read_text()
    for end in ("---\n", "diff --git a/b.txt", "@@ -22"):
        file.write_text(text[: text.rindex(end)])
        assert check(repo, out) == ["patch-unreadable"]
    file.write_text(text[: text.index("diff --git a/b.txt")] + text[text.index("-- \n") :])
    assert apply(repo, out, "v1.0.0").code == 0
    assert repo.git("diff", "--name-only", "v1.0.0", "new") == "a.txt"


@pytest.mark.parametrize("name", ["0001-one.patch", "mine.patch", "mine.diff"])
def test_export_never_touches_a_patch_that_it_did_not_write(repo, out, name):
    repo.edit("one", "a.txt", {5: "one"})
    Repo(out).write({name: repo.raw("format-patch", "-1", "--stdout").replace(b"+one", b"+mine")})
    before = contents(out)
    ran = export(repo, out, "--force", "--format=json")
    assert (ran.code, ran.json["error"]["code"], contents(out)) == (1, "export-has-foreign-patches", before)


def test_export_leaves_other_files_alone_and_finishes_after_a_kill(repo, out):
    repo.edit("one", "a.txt", {5: "one"})
    Repo(out).write({"README": "words\n"})
    export(repo, out)
    before = contents(out)
    (out / "kfork-patches.json").unlink()
    assert (export(repo, out).code, contents(out)) == (0, before)
    Repo(out).write({"mine.patch": "words\n"})
    assert (export(repo, out, "--force").code, (out / "mine.patch").exists()) == (1, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [(b" two\n+added\n", b"+added\n two\n"), (b"new file mode 100644", b"new file mode 100755")],
    ids=["a line moved", "a mode"],
)
def test_an_edit_that_keeps_the_changed_lines_is_not_overwritten(repo, out, old, new):
    base = repo.commit("base", {"f": "one\ntwo\nthree\n"})
    repo.commit("add", {"f": "one\ntwo\nadded\nthree\n", "run": "true\n"})
    export(repo, out, base=base)
    (patch,) = out.glob("*.patch")
    patch.write_bytes(patch.read_bytes().replace(old, new))
    edited = contents(out)
    assert (export(repo, out, base=base).code, contents(out)) == (1, edited)
    assert apply(repo, out, base).code == 0
    assert (export(repo, out, "--branch=new", base=base).code, patch.read_bytes()) == (0, edited[patch.name])


def test_a_patch_file_of_the_branch_that_no_export_wrote_is_part_of_the_series(repo):
    with repo.on("topic", "v1.0.0"):
        repo.commit("patch a dependency", {"patches/etcd.patch": "for the Dockerfile\n", "Dockerfile": "COPY\n"})
    assert export(repo, "patches", "--branch=topic").code == 0
    assert (apply(repo, "patches", "v1.0.0").code, repo.git("diff", "topic", "new")) == (0, "")
    assert check(repo, "patches", "--branch=topic") == []


def test_the_files_of_earlier_exports_stay_out_of_the_series(repo):
    repo.edit("first", "a.txt", {5: "first"})
    export(repo, "patches")
    repo.commit("export")
    (repo.path / "patches/0001-first.patch").rename(repo.path / "patches/0001-old.patch")
    manifest = repo.path / "patches/kfork-patches.json"
    manifest.write_text(manifest.read_text().replace("0001-first", "0001-old"))
    repo.commit("export again")
    assert export(repo, "patches").code == 0
    assert sorted(contents(repo.path / "patches")) == ["0001-first.patch", "kfork-patches.json"]
    assert check(repo, "patches", "--branch=HEAD") == []


def test_the_diffstat_has_gits_totals(repo, out):
    repo.commit("both", {name: repo.edited(name, {5: "ours", 20: None}) for name in ("a.txt", "b.txt", "c.txt")})
    export(repo, out)
    assert repo.git("show", "--shortstat", "--format=") in next(out.glob("*.patch")).read_text()
