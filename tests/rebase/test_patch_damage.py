"""Patch files that git applies without a word, and that do not give what they were made from."""

import pytest

from kfork import rebase
from kfork.core import KforkError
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
