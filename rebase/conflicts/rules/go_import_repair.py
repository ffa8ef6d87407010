"""A Go file that git merged cleanly, but with an import doubled, missing or unused, has its imports merged as a set."""

import string
from collections import Counter
from collections.abc import Iterator

from ....core.git import Entry
from ....core.go.derived import is_derived
from ....core.notes import NoteTemplate
from ..resolver import Decision, Pick, Resolved

NAME: str = "imports"

REPAIRED = NoteTemplate("imports-repaired", "imports merged as a set")

_WORD_BYTES = f"{string.ascii_letters}{string.digits}_.".encode()
# For bytes.translate: it leaves identifiers and dots, and turns all else into spaces.
_KEEP_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))


def resolve(pick: Pick) -> Iterator[Decision]:
    """Repair the imports of the Go files that both sides changed without a conflict."""
    objects = pick.repo.objects
    for path in pick.merge.interleaved:
        if not path.endswith(".go") or path in pick.merge.conflicts or is_derived(path):
            continue
        change = pick.changes.get(path)
        if not (change and change.old and change.new):
            continue
        # Parsing is slow, so two rough tests first rule out the files in which imports can't have gone wrong.
        base, theirs = objects.read_many((change.old.id, change.new.id))
        patch_keeps_imports = _import_block(base) == _import_block(theirs)
        old_uses, new_uses = _package_uses(base), _package_uses(theirs)
        if patch_keeps_imports and new_uses == old_uses:
            continue
        ours = objects.peek(pick.ours, path)
        if patch_keeps_imports and new_uses >= old_uses and _import_block(base) == _import_block(ours):
            continue
        from ....core.go.import_merge import repair_imports

        merged = objects.entry(pick.merge.tree, path)
        if merged and (repaired := repair_imports(base, ours, theirs, objects.read(merged.id))):
            yield Resolved(path, Entry(merged.mode, objects.write("blob", repaired)), REPAIRED())


def _import_block(source: bytes) -> bytes:
    """Return roughly the text of a Go file's imports, without parsing it."""
    start = source.find(b"\nimport ")
    end = b"\n)" if source.startswith(b"\nimport (", start) else b"\n\n"
    return source[start : source.find(end, start)] if start >= 0 else b""


def _package_uses(source: bytes) -> Counter[bytes]:
    """Count roughly how often a Go file uses each imported package: as a word of its imports, followed by a dot."""
    imported = set(_import_block(source).translate(_KEEP_WORDS).replace(b".", b" ").split())
    if not imported:
        return Counter()
    selectors = (word.split(b".")[:-1] for word in source.translate(_KEEP_WORDS).split() if b"." in word)
    return Counter(name for names in selectors for name in names if name in imported)
