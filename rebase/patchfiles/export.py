"""Writing a series into a folder, touching only the files of patches that changed."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.errors import Refusal
from ...core.files import write_atomically
from ...core.git import ApplyError, Commit, Repository
from ...core.text import listing
from ..model import Ref
from . import lineage, mail, manifest
from .folder import Folder, Stored, import_patches
from .mail import Mail
from .manifest import Base, Event, Manifest, Tracked


class FileChange(NamedTuple):
    file: str
    change: Literal["added", "changed", "renamed", "unchanged", "removed"]
    patch: Tracked


class Exported(NamedTuple):
    folder: Path
    manifest: Manifest
    files: list[FileChange]
    notes: list[str]


class Export:
    def __init__(
        self, repo: Repository, folder: Folder, base: Ref, series: list[Commit], settings: RebaseSettings
    ) -> None:
        self._repo, self._folder, self._base, self._series, self._settings = repo, folder, base, series, settings
        parents = map(repo.objects.parent_tree, series)
        mails = [
            Mail(commit.author, commit.message, commit.encoding, repo.patching.diff(parent, commit.tree))
            for commit, parent in zip(series, parents, strict=True)
        ]
        self._pairs = lineage.match([patch.mail for patch in folder.patches], mails)
        self._new = [self._stored(index, one) for index, one in enumerate(mails)]
        self._listed = {patch.file: patch for patch in folder.manifest.patches} if folder.manifest else {}

    def _old(self, index: int) -> Stored | None:
        return self._folder.patches[self._pairs[index]] if index in self._pairs else None

    def _stored(self, index: int, new: Mail) -> Stored:
        commit, old = self._series[index], self._old(index)
        name = mail.file_name(index + 1, commit.text)
        is_alone = old and sum(other.file == old.file for other in self._folder.patches) == 1
        if old and is_alone and old.mail[:3] == new[:3] and self._still_fits(old.mail.diff, new.diff, commit):
            return old._replace(file=name)
        return Stored(name, new, mail.write(new))

    def _still_fits(self, old: bytes, new: bytes, commit: Commit) -> bool:
        """Blob ids and line numbers may have moved, as long as the old diff makes the same tree."""
        try:
            return old == new or self._repo.patching.applied(old, self._repo.objects.parent_tree(commit)) == commit.tree
        except ApplyError:
            return False

    def require_nothing_lost(self) -> None:
        """Only what kfork wrote, or what the series still has, may be overwritten."""
        folder = self._folder
        kept = {(*patch.mail[:3], lineage.changed_lines(patch.mail)) for patch in self._new}
        foreign = [
            patch.file
            for patch in folder.patches
            if (*patch.mail[:3], lineage.changed_lines(patch.mail)) not in kept
            and not (patch.file in self._listed and self._listed[patch.file].digest == patch.digest)
        ]
        if files := sorted({*foreign, *folder.unreadable}):
            raise Refusal(
                f"{folder.path} has files that were written or edited by hand, and that the branch differs from: "
                f"{listing(files)}",
                "Bring them onto a branch with `kfork patches apply`, or overwrite them with --force.",
            )

    def describe(self, notes: list[str]) -> Exported:
        old = self._folder.manifest
        base = Base(self._base.name, self._base.commit)
        base = old.base if old and old.base.commit == base.commit else base
        taken = {patch.id for patch in (*old.patches, *old.retired)} if old else set[str]()
        left = dict(self._listed)
        files: list[FileChange] = []
        for index, new in enumerate(self._new):
            before = self._old(index)
            # A file that is missing or unreadable is still known by its subject.
            unread = (f for f, p in left.items() if p.subject == new.mail.subject and f not in self._readable)
            known = left.pop(before.file, None) if before else None
            known = known or left.pop(next(unread, None), None)
            patch = self._tracked(new, before, known, base, taken)
            taken.add(patch.id)
            change = "added" if before is None else "changed" if before.data != new.data else "renamed"
            files.append(FileChange(new.file, "unchanged" if before == new else change, patch))
        patches = tuple(file.patch for file in files)
        gone = self._retire(list(left.values()), patches, base)
        files += (FileChange(file or "", "removed", patch) for file, patch in zip(left, gone, strict=True))
        tree = self._series[-1].tree
        made = Manifest(base=base, tree=tree, patches=patches, retired=(*(old.retired if old else ()), *gone))
        return Exported(self._folder.path, made, files, notes)

    @property
    def _readable(self) -> set[str]:
        return {patch.file for patch in self._folder.patches}

    def _tracked(
        self, new: Stored, before: Stored | None, known: Tracked | None, base: Base, taken: set[str]
    ) -> Tracked:
        if known is None:
            history = (Event(base.name, "added"),)
            return Tracked(lineage.new_id(new.mail, taken), new.mail.subject, history, new.file, new.digest)
        is_same = known.digest == new.digest or (
            before is not None
            and before.digest == known.digest
            and lineage.changed_lines(before.mail) == lineage.changed_lines(new.mail)
        )
        was = f"was: {known.subject}" if known.subject != new.mail.subject else None
        event = Event(base.name, "carried" if is_same and not was else "adapted", was)
        last = known.history[-1] if known.history else None
        is_news = last is None or last.release != base.name or (event.event == "adapted" and event != last)
        history = (*known.history, event) if is_news else known.history
        return Tracked(known.id, new.mail.subject, history, new.file, new.digest)

    def _retire(self, gone: list[Tracked], patches: tuple[Tracked, ...], base: Base) -> list[Tracked]:
        repo, old = self._repo, self._folder.manifest
        events: dict[str | None, Event] = {}
        if gone and old and repo.find(old.base.commit) and repo.history.merge_bases(old.base.commit, base.commit):
            stored = [patch for patch in self._folder.patches if patch.file in self._listed]
            commits, misfit = import_patches(repo, stored, old.base.commit)
            if commits and not misfit:
                files = {commit: patch.file for commit, patch in zip(commits, stored, strict=True)}
                homes = {commit.id: patch.id for commit, patch in zip(self._series, patches, strict=True)}
                found = lineage.endings(
                    repo, old.base.commit, commits, Ref(base.name, base.commit), homes, self._settings
                )
                events = {files.get(commit): event for commit, event in found}
        unknown = Event(base.name, "removed", "what became of its changes is not known")
        return [replace(p, file=None, digest=None, history=(*p.history, events.get(p.file, unknown))) for p in gone]

    def write(self, exported: Exported) -> None:
        """The manifest is last, so that after a kill the next export still knows each patch."""
        folder = self._folder
        folder.path.mkdir(parents=True, exist_ok=True)
        wanted = {patch.file: patch.data for patch in self._new}
        for name, data in wanted.items():
            _write_if_changed(folder.path / name, data)
        for name in {*self._readable, *folder.unreadable} - wanted.keys():
            (folder.path / name).unlink()
        _write_if_changed(folder.path / manifest.FILE_NAME, exported.manifest.encode())


def _write_if_changed(path: Path, data: bytes) -> None:
    # A link would take the write out of the folder.
    if path.is_symlink():
        path.unlink()
    if not path.is_file() or path.read_bytes() != data:
        write_atomically(path, data)
