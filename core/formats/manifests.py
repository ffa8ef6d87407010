"""Finding manifest files, and the Kubernetes objects in them."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from yaml import Node

from ..files import decode_text
from ..sources import SelectedFile, select_files
from . import messages, yaml_nodes
from .yaml_nodes import entries, items, scalar


def manifest_files(here: Path, paths: Sequence[str]) -> list[SelectedFile]:
    """List the files that are named, and the YAML and JSON files in the folders that are named, each once."""

    def unreadable(error: OSError) -> None:
        raise error

    def is_manifest(path: str) -> bool:
        return path.lower().endswith((".yaml", ".yml", ".json"))

    files = (file for name in paths for file in select_files(here, name, is_manifest, (), unreadable))
    return list({file.path: file for file in files}.values())


def objects_in(data: bytes, name: str, kinds: Collection[str]) -> Iterator[tuple[str, Node]]:
    """Yield each object of the given kinds in a file, with its `name:line`. The items of a List count too."""
    try:
        for document in yaml_nodes.documents(decode_text(data, name)):
            for node in items(entries(document).get("items")) or [document]:
                if scalar(entries(node).get("kind")) in kinds:
                    yaml_nodes.require_within_limits(node)
                    yield f"{name}:{node.start_mark.line + 1}", node
    except yaml_nodes.BadYamlError as error:
        raise messages.INVALID_MANIFEST(name=name, line=error.line, problem=error) from error
