"""On random histories, kfork's tree is git's, and it stops where git stops."""

import random

import pytest

from kfork import rebase
from support.repos import Repo, numbered


def random_commit(repo, rng, side, number, lines):
    """Upstream and the fork edit different lines, but may move, delete or add beside each other's files."""
    texts = sorted(path for path in repo.path.rglob("*.txt") if not path.is_symlink())
    for _ in range(rng.randint(1, 3)):
        path = rng.choice([path for path in texts if path.exists()])
        name = f"{side}{number}-{rng.randrange(10**6)}"
        kind = rng.choices(["edit", "add", "binary", "mode", "link", "move", "delete"], [10, 2, 1, 1, 1, 2, 1])[0]
        if kind == "edit":
            repo.write({path: repo.edited(path, {rng.choice(lines): name})})
        elif kind == "add":
            repo.write({f"{side}-files/{name}.txt": numbered(name)})
        elif kind == "binary":
            repo.write({f"{side}.bin": b"\0" + rng.randbytes(20)})
        elif kind == "mode":
            path.chmod(0o755)
        elif kind == "link":
            (repo.path / name).symlink_to(path.name)
        elif kind == "move" and side == "upstream":
            path.rename(repo.path / f"{name}.txt")
        elif kind == "delete" and path.parent.name == f"{side}-files":
            path.unlink()
    repo.commit(f"{side} {number}", {f"{side}.log": f"{number}\n"})


def random_fork(repo, rng, upstream_lines, fork_lines):
    for number in range(rng.randint(1, 7)):
        if rng.random() < 0.3:
            with repo.on(f"pr{number}", "HEAD"):
                random_commit(repo, rng, "fork", number, fork_lines)
            repo.merge(f"pr{number}", f"Merge pull request #{number} from someone/pr")
        else:
            random_commit(repo, rng, "fork", number, fork_lines)
    with repo.upstream():
        for number in range(rng.randint(1, 7)):
            random_commit(repo, rng, "upstream", number, upstream_lines)


@pytest.mark.parametrize("seed", range(25))
def test_tree_equals_gits(repo, seed):
    random_fork(repo, random.Random(seed), range(1, 14), range(17, 31))
    assert repo.apply().status == "finished"
    repo.git("rebase", "--onto", "v1.1.0", "v1.0.0")
    log = ("log", "--format=%T %an %ad %B")
    assert repo.git(*log, "new") == repo.git(*log, "fork")


@pytest.mark.parametrize("seed", range(10))
def test_stops_equal_gits(repo, seed):
    random_fork(repo, random.Random(seed), range(1, 4), range(1, 4))
    forecast = next((patch for patch in repo.plan().patches if patch.conflicts), None)
    report = repo.apply()
    assert report.stopped_at == forecast
    repo.git("rebase", "--onto", "v1.1.0", "v1.0.0", check=False)
    while report.stopped_at:
        assert report.stopped_at.commit == repo.id("REBASE_HEAD")
        assert Repo(report.worktree).git("ls-files", "--stage") == repo.git("ls-files", "--stage")
        report = rebase.skip(repo.path)
        repo.git("rebase", "--skip", check=False)
    assert repo.id(f"{report.tip}^{{tree}}") == repo.id("fork^{tree}")
    # Once the patch that adds fork.log is skipped, git may take upstream.log for it, and edit that. The proof objects.
    is_log_damaged = repo.show("fork", "upstream.log") != repo.show("v1.1.0", "upstream.log")
    assert report.proof.unexplained == (["upstream.log"] if is_log_damaged else [])
