"""Telling a line of comment from one of code by its first signs, in a file of any language."""

import re

# A line of C's preprocessor, a script's interpreter or a Rust attribute starts with a # and is no comment.
DIRECTIVE = rb"#(?:(?:define|undef|include|if|ifdef|ifndef|elif|else|endif|pragma|error)\b|[!\[])"
# A star that goes on with a comment stands alone, unlike that of `*pointer`.
_COMMENT = re.compile(rb"\s*(?://|/\*|\*(?![\w(]|\*\w)|(?!" + DIRECTIVE + rb")#)")


def is_comment(line: bytes) -> bool:
    """Return whether a line is a comment, or a later line of one that has a star before each."""
    return _COMMENT.match(line) is not None
