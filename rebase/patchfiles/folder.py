"""Reading a folder of patch files, and making commits of them."""

import codecs
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.files import decode_saved, read_bounded
from ...core.git import ApplyError, Repository
from ...core.limits import MAX_PATCH_BYTES
from . import mail, manifest
from .mail import Mail
from .manifest import Manifest

_COVER_LETTER = re.compile(r"(?:v\d+-)?0000-cover-letter\.patch")


class Stored(NamedTuple):
    file: str
    mail: Mail
    data: bytes

    @property
    def digest(self) -> str:
        return self._digest_with(self.mail.diff)

    def fits(self, digest: str | None) -> bool:
        """Editors add blank lines at the end. A binary diff ends in one of its own."""
        bare = re.sub(rb"\n[ \t]*(?:\n[ \t]*){0,20}\Z", b"", self.mail.diff)
        return digest in {self._digest_with(diff) for diff in (self.mail.diff, bare + b"\n", bare + b"\n\n")}

    def _digest_with(self, diff: bytes) -> str:
        return hashlib.sha256(b"\0".join((self.mail.author, self.mail.message, diff))).hexdigest()[:16]


class Folder(NamedTuple):
    path: Path
    manifest: Manifest | None
    # In the order in which they apply. Those that the manifest does not list are last.
    patches: list[Stored]
    unlisted: list[str]
    missing: list[str]
    # By file, why it can't be read.
    unreadable: dict[str, str]


class Misfit(NamedTuple):
    file: str
    why: str


class Imported(NamedTuple):
    # One for each patch up to the first that does not apply.
    commits: list[str]
    misfit: Misfit | None


def read_folder(path: Path) -> Folder:
    listed = manifest.load(path)
    # In a plain folder, all that looks like part of the series is.
    endings = (".patch",) if listed else (".patch", ".diff", ".mbox", ".eml")
    names = [child.name for child in path.iterdir() if child.suffix.lower() in endings] if path.is_dir() else []
    present = sorted(names, key=_natural)
    present = [name for name in present if not _COVER_LETTER.fullmatch(name) and not name.startswith("._")]
    order = [patch.file or "" for patch in listed.patches] if listed else present
    unlisted = [name for name in present if name not in order]
    folder = Folder(path, listed, [], unlisted, [name for name in order if name not in present], {})
    for name in (name for name in (*order, *unlisted) if name in present):
        try:
            data = read_bounded(path / name, MAX_PATCH_BYTES)
            folder.patches.extend([Stored(name, one, data) for one in mail.read(_as_bytes(data, name))])
        except OSError as error:
            folder.unreadable[name] = error.strerror or "it can't be read"
        except (mail.NotAPatchError, KforkError) as error:
            folder.unreadable[name] = str(error)
    return folder


def _natural(name: str) -> list[tuple[int, str]]:
    """10-x.patch comes after 9-x.patch."""
    return [(int(number or 0), text) for number, text in re.findall(r"([0-9]{0,18})([^0-9]*)", name)]


def _as_bytes(data: bytes, name: str) -> bytes:
    """A diff may be in any encoding, so only a file with a byte order mark is decoded."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return decode_saved(data, name).text.encode()
    return data.removeprefix(codecs.BOM_UTF8)


def import_patches(repo: Repository, patches: Sequence[Stored], base: str) -> Imported:
    commits: list[str] = []
    tip, tree = base, repo.objects.commit(base).tree
    for patch in patches:
        try:
            tree = repo.patching.applied(patch.mail.diff, tree)
        except ApplyError as error:
            return Imported(commits, Misfit(patch.file, str(error)))
        tip = repo.objects.write_commit(patch.mail.draft(tree, tip))
        commits.append(tip)
    return Imported(commits, None)
