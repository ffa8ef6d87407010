"""Putting upstream's declarations in the order that a copy has them, so that a moved one can be merged by lines."""

from ...core.go import syntax
from ...core.go.declarations import REPEATABLE_NAMES
from .parts import spans


def in_order_of(source: bytes, copy: bytes) -> bytes:
    """Reorder a Go file like its copy. A declaration that the copy lacks stays behind the one that it follows.

    Files with syntax errors are left as they are.
    """
    root, copy_root = syntax.parse(source), syntax.parse(copy)
    declarations = list(spans(root))
    if root.has_error or copy_root.has_error or not declarations:
        return source
    # `_` and `init` may be there several times, and so have no place of their own.
    places = {name: index for index, span in enumerate(spans(copy_root)) for name in set(span.names) - REPEATABLE_NAMES}
    place = -1
    texts: list[tuple[int, bytes]] = []
    for span in declarations:
        place = next((places[name] for name in span.names if name in places), place)
        texts.append((place, source[span.start : span.end]))
    body = b"".join(text for _, text in sorted(texts, key=lambda entry: entry[0]))
    return source[: declarations[0].start] + body + source[declarations[-1].end :]
