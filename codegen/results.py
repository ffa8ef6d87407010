"""The result types that are codegen's own. They are kept apart so that exporting them loads no heavy library."""

from typing import NamedTuple


class GeneratedClient(NamedTuple):
    """What `generate_client` did to the client's files, or would do in a dry run.

    Paths are relative to the `folder` that it was given.
    """

    # Files that are new, or whose content changed.
    written: list[str]
    unchanged: list[str]
    # Files that kfork generated earlier, and that the schemas do not call for.
    removed: list[str]
