"""Finding Kubernetes objects of some kinds in files."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from yaml import Node

from ..errors import KforkError
from ..files import decode_text
from ..sources import Chosen, chosen_files
from . import yaml_nodes as yamltext
from .yaml_nodes import entries, items, scalar


def manifest_files(here: Path, paths: Sequence[str]) -> list[Chosen]:
    """The files named, and the YAML and JSON in the folders named, each once."""

    def unreadable(error: OSError) -> None:
        raise error

    def is_manifest(path: str) -> bool:
        return path.lower().endswith((".yaml", ".yml", ".json"))

    files = (file for name in paths for file in chosen_files(here, name, is_manifest, (), unreadable))
    return list({file.path: file for file in files}.values())


def objects_in(data: bytes, name: str, kinds: Collection[str]) -> Iterator[tuple[str, Node]]:
    """Each with its file and line. Lists are looked into."""
    try:
        for document in yamltext.documents(decode_text(data, name)):
            for node in items(entries(document).get("items")) or [document]:
                if scalar(entries(node).get("kind")) in kinds:
                    yamltext.require_modest(node)
                    yield f"{name}:{node.start_mark.line + 1}", node
    except yamltext.BadYamlError as error:
        raise KforkError(f"{name}:{error.line}: {error}", "Correct the file.") from error
