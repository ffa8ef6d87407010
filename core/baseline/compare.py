"""Running a check on a project and on its merge base with a ref, and keeping the findings that are new.

The base is checked with today's kfork.toml, so that its findings read the same as today's. If the check's settings
have changed, it is checked with its own too, and only what both runs find is old. So stricter settings bring findings
in, and switching a check on does not.
"""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ..config import FILE_NAME, Settings, project_root, project_settings
from ..errors import KforkError
from ..findings import Checked, Finding, NewSince
from ..git import Repository
from ..progress import Progress, quiet
from . import messages
from .matching import NEVER_OLD, CheckedTree, content_digest, found_in_both, new_findings
from .tree import BaseTree, base_tree, outside_hook

_Result = TypeVar("_Result", bound=Checked)
# Runs a check as if it were started in a folder, on paths that are relative to that folder. It changes no file.
_Check = Callable[[Path, Sequence[str]], _Result]
# Gives the settings on which a check's findings depend, or a false value if they leave the check off.
_Reads = Callable[[Settings], object]
_FLAG = "--new-since"


class Baseline:
    """The merge base of a ref and HEAD, for checks that run in the folder `here`. Make one with `open_baseline`."""

    def __init__(self, here: Path, ref: str, stack: ExitStack, progress: Progress) -> None:
        self._here = here
        self._root = project_root(here)
        self._ref = ref
        self._stack = stack
        self._progress = progress
        self._repo = stack.enter_context(Repository(self._root))
        if self._repo.root != self._root.resolve():
            raise messages.NO_WORKTREE(folder=here)
        self._head = self._repo.resolve("HEAD", _FLAG)
        self._commit = self._find_merge_base()

    def _find_merge_base(self) -> str:
        is_shallow = self._repo.git.text("rev-parse", "--is-shallow-repository") == "true"
        if is_shallow and self._repo.find(self._ref) is None:
            raise messages.SHALLOW(ref=self._ref)
        bases = self._repo.history.merge_bases(self._repo.resolve(self._ref, _FLAG), self._head)
        if not bases:
            raise messages.SHALLOW(ref=self._ref) if is_shallow else messages.UNRELATED(ref=self._ref)
        return bases[0]

    @cached_property
    def _tree(self) -> BaseTree:
        """The files of the merge base. They are checked out on first use, since a clean project never needs them."""
        self._progress(str(messages.CHECKING(commit=self._commit)))
        return self._stack.enter_context(base_tree(self._repo, self._commit))

    def summary(self, left_out: int = 0) -> NewSince:
        """Describe a comparison with this baseline."""
        return NewSince(self._ref, self._commit, left_out)

    def new_commits(self) -> list[str]:
        """List the commits of HEAD that the merge base lacks."""
        return self._repo.history.commits(self._head, f"^{self._commit}")

    def has_changed(self, path: str) -> bool:
        """Return whether a file, or any file of a folder, differs from the merge base."""
        name = self._name(path)
        return content_digest(self._root / name) != content_digest(self._tree.root / name)

    def only_new(self, check: _Check[_Result], paths: Sequence[str], reads: _Reads) -> _Result:
        """Run a check on `paths`, and return its result without the findings that the merge base has too.

        If the check can't run on the merge base, every finding is new, and a warning says why.
        """
        result = check(self._here, paths)
        if all(finding.rule in NEVER_OLD for finding in result.findings):
            return replace(result, new_since=self.summary())
        try:
            before = self._check_base(check, paths, reads)
        except (KforkError, OSError) as error:
            return self._unchecked(result, str(error))
        for finding in before.findings:
            if finding.rule in NEVER_OLD and finding.severity == "error":
                return self._unchecked(result, finding.message)
        new = new_findings(before, CheckedTree(self._root, self._here, result), self._tree.renames)
        diffs = {finding.path: result.diffs[finding.path] for finding in new if finding.path in result.diffs}
        return replace(result, findings=new, diffs=diffs, new_since=self.summary(len(result.findings) - len(new)))

    def _unchecked(self, result: _Result, cause: str) -> _Result:
        note = messages.UNCHECKED(commit=self._commit, cause=cause)
        settings_path = os.path.relpath(self._root / FILE_NAME, self._here)
        warning = Finding("baseline-unchecked", "warning", settings_path, None, str(note))
        return replace(result, findings=[*result.findings, warning], new_since=self.summary())

    def _check_base(self, check: _Check[Checked], paths: Sequence[str], reads: _Reads) -> CheckedTree:
        """Run a check on the merge base, and return the findings that count as old."""
        tree = self._tree
        names = [name for path in paths if path != "-" for name in self._old_names(self._name(path))]
        here = tree.root / self._name(".")
        if not here.resolve().is_relative_to(tree.root):
            return CheckedTree(tree.root, here, Checked())
        here.mkdir(parents=True, exist_ok=True)
        old_paths = [os.path.relpath(tree.root / name, here) for name in names]
        old_settings = reads(project_settings(tree.root))
        with outside_hook():
            with tree.with_settings_of(self._root):
                result = check(here, old_paths)
            if result.findings and old_settings and old_settings != reads(project_settings(self._root)):
                result.findings = found_in_both(result.findings, check(here, old_paths).findings)
        return CheckedTree(tree.root, here, result)

    def _old_names(self, name: str) -> list[str]:
        """Return where the merge base has the file or folder `name`: there, or in the files that were moved to it."""
        if Path(name).is_relative_to(os.pardir):
            return []
        if (self._tree.root / name).exists():
            return [name]
        # A file that is named is read whatever its suffix, so one whose suffix changed may not have been checked.
        renames = self._tree.renames.items()
        return [old for new, old in renames if Path(new).is_relative_to(name) and Path(new).suffix == Path(old).suffix]

    def _name(self, path: str) -> str:
        """Convert a path that is relative to `here` into one from the project's root."""
        return os.path.relpath(self._here / path, self._root)


@contextmanager
def open_baseline(folder: Path, ref: str, progress: Progress = quiet) -> Generator[Baseline]:
    """Yield the baseline of the checkout that holds `folder`, and delete its temporary files on exit.

    Raises KforkError if `ref` is unknown, or if the repository has no merge base of it and HEAD.
    """
    with ExitStack() as stack:
        yield Baseline(Path(os.path.normpath(folder.absolute())), ref, stack, progress)


def only_new(
    folder: Path, ref: str, check: _Check[_Result], paths: Sequence[str], reads: _Reads, *, fix: bool = False
) -> _Result:
    """Run one check as `Baseline.only_new` does. Raises KforkError if the caller was also asked to `fix` files."""
    if fix:
        raise messages.WITH_FIX()
    with open_baseline(folder, ref) as baseline:
        return baseline.only_new(check, paths, reads)
