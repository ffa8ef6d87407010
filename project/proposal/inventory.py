"""The files of a commit, and which of them say that they are generated."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from ...core.git import Repository
from ...core.go.derived import has_generated_marker, is_derived, producer_of
from ...core.go.packages import GoTree
from ...core.sources import own_files

# A folder counts as generated if at least this share of the Go files below it are.
_MIN_GENERATED_SHARE = 0.85


class Inventory:
    """The files of the commit `tip` that are not vendored. All paths start at the repository's root."""

    def __init__(self, repo: Repository, tip: str) -> None:
        self._repo = repo
        self._tip = tip
        self.paths = [path for path in repo.objects.paths(tip) if not is_derived(path)]
        self.go = GoTree(repo, tip)

    def read(self, path: str) -> bytes:
        """Return a file's content, or empty bytes if there is no such file."""
        return self._repo.objects.read_file(self._tip, path)

    def containing(self, *texts: str) -> list[str]:
        """Return the text files that hold any of these texts."""
        options = ("-z", "-l", "-I", "--no-color", "--full-name", "--fixed-strings", *(f"-e{text}" for text in texts))
        not_vendored = ":(exclude,glob)**/vendor/**"
        listed = self._repo.git.run(
            "--no-literal-pathspecs", "grep", *options, self._tip, "--", not_vendored, ok=(0, 1)
        )
        return [entry.removeprefix(f"{self._tip}:") for entry in os.fsdecode(listed).split("\0")[:-1]]

    @cached_property
    def producers(self) -> dict[str, str]:
        """The generator that each file with a `Code generated` marker names, by path. It is empty if none is named."""
        files = ((path, self.read(path)) for path in self.containing("DO NOT EDIT"))
        return {path: producer_of(content) for path, content in files if has_generated_marker(path, content)}

    @cached_property
    def present(self) -> set[str]:
        """The files that a glob of kfork.toml may meet: the commit's, and those that are not committed yet."""
        root = self._repo.root
        in_worktree = own_files(root, lambda _: None) if root else ()
        return {*self._repo.objects.paths(self._tip), *(path.removeprefix(f"{root}/") for path in in_worktree)}

    def generated_folders_above(self, path: str) -> list[str]:
        """Return those of the folders that hold a path whose Go files are nearly all generated, the nearest first."""
        return [folder for folder in folders_above(path) if folder in self._generated_folders]

    @cached_property
    def _generated_folders(self) -> set[str]:
        total = _count_go_files(self.paths)
        generated = _count_go_files(self.producers)
        return {folder for folder, number in generated.items() if number >= _MIN_GENERATED_SHARE * total[folder]}


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a path, the nearest first, without the repository's root."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names) - 1, 0, -1)]


def _count_go_files(paths: Iterable[str]) -> Counter[str]:
    """Count the Go files below each folder, at any depth."""
    return Counter(folder for path in paths if path.endswith(".go") for folder in folders_above(path))
