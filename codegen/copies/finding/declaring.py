"""Writing declarations of copies as TOML, and appending them to a kfork.toml without touching what it holds."""

import json
import textwrap
from collections.abc import Iterator, Sequence

from ....core.config import FILE_NAME, Copy, Transform, parse_settings
from ....core.errors import KforkError
from ....core.files import decode_saved
from .. import messages

_WIDTH = 120


def declaration_text(copies: Sequence[Copy]) -> str:
    """Return a [[codegen.copy]] for each copy, with blank lines between them."""
    return "\n".join("".join(f"{line}\n" for line in _table(copy)) for copy in copies)


def append_declarations(stored: bytes, copies: Sequence[Copy]) -> bytes:
    """Return the content of a kfork.toml with more copies, in the same encoding and with the same line ends."""
    saved = decode_saved(stored, FILE_NAME)
    line_end = next((end for end in ("\r\n", "\n", "\r") if end in saved.text), "\n")
    gap = (
        next(line_end * (2 - ends) for ends in (2, 1, 0) if saved.text.endswith(line_end * ends)) if saved.text else ""
    )
    addition = declaration_text(copies)
    content = saved.encode(saved.text + gap + addition.replace("\n", line_end))
    try:
        parse_settings(content, FILE_NAME)
    except KforkError as error:
        # TOML allows no table to be added to an array or a table that is written inline.
        raise messages.CANNOT_APPEND(cause=error.cause) from error
    return content


def _table(copy: Copy) -> Iterator[str]:
    yield "[[codegen.copy]]"
    yield f"module = {_value(copy.module)}"
    yield f"from = {_value(copy.source)}"
    yield f"to = {_value(copy.to)}"
    if copy.existing:
        yield "existing = true"
    for key, names in (("only", copy.only), ("omit", copy.omit), ("exclude", copy.exclude)):
        if names:
            yield from _array(key, list(map(_value, names)), fill=key != "exclude")
    if copy.transforms:
        yield from _array("transforms", list(map(_inline_table, copy.transforms)), fill=False)


def _array(key: str, items: list[str], *, fill: bool) -> list[str]:
    """Return an array on one line if it fits. Otherwise `fill` lines with items, or give each its own."""
    joined = ", ".join(items)
    if len(line := f"{key} = [{joined}]") <= _WIDTH:
        return [line]
    lines = textwrap.wrap(f"{joined},", _WIDTH - 2, break_long_words=False) if fill else [f"{item}," for item in items]
    return [f"{key} = [", *(f"  {line}" for line in lines), "]"]


def _inline_table(transform: Transform) -> str:
    keys = {
        "package": transform.package,
        "import": transform.import_path,
        "rename": transform.rename,
        "qualify": transform.qualify,
        "to": transform.to,
        "as": transform.alias,
    }
    return "{ " + ", ".join(f"{key} = {_value(value)}" for key, value in keys.items() if value) + " }"


def _value(value: object) -> str:
    """Spell a string or a list of them. JSON's escapes are TOML's too."""
    return json.dumps(value, ensure_ascii=False)
