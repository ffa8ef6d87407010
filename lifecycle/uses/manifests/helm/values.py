"""The values of a template's expressions when only the target release and the chart are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

from ...branches import UNKNOWN_VALUE

# A value with more alternatives than this counts as unknown.
MAX_ALTERNATIVES = 64


class Symbol(NamedTuple):
    """The identity of something that is not known. Conditions with the same symbol go the same way."""

    name: str
    # A helper that it depends on, and that the chart does not have.
    missing_helper: str | None = None


class ClusterText(str):
    """Text that comes from the cluster's version."""

    __slots__ = ()


@dataclass(frozen=True)
class Unknown:
    """A value that only a real rendering has."""

    symbol: Symbol
    # What it prints, with a placeholder for each part that is not known.
    text: str = field(default=UNKNOWN_VALUE, repr=False)


@dataclass(frozen=True)
class Setting:
    """A part of `.Values`, or something computed from one. Whoever installs the chart may change it."""

    symbol: Symbol
    # What it is with the chart's values.yaml: several things in a loop, and nothing if that file is not at hand.
    defaults: tuple[object, ...] = field(compare=False, repr=False)

    @property
    def is_unset(self) -> bool:
        """Whether the chart leaves it empty."""
        return bool(self.defaults) and not any(self.defaults)


@dataclass(frozen=True)
class Record:
    """A dictionary or a structure. It may have more fields than these, since templates add to dictionaries."""

    fields: dict[str, "Value"]


@dataclass(frozen=True)
class Either:
    """One value if an unknown condition holds, and another if it does not."""

    symbol: Symbol
    then: "Value"
    otherwise: "Value"


Scalar = str | int | float | bool | None
Value = Scalar | tuple["Value", ...] | Record | Unknown | Setting | Either


class Condition(NamedTuple):
    """A condition that is not decided."""

    symbol: Symbol
    is_negated: bool = False


def derive(*parts: Value) -> Symbol:
    """Return the symbol of what is computed from some values."""
    name = blake2b(repr(parts).encode(errors="replace"), digest_size=8).hexdigest()
    return Symbol(name, missing_helper(parts))


def missing_helper(value: Value) -> str | None:
    """Return a helper that a value depends on, and that the chart does not have."""
    if isinstance(value, Either):
        return value.symbol.missing_helper or missing_helper((value.then, value.otherwise))
    if isinstance(value, tuple):
        return next(filter(None, map(missing_helper, value)), None)
    return value.symbol.missing_helper if isinstance(value, Unknown | Setting) else None


def alternatives(value: Value) -> Iterator[Value]:
    """Yield each thing that a value may be."""
    if isinstance(value, Either):
        yield from alternatives(value.then)
        yield from alternatives(value.otherwise)
    else:
        yield value


def count_alternatives(value: Value) -> int:
    """Return how many things a value may be."""
    return sum(1 for _ in alternatives(value))


def map_alternatives(value: Value, change: Callable[[Value], Value]) -> Value:
    """Apply a function to each thing that a value may be."""
    if not isinstance(value, Either):
        return change(value)
    then, otherwise = map_alternatives(value.then, change), map_alternatives(value.otherwise, change)
    return choose(Condition(value.symbol), then, otherwise)


def decide(value: Value) -> bool | Condition:
    """Return whether `if` takes a value for true, or the condition on which that depends."""
    if isinstance(value, Unknown | Setting):
        return Condition(value.symbol)
    if isinstance(value, Record):
        return bool(value.fields) or Condition(derive(value))
    if not isinstance(value, Either):
        return bool(value)
    then, otherwise = decide(value.then), decide(value.otherwise)
    itself = Condition(value.symbol)
    then, otherwise = then == itself or then, otherwise != itself and otherwise
    if then == otherwise:
        return then
    if isinstance(then, bool) and isinstance(otherwise, bool):
        return Condition(value.symbol, is_negated=otherwise)
    return Condition(derive(value))


def choose(condition: bool | Condition, then: Value, otherwise: Value) -> Value:
    """Return the value that is `then` if a condition holds, and else `otherwise`."""
    if isinstance(condition, bool):
        return then if condition else otherwise
    if condition.is_negated:
        then, otherwise = otherwise, then
    then, otherwise = _assume(then, condition.symbol, True), _assume(otherwise, condition.symbol, False)
    if type(then) is type(otherwise) and then == otherwise:
        return then
    for version, override in ((then, otherwise), (otherwise, then)):
        # A setting that can stand in for the cluster's version is there to describe the cluster, which is the target.
        if isinstance(version, ClusterText) and isinstance(override, Setting):
            return next((str(default) for default in override.defaults if default), version)
    either = Either(condition.symbol, then, otherwise)
    return either if count_alternatives(either) <= MAX_ALTERNATIVES else Unknown(derive(either))


def _assume(value: Value, symbol: Symbol, holds: bool) -> Value:
    """Return what is left of a value once a condition is decided."""
    if not isinstance(value, Either):
        return value
    if value.symbol == symbol:
        return value.then if holds else value.otherwise
    return Either(value.symbol, _assume(value.then, symbol, holds), _assume(value.otherwise, symbol, holds))


def as_text(value: object) -> str:
    """Return what Helm prints for a known value, or the placeholder for a list or a dictionary."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | int | float):
        return str(value).lower().removesuffix(".0")
    return "" if value is None else UNKNOWN_VALUE
