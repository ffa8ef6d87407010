"""The outline of a text in any language: its statements, nested by indentation.

YAML, JSON, shell, unit files, HCL and jsonnet all write `key: value` or `key = value`, and indent what belongs to a
key. That is enough to tell what a word belongs to, and it also works on a file that no parser would accept.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from yaml import MappingNode, Node

from ....core.formats.yaml_nodes import BadYamlError, documents, items, scalar, span

# A line with its continuation lines.
_STATEMENT = re.compile(r"^(?P<indent>[ \t]*)(?P<dashes>(?:-[ \t]+|-$)*)(?P<rest>(?:.*\\\r?\n)*.*)", re.MULTILINE)
_LONE_CR = re.compile(r"\r(?!\n)")
_KEY = re.compile(
    r"""(?:(?:export|local|readonly|const|let|var|declare(?: -\w+)?|ENV|ARG)\s+)?"""
    r"""(?P<quote>["']?)(?P<key>[\w$][\w.$/-]*)(?P=quote)[ \t]*(?:\+?::?(?=\s|$)|(?<=["']):|[:?+]?=>?)[ \t]*"""
)
# Comments, and the directives of templates. ytt's `#@` is code.
_SKIPPED_LINE = re.compile(r"#(?!@)|//|;|/?\*|\{[%#]|%\{|<%|\{\{-?\s*(?:/\*|(?:if|else|end|range|with)\b)")
# What a shell or Terraform puts in such a line's place has an indentation of its own.
_PLACEHOLDER = re.compile(r"\$(?:\w+|\{.*\}|\(.*\))\s*")
_TRAILING_COMMENT = re.compile(r"""[ \t](?:#|//)(?![^\n]*["']\W*$).*""")


@dataclass(eq=False)
class Entry:
    """A statement, or an item of a list. Its children are the statements that are indented below it."""

    # Empty if the statement does not start with a key.
    key: str
    # What follows the key, or else the whole statement. Comments are blanked.
    text: str
    # Where `key` and `text` start in the whole text.
    start: int
    text_start: int
    parent: "Entry | None" = field(default=None, repr=False)
    children: list["Entry"] = field(default_factory=list["Entry"], repr=False)

    def add(self, key: str, text: str, start: int, text_start: int) -> "Entry":
        """Append a child, and return it."""
        self.children.append(Entry(key, text, start, text_start, self))
        return self.children[-1]

    def adopt(self, children: list["Entry"]) -> None:
        """Make the entries of another outline children of this one."""
        self.children += children
        for child in children:
            child.parent = self

    @property
    def value(self) -> str:
        """The text as a plain value, without quotes and without a comma after it."""
        return self.text.strip().rstrip(",;").strip("\"'`")

    @property
    def ancestors(self) -> Iterator["Entry"]:
        """The entries that hold this one, nearest first."""
        parent = self.parent
        while parent:
            yield parent
            parent = parent.parent

    @property
    def descendants(self) -> Iterator["Entry"]:
        """This entry and all below it, in the order of the text."""
        pending: list[Entry] = [self]
        while pending:
            entry = pending.pop()
            yield entry
            pending += reversed(entry.children)

    @property
    def mapping(self) -> list["Entry"]:
        """This entry and the entries with keys beside it. A line without a key, such as `---`, ends a mapping."""
        return self.parent._mappings.get(self, []) if self.parent else []

    @cached_property
    def _mappings(self) -> dict["Entry", list["Entry"]]:
        mappings: dict[Entry, list[Entry]] = {}
        run: list[Entry] = []
        for child in self.children:
            if child.key:
                run.append(child)
                mappings[child] = run
            elif not child.text.startswith(("}", "]", ")", "{{")):
                run = []
        return mappings

    def sibling(self, *keys: str) -> "Entry | None":
        """Return the nearest entry of the same mapping that has one of these keys."""
        found = (entry for entry in self.mapping if entry.key in keys)
        return min(found, key=lambda entry: abs(entry.start - self.start), default=None)


def outline(text: str) -> Entry:
    """Return an entry whose descendants are all the statements of a text."""
    root = Entry("", "", 0, 0)
    # The open entries, each with the column at which it starts. A list may start in the column of its key, so an item
    # counts as half a column further in.
    stack: list[tuple[float, Entry]] = [(-1, root)]

    def parent_at(column: float) -> Entry:
        while stack[-1][0] >= column:
            stack.pop()
        return stack[-1][1]

    for line in _STATEMENT.finditer(_LONE_CR.sub("\n", text)):
        rest, start = line["rest"], line.start("rest")
        if not (rest.strip() or line["dashes"]) or (_SKIPPED_LINE.match(rest) and not line["dashes"]):
            continue
        if not line["dashes"] and _PLACEHOLDER.fullmatch(rest):
            stack[-1][1].add("", rest, start, start)
            continue
        for dash in re.finditer("-", line["dashes"]):
            column = len(line["indent"]) + dash.start() + 0.5
            stack.append((column, parent_at(column).add("", "", start, start)))
        column = start - line.start()
        rest = _TRAILING_COMMENT.sub(lambda comment: " " * len(comment[0]), rest)
        key = _KEY.match(rest)
        end = key.end() if key else 0
        entry = parent_at(column).add(key["key"] if key else "", rest[end:], start, start + end)
        stack.append((column, entry))
        _expand_brackets(entry)
    return root


def _expand_brackets(entry: Entry) -> None:
    """If an entry's text is a whole list or mapping in brackets, turn that into children."""
    written = entry.text.rstrip().rstrip(",;")
    if written[:1] + written[-1:] in ("[]", "{}") and not written.startswith("{{"):
        with suppress(BadYamlError):
            nodes = documents(written)
            entry.text = ""
            for node in nodes:
                _add_nodes(entry, node, written, entry.text_start, set())


def _add_nodes(parent: Entry, node: Node, text: str, offset: int, seen: set[int]) -> None:
    """Add what a YAML node holds below an entry. `offset` is where the node's `text` starts in the whole text."""
    seen.add(id(node))
    pairs: list[tuple[Node | None, Node]] = node.value if isinstance(node, MappingNode) else []
    for key, value in pairs or [(None, item) for item in items(node)]:
        start, end = span(value)
        written = text[start:end] if scalar(value) is not None else ""
        child = parent.add(scalar(key) or "", written, offset + span(key or value)[0], offset + start)
        if id(value) not in seen:
            _add_nodes(child, value, text, offset, seen)
