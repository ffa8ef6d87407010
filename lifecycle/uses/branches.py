"""A template of any language as text with choices, and the plain texts that together take every branch."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

# Stands in the text for a value that is known only when the template is really rendered.
UNKNOWN_VALUE = "kfork-unknown"


class TextPiece(NamedTuple):
    """A stretch of a template's output."""

    text: str
    # Where in the template it comes from.
    offset: int
    # True if it was copied from there, and False if an action there produces it.
    is_copied: bool = False


@dataclass
class Choice:
    """A place where the output depends on a value. Choices with the same key, such as a condition, go the same way."""

    key: str
    branches: list["TemplateBody"]


TemplateBody = list[TextPiece | Choice]
# The key and the branch's index for each choice that does not take its first branch.
_Selection = tuple[tuple[str, int], ...]


class Rendering:
    """One possible output of a template. Each piece comes with whether it is inside a conditional."""

    def __init__(self, pieces: list[tuple[TextPiece, bool]]) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(len(piece.text) for piece, _ in pieces)]
        self.text = "".join(piece.text for piece, _ in pieces)

    @classmethod
    def verbatim(cls, text: str) -> "Rendering":
        """Return a text that is no template as its own only rendering."""
        return cls([(TextPiece(text, 0, is_copied=True), False)])

    def origin(self, offset: int) -> tuple[int, bool]:
        """Return the offset in the template of a character of `text`, and whether it is inside a conditional."""
        index = min(bisect_right(self._starts, offset), len(self._pieces)) - 1
        piece, conditional = self._pieces[index]
        within_piece = offset - self._starts[index] if piece.is_copied else 0
        return piece.offset + within_piece, conditional


def renderings(body: TemplateBody) -> Iterator[Rendering]:
    """Yield a rendering that takes every first branch, and one more for each other branch."""
    for selection in dict.fromkeys([(), *_selections(body, ())]):
        yield Rendering(list(_render(body, dict(selection), conditional=False)))


def _selections(body: TemplateBody, outer: _Selection) -> Iterator[_Selection]:
    """Yield, for each branch at any depth, the selection that reaches it. `outer` is the one that reaches `body`."""
    for node in body:
        if isinstance(node, Choice):
            for index, branch in enumerate(node.branches):
                selection = outer if index == 0 else (*outer, (node.key, index))
                yield selection
                yield from _selections(branch, selection)


def _render(body: TemplateBody, selection: Mapping[str, int], *, conditional: bool) -> Iterator[tuple[TextPiece, bool]]:
    """Yield the pieces of the selected branches, each with whether it is inside a conditional."""
    for node in body:
        if isinstance(node, TextPiece):
            yield node, conditional
            continue
        index = selection.get(node.key, 0)
        # Another choice with the same key may have more branches than this one.
        if index < len(node.branches):
            yield from _render(node.branches[index], selection, conditional=True)
