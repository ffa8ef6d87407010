"""The top-level commands, each of which is imported and built only when it is used.

Typer would build every command's options on every run, which takes longer than most of a small rebase.
"""

from collections import UserDict
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

# Where each command is in `cli`, as a module and a function or a Typer in it. The help keeps this order.
_PLACES = {
    "init": ("project", "init"),
    "check": ("project", "check"),
    "sync": ("sync", "sync"),
    "backport": ("backport", "backport"),
    "demo": ("main", "demo"),
    "rebase": ("rebase", "app"),
    "bump": ("bump", "app"),
    "patches": ("patches", "app"),
    "release": ("release", "app"),
    "upgrade": ("upgrade", "app"),
    "codegen": ("codegen", "app"),
    "lifecycle": ("lifecycle", "app"),
    "gc": ("gc", "app"),
}


class _Commands(UserDict[str, Any]):
    """The commands by name. One that is not built yet is stored as None."""

    def __getitem__(self, name: str) -> Any:
        if self.data[name] is None:
            self.data[name] = _build(name)
        return self.data[name]


class LazyGroup(TyperGroup):
    """The group of all top-level commands."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = _Commands(dict.fromkeys(_PLACES))


def _build(name: str) -> Any:
    module, attribute = _PLACES[name]
    definition = getattr(import_module(f".{module}", __package__), attribute)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(definition, typer.Typer):
        holder.add_typer(definition, name=name)
    else:
        holder.command(name)(definition)
    return get_group(holder).commands[name]
