"""Checking out any tree in a temporary folder, to run a command on it.

No ref, index or worktree of the repository changes, so commands that only look may use this too.
"""

import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from .git import Repository


@contextmanager
def checked_out(repo: Repository, tree: str, *, with_siblings: bool = False) -> Generator[Path]:
    """Yield a folder with the files of a tree or a commit, and delete it afterwards. It is not a git worktree.

    `with_siblings` puts links to the repository's neighbours beside it, so that a path such as ../client-go resolves.
    """
    with tempfile.TemporaryDirectory(dir=repo.scratch) as scratch:
        home = repo.root or repo.common_dir
        folder = Path(scratch, "checkout", home.name)
        folder.mkdir(parents=True)
        for sibling in home.parent.iterdir() if with_siblings else ():
            if sibling != home:
                folder.with_name(sibling.name).symlink_to(sibling)
        location = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(Path(scratch, "index"))}
        repo.git.elsewhere(folder, location).run("read-tree", "--reset", "-u", tree)
        yield folder
