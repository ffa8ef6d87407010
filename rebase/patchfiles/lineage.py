"""Following patches from one export to the next: which are the same patch, and what happened to each."""

import hashlib
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.text import short
from ..auditing.compare import Auditor
from ..ends import Ends
from ..model import Ref
from ..planning.planner import make_plan
from . import messages
from .folder import PatchFile, PatchFolder
from .importing import import_patches
from .mail import Mail
from .manifest import HistoryEvent, ManifestBase, ManifestEntry
from .merged_upstream import restore_merges

_HEADERS = (b"rename ", b"new mode ", b"new file mode ")


def changed_lines(mail: Mail) -> tuple[bytes, ...]:
    """Return the lines of a diff that say what it does, without context and line numbers.

    They tell which patches are versions of each other, and never that two are equal.
    A binary file is represented by its `index` line, which has the ids of its blobs.
    """
    lines: list[bytes] = []
    for section in mail.diff.split(b"\ndiff --git "):
        prefixes = (*_HEADERS, b"index") if b"\nGIT binary patch\n" in section else (*_HEADERS, b"+", b"-")
        # "-- " starts the mail's signature.
        lines += (line for line in section.split(b"\n") if line.startswith(prefixes) and line != b"-- ")
    return tuple(lines)


def _changed_files(mail: Mail) -> frozenset[bytes]:
    return frozenset(line for line in changed_lines(mail) if line.startswith(b"+++ "))


# The keys by which two mails count as the same patch, from the most certain to the least. None matches nothing. They
# rely on a rebase keeping the author and date, and on rewording keeping the diff.
_MATCH_KEYS: tuple[Callable[[Mail], object], ...] = (
    lambda mail: (mail.author, mail.subject, changed_lines(mail)),
    lambda mail: (mail.author, mail.subject),
    lambda mail: changed_lines(mail) or None,
    lambda mail: mail.subject,
    lambda mail: (mail.author, _changed_files(mail)),
)


def match_patches(old: Sequence[PatchFile], new: Sequence[Mail]) -> list[PatchFile | None]:
    """Return, for each new mail, the old patch that it is a version of, or None. No old patch is matched twice."""
    old_index_by_new: dict[int, int] = {}
    for key_of in _MATCH_KEYS:
        matched = set(old_index_by_new.values())
        unmatched: dict[object, list[int]] = {}
        for index, patch in enumerate(old):
            if index not in matched:
                unmatched.setdefault(key_of(patch.mail), []).append(index)
        unmatched.pop(None, None)
        for index, mail in enumerate(new):
            if index not in old_index_by_new and (candidates := unmatched.get(key_of(mail))):
                old_index_by_new[index] = candidates.pop(0)
    return [old[old_index_by_new[index]] if index in old_index_by_new else None for index in range(len(new))]


def new_entry(patch: PatchFile, release: str, used_ids: Collection[str]) -> ManifestEntry:
    """Return the manifest's entry for a patch that is exported for the first time."""
    history = (HistoryEvent(release, "added"),)
    return ManifestEntry(_unused_id(patch.mail, used_ids), patch.mail.subject, history, patch.name, patch.digest)


def _unused_id(mail: Mail, used_ids: Collection[str]) -> str:
    """Derive an id from the author and the message, so that two people's exports of one series agree."""
    attempt = 0
    while True:
        patch_id = hashlib.sha256(b"%d %b %b" % (attempt, mail.author, mail.message)).hexdigest()[:10]
        if patch_id not in used_ids:
            return patch_id
        attempt += 1


def updated_entry(entry: ManifestEntry, old: PatchFile | None, new: PatchFile, release: str) -> ManifestEntry:
    """Return the entry of a patch that is exported again. `old` is its file from the last export, if that was read."""
    # An edited file does not show what was exported.
    exported = old.mail if old and old.digest == entry.digest else None
    is_identical = entry.digest == new.digest
    same_changes = is_identical or (exported is not None and changed_lines(exported) == changed_lines(new.mail))
    # Bytes that are not UTF-8 may be spelled differently in the manifest, so the mail has the last word.
    same_subject = is_identical or new.mail.subject == (exported.subject if exported else entry.subject)

    if not same_subject:
        event = HistoryEvent(release, "adapted", str(messages.SUBJECT_WAS(subject=entry.subject)))
    else:
        event = HistoryEvent(release, "carried" if same_changes else "adapted")
    last = entry.history[-1] if entry.history else None
    is_first_on_release = last is None or last.release != release
    history = entry.history
    if is_first_on_release or (event.event == "adapted" and event != last):
        history = (*history, event)
    subject = entry.subject if same_subject else new.mail.subject
    return ManifestEntry(entry.id, subject, history, new.name, new.digest)


def retired_entry(entry: ManifestEntry, event: HistoryEvent | None, release: str) -> ManifestEntry:
    """Return the entry of a patch that has left the series. `event` says how, if that is known."""
    event = event or HistoryEvent(release, "removed", str(messages.FATE_UNKNOWN()))
    return replace(entry, file=None, digest=None, commit=None, entangled=(), history=(*entry.history, event))


def removal_events(
    repo: Repository, last_export: PatchFolder, base: ManifestBase, patch_ids: dict[str, str], settings: RebaseSettings
) -> dict[str, HistoryEvent]:
    """Audit the last export against the new series, and return for each old file how its patch left, if it did.

    `patch_ids` maps each commit of the new series, in order, to its patch's id. The result is empty if the last export
    cannot be rebuilt in this repository.
    """
    if last_export.manifest is None:
        return {}
    old_base = last_export.manifest.base.commit
    if not repo.find(old_base) or not repo.history.merge_bases(old_base, base.commit):
        return {}
    patches = [patch for patch in last_export.patches if patch.name not in last_export.unlisted]
    commits, failure, _ = import_patches(repo, patches, old_base)
    if failure or not commits:
        return {}

    commits, tip = restore_merges(repo, last_export, commits, old_base, base.commit)
    files = {commit: patch.name for commit, patch in zip(commits, patches, strict=True)}
    ends = Ends(Ref(short(old_base), old_base), Ref("the last export", tip), Ref(base.name, base.commit))
    new_tip = list(patch_ids)[-1]
    events: dict[str, HistoryEvent] = {}
    plan = make_plan(repo, ends, settings, known_as=last_export.origins(commits))
    for patch, fate, new_commit in Auditor(repo, plan, settings, new_tip).audit().patches:
        file = files.get(patch.commit)
        if file is None:
            continue
        if fate == "upstream":
            events[file] = HistoryEvent(base.name, "upstream", patch.evidence)
        elif fate == "dropped":
            events[file] = HistoryEvent(base.name, "dropped", patch.evidence or patch.reason)
        elif fate == "lost":
            events[file] = HistoryEvent(base.name, "lost", str(messages.CHANGES_LOST()))
        elif new_commit in patch_ids:
            events[file] = HistoryEvent(base.name, "folded", str(messages.FOLDED_INTO(id=patch_ids[new_commit])))
    return events
