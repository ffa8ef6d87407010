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
from ..model import Subject, UseForm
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
_GROUP_KEYS = ("group", "Group", "apiGroup")
_KIND_KEYS = ("kind", "Kind", "resource", "plural")
_SEPARATORS = re.compile(r"[\W_]+")
# How far from a version its group or its kind may stand, in characters.
_REACH = 80


class SpelledApi(NamedTuple):
    """An API that a text spells at an offset."""

    api_version: str
    kind: str | None
    offset: int
    form: UseForm
    subject: Subject | None = None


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
                    yield SpelledApi(found[0], kind, offset, "use" if kind else "unclear", _subject(entry))

    def _follows_its_key(self, entry: Entry, before: str) -> bool:
        return _API_VERSION_KEY.search(f"{entry.key}:{before}"[-_REACH:]) is not None

    def _kind_beside(self, entry: Entry, version: re.Match[str]) -> str | None:
        """Return the kind that the same statement names, or else the same mapping."""
        near = _KIND.finditer(entry.text, max(version.start() - _REACH, 0), version.end() + _REACH)
        nearest = min(near, key=lambda found: abs(found.start() - version.start()), default=None)
        sibling = entry.sibling(*_KIND_KEYS)
        kind = nearest["kind"] if nearest else sibling.value if sibling else ""
        return self._names.kind(version[0], kind) or (kind if self._names.is_non_resource(version[0], kind) else None)

    def _loose_spellings(self, entry: Entry, statement: str) -> Iterator[SpelledApi]:
        """Yield the unserved APIs whose version stands beside a kind or a group, as in `V1beta1CronJob`."""
        for found in _PRERELEASE.finditer(statement):
            before = statement[max(found.start() - _REACH, 0) : found.start()]
            after = statement[found.end() : found.end() + _REACH]
            # As in `networking.istio.io/v1beta1`.
            if re.search(r"\w\.\w+/$", before):
                continue
            candidates = self._unserved.get(found[0].lower(), [])
            offset = entry.text_start + found.start()
            if key := next((key for key in candidates if self._names_kind(key, entry, after)), None):
                yield SpelledApi(*key, offset, "unclear")
            elif key := next((key for key in candidates if self._names_group(key[0], entry, before, after)), None):
                yield SpelledApi(key.api_version, None, offset, "unclear")

    def _names_kind(self, key: ApiKind, entry: Entry, after: str) -> bool:
        """Return whether a kind follows a version, or is in the same mapping, and no other group is."""
        group, kind = entry.sibling(*_GROUP_KEYS), entry.sibling(*_KIND_KEYS)
        if group and group.value != group_of(key.api_version):
            return False
        return _starts_with(after, key.kind) or bool(kind and self._names.kind(key.api_version, kind.value) == key.kind)

    def _names_group(self, api_version: str, entry: Entry, before: str, after: str) -> bool:
        """Return whether the group of an API version stands near its version, and none of its kinds does."""
        if any(_starts_with(after, kind) for kind in self._names.kinds_of(api_version)):
            return False
        if group := entry.sibling(*_GROUP_KEYS):
            return group.value == group_of(api_version) and not entry.sibling(*_KIND_KEYS)
        if re.search(rf"""["']{re.escape(group_of(api_version))}["']""", before + after):
            return True
        # Other projects have folders such as `batch/v1beta1` too, so there must be a further sign of Kubernetes.
        is_client = _starts_with(after, "Api") or re.search(r"k8s|kubernetes", before) is not None
        return is_client and _SEPARATORS.sub("", before).lower().endswith(group_folder(api_version))


def _subject(entry: Entry) -> Subject:
    """Return the object that an entry with an API version describes or refers to. In doubt, that may be any."""
    metadata = entry.sibling("metadata")
    fields = metadata.children if metadata else entry.mapping
    name = next((field.value for field in fields if field.key == "name"), "")
    is_object = metadata is not None or "metadata" in entry.text
    return Subject("object" if is_object else "reference", name if re.fullmatch(r"[a-z0-9-]+", name) else None)


def _starts_with(text: str, kind: str) -> bool:
    """Return whether the first word of a text is a kind or its plural, in any case and with any separators."""
    parts = re.findall(r"[A-Z][^A-Z]*", kind.removesuffix("y"))
    return re.match(rf"[\W_]*(?i:{'[_-]?'.join(parts)}(?:y|ies|e?s)?)(?![a-z])", text) is not None
