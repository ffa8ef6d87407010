"""Finding kfork.toml and turning it into Settings, or into an error that points at the mistake."""

import difflib
import re
import tomllib
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from ..errors import KforkError
from ..files import decode_text, read_bounded
from ..git import Repository
from ..limits import MAX_NESTING, MAX_SETTINGS_BYTES, MIB
from .schema import FORMAT_VERSION, Settings

FILE_NAME = "kfork.toml"
_MAX_RENAMINGS = 100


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
        return parse_settings(read_bounded(path, MAX_SETTINGS_BYTES), path.name)
    except OSError as error:
        raise KforkError(f"cannot read {path}: {error.strerror}", "Make it a readable file, or remove it.") from error


def parse_settings(data: bytes, name: str) -> Settings:
    text = decode_text(data, name)
    # The parser's time grows with the square of a key's depth.
    if len(data) > MAX_SETTINGS_BYTES or any(line.count(".") > 5 * MAX_NESTING for line in text.split("\n")):
        limits = f"{MAX_SETTINGS_BYTES // MIB} MiB, or nests too deeply"
        raise KforkError(f"{name} is larger than {limits}", "Check that it is the right file.")
    try:
        document = _parse(text)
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


def _parse(text: str) -> dict[str, Any]:
    """No setting is a fraction, so a bare 1.30 is the release that it spells, and not 1.3."""
    return tomllib.loads(text, parse_float=str)


def _explain(problem: str, text: str, name: str) -> KforkError:
    what, _, place = problem.partition(" - at `$.")
    place = place.removesuffix("`")
    unknown = re.fullmatch(r"Object contains unknown field `(.*)`", what, re.DOTALL)
    if unknown is None:
        what = what.replace(r"`str` matching regex '\\S'", "text that is not blank").replace(
            "Object missing", "Missing"
        )
        hint = (
            "Put it in quotes."
            if re.match(r"Expected `[^`]*str[^`]*`, got `(int|date)", what)
            else "Correct it; see docs/configuration.md."
        )
        return KforkError(f"{name}: {place}{': ' if place else ''}{what}", hint)
    key = unknown[1]
    valid = _keys_of(place)
    nearest = difflib.get_close_matches(key.lower().replace("_", "-"), valid, n=1)
    line = f":{number}" if (number := _line_of(key, problem, text)) else ""
    return KforkError(
        f"{name}{line}: unknown key `{key}`" + (f" in {place}" if place else ""),
        f"Did you mean `{nearest[0]}`?" if nearest else f"The keys here are: {', '.join(valid)}.",
    )


def _line_of(key: str, problem: str, text: str) -> int | None:
    """The parser keeps no positions, and the word may be valid elsewhere. So each is renamed, to see which is meant."""
    for found in islice(re.finditer(rf"(?<![\w-]){re.escape(key)}(?=[\"']?[ \t]*[=.\]])", text), _MAX_RENAMINGS):
        try:
            msgspec.convert(_parse(f"{text[: found.end()]}-renamed{text[found.end() :]}"), Settings)
        except (msgspec.ValidationError, tomllib.TOMLDecodeError) as error:
            if str(error) == problem.replace(f"`{key}`", f"`{key}-renamed`", 1):
                return text.count("\n", 0, found.start()) + 1
    return None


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
