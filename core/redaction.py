"""Hiding the user and the password of URLs, in errors and in the log of calls.

A URL parser can't do this: the URLs are inside sentences, and are often shown just because they do not parse.
"""

import re

_USER_INFO = (
    # A value that is one URL, where even a space does not end the user and the password.
    # After a port, `: ` starts a sentence.
    re.compile(r"\A(\s*[^\s/]*://)(?:[^/:]*:)?(?:(?!: )[^/])*@"),
    # Anywhere in a text, a colon that starts neither a port nor a sentence starts a password, which may hold anything.
    re.compile(r"""(://)[^\s/:@\[]*:(?!\s|\d+(?:[\s/:?#,;.)'"`]|$))(?:(?!://).)*?@"""),
    # A well-formed URL anywhere in a text. A user alone is often a token.
    re.compile(r"(://)[^\s/]*@"),
    # A value of the form `USER:PASSWORD@HOST:PORT`, whose scheme was left out.
    re.compile(r"\A()[^\s/:@]*:(?!//|\s).*@(?=[\w.-]+:\d{1,5}(?:/|$))"),
)


def redact(text: str) -> str:
    """Replace the user and the password of each URL in a text with `***`."""
    if "@" in text:
        for pattern in _USER_INFO:
            text = pattern.sub(r"\1***@", text)
    return text
