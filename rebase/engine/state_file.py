"""The format of `rebase.json`, in which an operation's state is stored."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import inspect

from ...core.config import RebaseSettings
from . import messages
from .state import State
from .state_file_v1 import migrate

FORMAT_VERSION = 2


def encode(state: State) -> bytes:
    """Return the content of a state file."""
    # Unlike msgspec's encoder, the standard one can write file names that are not UTF-8.
    return json.dumps({"version": FORMAT_VERSION, **msgspec.to_builtins(state)}).encode()


def read(path: Path, operation: str) -> State | None:
    """Read a state file of this format or an older one. Return None if there is no such file.

    `operation` is what errors call the operation.
    """
    try:
        document: Any = json.loads(path.read_bytes())
        if document["version"] > FORMAT_VERSION:
            raise messages.STATE_TOO_NEW(path=path, operation=operation)
        return _convert(migrate(document) if document["version"] == 1 else document)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError, IndexError) as error:
        raise messages.STATE_DAMAGED(path=path, operation=operation, reason=error) from error


def _convert(document: dict[str, Any]) -> State:
    """Make a State of a document. A later kfork may have stored settings that this one lacks, which is no damage."""
    try:
        return msgspec.convert(document, State)
    except msgspec.ValidationError:
        unknown = list(_remove_unknown_keys(document["settings"], inspect.type_info(RebaseSettings)))
        if not unknown:
            raise
    state = msgspec.convert(document, State)
    state.notes.append(messages.UNKNOWN_SETTINGS(keys=sorted(set(unknown))))
    return state


def _remove_unknown_keys(value: object, schema: inspect.Type) -> Iterator[str]:
    """Delete the keys that a schema lacks from a decoded value, at any depth, and yield them."""
    if isinstance(schema, inspect.CollectionType) and isinstance(value, list):
        for item in cast(list[object], value):
            yield from _remove_unknown_keys(item, schema.item_type)
    elif isinstance(schema, inspect.StructType) and isinstance(value, dict):
        table = cast(dict[str, object], value)
        known = {field.encode_name: field.type for field in schema.fields}
        for key in list(table):
            if key in known:
                yield from _remove_unknown_keys(table[key], known[key])
            else:
                del table[key]
                yield key
