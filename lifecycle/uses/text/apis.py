"""Finding the APIs that a text spells, whatever its language.

An API version with a kind beside it is a use. Any other spelling of an API that the target does not serve is reported
as not understood, so that no file is passed over in silence.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ....kube.paths import group_of
from ...api_versions import version_of
from ...catalog.model import ApiKind
from ..model import UseForm
from ..names import ApiNames, group_folder
from ..strings import find_string_uses
from .outline import Entry

_VERSION = r"v\d+(?:alpha|beta)\d+"
_API_VERSION = re.compile(r"(?<![\w.-])(?:[a-z][a-z0-9.]*/)?v\d+(?:(?:alpha|beta)\d+)?(?![\w-])")
_API_VERSION_KEY = re.compile(r"""api_?version\\?["']?\s*(?:[:=]+>?|\()\s*\\?["'`]?$""", re.IGNORECASE)
_KIND = re.compile(r"""kind\\?["']?\s*(?:[:=]+>?|\()\s*\\?["'`]?(?P<kind>\w+)""", re.IGNORECASE)
_WORD = re.compile(r"""[^\s"'`()\[\]{}<>]+""")
_PRERELEASE = re.compile(_VERSION, re.IGNORECASE)
_ANY_VERSION = re.compile(r"[vV]\d")
# A manifest has examples, free text or the server's own records below these keys.
_PROSE_KEYS = ("description", "schema", "openAPIV3Schema", "annotations", "labels", "managedFields")
_SEPARATORS = re.compile(r"[\W_]+")
# How far from a version its group or its kind may stand, in characters.
_REACH = 80


class SpelledApi(NamedTuple):
    """An API that a text spells at an offset."""

    api_version: str
    kind: str | None
    offset: int
    form: UseForm


class SpellingFinder:
    """Finds the spellings of the APIs that are troubled in one target release."""

    def __init__(self, names: ApiNames) -> None:
        self._names = names
        self._target = names.target

    @cached_property
    def _unserved(self) -> dict[str, list[ApiKind]]:
        """The kinds that the target does not serve, by their version, such as v1beta1."""
        by_version: dict[str, list[ApiKind]] = {}
        for resource, _ in self._target.unserved_kinds():
            by_version.setdefault(version_of(resource.api_version), []).append(resource.key)
        return by_version

    def find(self, root: Entry, *, is_manifest: bool) -> Iterator[SpelledApi]:
        """Yield the spellings in an outline. For each statement, the plainest spelling that is there counts.

        In a manifest, whose objects a parser has read already, only plain spellings outside of prose are looked for.
        """
        for entry in root.descendants:
            # As in `batch/v1beta1: "true"`, in a mapping for --runtime-config.
            statement = f"{entry.key}={entry.value}" if "/" in entry.key else entry.text
            if not _ANY_VERSION.search(statement):
                continue
            spellings = list(self._plain_spellings(entry, statement))
            if not is_manifest:
                yield from spellings or self._loose_spellings(entry, statement)
            elif not any(level.key in _PROSE_KEYS for level in (entry, *entry.ancestors)):
                yield from spellings

    def _plain_spellings(self, entry: Entry, statement: str) -> Iterator[SpelledApi]:
        """Yield the APIs that are written as Kubernetes writes them: `batch/v1beta1`, or in a path or a flag."""
        for word in _WORD.finditer(statement):
            offset = entry.text_start + word.start() if statement is entry.text else entry.start
            uses = list(find_string_uses(word[0], 0, self._names, spans_lines=False))
            if any(use.kind for use in uses) or (uses and word[0] not in self._names.api_versions):
                yield from (SpelledApi(use.api_version, use.kind, offset, use.form) for use in uses)
                continue
            for found in _API_VERSION.finditer(statement, word.start(), word.end()):
                is_keyed = self._follows_its_key(entry, statement[: found.start()])
                # After a slash, it is the end of a longer name, such as a Go package of another project.
                stands_alone = "/" in found[0] and not statement.endswith("/", 0, found.start())
                if found[0] in self._names.api_versions and (is_keyed or stands_alone):
                    kind = self._kind_beside(entry, found) if is_keyed else None
                    yield SpelledApi(found[0], kind, offset, "use" if kind else "unclear")

    def _follows_its_key(self, entry: Entry, before: str) -> bool:
        return _API_VERSION_KEY.search(f"{entry.key}:{before}"[-_REACH:]) is not None

    def _kind_beside(self, entry: Entry, version: re.Match[str]) -> str | None:
        """Return the kind that the same statement names, or else the same mapping."""
        near = _KIND.finditer(entry.text, max(version.start() - _REACH, 0), version.end() + _REACH)
        nearest = min(near, key=lambda found: abs(found.start() - version.start()), default=None)
        sibling = entry.sibling("kind", "Kind")
        kind = nearest["kind"] if nearest else sibling.value if sibling else ""
        return self._names.kind(version[0], kind) or (kind if self._names.is_non_resource(version[0], kind) else None)

    def _loose_spellings(self, entry: Entry, statement: str) -> Iterator[SpelledApi]:
        """Yield the unserved APIs whose version stands beside a kind or a group, as in `V1beta1CronJob`."""
        for found in _PRERELEASE.finditer(statement):
            before = statement[max(found.start() - _REACH, 0) : found.start()]
            after = _plain(statement[found.end() : found.end() + _REACH])
            # As in `networking.istio.io/v1beta1`.
            if re.search(r"\w\.\w+/$", before):
                continue
            group = entry.sibling("group", "Group", "apiGroup")
            kind = entry.sibling("kind", "Kind", "resource", "plural")
            for key in self._unserved.get(found[0].lower(), ()):
                follows_group = _plain(before).endswith(group_folder(key.api_version))
                quotes_group = re.search(rf"""["']{re.escape(group_of(key.api_version))}["']""", statement)
                if after.startswith(_stem(key.kind)) or (kind and self._names.kind(key[0], kind.value) == key.kind):
                    if group is None or group.value == group_of(key.api_version):
                        yield SpelledApi(*key, entry.text_start + found.start(), "unclear")
                        break
                elif (
                    quotes_group
                    or (group and group.value == group_of(key.api_version) and kind is None)
                    or (follows_group and (after.startswith("api") or re.search(r"k8s|kubernetes", before)))
                ) and not any(after.startswith(_stem(other)) for other in self._names.kinds_of(key.api_version)):
                    yield SpelledApi(key.api_version, None, entry.text_start + found.start(), "unclear")
                    break


def _plain(text: str) -> str:
    return _SEPARATORS.sub("", text).lower()


def _stem(kind: str) -> str:
    """Return what a kind and its plural start with, in lower case."""
    return kind.lower().removesuffix("y")
