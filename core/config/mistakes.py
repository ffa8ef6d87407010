"""Finding the mistake in a kfork.toml.

msgspec reports a mistake only as a sentence, so the document is walked against the schema to get the facts.
"""

import datetime
import difflib
import re
import tomllib
from collections.abc import Iterator
from typing import Any, cast

import msgspec
from msgspec import inspect

from ..errors import KforkError
from ..notes import Note
from . import messages
from .schema import Settings
from .tables import NOT_BLANK, InvalidTableError

# The keys and the array indexes that lead from the top of the document to a value.
KeyPath = tuple[str | int, ...]

# TOML's name for each type, of a parsed value and in the schema.
_VALUE_TYPES: dict[type, str] = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "table"}
_SCHEMA_TYPES: dict[type, str] = {
    inspect.StrType: "string",
    inspect.LiteralType: "string",
    inspect.IntType: "integer",
    inspect.BoolType: "boolean",
    inspect.VarTupleType: "array",
    inspect.StructType: "table",
}


class MistakeFinder:
    """Explains what is wrong with the settings file `name`, whose content is `text`."""

    def __init__(self, name: str, text: str) -> None:
        self._name = name
        self._text = text

    def first_mistake(self, document: dict[str, Any]) -> KforkError | None:
        """Return an error about the first mistake in the parsed file, or None if none is found."""
        return next(self._check(document, inspect.type_info(Settings), ()), None)

    def first_nul(self, value: object, path: KeyPath = ()) -> KforkError | None:
        """Return an error about the first string in a parsed value that holds a NUL, or None if none does."""
        if isinstance(value, dict):
            items = cast(dict[str, object], value).items()
        elif isinstance(value, list):
            items = enumerate(cast(list[object], value))
        elif isinstance(value, str) and "\0" in value:
            return messages.INVALID_VALUE(name=self._name, key=_dotted(path), problem=messages.HOLDS_NUL())
        else:
            return None
        return next(filter(None, (self.first_nul(item, (*path, key)) for key, item in items)), None)

    def _check(self, value: Any, schema: inspect.Type, path: KeyPath) -> Iterator[KforkError]:
        """Yield the mistakes in a value and in all below it."""
        options = schema.types if isinstance(schema, inspect.UnionType) else (schema,)
        # TOML has no null, so None is left out.
        allowed = {_SCHEMA_TYPES[type(option)]: option for option in options if type(option) in _SCHEMA_TYPES}
        actual = type(cast(object, value))
        found = _VALUE_TYPES.get(actual, actual.__name__)
        if found not in allowed:
            needs_quotes = "string" in allowed and actual in (int, datetime.date, datetime.datetime)
            template = messages.UNQUOTED_TEXT if needs_quotes else messages.INVALID_VALUE
            problem = messages.WRONG_TYPE(expected=" | ".join(allowed), found=found)
            yield template(name=self._name, key=_dotted(path), problem=problem)
            return
        schema = allowed[found]
        if problem := _broken_constraint(value, schema):
            yield messages.INVALID_VALUE(name=self._name, key=_dotted(path), problem=problem)
        elif isinstance(schema, inspect.StructType):
            yield from self._check_table(value, schema, path)
        elif isinstance(schema, inspect.VarTupleType):
            for index, item in enumerate(value):
                yield from self._check(item, schema.item_type, (*path, index))

    def _check_table(self, table: dict[str, Any], schema: inspect.StructType, path: KeyPath) -> Iterator[KforkError]:
        """Yield a table's unknown keys and bad values, then its missing keys, then a rule that it breaks as a whole."""
        fields = {field.encode_name: field for field in schema.fields}
        for key, value in table.items():
            if key in fields:
                yield from self._check(value, fields[key].type, (*path, key))
            else:
                yield self._unknown_key(key, list(fields), path)
        for key, field in fields.items():
            if field.required and key not in table:
                yield messages.MISSING_KEY(name=self._name, table=_dotted(path), key=key)
        try:
            msgspec.convert(table, schema.cls)
        except msgspec.ValidationError as error:
            if isinstance(error.__cause__, InvalidTableError):
                yield messages.INVALID_VALUE(name=self._name, key=_dotted(path), problem=error.__cause__.problem)

    def _unknown_key(self, key: str, valid: list[str], table: KeyPath) -> KforkError:
        nearest = difflib.get_close_matches(key.lower().replace("_", "-"), valid, n=1)
        suggestion = messages.NEAREST_KEY(key=nearest[0]) if nearest else messages.VALID_KEYS(keys=valid)
        line = _line_of(key, table, self._text)
        location = f"{self._name}:{line}" if line else self._name
        if table:
            return messages.UNKNOWN_KEY(location=location, key=key, table=_dotted(table), suggestion=suggestion)
        return messages.UNKNOWN_TOP_LEVEL_KEY(location=location, key=key, suggestion=suggestion)


def _broken_constraint(value: Any, schema: inspect.Type) -> Note | None:
    """Return what is wrong with a value that has the right type, or None."""
    if isinstance(schema, inspect.IntType) and schema.ge is not None and value < schema.ge:
        return messages.TOO_SMALL(minimum=schema.ge)
    if isinstance(schema, inspect.StrType | inspect.VarTupleType) and schema.min_length and not value:
        return messages.EMPTY()
    if isinstance(schema, inspect.StrType) and schema.pattern and not re.search(schema.pattern, value):
        return messages.BLANK() if schema.pattern == NOT_BLANK else messages.PATTERN_MISMATCH(pattern=schema.pattern)
    if isinstance(schema, inspect.LiteralType) and value not in schema.values:
        return messages.NOT_A_CHOICE(choices=[f'"{choice}"' for choice in schema.values])
    return None


def _dotted(path: KeyPath) -> str:
    """Spell a path as in `rebase.override[0].action`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def _line_of(key: str, table: KeyPath, text: str) -> int | None:
    """Return the line that sets a key of a table, or None if that is not certain.

    tomllib keeps no positions, and the same word may be valid in other tables. So every use of the word gets its
    line's number as a suffix, and one more parse shows which of them is in this table.
    """
    word = re.compile(rf"(?<![\w-]){re.escape(key)}(?=[\"']?[ \t]*[=.\]])")
    lines = (word.sub(rf"\g<0>-line-{number}", line) for number, line in enumerate(text.split("\n"), 1))
    try:
        values: Any = tomllib.loads("\n".join(lines))
        for part in table:
            values = values[part]
    except (tomllib.TOMLDecodeError, LookupError):
        return None
    numbered = (re.fullmatch(rf"{re.escape(key)}-line-(\d{{1,9}})", name) for name in values)
    return min((int(found[1]) for found in numbered if found), default=None)
