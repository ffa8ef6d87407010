"""Reading a folder of patch files, and comparing it with its manifest."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.files import read_bounded
from ...core.git import Repository
from ...core.limits import MAX_PATCH_BYTES
from ...core.notes import Note
from . import mail, messages
from .mail import Mail, NotAPatchError
from .manifest import FILE_NAME, Manifest, load_manifest

_COVER_LETTER = re.compile(r"(?:v\d+-)?0000-cover-letter\.patch")
# macOS keeps a file's metadata in a second file, whose name has this prefix.
_APPLE_DOUBLE_PREFIX = "._"
_TRAILING_BLANK_LINES = re.compile(rb"\n[ \t]*(?:\n[ \t]*){0,20}\Z")


class PatchFile(NamedTuple):
    """One patch, with the file that holds it. A mailbox file gives one of these for each of its mails."""

    name: str
    mail: Mail
    # The whole file as it is on disk.
    content: bytes

    @property
    def digest(self) -> str:
        """The hash of the author, message and diff that the manifest records."""
        return self._digest_with(self.mail.diff)

    def matches(self, digest: str) -> bool:
        """Return whether the patch has this digest, apart from blank lines that an editor added at its end."""
        trimmed = _TRAILING_BLANK_LINES.sub(b"", self.mail.diff)
        # A binary diff ends in a blank line of its own.
        return digest in map(self._digest_with, (self.mail.diff, trimmed + b"\n", trimmed + b"\n\n"))

    def _digest_with(self, diff: bytes) -> str:
        return hashlib.sha256(b"\0".join((self.mail.author, self.mail.message, diff))).hexdigest()[:16]


class FileProblem(NamedTuple):
    """Something that is wrong with one file of a folder, with the rule under which `patches check` reports it."""

    rule: str
    file: str
    note: Note


class PatchFolder(NamedTuple):
    """The content of a folder of patch files."""

    path: Path
    manifest: Manifest | None
    # In the order in which they apply. Those that the manifest does not list are last.
    patches: list[PatchFile]
    # The files that are there but not in the manifest, and the other way round.
    unlisted: list[str]
    missing: list[str]
    # Why each file that gave no patches could not be read.
    unreadable: dict[str, Note]

    def problems(self) -> Iterator[FileProblem]:
        """Yield each reason why the folder cannot be applied as a whole."""
        for file, note in self.unreadable.items():
            yield FileProblem("patch-unreadable", file, note)
        for file in self.missing:
            yield FileProblem("patch-missing", file, messages.FILE_MISSING())
        for file in self.unlisted:
            yield FileProblem("patch-unlisted", file, messages.FILE_UNLISTED())

    def edited_files(self) -> list[str]:
        """Return the files that differ from what the manifest says was exported."""
        entries = self.manifest.patches if self.manifest else ()
        digests = {entry.file: entry.digest for entry in entries if entry.digest}
        edited = [
            patch.name for patch in self.patches if patch.name in digests and not patch.matches(digests[patch.name])
        ]
        return list(dict.fromkeys(edited))


def read_folder(path: Path) -> PatchFolder:
    """Read a folder's manifest and patch files. A folder that does not exist reads as an empty one."""
    manifest = load_manifest(path)
    present = _patch_file_names(path, has_manifest=manifest is not None)
    listed = [entry.file for entry in manifest.patches if entry.file] if manifest else present
    unlisted = [name for name in present if name not in listed]
    missing = [name for name in listed if name not in present]
    patches: list[PatchFile] = []
    unreadable: dict[str, Note] = {}
    for name in (*listed, *unlisted):
        if name in missing:
            continue
        try:
            patches += _read_file(path / name)
        except OSError as error:
            unreadable[name] = messages.FILE_NOT_A_PATCH(reason=error.strerror or error)
        except (NotAPatchError, KforkError, UnicodeError) as error:
            unreadable[name] = messages.FILE_NOT_A_PATCH(reason=error)
    return PatchFolder(path, manifest, patches, unlisted, missing, unreadable)


def is_export_file(repo: Repository, folder: Path, path: str) -> bool:
    """Return whether a path of the repository is a patch or the manifest of the export in `folder`."""
    if repo.root is None or not path.endswith((".patch", FILE_NAME)):
        return False
    return (repo.root / path).parent == folder.resolve()


def _patch_file_names(folder: Path, *, has_manifest: bool) -> list[str]:
    """Return the names of the files that belong to the series, in natural order."""
    if not folder.is_dir():
        return []
    # With no manifest to list the series, any file that looks like a patch must not be passed over in silence.
    suffixes = (".patch",) if has_manifest else (".patch", ".diff", ".mbox", ".eml")
    names = [child.name for child in folder.iterdir() if child.suffix.lower() in suffixes]
    names = [name for name in names if not _COVER_LETTER.fullmatch(name) and not name.startswith(_APPLE_DOUBLE_PREFIX)]
    return sorted(names, key=_natural_order)


def _natural_order(name: str) -> list[tuple[int, str]]:
    """Return a sort key by which 10-x.patch comes after 9-x.patch."""
    return [(int(number or 0), text) for number, text in re.findall(r"([0-9]{0,18})([^0-9]*)", name)]


def _read_file(path: Path) -> list[PatchFile]:
    """Return the patches in one file."""
    content = read_bounded(path, MAX_PATCH_BYTES)
    # An editor may have saved the file with a byte order mark, in UTF-8, UTF-16 or UTF-32. Any other file comes through
    # unchanged, because its diff has the encoding of the files that it changes.
    text = content.decode(json.detect_encoding(content), "surrogateescape")
    return [PatchFile(path.name, one, content) for one in mail.read(text.encode(errors="surrogateescape"))]
