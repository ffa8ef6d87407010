"""People's resolutions, kept as refs so that git can share them, and used again where the same conflict comes up.

A record is a commit whose tree holds `resolution.json`, and the files `before/` and `after/` the person's work. Using
it is a three-way merge of that work into today's conflicted files, so other changes to those files do no harm.
"""

import hashlib
import json
import re
from functools import cached_property
from typing import NamedTuple

import msgspec
from msgspec import Struct

from ...core.errors import KforkError
from ...core.git import Commit, Draft, Entry, Merge, Repository, Stages, person, timestamp
from ...core.go.derived import is_derived
from ...core.text import listing
from ..model import Automatic

FORMAT_VERSION = 1
REFS = "refs/kfork/resolutions"
_INDEX = "resolution.json"
_CONFLICT = re.compile(rb"^<{7} HEAD\r?\n.*?^>{7} patch\r?$", re.MULTILINE | re.DOTALL)


class _Index(Struct, frozen=True):
    version: int
    # The patch's author line, subject and changed lines, which outlast a rebase.
    patch: str
    # By path, a digest of each conflict in it.
    conflicts: dict[str, list[str]]
    # Other files that the person changed.
    others: list[str]
    skipped: bool = False


class Record(NamedTuple):
    id: str
    commit: Commit
    content: _Index

    @property
    def by(self) -> str:
        return self.commit.decode(person(self.commit.author))


class Reuse(NamedTuple):
    merge: Merge
    automatic: tuple[Automatic, ...] = ()
    notes: tuple[str, ...] = ()
    # Files in which only some conflicts are answered, markers and all.
    drafts: tuple[tuple[str, Entry], ...] = ()
    skipped_by: Record | None = None


class _Question(NamedTuple):
    digests: list[str]
    # The file with markers that no git setting changes. None if its conflict is not one of lines.
    text: Entry | None


class Records:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.unreadable: list[str] = []

    @cached_property
    def all(self) -> list[Record]:
        """Newest first."""
        records: list[Record] = []
        for name, commit in self._repo.refs(REFS).items():
            try:
                index = msgspec.convert(json.loads(self._repo.objects.read(f"{commit}:{_INDEX}")), _Index)
            except (KforkError, ValueError):
                index = None
            if index and index.version <= FORMAT_VERSION and all(map(_is_plain, (*index.conflicts, *index.others))):
                records.append(Record(name, self._repo.objects.commit(commit), index))
            else:
                self.unreadable.append(name)
        return sorted(records, key=lambda record: -timestamp(record.commit.author))

    def add(self, patch: Commit, merge: Merge, answer: str | None, *, regenerates: bool) -> None:
        """`answer` is the person's tree, or None if they skipped the patch."""
        objects = self._repo.objects
        questions = self._questions(merge)
        files: dict[str, Entry | None] = {}
        others: list[str] = []
        if answer is not None:
            changes = self._repo.diffs.between(merge.tree, answer)
            others = [path for path in changes if path not in questions and not (regenerates and is_derived(path))]
            for path in others:
                files[f"before/{path}"], files[f"after/{path}"] = changes[path]
            for path, question in questions.items():
                files[f"before/{path}"], files[f"after/{path}"] = question.text, objects.file(answer, path)
        conflicts = {path: question.digests for path, question in questions.items()}
        index = _Index(FORMAT_VERSION, self._identity(patch), conflicts, others, skipped=answer is None)
        files[_INDEX] = Entry("100644", objects.write("blob", json.dumps(msgspec.to_builtins(index)).encode()))
        tree = objects.edit_tree(objects.empty_tree, files)
        me = self._repo.identity()
        draft = Draft(tree=tree, parents=(), author=me, committer=me, message=f"{patch.subject}\n".encode())
        # Named by content, so that two people's records never contend for a ref.
        name = tree[:12]
        replaced = [r.id for r in self.all if (r.content.patch, r.content.conflicts) == (index.patch, conflicts)]
        self._repo.set_refs(
            {f"{REFS}/{old}": None for old in replaced} | {f"{REFS}/{name}": objects.write_commit(draft)}
        )

    def reuse(self, patch: Commit, merge: Merge) -> Reuse:
        candidates = [record for record in self.all if record.content.conflicts.keys() & merge.conflicts.keys()]
        notes = [f"The recorded resolution {name} is damaged, or of a newer kfork." for name in self.unreadable]
        questions = self._questions(merge) if candidates else {}
        results: list[Reuse] = []
        for record in candidates:
            if not record.content.skipped:
                results.append(self._apply(record, merge, questions))
            elif (record.content.patch, record.content.conflicts) == (
                self._identity(patch),
                {path: question.digests for path, question in questions.items()},
            ):
                results.append(Reuse(Merge(merge.tree), skipped_by=record))
        best = min(results, key=lambda r: (len(r.merge.conflicts), -len(r.drafts), not r.notes), default=Reuse(merge))
        return best._replace(notes=(*notes, *best.notes)) if best.merge.conflicts else best

    def _identity(self, patch: Commit) -> str:
        """With its changes, so that a skip does not cover what was added to the patch later."""
        changes = self._repo.diffs.of(patch.id)
        hunks = self._repo.diffs.hunks(self._repo.objects.parent_tree(patch), patch.tree, changes)
        content = [(path, [hunk[2:] for hunk in some] or changes[path].new) for path, some in sorted(hunks.items())]
        return f"{patch.decode(patch.author)} {patch.subject} {_digest(ascii(content).encode())}"

    def _apply(self, record: Record, merge: Merge, questions: dict[str, _Question]) -> Reuse:
        edits: dict[str, Entry | None] = {}
        drafts: dict[str, Entry] = {}
        for path, digests in record.content.conflicts.items():
            if path in questions and set(digests) <= set(questions[path].digests):
                fits, entry = self._redo(record, path, questions[path].text)
                if fits and len(digests) == len(questions[path].digests):
                    edits[path] = entry
                elif fits and entry:
                    drafts[path] = entry
        if not edits and not drafts:
            return Reuse(merge)
        # Work in other files belongs to the conflicts as a whole, so it is used with all of them or not at all.
        is_whole = len(edits) + len(drafts) == len(record.content.conflicts)
        for path in record.content.others:
            fits, edits[path] = self._redo(record, path, self._repo.objects.file(merge.tree, path))
            if not fits or not is_whole or path in merge.conflicts:
                others = listing(record.content.others)
                return Reuse(
                    merge, notes=(f"The recorded resolution {record.id} also changes {others}, and no longer fits.",)
                )
        automatic = tuple(Automatic(path, "recorded", f"{record.id}, by {record.by}") for path in (*edits, *drafts))
        return Reuse(self._repo.merges.resolved(merge, edits), automatic, drafts=tuple(drafts.items()))

    def _redo(self, record: Record, path: str, now: Entry | None) -> tuple[bool, Entry | None]:
        """Whether the person's change to a file can be made to it as it is now, and the result."""
        objects = self._repo.objects
        before, after = (objects.file(record.commit.tree, f"{side}/{path}") for side in ("before", "after"))
        if now in (before, after):
            return True, after
        if not (before and now and after and before.is_file and now.is_file and after.is_file):
            return False, None
        text = self._repo.merges.merge_cleanly(*(objects.read(side.id) for side in (before, now, after)))
        mode = now.mode if before.mode == after.mode else after.mode
        return (False, None) if text is None else (True, Entry(mode, objects.write("blob", text)))

    def _questions(self, merge: Merge) -> dict[str, _Question]:
        return {path: self._question(stages, merge) for path, stages in merge.conflicts.items()}

    def _question(self, stages: Stages, merge: Merge) -> _Question:
        objects = self._repo.objects
        base, ours, theirs = stages
        if ours and theirs and all(side is None or side.is_file for side in stages):
            text = self._repo.merges.with_markers(*(objects.read(side.id) if side else b"" for side in stages))
            if text and (conflicts := _CONFLICT.findall(text)):
                mode = theirs.mode if base and ours.mode == base.mode else ours.mode
                return _Question(list(map(_digest, conflicts)), Entry(mode, objects.write("blob", text)))
        # A conflict with no stages, such as a split folder, is the same only if all else is.
        return _Question(
            [_digest(repr([side and tuple(side) for side in stages] if any(stages) else merge.tree).encode())], None
        )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _is_plain(path: str) -> bool:
    return path == "." or not {"", ".", "..", ".git"} & set(path.lower().split("/"))
