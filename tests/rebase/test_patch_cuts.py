"""A patch file that is cut at any byte is refused, is warned of, or meets a limit that docs/patches.md states."""

import re

import pytest

from kfork.core.git import Repository
from kfork.rebase.patchfiles.folder import read_folder
from kfork.rebase.patchfiles.importing import import_patches
from support.repos import Repo

LINES = "".join(f"{number}\n" for number in range(12))
BASE = {"f": LINES, "o": "x\ny\n"}
CHANGES = {
    "hunks": {"f": LINES.replace("1\n2", "2").replace("9\n", "9\nnine\n")},
    "rename": {"o": None, "o_o/o": BASE["o"]},
    "quoted rename": {"o": None, "é é": BASE["o"]},
    "edited rename": {"f": None, "g": LINES + "end\n"},
    # The id of this blob starts with a 0, like that of a file which does not exist.
    "new file": {"n": "2\n"},
    "empty file": {"e": "", "n": "1\n"},
    "deletion": {"o": None},
    "open end": {"o": "x\nz"},
    "binary": {"n": b"\0\1"},
    "mode": {"o": "x\nz\n"},
}

# What may follow a cut that leaves a whole diff. The cut may be on either side of a line feed.
NEXT_FILE = rb"\n?(?:diff --git |--- )"
BELOW_A_MODE = rb"\n?index \w+\.\.\w+\n"
WITHIN_A_FILE = rb"\n?(?:@@ |\\ No newline)"


@pytest.fixture
def folder(tmp_path):
    return Repo(tmp_path / "folder")


def change(repo, *kinds):
    """Make one commit with these kinds of change."""
    for kind in kinds:
        repo.write(CHANGES[kind])
    if "mode" in kinds:
        (repo.path / "o").chmod(0o755)
    repo.commit("change")


def without(starts, diff):
    return b"".join(line for line in diff.splitlines(keepends=True) if not line.startswith(starts))


def silent_tree(git, folder, text):
    """Return the tree that a file gives, or None if it is refused or warned of."""
    folder.write({"1.patch": text})
    series = read_folder(git, folder.path)
    if not series.patches or series.unreadable or series.remarks:
        return None
    commits, failure, remarks = import_patches(git, series.patches, git.find("v1.0.0"))
    return None if failure or remarks else git.objects.commit(commits[-1]).tree


def silent_losses(repo, folder, whole, *limits, start=0):
    """Return the last bytes of each cut that loses a change without a word, unless one of the limits follows it."""
    expected = repo.id("fork^{tree}")
    with Repository(repo.path) as git:
        assert silent_tree(git, folder, whole) == expected
        return [
            whole[:end][-30:]
            for end in range(start, len(whole))
            if not any(re.match(limit, whole[end:]) for limit in limits)
            if silent_tree(git, folder, whole[:end]) not in (None, expected)
        ]


@pytest.mark.parametrize("kind", CHANGES)
def test_a_cut_in_gits_diff(repo, folder, kind):
    repo.share(BASE)
    change(repo, kind)
    whole = repo.raw("diff", "v1.0.0", *(["--binary"] if kind == "binary" else []))
    assert silent_losses(repo, folder, whole, NEXT_FILE, *([BELOW_A_MODE] if kind == "mode" else [])) == []


@pytest.mark.parametrize("removed", [(b"index",), (b"index", b"diff", b"new file")], ids=["git", "plain"])
def test_a_cut_in_a_diff_without_index_lines(repo, folder, removed):
    repo.share(BASE)
    change(repo, "hunks", "new file", "open end")
    whole = without(removed, repo.raw("diff", "v1.0.0"))
    assert silent_losses(repo, folder, whole, NEXT_FILE, WITHIN_A_FILE) == []


@pytest.mark.parametrize("kinds", [("hunks", "rename"), ("empty file", "mode")], ids=" and ".join)
def test_a_cut_in_a_mail(repo, folder, kinds):
    repo.share(BASE)
    change(repo, *kinds)
    assert silent_losses(repo, folder, repo.raw("format-patch", "-1", "--stdout")) == []


def test_a_cut_in_a_numbered_mailbox(repo, folder):
    repo.share(BASE)
    change(repo, "deletion")
    change(repo, "new file")
    whole = repo.raw("format-patch", "-2", "--stdout", "--subject-prefix=list] [RFC")
    assert silent_losses(repo, folder, whole, start=whole.index(b"\n-- \n")) == []


def test_a_cut_in_a_mailbox_without_numbers(repo, folder):
    repo.share(BASE)
    change(repo, "deletion")
    change(repo, "new file")
    whole = repo.raw("format-patch", "-2", "--stdout", "--no-numbered")
    second = whole.index(b"\nFrom ") + 1
    assert silent_losses(repo, folder, whole, start=second + 1) == []


@pytest.mark.parametrize("kind", ["rename", "quoted rename", "empty file"])
@pytest.mark.parametrize("options", [(), ("--no-prefix",)], ids=["prefix", "no prefix"])
def test_a_whole_header_needs_no_last_line_feed(repo, folder, kind, options):
    repo.share(BASE)
    repo.commit("change", {"e": ""} if kind == "empty file" else CHANGES[kind])
    with Repository(repo.path) as git:
        assert silent_tree(git, folder, repo.raw("diff", *options, "v1.0.0")[:-1]) == repo.id("fork^{tree}")


@pytest.mark.parametrize("option", ["--no-stat", "--no-signature"])
def test_a_mail_without_index_lines_may_end_in_an_empty_file(repo, folder, option):
    repo.commit("change", {"e": ""})
    whole = without(b"index", repo.raw("format-patch", "-1", "--stdout", option))
    with Repository(repo.path) as git:
        assert silent_tree(git, folder, whole) == repo.id("fork^{tree}")
