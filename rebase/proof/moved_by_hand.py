"""Lines that a person moved to another file at a stop, and that a later patch deletes from the file that they left."""

from collections.abc import Iterator, Sequence

from ...core.git import Changes
from ..model import Patch
from .causes.people import left_out_by_choice
from .claim import Claim, Edit
from .decided import was_resolved
from .ledger import Ledger
from .lines import Delta, inverse, is_code, is_import, is_source, total
from .revived import Revived


def outliving_lines(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield the moved lines that the result still has, although the fork takes them back."""
    left_out, reader = left_out_by_choice(claim), ledger.reader
    kept = [patch for patch in claim.live_patches if patch.commit not in left_out]
    for edit in claim.edits:
        if not any(patch.by_hand or any(file.rule == "recorded" for file in patch.automatic) for patch in edit.patches):
            continue
        own = {patch.commit for patch in edit.patches}
        last = max((at for at, patch in enumerate(kept) if patch.commit in own), default=len(kept))
        later = kept[last + 1 :]
        for source, path, lines in _moves(ledger, edit):
            in_source, in_path = (_made(ledger, later, name) for name in (source, path))
            before, result = reader.at(edit.before, path), reader.at(claim.result, path)
            back = [
                line
                for line in lines
                if in_source.get(line, 0) < 0 and result.count(line) > before.count(line) + in_path.get(line, 0)
            ]
            for patch in later if back else ():
                made = _made(ledger, [patch], source)
                deleted = [line for line in back if made.get(line, 0) < 0]
                if deleted and not was_resolved(patch, source):
                    yield Revived(patch.commit, source, path, deleted, is_upstreams=False)


def _moves(ledger: Ledger, edit: Edit) -> Iterator[tuple[str, str, list[bytes]]]:
    """Yield the file to which a commit's patches add some lines, the one that gets them instead, and the lines."""
    diffs = ledger.repo.diffs
    made: Changes = diffs.between(edit.before, edit.after)
    paths = {*made, *(path for patch in edit.patches for path in diffs.of(patch.commit))}
    lacking: dict[str, set[bytes]] = {}
    extra: dict[str, list[bytes]] = {}
    for path in sorted(path for path in paths if is_source(path)):
        wanted, got = _made(ledger, edit.patches, path), ledger.reader.delta(path, made[path]) if path in made else {}
        for line, count in total(got, inverse(wanted)).items():
            if not is_code(line) or is_import(path, line):
                continue
            if count < 0 < wanted.get(line, 0):
                lacking.setdefault(path, set()).add(line)
            elif count > 0 and got.get(line, 0) > 0:
                extra.setdefault(path, []).append(line)
    for source, lines in lacking.items():
        for path, gained in extra.items():
            if moved := sorted(lines.intersection(gained)):
                yield source, path, moved


def _made(ledger: Ledger, patches: Sequence[Patch], path: str) -> Delta:
    """Return what some patches together do to a file."""
    changes = (ledger.repo.diffs.of(patch.commit).get(path) for patch in patches)
    return total(*(ledger.reader.delta(path, change) for change in changes if change))
