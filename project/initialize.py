"""`kfork init` as a function: writing a first kfork.toml, without ever losing an existing one."""

import os
from pathlib import Path

from ..core.config import FILE_NAME
from ..core.files import write_atomically
from ..core.git import Repository
from . import messages
from .results import InitResult


def init(folder: Path, *, force: bool = False, dry_run: bool = False) -> InitResult:
    """Write a kfork.toml that suits the repository that holds `folder`, at its root, and return its path and text.

    The settings are derived from the commit that is checked out. With `force`, an existing kfork.toml is first renamed
    to kfork.toml.orig. With `dry_run`, nothing is written.

    The settings are then tried on the worktree, and the result's `problems` say why `check` fails with them, if it
    does. None of the project's commands is run.

    Raises Refusal if kfork.toml exists without `force`, or if the backup would replace an earlier one. Raises
    KforkError if `folder` is not in a git checkout.
    """
    # This loads `rebase`, `lifecycle` and Jinja2, which the other functions of the package may not need.
    from .propose_settings import propose_settings
    from .trial import try_unwritten, try_written

    with Repository(folder) as repo:
        if repo.root is None:
            raise messages.NO_WORKTREE()
        path = repo.root / FILE_NAME
        text, offers = propose_settings(repo)
        if dry_run:
            return InitResult(
                path, written=False, text=text, problems=try_unwritten(repo, repo.root, folder, text), offers=offers
            )
    if os.path.lexists(path):
        backup = path.with_name(f"{FILE_NAME}.orig")
        if not force:
            raise messages.SETTINGS_EXIST(path=os.path.relpath(path, folder.resolve()))
        if os.path.lexists(backup):
            raise messages.BACKUP_EXISTS(path=os.path.relpath(backup, folder.resolve()))
        path.rename(backup)
    write_atomically(path, text.encode())
    return InitResult(path, written=True, text=text, problems=try_written(path.parent, folder), offers=offers)
