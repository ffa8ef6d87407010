"""Drawn series of patches must give what `git am` gives, and what `patch` gives when it is run as quilt runs it.

Set KFORK_PATCH_SEEDS to draw more than the quick sample.
"""

import os
import random
import shutil
import subprocess

import pytest

from kfork import rebase
from support.repos import Repo

SEEDS = range(int(os.environ.get("KFORK_PATCH_SEEDS", "4")))
# Lines that look like parts of a mail or of a diff.
LINES = [
    "",
    " ",
    "--",
    "- ",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "From x",
    "=41",
    "é",
    "diff --git a/x b/x",
    "1 file changed",
]
NAMES = ["new", "dir/deep", "with space", "ü", "empty"]
AUTHORS = ["A <a@example.com>", "Zoë, Z. <z@example.com>", "O'Neil (work) <o@example.com>"]
SUBJECTS = ["UPSTREAM: <carry>: short", "a long subject " * 7 + "é", "fixup! it"]
BODIES = ["", "\n\nOne line.", "\n\n- naïve\n- list\n\nSigned-off-by: A <a@example.com>"]
TEXT_CHANGES = ["edit", "edit", "add", "delete"]
ALL_CHANGES = [*TEXT_CHANGES, "rename", "mode", "binary", "empty", "link"]


def change(draw, repo, kinds, number):
    """Make one change in the worktree."""
    files = sorted(p for p in repo.path.rglob("*") if ".git" not in p.parts and p.is_file() and not p.is_symlink())
    old = draw.choice(files) if files else None
    new = repo.path / f"{draw.choice(NAMES)}{number}"
    new.parent.mkdir(exist_ok=True)
    text = [f"{draw.choice(LINES)}\n".encode() for _ in range(draw.randint(0, 3))] + [b"change %d\n" % number]
    match draw.choice(kinds) if old else "add":
        case "edit":
            lines = old.read_bytes().splitlines(keepends=True)
            start = draw.randint(0, len(lines))
            lines[start : start + draw.randint(0, 3)] = text
            old.write_bytes(b"".join(lines).removesuffix(draw.choice([b"", b"", b"\n"])))
        case "add":
            new.write_bytes(b"".join(text))
        case "delete":
            old.unlink()
        case "rename":
            old.rename(new)
        case "mode":
            old.chmod(old.stat().st_mode ^ 0o111)
        case "binary":
            new.write_bytes(b"\0" + draw.randbytes(200))
        case "empty":
            new.touch()
        case _:
            old.unlink()
            old.symlink_to("nowhere")


def draw_series(draw, repo, kinds):
    """Commit a few patches that each change something, and return their ids."""
    commits = []
    for number in range(draw.randint(1, 3)):
        for step in range(draw.randint(0, 3)):
            change(draw, repo, kinds, number * 10 + step)
        change(draw, repo, ["add"], number * 10 + 9)
        commits.append(repo.commit(draw.choice(SUBJECTS) + draw.choice(BODIES), author=draw.choice(AUTHORS)))
    return commits


def as_saved(draw, data):
    """Return a file as some editor saves it."""
    encoding, end = draw.choice([("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")])
    return data.decode().replace("\n", end).encode(encoding)


def apply(repo, folder):
    """Apply a whole folder as `new`, and see that kfork has no doubts about it."""
    result = rebase.apply_patches(repo.path, folder.path, onto="v1.0.0", to="new", old_base="v1.0.0")
    assert (result.status, result.notes) == ("finished", ())


@pytest.mark.parametrize("seed", SEEDS)
def test_mail_gives_the_commits_of_git_am(repo, tmp_path, seed):
    draw = random.Random(seed)
    draw_series(draw, repo, ALL_CHANGES)
    options = [
        "--no-stat",
        "--no-signature",
        "--zero-commit",
        "--attach",
        "--base=v1.0.0",
        "-U1",
        "-v2",
        "--no-renames",
    ]
    repo.git("format-patch", "-o", tmp_path / "mails", *draw.sample(options, draw.randint(0, 3)), "v1.0.0")
    files = {path.name: path.read_bytes() for path in sorted((tmp_path / "mails").iterdir())}
    if draw.random() < 0.5:
        separator = b"From git@z Thu Jan  1 00:00:00 1970\n"
        files = {"all.mbox": b"".join(separator + data.partition(b"\n")[2] for data in files.values())}
    repo.git("switch", "--create", "am", "v1.0.0")
    repo.git("am", stdin=b"".join(files.values()))

    folder = Repo(tmp_path / "folder")
    folder.write({name: as_saved(draw, data) for name, data in files.items()})
    apply(repo, folder)
    kept = ("log", "--format=%T|%an|%ae|%ad|%B", "--date=raw")
    assert repo.git(*kept, "new") == repo.git(*kept, "am")


@pytest.mark.skipif(not shutil.which("patch"), reason="needs the program `patch`")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_quilt_series_gives_the_trees_of_patch(repo, tmp_path, seed):
    draw = random.Random(seed)
    commits = draw_series(draw, repo, TEXT_CHANGES)
    repo.git("switch", "--create", "quilt", "v1.0.0")
    folder = Repo(tmp_path / "folder")
    series = ["# The series.", ""]
    for number, commit in enumerate(commits):
        level = draw.randint(0, 2)
        options = [f"-p{level}", *draw.choice([[], [], ["-R"]])]
        ends = (commit, f"{commit}^") if "-R" in options else (f"{commit}^", commit)
        prefixes = (f"--src-prefix={'old/' * level}", f"--dst-prefix={'new/' * level}")
        lines = repo.raw("diff", "--no-renames", f"-U{draw.choice([0, 1, 3])}", *prefixes, *ends).splitlines(True)
        plain = b"".join(line for line in lines if not line.startswith((b"diff ", b"index ", b"new ", b"deleted ")))
        text = draw.choice([b"", b"Description: Short\n Long\nAuthor: A <a@b>\n\n", b"Free text.\n---\n"]) + plain
        subprocess.run(["patch", "--force", "--no-backup-if-mismatch", *options], cwd=repo.path, input=text, check=True)
        repo.commit("patch")
        name = f"{draw.choice(['', 'sub/'])}{9 - number}{draw.choice(['', '.patch', '.diff'])}"
        folder.write({name: as_saved(draw, text)})
        series.append(" ".join([name, *options, draw.choice(["", "# why"])]))
    folder.write({"series": as_saved(draw, "\n".join(series).encode())})
    apply(repo, folder)
    assert repo.git("log", "--format=%T", "new") == repo.git("log", "--format=%T", "quilt")
