"""Turning the names and ranges that the user gives into the commits at the ends of a rebase."""

from typing import NamedTuple

from ..core.git import Repository
from ..core.text import short
from . import messages
from .model import Ref


class Ends(NamedTuple):
    """The three commits that define a rebase."""

    # None if it is to be inferred.
    old_base: Ref | None
    branch: Ref
    onto: Ref


def resolve_ends(repo: Repository, onto: str, old_base: str | None, branch: str) -> Ends:
    """Resolve the values of `--onto`, `--from` and `--branch`, in a clone that has all its history."""
    repo.require_full_history()
    branch_name = (repo.current_branch() or branch) if branch == "HEAD" else branch
    return Ends(
        old_base=None if old_base is None else named(repo, old_base, "--from"),
        branch=_ref(branch_name, repo.resolve(branch, "--branch")),
        onto=named(repo, onto, "--onto"),
    )


def named(repo: Repository, name: str, role: str) -> Ref:
    """Resolve a name to a commit, and keep the name for messages. `role` says in an error where the name came from."""
    return _ref(name, repo.resolve(name, role))


def split_range(text: str, role: str) -> tuple[str, str]:
    """Split BASE..TIP into its two names. As in git, an end that is left out is HEAD."""
    base, dots, tip = text.partition("..")
    if not dots or tip.startswith("."):
        raise messages.INVALID_RANGE(role=role, text=text)
    return base or "HEAD", tip or "HEAD"


def _ref(name: str, commit: str) -> Ref:
    return Ref(short(name) if name == commit else name, commit)
