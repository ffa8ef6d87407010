"""Finding kfork.toml and turning it into Settings, or into an error that points at the mistake."""

import difflib
import re
import tomllib
from pathlib import Path

import msgspec
from msgspec import inspect

from .errors import KforkError
from .files import decode_text
from .git import Repository
from .settings import FORMAT_VERSION, Settings

FILE_NAME = "kfork.toml"


def settings_file(repo: Repository) -> Path | None:
    if repo.root is None or not (repo.root / FILE_NAME).exists():
        return None
    return repo.root / FILE_NAME


def load_settings(repo: Repository, commit: str) -> Settings:
    """The work tree's kfork.toml, else the one in `commit`, else the defaults."""
    if path := settings_file(repo):
        return read_settings(path)
    if entry := repo.objects.entry(commit, FILE_NAME):
        return parse_settings(repo.objects.read(entry.id), f"{commit[:10]}:{FILE_NAME}")
    return Settings()


def project_root(folder: Path) -> Path:
    """The top of the checkout that holds `folder`. Outside one, the nearest folder with a kfork.toml, or `folder`."""
    places = (folder, *folder.parents)
    return next((place for name in (".git", FILE_NAME) for place in places if (place / name).exists()), folder)


def project_settings(root: Path) -> Settings:
    return read_settings(root / FILE_NAME) if (root / FILE_NAME).exists() else Settings()


def read_settings(path: Path) -> Settings:
    try:
        return parse_settings(path.read_bytes(), path.name)
    except OSError as error:
        raise KforkError(f"cannot read {path}: {error.strerror}", "Make it a readable file, or remove it.") from error


def parse_settings(data: bytes, name: str) -> Settings:
    text = decode_text(data, name)
    try:
        document = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise KforkError(f"{name} is not valid TOML: {error}", "Correct the file and run the command again.") from error
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise KforkError(
            f"{name} has format version {version}, and this kfork reads up to {FORMAT_VERSION}", "Upgrade kfork."
        )
    try:
        return msgspec.convert(document, Settings)
    except msgspec.ValidationError as error:
        raise _explain(str(error), text, name) from error


def _explain(problem: str, text: str, name: str) -> KforkError:
    what, _, place = problem.partition(" - at `$.")
    place = place.removesuffix("`")
    unknown = re.fullmatch(r"Object contains unknown field `(.*)`", what, re.DOTALL)
    if unknown is None:
        what = what.replace(r"`str` matching regex '\\S'", "text that is not blank").replace(
            "Object missing", "Missing"
        )
        return KforkError(f"{name}: {place}{': ' if place else ''}{what}", "Correct it; see docs/configuration.md.")
    key = unknown[1]
    valid = _keys_of(place)
    nearest = difflib.get_close_matches(key, valid, n=1)
    found = re.search(rf"^[ \t]*(\[+[\w. -]*?)?[\"']?{re.escape(key)}[\"']?[ \t]*[=.\]]", text, re.MULTILINE)
    line = ":" + str(text.count("\n", 0, found.start()) + 1) if found else ""
    return KforkError(
        f"{name}{line}: unknown key `{key}`" + (f" in {place}" if place else ""),
        f"Did you mean `{nearest[0]}`?" if nearest else f"The keys here are: {', '.join(valid)}.",
    )


def _keys_of(place: str) -> list[str]:
    """The valid keys of the table at a place such as `rebase.override[0]`."""
    table = inspect.type_info(Settings)
    for part in re.findall(r"[a-z-]+", place):
        assert isinstance(table, inspect.StructType)
        table = next(field.type for field in table.fields if field.encode_name == part)
        if isinstance(table, inspect.CollectionType):
            table = table.item_type
    assert isinstance(table, inspect.StructType)
    return [field.encode_name for field in table.fields]
