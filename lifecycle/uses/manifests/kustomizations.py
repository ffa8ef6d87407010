"""Finding the files that kustomize builds together."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from yaml import Node

from ....core.errors import KforkError
from ....core.files import decode_saved
from ....core.formats.yaml_nodes import BadYamlError, documents, entries, items, scalar
from ....core.sources import read_source

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_RESOURCE_KEYS = ("resources", "bases", "components")
_OTHER_SOURCE_KEYS = ("helmCharts", "generators")
# The files that these name are data for a ConfigMap or a Secret, whatever they hold.
_DATA_KEYS = ("configMapGenerator", "secretGenerator")


class Build(NamedTuple):
    """What a kustomization reads, with all those that it includes. Paths are absolute, with links resolved."""

    kustomization: str
    files: set[str]
    # Those of the files that are read as resources. The others are patches and settings.
    resources: set[str]
    # The kustomizations that take objects from where a scan can't see them, such as a URL.
    incomplete: set[str]


def read_build(kustomization: str) -> Build:
    """Return the build of a kustomization file. One that can't be read is taken to name all in its folder."""
    build = Build(os.path.realpath(kustomization), set(), set(), set())
    pending = [kustomization]
    while pending:
        file = Path(pending.pop())
        if os.path.realpath(file) in build.files:
            continue
        build.files.add(os.path.realpath(file))
        for key, name in _names(file):
            path = os.path.join(file.parent, name)  # noqa: PTH118 - pathlib raises an error for a text that is too long
            if inner := kustomization_in(path) if key in _RESOURCE_KEYS else None:
                pending.append(inner)
            elif os.path.isfile(path) and key not in _OTHER_SOURCE_KEYS:  # noqa: PTH113
                build.files.add(os.path.realpath(path))
                if key in _RESOURCE_KEYS:
                    build.resources.add(os.path.realpath(path))
            elif key in (*_RESOURCE_KEYS, *_OTHER_SOURCE_KEYS):
                build.incomplete.add(os.path.realpath(file))
    return build


def kustomization_in(folder: str) -> str | None:
    """Return the path of a folder's kustomization file, if it has one."""
    return next(filter(os.path.isfile, (f"{folder}/{name}" for name in FILE_NAMES)), None)


def _names(file: Path) -> Iterator[tuple[str, str]]:
    """Yield each text of a kustomization that may be a path, with the top-level key under which it is."""
    try:
        roots = documents(decode_saved(read_source(str(file)), str(file)).text)
    except (OSError, KforkError, BadYamlError):
        yield from (("resources", str(path)) for path in file.parent.rglob("*.y*ml"))
        return
    pending: list[tuple[str, Node]] = [pair for root in roots for pair in entries(root).items()]
    seen: set[tuple[str, int]] = set()
    while pending:
        key, node = pending.pop()
        if key not in _DATA_KEYS and (key, id(node)) not in seen:
            seen.add((key, id(node)))
            pending += ((key, child) for child in (*items(node), *entries(node).values()))
            if text := scalar(node):
                yield key, text
