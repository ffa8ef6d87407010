"""Finding kfork.toml, and parsing it into Settings."""

import os
import tomllib
from pathlib import Path

import msgspec

from ..files import decode_text, read_bounded
from ..git import Repository
from ..limits import MAX_NESTING, MAX_SETTINGS_BYTES, MIB
from ..text import short
from . import messages
from .mistakes import MistakeFinder
from .schema import FORMAT_VERSION, Settings

FILE_NAME = "kfork.toml"
# The parser's time grows with the square of a key's depth. This leaves room for the dots in a line's value.
_MAX_DOTS_PER_LINE = 5 * MAX_NESTING


def settings_file(repo: Repository) -> Path | None:
    """Return the path of the worktree's kfork.toml, or None if it has none or the repository is bare."""
    if repo.root is None or not (repo.root / FILE_NAME).exists():
        return None
    return repo.root / FILE_NAME


def load_settings(repo: Repository, commit: str) -> Settings:
    """Load the worktree's kfork.toml, or else the one in `commit`, or else the defaults."""
    if path := settings_file(repo):
        return read_settings(path)
    if entry := repo.objects.entry(commit, FILE_NAME):
        return parse_settings(repo.objects.read(entry.id), f"{short(commit)}:{FILE_NAME}")
    return Settings()


def project_root(folder: Path) -> Path:
    """Return the absolute path of the top of the checkout that holds `folder`.

    Outside a checkout, that is the nearest folder with a kfork.toml, or else `folder` itself.
    """
    # A relative path has no parents above the working directory. `resolve` would also replace symlinks.
    folder = Path(os.path.abspath(folder))  # noqa: PTH100
    for marker in (".git", FILE_NAME):
        for candidate in (folder, *folder.parents):
            if (candidate / marker).exists():
                return candidate
    return folder


def project_settings(root: Path) -> Settings:
    """Load the kfork.toml in a project's root, or the defaults if there is none."""
    return read_settings(root / FILE_NAME) if (root / FILE_NAME).exists() else Settings()


def read_settings(path: Path) -> Settings:
    """Read and parse a settings file that must exist."""
    try:
        return parse_settings(read_bounded(path, MAX_SETTINGS_BYTES), path.name)
    except OSError as error:
        raise messages.UNREADABLE(path=path, reason=error.strerror) from error


def parse_settings(data: bytes, name: str) -> Settings:
    """Parse the content of a kfork.toml, or raise an error that points at the mistake in the file `name`."""
    text = decode_text(data, name)
    if len(data) > MAX_SETTINGS_BYTES or any(line.count(".") > _MAX_DOTS_PER_LINE for line in text.split("\n")):
        raise messages.TOO_LARGE(name=name, mib=MAX_SETTINGS_BYTES // MIB)
    try:
        # No setting is a fraction, so a bare 1.30 is the release that it spells, and not 1.3.
        document = tomllib.loads(text, parse_float=str)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise messages.INVALID_TOML(name=name, reason=error) from error
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise messages.FORMAT_TOO_NEW(name=name, version=version, max_version=FORMAT_VERSION)
    finder = MistakeFinder(name, text)
    try:
        settings = msgspec.convert(document, Settings)
    except msgspec.ValidationError as error:
        raise finder.first_mistake(document) or messages.INVALID_SETTINGS(name=name, reason=error) from error
    # TOML can spell a NUL as an escape, but no command, path or commit message can hold one.
    if mistake := finder.first_nul(document):
        raise mistake
    return settings
