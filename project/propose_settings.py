"""Deriving the text of a kfork.toml from what a repository contains.

A command to run can only be guessed, so it is written as a comment, for a person to read and enable.
"""

import json
from pathlib import Path
from posixpath import basename, dirname

from .. import lifecycle
from ..core.config import RebaseSettings
from ..core.errors import KforkError
from ..core.formats.templates import environment
from ..core.git import Repository
from ..core.go.derived import CLIENT_PRODUCERS, is_go_module
from ..core.go.kubernetes_version import kubernetes_of
from ..core.notes import Note
from ..core.versions import release_name
from ..rebase.internal import MANIFEST_NAME, TagReader, base_of_series, newest_release
from .proposal.generator import propose_generator
from .proposal.inventory import Inventory
from .proposal.offers import offers


def propose_settings(repo: Repository) -> tuple[str, tuple[Note, ...]]:
    """Return the text of a kfork.toml for the commit that is checked out, and the commands to suggest with it."""
    # A repository without commits is treated as one whose only commit is empty.
    tip = repo.find("HEAD") or repo.objects.scaffold(repo.objects.empty_tree)
    inventory = Inventory(repo, tip)
    paths = inventory.paths
    reader = TagReader(RebaseSettings())
    base = base_of_series(repo, tip, newest_release(repo, tip, reader), reader)
    # A JSON string or list is valid TOML too.
    templates = environment(Path(__file__).parent, finalize=lambda value: json.dumps(value, ensure_ascii=False))
    text = templates.get_template("kfork.toml.j2").render(
        base=base.name if base else None,
        target=_lifecycle_target(repo, tip),
        has_clients=any(producer.endswith(CLIENT_PRODUCERS) for producer in inventory.producers.values()),
        generator=propose_generator(inventory),
        has_go=any(map(is_go_module, paths)),
        vendoring="hack/update-vendor.sh" in paths,
        patches=_patches_folder(paths),
    )
    # TOML must be UTF-8, and a path need not be.
    return text.encode(errors="replace").decode(), tuple(offers(repo, tip, inventory, is_fork=base is not None))


def _lifecycle_target(repo: Repository, tip: str) -> str | None:
    """Return the minor release that the commit is built on, if kfork knows which APIs that release serves."""
    release = kubernetes_of(repo, tip)
    if release is None:
        return None
    try:
        return release_name(lifecycle.served(release).minor)
    except KforkError:
        return None


def _patches_folder(paths: list[str]) -> str | None:
    """Return the first folder of exported patches that is not test data."""
    for path in paths:
        if basename(path) == MANIFEST_NAME and "testdata" not in path:
            return dirname(path) or "."
    return None
