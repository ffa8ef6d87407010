"""Turning schemas into classes, with names that are valid and distinct whatever the schema calls things."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from yaml import Node

from ...core.formats.yaml_nodes import entries, items, scalar
from .schemas import Served, is_true

_SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
# An attribute of that name would hide what later annotations need, or a member of the base class.
_IN_EVERY_CLASS = (*_SCALARS.values(), "list", "dict", "typing", "dataclasses", "self", "cls", "l")
_MEMBERS = ("unknown_fields", "from_dict", "to_dict", "mro")


class Attribute(NamedTuple):
    name: str
    key: str
    type: str
    required: bool
    description: str


@dataclass
class Class:
    name: str
    description: str
    # For a top-level object.
    served: Served | None = None
    attributes: list[Attribute] = field(default_factory=list[Attribute])


class Names:
    """Hands out identifiers, each once."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self._reserved = {*reserved, *keyword.kwlist}
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        wanted += "_" * (wanted in self._reserved)
        numbered = (f"{wanted.rstrip('_')}{'_' * wanted.islower()}{number}" for number in count(2))
        name = wanted if wanted not in self._taken else next(name for name in numbered if name not in self._taken)
        self._taken.add(name)
        return name


def snake(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    # A plural acronym, as in podIPs, is one word.
    words = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+", plain)
    name = "_".join(words).lower() or "field"
    return f"n{name}" if name[0].isdigit() else name


def _camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


class Module:
    """The classes of one group version. A class comes after those that it uses."""

    def __init__(self, name: str, resources: list[Served]) -> None:
        self.name, self.api_version = name, resources[0].api_version
        self.classes: list[Class] = []
        self._names = Names(())
        kinds = [self._names.claim(row.kind[0].upper() + row.kind[1:].replace("-", "")) for row in resources]
        accessors = Names(("self",))
        # The accessor and the class of each.
        self.resources = [
            (accessors.claim(snake(row.plural)), kind) for row, kind in zip(resources, kinds, strict=True)
        ]
        for kind, row in zip(kinds, resources, strict=True):
            self._add_class(kind, entries(row.schema), row)

    @property
    def uses_typing(self) -> bool:
        return any("typing." in attribute.type for made in self.classes for attribute in made.attributes)

    def _add_class(self, name: str, schema: dict[str, Node], served: Served | None = None) -> str:
        made = Class(name, scalar(schema.get("description")) or "", served)
        names = Names((*_IN_EVERY_CLASS, *_MEMBERS, *(("metadata", "cluster") if served else ())))
        required = set(map(scalar, items(schema.get("required"))))
        properties = entries(schema.get("properties"))
        # The key that is spelled most like its attribute gets the plain name.
        for key in sorted(properties, key=lambda key: (snake(key), not key.isalnum(), key.swapcase())):
            if served and key in ("apiVersion", "kind", "metadata"):
                continue
            inner, attribute = entries(properties[key]), names.claim(snake(key))
            needed = key in required and "default" not in inner and not is_true(inner.get("nullable"))
            hint = self._type(name + _camel(attribute), inner)
            made.attributes.append(Attribute(attribute, key, hint, needed, scalar(inner.get("description")) or ""))
        self.classes.append(made)
        return name

    def _type(self, name: str, schema: dict[str, Node]) -> str:
        kind = scalar(schema.get("type"))
        if is_true(schema.get("x-kubernetes-int-or-string")):
            return "int | str"
        if kind == "array":
            return f"list[{self._element(f'{name}Item', schema.get('items'))}]"
        if entries(schema.get("properties")):
            return self._add_class(self._names.claim(name), schema)
        if kind == "object":
            return f"dict[str, {self._element(f'{name}Value', schema.get('additionalProperties'))}]"
        choices = [node for node in items(schema.get("enum")) if not node.tag.endswith(":null")]
        if kind == "string" and choices:
            return f"typing.Literal[{', '.join(dict.fromkeys(literal(scalar(node) or '') for node in choices))}]"
        return _SCALARS.get(kind or "", "typing.Any")

    def _element(self, name: str, node: Node | None) -> str:
        return nullable(self._type(name, entries(node)), is_true(entries(node).get("nullable")))


def nullable(hint: str, is_nullable: bool = True) -> str:
    return f"{hint} | None" if is_nullable and hint != "typing.Any" else hint


def _escaped(text: str, keep: str = "") -> str:
    text = text.replace("\\", "\\\\")
    return "".join(c if c.isprintable() or c in keep else c.encode("unicode_escape").decode() for c in text)


def literal(text: str) -> str:
    return '"' + _escaped(text).replace('"', '\\"') + '"'


def docstring(text: str, indent: int) -> str:
    lines = [line.rstrip() for line in _escaped(text.replace("\r\n", "\n").strip(), keep="\n").split("\n")]
    # Only a quote beside another, or at the end, could close the string.
    body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(f"{' ' * indent}{line}" if line else "" for line in lines).lstrip())
    return f'"""{body}\n{" " * indent}"""' if lines[1:] else f'"""{body}"""'
