"""Small real repositories: an upstream and a fork of it."""

import atexit
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from kfork import rebase

AUTHOR = "Author <author@example.com>"
_COMMIT_ID = re.compile(r"(?<= )[0-9a-f]{40,64}(?=\])")


def numbered(name):
    """Return 30 lines of text, each with the file's name and its own number."""
    return "".join(f"{name} line {number}\n" for number in range(1, 31))


class Repo:
    """A git repository that a test builds. Its clock ticks with each git command, so commit ids never vary."""

    def __init__(self, path):
        self.path = path
        self._clock = 1_700_000_000

    @staticmethod
    def with_base(path, *init_options):
        """Create a repository with one commit, on `upstream` and tagged v1.0.0, and check out `fork` there."""
        return _template(*init_options).copy(path)

    def copy(self, path):
        """Copy the repository with its checkout."""
        shutil.copytree(self.path, path, dirs_exist_ok=True)
        repo = Repo(path)
        # The index still has the inodes of this one's files.
        repo.git("update-index", "--refresh")
        repo._clock = self._clock
        return repo

    def clone(self, name, *options):
        """Clone the repository into a folder beside it, over git's real transport."""
        path = self.path.with_name(name)
        self.git("clone", *options, self.path.as_uri(), str(path))
        return Repo(path)

    def raw(self, *args, stdin=None, check=True):
        """Run git and return its stdout as bytes. With `check`, fail the test if git fails."""
        self._clock += 1
        env = os.environ | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{self._clock} +0130")
        # Otherwise each commit starts a second process, to see whether the repository needs packing.
        command = ["git", "-c", "maintenance.auto=false", *args]
        done = subprocess.run(
            command, cwd=self.path, env=env | {"GIT_EDITOR": "true"}, input=stdin, capture_output=True
        )
        assert done.returncode == 0 or not check, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout

    def git(self, *args, **options):
        """Run git and return its stdout as stripped text."""
        return os.fsdecode(self.raw(*args, **options)).strip()

    def id(self, name="HEAD"):
        """Return the object id of a revision."""
        return self.git("rev-parse", name)

    def write(self, files):
        """Write files, given as text or bytes by path. None deletes a file."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message, files=None, author=AUTHOR):
        """Write `files`, commit everything with exactly this message, and return the commit's id."""
        self.write(files or {})
        self.git("add", "--all")
        text = message.encode() + b"\n" if isinstance(message, str) else message
        options = ("--allow-empty", "--cleanup=verbatim", f"--author={author}", "--file=-")
        summary = self.git("-c", "core.abbrev=no", "commit", *options, stdin=text)
        # The ids in stored samples and transcripts rest on three ticks for each commit.
        self._clock += 1
        return _COMMIT_ID.search(summary)[0]

    def edited(self, name, lines):
        """Return a file's text with `lines`, counted from 1, replaced. None deletes a line."""
        old = (self.path / name).read_text().splitlines()
        return "".join(f"{new}\n" for n, line in enumerate(old, 1) if (new := lines.get(n, line)) is not None)

    def edit(self, message, name, lines, **options):
        """Commit a change to some lines of one file, and return the commit's id."""
        return self.commit(message, {name: self.edited(name, lines)}, **options)

    def merge(self, other, message, *options):
        """Merge `other` with a merge commit, and return its id."""
        self.git("merge", "--no-ff", *options, "--message", message, other)
        return self.id()

    @contextmanager
    def on(self, branch, start=None):
        """Switch to a branch for the length of the block. With `start`, create it there."""
        back = self._current_branch()
        self.git("switch", *(["--create", branch, start] if start else [branch]))
        yield
        self.git("switch", back)

    def _current_branch(self):
        """Return what `git branch --show-current` does. Reading the file spares most tests several processes."""
        head = self.path / ".git/HEAD"
        if not head.is_file() or (head.parent / "reftable").exists():
            return self.git("branch", "--show-current")
        self._clock += 1
        return head.read_text().strip().removeprefix("ref: refs/heads/")

    @contextmanager
    def upstream(self, tag="v1.1.0"):
        """Add commits to upstream, and tag the last."""
        with self.on("upstream"):
            yield
            self.git("tag", tag)

    def release(self, tag="v1.1.0"):
        """Make an upstream release that touches nothing of the fork's."""
        with self.upstream(tag):
            self.commit(f"release {tag}", {"VERSION": tag})

    def diverge(self, base, ours, theirs, subject="UPSTREAM: <carry>: patch"):
        """Give both branches the files of `base`, then v1.1.0 `ours`, and the fork a patch with `theirs`."""
        self.share(base)
        with self.upstream():
            self.commit("upstream's change", ours)
        return self.commit(subject, theirs)

    def share(self, files):
        """Add files to v1.0.0. The fork must have no patches yet."""
        self.commit("more of the base", files)
        self.git("branch", "--force", "upstream")
        self.git("tag", "--force", "v1.0.0")

    def configure(self, text):
        """Write a kfork.toml that git ignores."""
        self.write({"kfork.toml": text, ".git/info/exclude": "/kfork.toml\n"})

    def show(self, ref, name):
        """Return a file's text at a revision."""
        return self.raw("show", f"{ref}:{name}").decode()

    def line(self, ref, name, number):
        """Return one line of a file at a revision, counted from 1."""
        return self.show(ref, name).splitlines()[number - 1]

    def files(self, ref):
        """Return the paths of all files at a revision."""
        return self.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0")[:-1]

    def subjects(self, revisions="v1.1.0..new"):
        """Return the subjects of a range, oldest first."""
        return self.git("log", "--reverse", "--format=%s", revisions).splitlines()

    def message(self, ref):
        """Return a commit's message exactly as it is stored."""
        return self.raw("cat-file", "commit", ref).partition(b"\n\n")[2].decode()

    def observable(self):
        """Return the refs, the index and the files: all that a user would see change."""
        files = {p: p.read_bytes() for p in self.path.rglob("*") if p.is_file() and ".git" not in p.parts}
        heads = self.git("for-each-ref"), self.git("symbolic-ref", "HEAD"), self.git("worktree", "list", "--porcelain")
        return heads, (self.path / ".git/index").read_bytes(), files

    def plan(self, onto="v1.1.0", **options):
        """Plan a rebase through the Python API."""
        return rebase.plan(self.path, onto=onto, **options)

    def apply(self, onto="v1.1.0", to="new", **options):
        """Start a rebase through the Python API."""
        return rebase.apply(self.path, onto=onto, to=to, **options)


def lasting_folder():
    """Return a new folder that lasts as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def _template(*init_options):
    """Build the repository of `Repo.with_base` once, since copying it is several times as fast."""
    repo = Repo(lasting_folder())
    repo.git("init", "--initial-branch=upstream", *init_options)
    for sample in repo.path.glob(".git/hooks/*.sample"):
        sample.unlink()
    repo.commit("base", {name: numbered(name) for name in ("a.txt", "b.txt", "c.txt")})
    repo.git("tag", "v1.0.0")
    repo.git("switch", "--create", "fork")
    repo.path.chmod(0o755)
    return repo


def fates(report):
    """Return each commit's outcome, or for a drop its reason, or "squash", by commit id."""
    return {patch.commit: _fate(patch) for patch in report.patches}


def _fate(patch):
    if patch.action == "drop":
        return patch.reason
    return "squash" if patch.action == "squash" else patch.outcome


def patch_of(report, commit):
    """Return the patch of a result that has this commit id."""
    return next(patch for patch in report.patches if patch.commit == commit)


def rules(report):
    """Return the rule that resolved each automatically resolved file, by path."""
    return {done.path: done.rule for patch in report.patches for done in patch.automatic}


def resolve(report, name="a.txt", text="resolved\n"):
    """Write and stage a file in a stopped rebase's worktree, and return that worktree as a `Repo`."""
    work = Repo(report.worktree)
    work.write({name: text})
    work.git("add", name)
    return work
