"""Turning a Helm template into plain YAML texts that together take every branch. Nothing is evaluated.

As in Go's templates, an action is what stands between `{{` and `}}`.
"""

import re
from collections.abc import Iterator, Mapping

from .. import messages
from ..model import UnreadableSourceError
from .branches import UNKNOWN_VALUE, Choice, Rendering, TemplateBody, TextPiece, renderings

_ACTION = re.compile(
    r"\{\{(?P<trim_before>-\s)?\s*"
    r"(?P<content>/\*.*?\*/|(?:\"(?:\\.|[^\"\\\n])*\"|`[^`]*`|[^\"`])*?)"
    r"\s*(?P<trim_after>\s-)?\}\}",
    re.DOTALL,
)
_STRING = r"\"([^\"]*)\""
_DEFINE = re.compile(rf"define {_STRING}")
_INCLUDE = re.compile(rf"\(?(?:include|template) +{_STRING}")
_ASSIGNMENT = re.compile(r"(?P<name>\$\w+) (?P<declares>:?)= (?P<value>.*)")
_CONSTANT = re.compile(rf"(?:print +|printf +\"%s\" +)?{_STRING}(?: *\| *(?:quote|trim))*")
_TERNARY = re.compile(rf"ternary +{_STRING} +{_STRING}")
_DEFAULT = re.compile(rf"default +{_STRING}")
_TYPE_KEY = re.compile(r"\b(?:apiVersion|kind)[\"']?:")
_MAX_NESTING = 50


class HelmTemplate:
    """A parsed template. `helpers` are the named templates that it can include from other files.

    Raises `UnreadableSourceError` if its blocks do not balance.
    """

    def __init__(self, text: str, helpers: Mapping[str, TemplateBody]) -> None:
        self._text = text
        # The helpers, and the named templates that this file defines.
        self.definitions: dict[str, TemplateBody] = dict(helpers)
        self._own_definitions: list[TemplateBody] = []
        self._variables: dict[str, TemplateBody] = {}
        self._body = self._parse()

    def renderings(self) -> Iterator[Rendering]:
        """Yield a rendering that takes every first branch, and one more for each other branch.

        The same is done for each named template of this file that holds an object.
        """
        objects = [body for body in self._own_definitions if _contains(body, "kind:")]
        for body in (self._body, *objects):
            yield from renderings(body)

    def _parse(self) -> TemplateBody:
        body: TemplateBody = []
        # The blocks that are open. Output goes to the last branch of the innermost one.
        blocks = [Choice("", [body])]
        previous: re.Match[str] | None = None
        for action in _ACTION.finditer(self._text):
            blocks[-1].branches[-1].append(self._text_between(previous, action))
            self._parse_action(action, blocks)
            previous = action
        if len(blocks) > 1:
            problem = messages.UNCLOSED_TEMPLATE_BLOCK(block=blocks[-1].key)
            raise UnreadableSourceError(problem, self._text.count("\n") + 1)
        return [*body, self._text_between(previous, None)]

    def _text_between(self, previous: re.Match[str] | None, following: re.Match[str] | None) -> TextPiece:
        """Return the text between two actions, without the white space that they trim. None is an end of the file."""
        start = previous.end() if previous else 0
        end = following.start() if following else len(self._text)
        text = self._text[start:end]
        if previous and previous["trim_after"]:
            text = text.lstrip()
        offset = end - len(text)
        if following and following["trim_before"]:
            text = text.rstrip()
        return TextPiece(text, offset, is_copied=True)

    def _parse_action(self, action: re.Match[str], blocks: list[Choice]) -> None:
        """Open, continue or close a block, or add an action's output to the innermost block."""
        keyword, _, rest = re.sub(r"\s+", " ", action["content"]).partition(" ")
        in_block = len(blocks) > 1
        if keyword in ("end", "else") and not in_block:
            raise UnreadableSourceError(messages.UNBALANCED_TEMPLATE(), self._text.count("\n", 0, action.start()) + 1)
        if len(blocks) > _MAX_NESTING:
            raise UnreadableSourceError(messages.UNBALANCED_TEMPLATE())
        if keyword in ("if", "with", "range", "define", "block"):
            blocks.append(Choice(f"{keyword} {rest}", [[]]))
        elif keyword == "else":
            blocks[-1].branches.append([])
        elif keyword == "end":
            closed = blocks.pop()
            self._close_block(closed, parent=blocks[-1].branches[-1])
        else:
            expression = f"{keyword} {rest}".strip()
            if assignment := _ASSIGNMENT.match(expression):
                self._assign(assignment, action.start(), in_block)
            elif not expression.startswith("/*"):
                blocks[-1].branches[-1] += self._output(expression, action.start())

    def _close_block(self, block: Choice, parent: TemplateBody) -> None:
        """Store a finished block as a named template, or add it to its parent."""
        if definition := _DEFINE.match(block.key):
            self.definitions[definition[1]] = block.branches[0]
            self._own_definitions.append(block.branches[0])
            return
        if len(block.branches) == 1 and _contains(block.branches[0], "apiVersion:"):
            # Two such blocks may stand for an if and its else, so each must also be left out once.
            block.branches.append([])
        parent.append(block)

    def _assign(self, assignment: re.Match[str], offset: int, in_block: bool) -> None:
        """Record a variable's value. A reassignment inside a block may not run, so the earlier value stays possible."""
        name = assignment["name"]
        value = self._value(assignment["value"], offset)
        earlier = self._variables.get(name)
        if earlier and in_block and not assignment["declares"]:
            self._variables[name] = [Choice(f"{name} {offset}", [earlier, value])]
        else:
            self._variables[name] = value

    def _output(self, expression: str, offset: int) -> TemplateBody:
        """Return what stands in the YAML for an action. Only constants and an object's type are worked out."""
        line_so_far = self._text[self._text.rfind("\n", 0, offset) + 1 : offset]
        if _TYPE_KEY.search(line_so_far) or _CONSTANT.fullmatch(expression):
            return self._value(expression, offset)
        starts_line = not line_so_far.strip()
        included = _INCLUDE.match(expression)
        helper = self.definitions.get(included[1], []) if included else []
        if starts_line and _contains(helper, "apiVersion:") and not _contains(helper, "kind:"):
            # The helper writes the apiVersion line of an object whose kind is in this file.
            return [TextPiece("\n" + line_so_far, offset), *_relocate(helper, offset)]
        if starts_line or re.search(r"indent\b", expression):
            # It writes a whole block of YAML. Leaving that out keeps the text around it valid.
            return []
        return [TextPiece(UNKNOWN_VALUE, offset)]

    def _value(self, expression: str, offset: int) -> TemplateBody:
        """Return the values that an expression can have, with `UNKNOWN_VALUE` for those that only Helm knows."""
        included = _INCLUDE.match(expression)
        if included and included[1] in self.definitions:
            return _relocate(self.definitions[included[1]], offset)
        first_word = expression.partition(" ")[0]
        if first_word in self._variables:
            return _relocate(self._variables[first_word], offset)
        if constant := _CONSTANT.fullmatch(expression):
            return [TextPiece(constant[1], offset)]
        if ternary := _TERNARY.search(expression):
            options = ternary.groups()
        elif default := _DEFAULT.search(expression):
            options = (default[1], UNKNOWN_VALUE)
        else:
            return [TextPiece(UNKNOWN_VALUE, offset)]
        return [Choice(expression, [[TextPiece(option, offset)] for option in options])]


def _contains(body: TemplateBody, word: str) -> bool:
    """Return whether any branch of a body has a word in its text."""
    return any(
        word in node.text if isinstance(node, TextPiece) else any(_contains(branch, word) for branch in node.branches)
        for node in body
    )


def _relocate(body: TemplateBody, offset: int) -> TemplateBody:
    """Return a helper's or a variable's body as the output of the action at `offset`, with each piece stripped."""
    relocated: TemplateBody = []
    for node in body:
        if isinstance(node, TextPiece):
            relocated.append(TextPiece(node.text.strip(), offset))
        else:
            relocated.append(Choice(node.key, [_relocate(branch, offset) for branch in node.branches]))
    return relocated
