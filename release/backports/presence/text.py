"""Reading a file of any language as its lines of code and its lines of comment, whatever their layout."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ....core.comments import DIRECTIVE

# A dotted number is one word, so that 1.2.3 and 1.3.0 have nothing in common.
WORD = re.compile(rb"[\w\x80-\xff]+(?:\.\d\w*)*")
# A word, or a sign of an operator. Brackets, commas and quotes come and go with the layout.
TERM = re.compile(WORD.pattern + rb"|[-+*/%<>=!&|^~]")
# One pattern serves all languages, since both sides of a comparison are read alike, and thousands of files may be.
# A quoted string is matched only to pass over the comment signs in it.
_STRING_OR_COMMENT = re.compile(
    rb'("(?:[^"\\\n]|\\.)*")'
    rb"|(?<![^\s({-])/\*(?s:.*?)\*/|<!--(?s:.*?)-->|\{#\s(?s:.*?)#\}"
    rb"|(?<!\S)(?!" + DIRECTIVE + rb")(?://|#).*|\n[ \t]*(?:-- |;).*"
)
_SPACE = b" \t\r"
_COMMENT_SIGNS = b"/*#;<!->{}"


class Text(NamedTuple):
    """The lines of a file that have a word or an operator, in order, with single spaces and no indentation."""

    code: tuple[bytes, ...]
    # Without their comment signs, so that code reads the same once it is commented out.
    comments: tuple[bytes, ...]

    @classmethod
    def of(cls, content: bytes) -> "Text":
        """Read a file's content. A binary file has no lines."""
        comments: list[bytes] = []

        def set_aside(found: re.Match[bytes]) -> bytes:
            if not found[1]:
                comments.extend(line.lstrip(_SPACE + _COMMENT_SIGNS) for line in found[0].split(b"\n"))
            return found[1] or b""

        code = b"" if b"\0" in content else _STRING_OR_COMMENT.sub(set_aside, b"\n" + content)
        return cls(_plain(code.split(b"\n")), _plain(comments))

    def comments_out(self, code: Iterable[bytes], other: "Text") -> bool:
        """Return whether this text has one of some lines as a comment, more often than another text does."""
        return not (Counter(self.comments) - Counter(other.comments)).keys().isdisjoint(code)


def words(lines: Iterable[bytes]) -> Counter[bytes]:
    """Count the words of some lines."""
    return Counter(word for line in lines for word in WORD.findall(line))


def _plain(lines: list[bytes]) -> tuple[bytes, ...]:
    return tuple(b" ".join(line.split()) for line in lines if TERM.search(line))
