"""Reading the tag at the front of a subject, as people really write it.

A loose match loses patches, so a word is a tag only with a tag's punctuation or in a tag's place.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from ...core.config import RebaseSettings

Kind = Literal["untagged", "carry", "backport", "drop", "fixup"]

_PREFIXES = ("upstream", "downstream", "usptream")
_WORDS: dict[str, Kind] = {
    "carry": "carry",
    "carry-for-now": "carry",
    "drop": "drop",
    "squash": "fixup",
    "fixup": "fixup",
}

# A branch in brackets, a ticket, a bug or a component, ahead of the tag.
_LEAD_IN = re.compile(r"(?:\[[^\]]*\]:?|(?:(?i:bug) \d+|[^\s:\"<]+(?:, ?[A-Z]+-\d+)*):|[A-Z]+-\d+(?= ))\s*")
_GIT_FIXUP = re.compile(r"(?:(?P<verb>fixup|squash|amend)!\s*)+", re.IGNORECASE)
_FIXUP_OF_COMMIT = re.compile(r"(?i:fixup):? +(?=[0-9a-f]{7,64}\b)|FIXUP +(?=UPSTREAM|CARRY)")
_SQUASH_WITHOUT_COLON = re.compile(r"(?:squash|fixup)(?: +(?:to|into)\b)?(?: +|$)", re.IGNORECASE)
_BRACKETED = re.compile(r"< *([\w-]+) *>[:\s]*")
_WORD = re.compile(r"([\w-]+) *:[:\s]*")
_PULL_REQUEST = re.compile(
    r"(?:(?P<repo>[\w.-]+(?:/[\w.-]+)+): *)?(?P<numbers>(?:#?\d{1,9} *[:,] *)*#?\d{1,9}) *:[:\s]*"
)


@dataclass(frozen=True)
class Tag:
    kind: Kind
    # The subject less its tag. In a fixup, this is where the target is named.
    title: str
    # Upstream's pull requests that the patch is a backport of.
    prs: tuple[int, ...] = ()
    # For a fixup in git's own spelling: fixup, squash or amend.
    verb: str | None = None

    @property
    def says_revert(self) -> bool:
        return re.match(r"revert\b", self.title, re.IGNORECASE) is not None

    @property
    def mentions_drop(self) -> bool:
        """A drop tag that is not in a tag's place, and so was not obeyed."""
        return self.kind != "drop" and "<drop>" in self.title.lower() and not self.says_revert


class TagReader:
    def __init__(self, settings: RebaseSettings) -> None:
        extra = settings.tags
        self._words = dict(_WORDS)
        self._own_words: set[str] = set()
        lists: tuple[tuple[Iterable[str], Kind], ...] = (
            (extra.carry, "carry"),
            (extra.drop, "drop"),
            (extra.squash, "fixup"),
        )
        for words, kind in lists:
            for word in map(_bare, words):
                self._words[word] = kind
                self._own_words.add(word)
        prefixes = "|".join(re.escape(_bare(word)) for word in (*_PREFIXES, settings.tag_prefix, *extra.prefixes))
        self._prefix = re.compile(
            rf"(?:{prefixes})(?: *:[:\s]*| *(?=<)| +(?=#?\d+:)| +(?=(?:carry|drop|squash|fixup) *:))", re.IGNORECASE
        )

    def read(self, subject: str) -> Tag:
        text = subject.strip()
        tag = self._read_front(text, anywhere=False)
        rest = text
        while tag.kind == "untagged" and (lead_in := _LEAD_IN.match(rest)) and not rest.lower().startswith("revert"):
            rest = rest[lead_in.end() :]
            found = self._read_front(rest, anywhere=True)
            tag = tag if found.kind == "untagged" else found
        return tag

    def _read_front(self, text: str, *, anywhere: bool) -> Tag:
        tag = Tag("untagged", text)
        after_prefix = False
        while True:
            prefix = self._prefix.match(tag.title) if tag.kind in ("untagged", "carry") else None
            if prefix:
                following = replace(tag, kind="carry", title=tag.title[prefix.end() :])
            else:
                following = self._read_token(tag, after_prefix=after_prefix, anywhere=anywhere)
            if following is None:
                return tag
            tag, after_prefix = following, prefix is not None
            if tag.kind in ("drop", "fixup"):
                return tag

    def _read_token(self, tag: Tag, *, after_prefix: bool, anywhere: bool) -> Tag | None:
        text = tag.title
        at_start = tag.kind == "untagged"
        if found := _GIT_FIXUP.match(text):
            return replace(tag, kind="fixup", title=text[found.end() :], verb=found["verb"].lower())
        if (found := _BRACKETED.match(text)) and (kind := self._words.get(found[1].lower())):
            return _with_word(tag, kind, text[found.end() :])
        if after_prefix and (found := _PULL_REQUEST.match(text)):
            # Zeros are a placeholder, and another repository's number means nothing in upstream's log.
            digits: list[str] = [] if found["repo"] else re.findall(r"\d+", found["numbers"])
            numbers = tuple(number for number in map(int, digits) if number)
            return replace(tag, kind="backport" if numbers else "carry", title=text[found.end() :], prs=numbers)
        if (found := _WORD.match(text)) and (kind := self._words.get(found[1].lower())):
            word = found[1]
            # "drop: the old flag" is a title in conventional-commit style.
            stands_alone = word.isupper() or (not anywhere and (kind != "drop" or word.lower() in self._own_words))
            if after_prefix or (at_start and stands_alone):
                return _with_word(tag, kind, text[found.end() :])
        loose = _SQUASH_WITHOUT_COLON if after_prefix else _FIXUP_OF_COMMIT if at_start else None
        if loose and (found := loose.match(text)):
            return replace(tag, kind="fixup", title=text[found.end() :])
        return None


def _with_word(tag: Tag, kind: Kind, title: str) -> Tag:
    # "UPSTREAM: 123: <carry>:" asks to carry, whatever upstream did with the pull request.
    return replace(tag, kind=kind, title=title, prs=() if kind == "carry" else tag.prs)


def _bare(word: str) -> str:
    return word.strip(" :<>").lower()
