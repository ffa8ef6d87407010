"""The functions of Go and of Helm that charts use to choose an API. Any other function gives an unknown value."""

import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice, product
from math import prod
from typing import Any, cast

from .semver import satisfies
from .values import (
    MAX_ALTERNATIVES,
    ClusterText,
    Either,
    Record,
    Scalar,
    Setting,
    Unknown,
    Value,
    as_text,
    choose,
    count_alternatives,
    decide,
    derive,
    map_alternatives,
)

_MAX_TEXT_LENGTH = 2**14
# A pattern can take exponential time in Python, though not in Go. No version is longer than this.
_MAX_SEARCHED_LENGTH = 20


def _printf(layout: str, *arguments: Scalar) -> str:
    if re.search(r"%[^svd]", layout):
        raise ValueError
    return re.sub(r"%[vd]", "%s", layout) % tuple(map(as_text, arguments))


def _print(*arguments: Scalar) -> str:
    if len(arguments) > 1 and not all(isinstance(argument, str) for argument in arguments):
        raise ValueError
    return _join_texts(*arguments)


def _semver_compare(constraint: str, version: str) -> bool:
    answer = satisfies(version, constraint, any_patch=isinstance(version, ClusterText))
    if answer is None:
        raise ValueError
    return answer


def _pattern(pattern: str, text: str) -> re.Pattern[str]:
    """Compile a regular expression that is to be applied to `text`, if Python is sure to read it as Go does."""
    if len(text) > _MAX_SEARCHED_LENGTH or re.search(r"\[\[|\[.*(?:\[:|--|&&|~~|\|\|)", pattern):
        raise ValueError
    return re.compile(pattern)


def _regex_replace(pattern: str, text: str, replacement: str) -> str:
    def expand(found: re.Match[str]) -> str:
        return re.sub(r"\$\{?(\d+)\}?", lambda group: found[int(group[1])] or "", replacement)

    return _pattern(pattern, text).sub(expand, text)


def _integer(value: Scalar) -> int:
    return int(value or 0)


def _equals(first: Scalar, *others: Scalar) -> bool:
    return first in others


def _quote(value: Scalar) -> str:
    return f'"{as_text(value)}"'


def _replace(old: str, new: str, text: str) -> str:
    return text.replace(old, new)


def _join_texts(*parts: Scalar) -> str:
    return "".join(map(as_text, parts))


_OF_TWO_TEXTS: dict[str, Callable[[str, str], Value]] = {
    "trimAll": lambda characters, text: text.strip(characters),
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "splitList": lambda separator, text: tuple(text.split(separator)),
    "regexMatch": lambda pattern, text: bool(_pattern(pattern, text).search(text)),
    "regexFind": lambda pattern, text: found[0] if (found := _pattern(pattern, text).search(text)) else "",
}
# These take and give known values. One that raises an error gives an unknown value.
_PLAIN: dict[str, Callable[..., Any]] = {
    "eq": _equals,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "int": _integer,
    "int64": _integer,
    "atoi": _integer,
    "float64": float,
    "toString": as_text,
    "print": _print,
    "printf": _printf,
    "quote": _quote,
    "squote": _quote,
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "replace": _replace,
    **_OF_TWO_TEXTS,
    "regexReplaceAll": _regex_replace,
    "semverCompare": _semver_compare,
}


def call(name: str, arguments: Sequence[Value]) -> Value:
    """Return the result of a function."""
    match name, arguments:
        case "and", [*others, last]:
            return reduce(lambda rest, value: choose(decide(value), rest, _if_false(value)), reversed(others), last)
        case "or" | "coalesce", [*others, last]:
            return reduce(lambda rest, value: choose(decide(value), value, rest), reversed(others), last)
        case "not" | "empty", [value]:
            return choose(decide(value), False, True)
        case "default", [fallback, value]:
            return choose(decide(value), value, fallback)
        case "ternary", [then, otherwise, condition]:
            return choose(decide(condition), then, otherwise)
        case "required", [_, value]:
            return value
        case "ne", [_, _]:
            return call("not", [call("eq", arguments)])
        case "indent" | "nindent", [int(width), value] if 0 <= width < _MAX_TEXT_LENGTH:
            return concatenate(("\n" if name == "nindent" else "") + " " * width, value)
        case "tpl", [value, _]:
            return _apply(name, _without_actions, [value])
        case "list" | "tuple", _ if len(repr(arguments)) < _MAX_TEXT_LENGTH:
            return tuple(arguments)
        case "dict", _ if len(repr(arguments)) < _MAX_TEXT_LENGTH:
            pairs = zip(arguments[::2], arguments[1::2], strict=False)
            return Record({key: value for key, value in pairs if isinstance(key, str)})
        case "index" | "get", [value, *keys]:
            return reduce(select, keys, value)
        case "first", [value]:
            return select(value, 0)
        case "semver", [ClusterText() as version] if found := re.match(r"v?(\d+)\.(\d+)", version):
            return Record({"Major": int(found[1]), "Minor": int(found[2])})
        case _ if name in _PLAIN:
            return _apply(name, _PLAIN[name], arguments)
        case _:
            return Unknown(derive(name, *arguments))


def select(value: Value, key: Value) -> Value:
    """Return a field of a value, or an item of a list."""
    if isinstance(value, Either):
        return map_alternatives(value, lambda each: select(each, key))
    if isinstance(value, Record) and isinstance(key, str) and key in value.fields:
        return value.fields[key]
    if isinstance(value, tuple) and isinstance(key, int) and 0 <= key < len(value):
        return value[key]
    if isinstance(value, Setting) and isinstance(key, str):
        tables = (cast(dict[str, object], each) if isinstance(each, dict) else {} for each in value.defaults)
        return Setting(derive(value, key), tuple(table.get(key) for table in tables))
    return Unknown(derive(value, key))


def element(collection: Value, position: int) -> Value:
    """Return any one item of the list or the dictionary over which the loop at `position` goes."""
    symbol = derive("range", collection, position)
    if not isinstance(collection, Setting):
        return Unknown(symbol)
    items: list[object] = []
    for default in collection.defaults:
        if isinstance(default, dict):
            default = list(cast(dict[str, object], default).values())
        items += cast(list[object], default) if default and isinstance(default, list) else [None]
    return Setting(symbol, tuple(items)) if len(items) <= MAX_ALTERNATIVES else Unknown(symbol)


def concatenate(left: Value, right: Value) -> Value:
    """Return what is printed for one value and then another."""
    if count_alternatives(left) * count_alternatives(right) > MAX_ALTERNATIVES:
        right = Unknown(derive(right))
    return map_alternatives(left, lambda first: map_alternatives(right, lambda second: _join(first, second)))


def _join(left: Value, right: Value) -> Value:
    if left == "" and isinstance(right, str | Unknown | Setting):
        return right
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        text = "".join(part.text if isinstance(part, Unknown) else as_text(part) for part in (left, right))
        return Unknown(derive(left, right), text[:_MAX_TEXT_LENGTH])
    return _apply("join", _join_texts, (left, right))


def _apply(name: str, function: Callable[..., Any], arguments: Sequence[Value]) -> Value:
    """Apply a function of known values to each alternative of its arguments, and to the defaults of settings."""
    if prod(map(count_alternatives, arguments)) > MAX_ALTERNATIVES:
        return Unknown(derive(name, *arguments))
    for at, argument in enumerate(arguments):
        if isinstance(argument, Either):
            return map_alternatives(
                argument, lambda each, at=at: _apply(name, function, [*arguments[:at], each, *arguments[at + 1 :]])
            )
    settings = [argument for argument in arguments if isinstance(argument, Setting)]
    if any(setting.is_unset for setting in settings):
        return Setting(derive(name, *arguments), (None,))
    options = [argument.defaults if isinstance(argument, Setting) else (argument,) for argument in arguments]
    results: tuple[Any, ...] = ()
    with suppress(ValueError, TypeError, AttributeError, LookupError, OverflowError, re.error):
        results = tuple(_run(function, each) for each in islice(product(*options), MAX_ALTERNATIVES))
    if settings:
        return Setting(derive(name, *arguments), results)
    return results[0] if results else Unknown(derive(name, *arguments))


def _run(function: Callable[..., Any], arguments: Sequence[object]) -> Any:
    if not all(isinstance(argument, Scalar) for argument in arguments):
        raise TypeError
    result = function(*arguments)
    if not isinstance(result, str):
        return result
    if len(result) > _MAX_TEXT_LENGTH:
        raise ValueError
    return ClusterText(result) if any(isinstance(argument, ClusterText) for argument in arguments) else result


def _without_actions(text: str) -> str:
    if "{{" in text:
        raise ValueError
    return text


def _if_false(value: Value) -> Value:
    """Return what a value is where it counts as false."""
    return value if isinstance(value, Scalar) else False
