"""Telling a line of comment from one of code by its first signs, in a file of any language."""

import re

# A line of C's preprocessor, a script's interpreter or a Rust attribute starts with a # and is no comment.
# An `#include` is left among the comments: like them, it is in many files and says little about one.
DIRECTIVE = rb"#(?:(?:if|elif|else|error)\b| *(?:define [A-Z_]|(?:undef|ifdef|ifndef|endif|pragma)\b)|define\b|[!\[])"
# A star that goes on with a comment is indented and stands alone, unlike that of `*pointer`, or of `* @team` in a
# list of owners.
_COMMENT = re.compile(rb"\s+\*+\s|\s*(?://|/\*|\*+/?\s*$|(?!" + DIRECTIVE + rb")#)")
_MARKER = re.compile(rb"\s*//(?: ?\+\w|go:)")


def is_comment(line: bytes) -> bool:
    """Return whether a line is a comment, or a later line of one that has a star before each."""
    return _COMMENT.match(line) is not None


def is_marker(line: bytes) -> bool:
    """Return whether a line is a Go comment that tells a tool what to do, such as `//go:build` or `// +optional`."""
    return _MARKER.match(line) is not None
