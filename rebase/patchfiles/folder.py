"""Reading a folder of patch files, and accounting for each file in it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.files import read_bounded
from ...core.findings import Severity
from ...core.git import ApplyOptions, Repository
from ...core.limits import MAX_PATCH_BYTES
from ...core.notes import Note
from . import mail, messages, series_file
from .mail import Doubts, Mail, NotAPatchError, Reading
from .manifest import FILE_NAME, Manifest, ManifestEntry, load_manifest
from .numbering import numbered_series
from .series_file import SeriesFile, load_series_file

LEFT_OUT_RULE = "patch-left-out"

_PATCH_SUFFIXES = (".patch", ".diff", ".mbox", ".mbx", ".eml")
_COVER_LETTER = re.compile(r"(?:v\d+-)?0000-cover-letter\.patch")
# macOS keeps a file's metadata in a second file, whose name has this prefix.
_APPLE_DOUBLE_PREFIX = "._"


class PatchFile(NamedTuple):
    """One patch, with the file that holds it. A mailbox file gives one of these for each of its mails."""

    name: str
    mail: Mail
    # The whole file as it is on disk.
    content: bytes
    options: ApplyOptions = ApplyOptions()
    doubts: Doubts = Doubts()

    @property
    def digest(self) -> str:
        """The hash of the author, message and diff that the manifest records."""
        return self.mail.digest


class FileProblem(NamedTuple):
    """Something to know about one file of a folder, with the rule under which `patches check` reports it."""

    rule: str
    file: str
    note: Note
    severity: Severity = "error"


@dataclass
class PatchFolder:
    """The content of a folder of patch files. Files are named by their paths in the folder."""

    path: Path
    manifest: Manifest | None
    # None if there is a manifest, which then gives the order.
    series_file: SeriesFile | None
    # In the order in which they apply. Those that the manifest does not list are last.
    patches: list[PatchFile] = field(default_factory=list[PatchFile])
    # The patch files that are there but not in the manifest.
    unlisted: list[str] = field(default_factory=list[str])
    # The files that the manifest or the series file lists, but that are not there.
    missing: list[str] = field(default_factory=list[str])
    # Why each file that gave no patches could not be read.
    unreadable: dict[str, Note] = field(default_factory=dict[str, Note])
    # What does not stop the folder from applying: each file or mail that is left out, and doubts about the others.
    remarks: list[FileProblem] = field(default_factory=list[FileProblem])

    def problems(self) -> Iterator[FileProblem]:
        """Yield each reason why the folder cannot be applied as a whole."""
        for file, note in self.unreadable.items():
            yield FileProblem("patch-unreadable", file, note)
        for file in self.missing:
            note = messages.FILE_MISSING() if self.manifest else messages.FILE_MISSING_FROM_SERIES()
            yield FileProblem("patch-missing", file, note)
        for file in self.unlisted:
            yield FileProblem("patch-unlisted", file, messages.FILE_UNLISTED())

    def digests(self) -> dict[str, str]:
        """Return the digest that the manifest has for each file."""
        entries = self.manifest.patches if self.manifest else ()
        return {entry.file: entry.digest for entry in entries if entry.file and entry.digest}

    def entries(self, commits: Sequence[str]) -> dict[str, ManifestEntry]:
        """Return the manifest's entry for each of the commits that the listed patches gave, in order."""
        by_file = {entry.file: entry for entry in self.manifest.patches} if self.manifest else {}
        listed = (patch for patch in self.patches if patch.name in by_file)
        return {commit: by_file[patch.name] for commit, patch in zip(commits, listed, strict=False)}

    def origins(self, commits: Sequence[str]) -> dict[str, str]:
        """Return the commit from which each of those was exported, as far as the manifest says."""
        return {commit: entry.commit for commit, entry in self.entries(commits).items() if entry.commit}

    def edited_files(self) -> list[str]:
        """Return the files that differ from what the manifest says was exported."""
        digests = self.digests()
        known = (patch for patch in self.patches if patch.name in digests)
        return list(dict.fromkeys(patch.name for patch in known if not patch.mail.matches(digests[patch.name])))


def read_folder(repo: Repository, path: Path) -> PatchFolder:
    """Read a folder's patch files, in the order of its manifest, its series file or their names.

    A folder that does not exist reads as an empty one.
    """
    manifest = load_manifest(path)
    folder = PatchFolder(path, manifest, None if manifest else load_series_file(path))
    present = sorted(_files_below(path), key=_natural_order) if path.is_dir() else []
    if manifest:
        chosen = {entry.file: ApplyOptions() for entry in manifest.patches if entry.file}
        folder.unlisted = [name for name in present if name not in chosen and _is_patch(name, (".patch",))]
        chosen |= dict.fromkeys(folder.unlisted, ApplyOptions())
    elif folder.series_file:
        chosen = folder.series_file.patches
    else:
        chosen = {name: ApplyOptions() for name in present if _is_patch(name, _PATCH_SUFFIXES)}

    folder.missing = [name for name in chosen if not os.path.lexists(path / name)]
    digests = folder.digests()
    readings = {
        name: _add_file(repo, folder, name, options, digests.get(name))
        for name, options in chosen.items()
        if name not in folder.missing
    }
    _check_numbers(folder, readings)
    order_file = FILE_NAME if manifest else series_file.FILE_NAME
    folder.remarks += (_left_out(folder, name) for name in present if name not in chosen and name != order_file)
    return folder


def _files_below(folder: Path, prefix: str = "") -> Iterator[str]:
    """Yield the path of each file. A folder that is hidden, linked, closed or named as a patch counts as a file."""
    for child in folder.iterdir():
        is_entered = child.is_dir() and not child.is_symlink() and os.access(child, os.R_OK | os.X_OK)
        if is_entered and not child.name.startswith(".") and child.suffix != ".patch":
            yield from _files_below(child, f"{prefix}{child.name}/")
        else:
            yield prefix + child.name


def _is_patch(name: str, suffixes: tuple[str, ...]) -> bool:
    """Return whether a file belongs to the series by its name alone."""
    is_other = "/" in name or _COVER_LETTER.fullmatch(name) or name.startswith(_APPLE_DOUBLE_PREFIX)
    return name.lower().endswith(suffixes) and not is_other


def _natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """Return a sort key by which 10-x.patch comes after 9-x.patch."""
    return [(int(number or 0), text) for number, text in re.findall(r"([0-9]{0,18})([^0-9]*)", name)], name


def _add_file(
    repo: Repository, folder: PatchFolder, name: str, options: ApplyOptions, digest: str | None
) -> list[Reading]:
    """Add one file's patches to the folder, or why it cannot be read. Return its mails."""
    try:
        content = read_bounded(folder.path / name, MAX_PATCH_BYTES)
        readings = mail.read(repo, name, content, strip=options.strip, digest=digest)
    except OSError as error:
        folder.unreadable[name] = messages.FILE_NOT_A_PATCH(reason=error.strerror or error)
        return []
    except (NotAPatchError, KforkError, UnicodeError) as error:
        folder.unreadable[name] = messages.FILE_NOT_A_PATCH(reason=error)
        return []
    for one in reversed(readings) if options.reverse else readings:
        if one.left_out and digest:
            # An export has only patches, so this one has lost its diff.
            folder.unreadable[name] = messages.FILE_NOT_A_PATCH(reason=messages.MAIL_WITHOUT_DIFF())
        elif one.left_out:
            folder.remarks.append(FileProblem(LEFT_OUT_RULE, name, one.left_out, "note"))
        else:
            its_options = options._replace(zero_context=one.zero_context, strip=one.strip)
            # In a `series` file, a line with no level means -p1.
            doubts = one.doubts._replace(folders=()) if folder.series_file else one.doubts
            if digest and not doubts.ends_in_addition:
                # The manifest already shows that the file was edited.
                doubts = doubts._replace(index_lines=())
            folder.patches.append(PatchFile(name, one.mail, content, its_options, doubts))
        folder.remarks += (FileProblem("patch-doubtful", name, note, "warning") for note in one.warnings)
    return readings


def _check_numbers(folder: PatchFolder, readings: dict[str, list[Reading]]) -> None:
    """Compare the mails with the numbers in their subjects, such as `[PATCH 2/3]`."""
    for series in numbered_series(readings):
        total, absent, last, is_mailbox = series.total, series.absent, series.last_file, series.ends_in_mailbox
        if is_mailbox and total in absent and 1 in series.files:
            folder.unreadable[last] = messages.FILE_NOT_A_PATCH(
                reason=messages.MAILBOX_CUT_SHORT(last=max(series.files), total=total)
            )
        # Whoever lists single files has chosen them.
        elif absent and (is_mailbox or not (folder.manifest or folder.series_file)) and not folder.unreadable:
            note = messages.NUMBERS_ABSENT(numbers=absent, total=total)
            folder.remarks.append(FileProblem("patch-doubtful", last, note, "warning"))


def _left_out(folder: PatchFolder, name: str) -> FileProblem:
    """Say why a file is not applied. It is a warning if the file may well be a patch that was forgotten."""
    if folder.series_file and name in folder.series_file.commented_out:
        return FileProblem(LEFT_OUT_RULE, name, messages.LEFT_OUT_COMMENTED(), "note")
    if folder.manifest or folder.series_file:
        note = messages.LEFT_OUT_UNLISTED(list=FILE_NAME if folder.manifest else series_file.FILE_NAME)
    else:
        note = messages.LEFT_OUT_IN_SUBFOLDER() if "/" in name else messages.LEFT_OUT_BY_NAME()
    is_patch = _is_patch(PurePosixPath(name).name, _PATCH_SUFFIXES)
    return FileProblem(LEFT_OUT_RULE, name, note, "warning" if is_patch else "note")
