"""Proposing `lifecycle.exclude`: generated clients, which wrap every version of an API, and nothing hand-written."""

from collections.abc import Iterator
from functools import partial
from posixpath import basename, dirname

from .glob_cover import cover
from .inventory import CLIENT_PRODUCERS, Inventory


def client_globs(inventory: Inventory) -> list[str]:
    """Return globs that match generated clients, and only files that are marked as generated."""
    clients = {path for path, producer in inventory.producers.items() if producer.endswith(CLIENT_PRODUCERS)}
    return cover(clients, inventory.present - inventory.producers.keys(), partial(_candidates, inventory))


def _candidates(inventory: Inventory, path: str) -> Iterator[str]:
    """Yield globs for a generated file. They will also match later files, so they keep to generated folders."""
    name = basename(path)
    folders = inventory.generated_folders_above(path)
    yield from folders
    yield path
    for folder in folders:
        if name.endswith(".go"):
            yield f"{folder}/**/*.go"
        yield f"{folder}/**/{name}"
        if "_" in name:
            yield f"{folder}/**/*_{name.rpartition('_')[2]}"
        if folder != dirname(path):
            yield from (f"{folder}/**/{inner}" for inner in dirname(path).removeprefix(f"{folder}/").split("/"))
