"""A rebase without conflicts: what survives it, and what it refuses."""

import os
import shutil
import subprocess

import pytest

from kfork import rebase
from kfork.core import KforkError
from support.repos import Repo, numbered

ME = "Maintainer <maintainer@example.com>"


def test_only_the_new_branch_changes(repo):
    repo.commit("patch", {"one": "x"})
    repo.release()
    repo.write({"one": "uncommitted", "staged": "x", "untracked": "x"})
    repo.git("add", "staged")
    before = repo.observable()
    assert repo.apply().status == "finished"
    assert repo.show("new", "one") == "x"
    repo.git("branch", "-D", "new")
    assert repo.observable() == before
    assert list(repo.path.parent.iterdir()) == [repo.path]


@pytest.mark.parametrize("place", ["bare", "linked", "subfolder", "sha256", "hook"])
def test_other_kinds_of_repository(tmp_path, monkeypatch, place):
    repo = Repo.with_base(tmp_path / "my repö", *(["--object-format=sha256"] if place == "sha256" else []))
    repo.commit("patch", {"dir/one": "x", "a.txt": repo.edited("a.txt", {5: "fork"})})
    with repo.upstream():
        repo.edit("upstream", "a.txt", {5: "upstream"})
    folder = repo.path / "dir"
    if place == "bare":
        repo.git("clone", "--mirror", ".", folder := tmp_path / "bare.git")
    elif place == "linked":
        repo.git("worktree", "add", "--detach", folder := tmp_path / "linked")
    before = repo.observable()[1:]
    with monkeypatch.context() as hook:
        if place == "hook":
            folder = repo.path
            hook.setenv("GIT_DIR", ".git")
            hook.setenv("GIT_INDEX_FILE", ".git/index")
        stopped = rebase.apply(folder, onto="v1.1.0", branch="fork", to="new")
    assert stopped.stopped_at.conflicts == ("a.txt",)
    Repo(stopped.worktree).git("checkout", "--theirs", "a.txt")
    Repo(stopped.worktree).git("add", "a.txt")
    rebase.resume(folder)
    assert Repo(folder).id("new^{tree}") == repo.id("fork^{tree}")
    assert repo.observable()[1:] == before


def test_modes_symlinks_binaries_renames_and_odd_bytes_survive(repo):
    (repo.path / "b.txt").chmod(0o755)
    (repo.path / "link").symlink_to("b.txt")
    repo.git("mv", "c.txt", "renamed.txt")
    odd_name = os.fsdecode(b"caf\xe9 \n*.txt")
    repo.commit(
        "everything", {"blob": bytes(range(256)), odd_name: b"\xe9\r\n", "a.txt": repo.edited("a.txt", {1: "fork"})}
    )
    with repo.upstream():
        repo.commit(
            "move and edit", {"a.txt": None, "moved/a.txt": numbered("a.txt"), "c.txt": repo.edited("c.txt", {9: "up"})}
        )
    repo.apply()
    repo.git("switch", "--detach", "v1.1.0")
    repo.git("cherry-pick", "fork")
    assert repo.id("new^{tree}") == repo.id("HEAD^{tree}")
    assert (repo.line("new", "moved/a.txt", 1), repo.line("new", "renamed.txt", 9)) == ("fork", "up")


@pytest.fixture(params=[False, True], ids=["unsigned", "signed"])
def signed(request, repo, tmp_path):
    if request.param:
        if not shutil.which("ssh-keygen"):
            pytest.skip("signing needs ssh-keygen")
        key = tmp_path / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        (tmp_path / "signers").write_text("maintainer@example.com " + key.with_suffix(".pub").read_text())
        repo.git("config", "gpg.format", "ssh")
        repo.git("config", "gpg.ssh.allowedSignersFile", tmp_path / "signers")
        repo.git("config", "user.signingKey", key)
        repo.git("config", "commit.gpgSign", "true")
    return request.param


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ("UTF-8", "naïve  \n\n# hash\n---\n\n\nCRLF\r\n\nAcked-by: A <a@example.com>".encode()),
        ("ISO-8859-1", b"caf\xe9\n"),
    ],
)
def test_author_date_and_message_survive_byte_for_byte(repo, signed, encoding, message):
    repo.git("config", "i18n.commitEncoding", encoding)
    repo.commit(message, {"one": "x"})
    repo.git("config", "--unset", "i18n.commitEncoding")
    repo.release()
    report = repo.apply()

    def kept(ref):
        head, _, body = repo.raw("cat-file", "commit", ref).partition(b"\n\n")
        return [line for line in head.split(b"\n") if line.startswith((b"author", b"encoding"))], body

    assert kept("new") == kept("fork")
    assert kept("new")[1] == message
    assert report.patches[0].subject in ("naïve", "café")
    assert repo.git("log", "-1", "--format=%G? %cn <%ce>", "new") == f"{'G' if signed else 'N'} {ME}"


@pytest.mark.parametrize("source", ["argument", "git config", "kfork.toml"])
def test_sign_off(repo, source):
    repo.commit("pkg: no trailers", {"one": "x"})
    repo.commit("trailers\n\nAcked-by: A <a@example.com>", {"two": "x"})
    repo.commit(f"signed already\n\nSigned-off-by: {ME}", {"three": "x"})
    repo.release()
    if source == "git config":
        repo.git("config", "format.signOff", "true")
    elif source == "kfork.toml":
        repo.configure("[rebase]\nsignoff = true")
    repo.apply(signoff=True if source == "argument" else None)
    assert [repo.message(ref) for ref in ("new~2", "new~1", "new")] == [
        f"pkg: no trailers\n\nSigned-off-by: {ME}\n",
        f"trailers\n\nAcked-by: A <a@example.com>\nSigned-off-by: {ME}\n",
        f"signed already\n\nSigned-off-by: {ME}\n",
    ]
    repo.apply(to="plain", signoff=False)
    assert repo.message("plain~2") == "pkg: no trailers\n"


def test_failed_signing_leaves_a_rebase_that_can_be_aborted(repo):
    repo.commit("patch", {"one": "x"})
    repo.release()
    repo.git("config", "gpg.program", "false")
    with pytest.raises(KforkError, match="sign"):
        repo.apply(sign=True)
    assert rebase.status(repo.path).status == "interrupted"
    assert rebase.abort(repo.path).status == "aborted"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"onto": "v9"}, "--onto: `v9` names no commit"),
        ({"onto": "--all"}, "names no commit"),
        ({"onto": "^v1.1.0"}, "names no commit"),
        ({"old_base": "v9"}, "--from: `v9` names no commit"),
        ({"branch": "v1.0.0..fork"}, "--branch: .* names no commit"),
        ({"onto": "unrelated"}, "unrelated histories"),
        ({"old_base": "unrelated"}, "unrelated histories"),
        ({"onto": "upstream"}, "both a tag and a branch"),
        ({"to": "fork"}, "already exists"),
        ({"to": "fork/next"}, "clashes with the branch `fork`"),
        ({"to": "a..b"}, "not a valid branch name"),
        ({"to": "-f"}, "not a valid branch name"),
        ({"worktree": ".git"}, "not an empty folder"),
    ],
)
def test_bad_input_changes_nothing(repo, options, cause):
    repo.commit("patch", {"one": "x"})
    repo.release()
    repo.git("branch", "unrelated", repo.git("commit-tree", "HEAD^{tree}", "-m", "root"))
    repo.git("tag", "upstream", "v1.0.0")
    before = repo.observable()
    with pytest.raises(KforkError, match=cause):
        repo.apply(**options)
    assert repo.observable() == before
    assert rebase.status(repo.path) is None


def test_shallow_clone_is_an_error(conflicted, tmp_path):
    conflicted.git("clone", "--depth=1", "--no-single-branch", conflicted.path.as_uri(), tmp_path / "shallow")
    with pytest.raises(KforkError, match="shallow") as raised:
        Repo(tmp_path / "shallow").plan()
    assert "--unshallow" in raised.value.hint


def test_plan_needs_no_identity_and_apply_says_so(conflicted, sealed_environment):
    (sealed_environment / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert len(conflicted.plan().patches) == 3
    with pytest.raises(KforkError, match="who is committing"):
        conflicted.apply()


def test_talkative_merge_driver(repo):
    repo.git("config", "merge.loud.driver", "echo merging; head -c 200000 /dev/zero | tr '\\0' x >&2; cp %B %A")
    repo.write({".git/info/attributes": "a.txt merge=loud\n"})
    repo.edit("first", "a.txt", {5: "fork"})
    repo.edit("second", "b.txt", {5: "fork"})
    with repo.upstream():
        repo.edit("upstream", "a.txt", {5: "upstream"})
    result = repo.apply()
    assert repo.id(f"{result.tip}^{{tree}}") == repo.id("fork^{tree}")
    assert (result.status, result.proof.differences[0].lines) == ("unproven", ("-upstream",))
