"""Asking the go command which version of a module a project uses, and downloading it."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from . import messages
from .command import ask_go

T = TypeVar("T")


class ModuleVersion(Struct, rename="pascal", frozen=True):
    """A module and its version, as in go's JSON. Without a version, the path of a replacement is a folder."""

    path: str = ""
    version: str = ""


class _ReplaceDirective(Struct, rename="pascal"):
    """A `replace` in the output of `go mod edit -json`. An `old` without a version stands for all versions."""

    old: ModuleVersion
    new: ModuleVersion


class _EditOutput(Struct, rename="pascal"):
    """The output of `go mod edit -json`."""

    require: list[ModuleVersion] | None = None
    replace: list[_ReplaceDirective] | None = None


class _DownloadOutput(Struct, rename="pascal"):
    """The output of `go mod download -json`."""

    dir: str = ""
    zip: str = ""
    error: str = ""


def effective_version(module: str, go_mod: Path) -> ModuleVersion | None:
    """Return what a go.mod uses for a module, after `replace`, or None if it does not require the module."""
    directives = _go_mod(_EditOutput, "edit", "-json", str(go_mod))
    required = next((entry for entry in directives.require or () if entry.path == module), None)
    if required is None:
        return None
    replacements = {entry.old: entry.new for entry in directives.replace or ()}
    return replacements.get(required) or replacements.get(ModuleVersion(module)) or required


def download(revision: str) -> Path:
    """Download `MODULE@VERSION` to Go's module cache, and return its folder there."""
    downloaded = _go_mod(_DownloadOutput, "download", "-json", "--", revision)
    if downloaded.dir:
        return Path(downloaded.dir)
    # Go verifies and unpacks a module that needs a newer Go, but then reports an error and no folder.
    unpacked = re.fullmatch(r"(?P<cache>.*)/cache/download/(?P<module>.*)/@v/(?P<version>.*)\.zip", downloaded.zip)
    if unpacked and (folder := Path(unpacked.expand(r"\g<cache>/\g<module>@\g<version>"))).is_dir():
        return folder
    raise messages.DOWNLOAD_FAILED(revision=revision, error=downloaded.error)


def _go_mod(output_type: type[T], subcommand: str, *arguments: str) -> T:
    """Run a subcommand of `go mod`, and decode the JSON that it prints."""
    output = ask_go(["mod", subcommand, *arguments])
    try:
        return msgspec.json.decode(output.stdout, type=output_type)
    except msgspec.DecodeError as error:
        raise messages.GO_FAILED(command=subcommand, stderr=output.stderr) from error
