"""Reading a mail's place in its series from the tags before its subject, such as `[list] [PATCH v2 2/3]`."""

import re

# Tags that come after `[PATCH] ` are a part of the commit's own subject.
_TAGS = re.compile(r"(?:\[(?![^\]]*PATCH)[^\]]*\]\s*|\[[^\]]*\](?=\[))*(?:\[[^\]]*\])?")
# A tag ends in the numbers, or has them as a word. Those of `5.10/5.15` and `8/9/10` are versions.
_NUMBERS = re.compile(r"(?:(?<![\w./])|(?<=PATCH))(\d{1,4})(?:/| of )(\d{1,4})(?![\w./])")
_PATCH_TAG = re.compile(r"PATCH|\bRFC\b", re.IGNORECASE)


def place_in_series(subject: str) -> tuple[int, int] | None:
    """Return a mail's number and the total of its series, if its subject has them."""
    tags = next(_TAGS.finditer(subject))[0].split("]")
    for tag in sorted(tags, key=lambda tag: not _PATCH_TAG.search(tag)):
        # Git writes the numbers last.
        for number, total in _NUMBERS.findall(tag)[-1:]:
            return int(number), int(total)
    return None
