"""Moving the versions that kfork.toml declares in files other than go.mod, such as a Makefile."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import FILE_NAME, DeclaredPin, Settings
from ...core.files import decode_saved
from ...core.findings import Finding
from ...core.globs import matches_glob
from ...core.go.derived import is_derived
from ...core.versions import release_name, require_version
from .. import messages
from ..model import Pin, Target
from . import family
from .module_files import parse
from .queries import pinned_commit

# `lifecycle.target`, as a key of its table or as a dotted one.
_SCAN_TARGET = r"""(?m)^[ \t]*(?:lifecycle\.)?target[ \t]*=[ \t]*["']?v?(1\.\d+(?:\.\d+)?)"""
_DOTTED = r"\d+(?:\.\d+)+"


class PinChanges(NamedTuple):
    """The new content of each file that changes, the pins that moved, and those that a person must move."""

    files: dict[str, bytes]
    pins: list[Pin]
    findings: list[Finding]


def move_declared(
    settings: Settings, target: Target, paths: Sequence[str], read: Callable[[str], bytes], *, is_new_minor: bool
) -> PinChanges:
    """Work out what becomes of each declared pin among the files `paths`. Raise an error if one matches nothing."""
    changes = PinChanges({}, [], [])
    # CI needs the Go that go.mod asks for, which may be newer than Kubernetes'.
    own = (line.words[0] for line in parse(read("go.mod") if "go.mod" in paths else b"", "go.mod").of("go"))
    target = replace(target, go=max((target.go, *own), key=family.sort_key))
    for pin in settings.bump.pin:
        if not _move(pin, _new_version(pin, target), paths, read, changes, target if is_new_minor else None):
            raise messages.PIN_UNMATCHED(pattern=pin.pattern, path=pin.path)
    if settings.lifecycle.target and require_version(settings.lifecycle.target).minor < target.minor:
        _move(DeclaredPin(FILE_NAME, _SCAN_TARGET), release_name(target.minor), paths, read, changes, None)
    return changes


def _new_version(pin: DeclaredPin, target: Target) -> str | None:
    if pin.module and family.is_known_member(pin.module, target):
        return family.module_version(pin.module, target.release)
    if pin.module or pin.to is None:
        return target.others.get(pin.module or "")
    version = require_version(target.release)
    go_minor = ".".join(target.go.split(".")[:2])
    patch = target.release.split(".", 2)[2]
    return pin.to.format(kubernetes=target.release, minor=version.minor, patch=patch, go=target.go, go_minor=go_minor)


def _move(
    pin: DeclaredPin,
    version: str | None,
    paths: Sequence[str],
    read: Callable[[str], bytes],
    changes: PinChanges,
    remind_of: Target | None,
) -> bool:
    """Add one pin's changes to `changes`, and return whether it matches anything."""
    is_found = False
    for path in (path for path in paths if matches_glob(path, pin.path) and not is_derived(path)):
        saved = decode_saved(changes.files.get(path) or read(path), path)
        text = saved.text
        matches = list(_matches(pin.pattern, text))
        is_found |= bool(matches)
        matches = [found for found in matches if not _is_newer(found[1], version)]
        moved: list[re.Match[str]] = []
        for found in matches:
            line = text.count("\n", 0, found.start(1)) + 1
            before = text[text.rfind("\n", 0, found.start(1)) + 1 : found.start(1)]
            if version is None and remind_of:
                note = messages.PIN_TO_REVIEW(release=remind_of.release, line=f"{before}{found[1]}".strip())
                changes.findings.append(Finding("pin-to-review", "warning", path, line, str(note)))
            elif _lowers_a_part(found[1], version):
                note = messages.PIN_WOULD_FALL(written=found[1], version=version)
                changes.findings.append(Finding("pin-not-moved", "warning", path, line, str(note)))
            elif version not in (None, found[1]):
                moved.append(found)
                changes.pins.append(
                    Pin(path, pin.module or before.strip(" \t:=\"'") or path, found[1], version, "text")
                )
        for found in reversed(moved):
            text = f"{text[: found.start(1)]}{version}{text[found.end(1) :]}"
        if text != saved.text:
            changes.files[path] = saved.encode(text)
    return is_found


def _is_newer(written: str, version: str | None) -> bool:
    """Return whether a file has a later version already. A commit that was asked for is always taken."""
    if version is None or pinned_commit(version):
        return False
    return () < family.sort_key(version) < family.sort_key(written)


def _lowers_a_part(written: str, version: str | None) -> bool:
    """Return whether a longer text, such as `v1.31.0-go1.25-bullseye`, has a version that the new text would lower."""
    if version is None or pinned_commit(version) or re.fullmatch(r"[0-9a-f]{7,}", written):
        return False
    # Beside dotted numbers, a lone one is part of a name, such as `k8s` or `amd64`.
    pattern = _DOTTED if all(re.search(_DOTTED, text) for text in (written, version)) else r"\d+(?:\.\d+)*"
    old, new = (
        [[int(number) for number in each.split(".")] for each in re.findall(pattern, text)]
        for text in (written, version)
    )
    return any(after < before[: len(after)] for before, after in zip(old, new, strict=False))


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """Yield the matches that have a version. A CR counts as the end of a line, with the offsets left as they are."""
    return (found for found in re.finditer(pattern, text.replace("\r", "\n"), re.MULTILINE) if found[1])
