"""Writing a series into a folder, touching only the files of the patches that changed."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.files import write_atomically
from ...core.git import ApplyError, Commit, Repository
from ..model import Ref
from . import lineage, mail, messages
from .folder import PatchFile, PatchFolder
from .linearize import LinearSeries
from .mail import Mail
from .manifest import FILE_NAME, Manifest, ManifestBase, ManifestEntry
from .results import ExportedFile, ExportResult, FileStatus

# `git format-patch` cuts the subject in a file's name at the same length.
_MAX_SLUG_LENGTH = 52


class Exporter:
    """Exports a linear series into a folder, which may hold an earlier export. Only `write` changes the folder."""

    def __init__(
        self, repo: Repository, folder: PatchFolder, base: Ref, linear: LinearSeries, settings: RebaseSettings
    ) -> None:
        self._repo = repo
        self._folder = folder
        self._linear = linear
        self._series = [patch.commit for patch in linear.patches]
        self._settings = settings
        self._base = ManifestBase(base.name, base.commit)
        if folder.manifest and folder.manifest.base.commit == base.commit:
            # Another name for the same commit is not a new release.
            self._base = folder.manifest.base
        entries = folder.manifest.patches if folder.manifest else ()
        self._old_entries = {entry.file: entry for entry in entries if entry.file}
        self._readable_names = {patch.name for patch in folder.patches}

        mails = [self._mail_of(commit) for commit in self._series]
        # Both lists run parallel to the series.
        self._old_files = lineage.match_patches(folder.patches, mails)
        self._new_files = [self._file_for(index, new) for index, new in enumerate(mails)]

    def refuse_foreign_patches(self) -> None:
        """Raise a Refusal if the folder has a patch file that is not the export's, and would have to go or change.

        A file that already is what the export would write stays, which also lets a killed export finish.
        """
        wanted = {(patch.name, patch.content) for patch in self._new_files}
        kept = {patch.name for patch in self._folder.patches if (patch.name, patch.content) in wanted}
        taken = {name for name, _ in wanted if os.path.lexists(self._folder.path / name)}
        foreign = {*self._readable_names, *self._folder.unreadable, *taken} - kept - set(self._old_entries)
        if foreign:
            raise messages.HAS_FOREIGN_PATCHES(folder=self._folder.path, files=sorted(foreign))

    def refuse_to_overwrite_edits(self) -> None:
        """Raise a Refusal unless each patch in the folder is as kfork wrote it, or gives a commit of the series."""
        commits = [(new.mail, commit) for new, commit in zip(self._new_files, self._series, strict=True)]
        at_risk = set(self._folder.unreadable)
        for patch in self._folder.patches:
            entry = self._old_entries.get(patch.name)
            is_as_exported = entry is not None and entry.digest == patch.digest
            if not is_as_exported and not any(self._gives(patch, *commit) for commit in commits):
                at_risk.add(patch.name)
        if at_risk:
            raise messages.WOULD_OVERWRITE_EDITS(folder=self._folder.path, files=sorted(at_risk))

    def describe(self) -> ExportResult:
        """Return the new manifest, and what happens to each file."""
        previously_retired = self._folder.manifest.retired if self._folder.manifest else ()
        used_ids = {entry.id for entry in (*self._old_entries.values(), *previously_retired)}
        unclaimed = dict(self._old_entries)
        files: list[ExportedFile] = []
        for old, new, patch in zip(self._old_files, self._new_files, self._linear.patches, strict=True):
            old_entry = self._claim_entry(unclaimed, old, new)
            if old_entry:
                entry = lineage.updated_entry(old_entry, old, new, self._base.name)
            else:
                entry = lineage.new_entry(new, self._base.name, used_ids)
            used_ids.add(entry.id)
            entry = replace(entry, commit=patch.origin, entangled=patch.entangled)
            files.append(ExportedFile(new.name, _file_status(old, new), entry))
        entries = tuple(file.patch for file in files)
        removed = self._removed_files(unclaimed, entries)
        retired = (*previously_retired, *(file.patch for file in removed))
        manifest = Manifest(
            base=self._base,
            tree=self._series[-1].tree,
            patches=entries,
            retired=retired,
            unlike_a_rebase=tuple(self._linear.unlike_a_rebase),
            merges=self._linear.merges,
            discarded=self._linear.discarded,
        )
        if (last := self._folder.manifest) and self._essence(last) == self._essence(manifest):
            manifest = last
            files = [file._replace(patch=entry) for file, entry in zip(files, last.patches, strict=True)]
        return ExportResult(self._folder.path, manifest, [*files, *removed], self._linear.notes)

    def write(self, manifest: Manifest) -> None:
        """Write the patch files, delete those of the last export that are gone, and write the manifest.

        The manifest is last, so that after a kill the next export still knows each patch.
        """
        path = self._folder.path
        path.mkdir(parents=True, exist_ok=True)
        for patch in self._new_files:
            _write_if_changed(path / patch.name, patch.content)
        for name in set(self._old_entries) - {patch.name for patch in self._new_files}:
            (path / name).unlink(missing_ok=True)
        _write_if_changed(path / FILE_NAME, manifest.encode())

    def _essence(self, manifest: Manifest) -> Manifest:
        """Return a manifest without the ids that are no reason to write it again.

        A patch's id matters if an override names it, or if the branch has merges and so may have upstream's commits.
        A new merge alone does not, or merging the export itself would make it stale.
        """
        if self._linear.merges or (self._folder.manifest and self._folder.manifest.merges):
            return replace(manifest, merges=())
        named = tuple(override.commit.lower() for override in self._settings.override if override.commit)
        entries = (
            one if (one.commit or "").startswith(named) else replace(one, commit=None) for one in manifest.patches
        )
        return replace(manifest, patches=tuple(entries))

    def _mail_of(self, commit: Commit) -> Mail:
        diff = self._repo.patching.diff(self._repo.objects.parent_tree(commit), commit.tree)
        return Mail(commit.author, commit.message, commit.encoding, mail.signed(diff))

    def _file_for(self, index: int, new: Mail) -> PatchFile:
        """Return the file for a commit of the series. It has its old content if that still gives the same commit."""
        commit = self._series[index]
        old = self._old_files[index]
        name = _file_name(index + 1, commit.subject)
        if old and self._is_reusable(old, new, commit):
            return old._replace(name=name)
        return PatchFile(name, new, mail.write(new))

    def _is_reusable(self, old: PatchFile, new: Mail, commit: Commit) -> bool:
        """Return whether an old file gives this commit and no other, even with stale blob ids and line numbers."""
        patches_in_file = [other for other in self._folder.patches if other.name == old.name]
        # The manifest has no place for the options of a series file.
        has_options = old.options.strip is not None or old.options.reverse
        return len(patches_in_file) == 1 and not has_options and self._gives(old, new, commit)

    def _gives(self, old: PatchFile, new: Mail, commit: Commit) -> bool:
        """Return whether an old patch has a commit's author and message, and git makes its very tree from it."""
        if old.mail.metadata != new.metadata:
            return False
        if old.mail.diff == new.diff:
            return True
        try:
            return self._repo.patching.apply(old.mail.diff, self._repo.objects.parent_tree(commit)) == commit.tree
        except ApplyError:
            return False

    def _claim_entry(
        self, unclaimed: dict[str, ManifestEntry], old: PatchFile | None, new: PatchFile
    ) -> ManifestEntry | None:
        """Take a patch's entry in the old manifest out of `unclaimed`, and return it. None if the patch is new."""
        if old and old.name in unclaimed:
            return unclaimed.pop(old.name)
        # A patch whose file is missing or unreadable is still known by its digest or its subject.
        for name, entry in unclaimed.items():
            if name not in self._readable_names and (entry.digest == new.digest or entry.subject == new.mail.subject):
                return unclaimed.pop(name)
        return None

    def _removed_files(self, gone: dict[str, ManifestEntry], entries: tuple[ManifestEntry, ...]) -> list[ExportedFile]:
        """Retire the patches that are `gone`, with how each left. `entries` are those of the new series."""
        if not gone:
            return []
        patch_ids = {commit.id: entry.id for commit, entry in zip(self._series, entries, strict=True)}
        events = lineage.removal_events(self._repo, self._folder, self._base, patch_ids, self._settings)
        return [
            ExportedFile(name, "removed", lineage.retired_entry(entry, events.get(name), self._base.name))
            for name, entry in gone.items()
        ]


def _file_name(number: int, subject: str) -> str:
    """Name a patch file as `git format-patch` does."""
    words = re.findall(r"[A-Za-z0-9._]+", subject)
    slug = re.sub(r"\.+", ".", "-".join(words))[:_MAX_SLUG_LENGTH].rstrip("-.")
    return f"{number:04}-{slug or 'patch'}.patch"


def _file_status(old: PatchFile | None, new: PatchFile) -> FileStatus:
    if old is None:
        return "added"
    if old.content != new.content:
        return "changed"
    return "unchanged" if old.name == new.name else "renamed"


def _write_if_changed(path: Path, content: bytes) -> None:
    # A symlink would take the write out of the folder.
    if path.is_symlink():
        path.unlink()
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
