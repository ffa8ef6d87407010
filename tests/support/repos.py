"""Small real repositories: an upstream and a fork of it."""

import os
import subprocess
from contextlib import contextmanager

from kfork import rebase

AUTHOR = "Author <author@example.com>"


def numbered(name):
    return "".join(f"{name} line {number}\n" for number in range(1, 31))


class Repo:
    def __init__(self, path):
        self.path = path
        self._clock = 1_700_000_000

    @classmethod
    def with_base(cls, path, *init_options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--initial-branch=upstream", *init_options)
        repo.commit("base", {name: numbered(name) for name in ("a.txt", "b.txt", "c.txt")})
        repo.git("tag", "v1.0.0")
        repo.git("switch", "--create", "fork")
        return repo

    def raw(self, *args, stdin=None, check=True):
        self._clock += 1
        env = os.environ | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{self._clock} +0130")
        done = subprocess.run(
            ["git", *args], cwd=self.path, env=env | {"GIT_EDITOR": "true"}, input=stdin, capture_output=True
        )
        assert done.returncode == 0 or not check, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout

    def git(self, *args, **options):
        return os.fsdecode(self.raw(*args, **options)).strip()

    def id(self, name="HEAD"):
        return self.git("rev-parse", name)

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, message, files=None, author=AUTHOR):
        self.write(files or {})
        self.git("add", "--all")
        text = message.encode() + b"\n" if isinstance(message, str) else message
        self.git("commit", "--allow-empty", "--cleanup=verbatim", f"--author={author}", "--file=-", stdin=text)
        return self.id()

    def edited(self, name, lines):
        """A file's text with lines, counted from 1, replaced. None deletes a line."""
        old = (self.path / name).read_text().splitlines()
        return "".join(f"{new}\n" for n, line in enumerate(old, 1) if (new := lines.get(n, line)) is not None)

    def edit(self, message, name, lines, **options):
        return self.commit(message, {name: self.edited(name, lines)}, **options)

    def merge(self, other, message, *options):
        self.git("merge", "--no-ff", *options, "--message", message, other)
        return self.id()

    @contextmanager
    def on(self, branch, start=None):
        back = self.git("branch", "--show-current")
        self.git("switch", *(["--create", branch, start] if start else [branch]))
        yield
        self.git("switch", back)

    @contextmanager
    def upstream(self, tag="v1.1.0"):
        """Add commits to upstream, and tag the last."""
        with self.on("upstream"):
            yield
            self.git("tag", tag)

    def release(self, tag="v1.1.0"):
        """An upstream release that touches nothing of the fork's."""
        with self.upstream(tag):
            self.commit(f"release {tag}", {"VERSION": tag})

    def diverge(self, base, ours, theirs, subject="UPSTREAM: <carry>: patch"):
        """Both branches get the files of `base`; then v1.1.0 gets `ours`, and the fork a patch with `theirs`."""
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
        self.write({"kfork.toml": text, ".git/info/exclude": "/kfork.toml\n"})

    def show(self, ref, name):
        return self.raw("show", f"{ref}:{name}").decode()

    def line(self, ref, name, number):
        return self.show(ref, name).splitlines()[number - 1]

    def files(self, ref):
        return self.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0")[:-1]

    def subjects(self, revisions="v1.1.0..new"):
        return self.git("log", "--reverse", "--format=%s", revisions).splitlines()

    def message(self, ref):
        return self.raw("cat-file", "commit", ref).partition(b"\n\n")[2].decode()

    def observable(self):
        """Refs, index and files: all that a user would see change."""
        files = {p: p.read_bytes() for p in self.path.rglob("*") if p.is_file() and ".git" not in p.parts}
        heads = self.git("for-each-ref"), self.git("symbolic-ref", "HEAD"), self.git("worktree", "list", "--porcelain")
        return heads, (self.path / ".git/index").read_bytes(), files

    def plan(self, onto="v1.1.0", **options):
        return rebase.plan(self.path, onto=onto, **options)

    def apply(self, onto="v1.1.0", to="new", **options):
        return rebase.apply(self.path, onto=onto, to=to, **options)


def fates(report):
    """Each commit's outcome, or for a drop its reason, or "squash"."""
    return {
        patch.commit: patch.reason
        if patch.action == "drop"
        else "squash"
        if patch.action == "squash"
        else patch.outcome
        for patch in report.patches
    }


def patch_of(report, commit):
    return next(patch for patch in report.patches if patch.commit == commit)


def rules(report):
    """How each automatically resolved file was resolved."""
    return {done.path: done.rule for patch in report.patches for done in patch.automatic}


def resolve(report, name="a.txt", text="resolved\n"):
    work = Repo(report.worktree)
    work.write({name: text})
    work.git("add", name)
    return work
