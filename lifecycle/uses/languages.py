"""Choosing the finders for a file, by its name and its content.

A file is parsed only if its bytes show a sign of an API or a setting, and a parser is imported only when a file needs
it. Text for which there is no parser is searched by its outline.
"""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.config import FILE_NAME
from ...core.files import NotTextError, decode_saved, decode_text
from . import messages
from .branches import Rendering
from .go.prefilter import GoPrefilter
from .model import SettingUse, TextSearch, UnreadableSourceError, Use
from .names import ApiNames
from .setting_names import SettingNames, go_may_hold_settings, may_hold_settings

if TYPE_CHECKING:
    from .manifests.finder import ManifestFinder
    from .text.finder import TextFinder

_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json", "/kustomization")
_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_PYTHON_SIGNS = re.compile(rb"kubernetes|apiVersion|api_version|_custom_object|apis/")
# The last two are a kustomize target, and a template whose helper writes the apiVersion.
_MANIFEST_SIGNS = re.compile(rb"apiVersion|api_version|\bversion\"?: *[\"']?v\d+(?:alpha|beta)|\}\}\s*kind:")
_TEXT_SIGNS = re.compile(rb"api_?version|v\d+(?:alpha|beta)\d")

_Found = tuple[list[Use], list[SettingUse]]


def has_text_suffix(path: str) -> bool:
    """Return whether a file's name says that it is text in a language that has a parser here."""
    return path.lower().endswith((".go", ".py", *_MANIFEST_SUFFIXES, *_JINJA_SUFFIXES))


def text_of(data: bytes, path: str) -> str:
    """Decode a file in which only ASCII words are looked for, so that bytes of an unknown encoding do no harm."""
    try:
        return decode_saved(data, path).text
    except NotTextError:
        return data.decode(errors="replace")


class UseFinder:
    """Finds the APIs and the settings that a file uses."""

    def __init__(self, names: ApiNames) -> None:
        self._names = names
        self._setting_names = SettingNames()
        self._go_prefilter = GoPrefilter(names.target)

    def find(self, path: str, data: bytes, *, is_explicit: bool, is_manifest: bool) -> _Found:
        """Return what a file uses, or raise `UnreadableSourceError` or `NotTextError`. See `ScannedFile`."""
        name = path.lower()
        if name.endswith(".go"):
            return self._find_in_go(data)
        if Path(path).name.startswith(FILE_NAME):
            # Its waivers spell APIs, and use none.
            return [], []
        # Of all templates with the suffix .tpl, only Helm's helpers are known to be YAML.
        is_helper = name.endswith(".tpl") and Path(path).name.startswith("_")
        is_yaml = is_manifest or is_helper or name.endswith(_MANIFEST_SUFFIXES)
        plain = data
        if b"\0" in data:
            # A search for ASCII words proves nothing about a file in UTF-16.
            plain = (decode_text if is_yaml or has_text_suffix(path) else text_of)(data, path).encode()
        lowered = plain.lower()
        # A file such as `kubelet.service.d/10-flags.conf` names its program only in its path.
        has_settings = may_hold_settings(lowered + os.fsencode("/".join(name.split("/")[-2:])))
        if name.endswith(".py"):
            uses = self._find_in_python(path, data) if _PYTHON_SIGNS.search(plain) else []
            return self._search(path, data, uses, None, TextSearch(apis=False, settings=has_settings))
        troubled = len(self._troubled_version.findall(plain))
        search = TextSearch(troubled > 0 or _TEXT_SIGNS.search(lowered) is not None, has_settings, is_yaml)
        has_objects = is_manifest or _MANIFEST_SIGNS.search(plain) is not None
        if name.endswith(_JINJA_SUFFIXES) and (has_objects or search.apis or search.settings):
            return self._search(path, data, *self._manifests.read_jinja(decode_saved(data, path).text), search)
        if has_objects and (is_yaml or is_explicit):
            # A named file of another type may still be a manifest, such as a pipe from `helm template`.
            with suppress(*() if is_yaml else (UnreadableSourceError, NotTextError)):
                file = Path(path) if Path(path).is_absolute() else None
                uses, renderings = self._manifests.read(decode_saved(data, path).text, file)
                if is_yaml or uses:
                    # Most manifests spell no troubled version but those that the parser has found.
                    parsed = sum(bool(self._troubled_version.fullmatch(use.api_version.encode())) for use in uses)
                    search = TextSearch(troubled > parsed, has_settings, is_manifest=True)
                    return self._search(path, data, uses, renderings, search)
        return self._search(path, data, [], None, search)

    def _search(
        self, path: str, data: bytes, parsed: list[Use], renderings: list[Rendering] | None, search: TextSearch
    ) -> _Found:
        """Search the outline of a file, or of its renderings, and add the uses that its parser has not found."""
        if not (search.apis or search.settings):
            return parsed, []
        text = text_of(data, path)
        spelled, settings = self._text.find(path, text, renderings or [Rendering.verbatim(text)], search)
        parsed_lines = {use.line for use in parsed}
        spelled = [use for use in spelled if use.line not in parsed_lines]
        # In a chart, a version without a kind is followed to where a template uses it.
        if search.is_manifest and any(use.form == "unclear" for use in spelled) and self._manifests.is_in_chart(path):
            spelled = [use for use in spelled if use.form != "unclear"]
        return parsed + spelled, settings

    def _find_in_go(self, data: bytes) -> _Found:
        if b"\0" in data:
            raise UnreadableSourceError(messages.NUL_IN_GO())
        lowered = data.lower()
        candidates = self._go_prefilter.candidates(lowered)
        has_settings = go_may_hold_settings(lowered)
        if not candidates and not has_settings:
            return [], []
        from .go.finder import find_go_uses, parse_go

        file = parse_go(data, self._names)
        uses = find_go_uses(file, candidates, self._names)
        if not has_settings:
            return uses, []
        from .go.settings import find_go_settings

        return uses, list(find_go_settings(file, self._setting_names))

    def _find_in_python(self, path: str, data: bytes) -> list[Use]:
        from .python.finder import find_python_uses

        return find_python_uses(decode_saved(data, path).text, self._names)

    @cached_property
    def _troubled_version(self) -> re.Pattern[bytes]:
        """Matches each API version with a group in which the target has a kind to report."""
        names = sorted((name for name in self._names.target.flagged if "/" in name), reverse=True)
        return re.compile(rf"(?:{'|'.join(map(re.escape, names))})\b".encode())

    @cached_property
    def _manifests(self) -> "ManifestFinder":
        from .manifests.finder import ManifestFinder

        return ManifestFinder(self._names, self._setting_names.appear_in)

    @cached_property
    def _text(self) -> "TextFinder":
        from .text.finder import TextFinder

        return TextFinder(self._names, self._setting_names)
