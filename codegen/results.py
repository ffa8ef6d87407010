"""The result types that are codegen's own. They are kept apart so that exporting them loads no heavy library."""

from typing import NamedTuple

from ..core.findings import Finding


class GeneratedClient(NamedTuple):
    """What `generate_client` did to the client's files, or would do in a dry run.

    Paths are relative to the `folder` that it was given.
    """

    # Files that are new, or whose content changed.
    written: list[str]
    unchanged: list[str]
    # Files that kfork generated earlier, and that the schemas do not call for.
    removed: list[str]


class FoundCopy(NamedTuple):
    """A file that is a copy of one in a Go module. Versions are written as `--base` takes them."""

    # Relative to the `folder` that `find_copies` was given.
    to: str
    module: str
    # The file's path in the module. It is `from` in kfork.toml and in JSON.
    source: str
    # The version that the lock has, or would get.
    base: str
    # The version that differs least from the copy.
    closest: str
    # The version that go.mod uses.
    required: str
    # Whether kfork.toml declared it before this run.
    declared: bool
    # The share of its significant lines that the base has too, from 0 to 1.
    similarity: float
    # The lines that it adds to the base and removes from it, after the transforms.
    added: int
    removed: int


class FoundCopies(NamedTuple):
    """What `find_copies` found, and what it wrote."""

    copies: list[FoundCopy]
    findings: list[Finding]
    # The number of the project's files that were compared.
    files: int
    # The TOML for the copies that were not declared.
    declarations: str
    # The files that were changed: kfork.toml, the lock, both or neither.
    written: list[str]
