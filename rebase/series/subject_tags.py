"""Reading the tag at the front of a commit's subject, which says what a rebase should do with the commit.

A subject is read from left to right. Every part but the title is optional:

    [release-4.1] Bug 123:   UPSTREAM:   84123:   Fix the cache
    lead-ins                 prefix      marker   title

A marker is a word, such as `<carry>`, `DROP:` or `fixup!`, or the numbers of upstream's pull requests. Several can
follow each other, as in `UPSTREAM: 84123: fixup! Fix the cache`, and the last decides the kind.

People write tags loosely, so case, spaces and colons may vary. But mistaking a title for a tag could lose a patch, so a
word counts only with a tag's punctuation or in a tag's place: "Drop validation-gen" is a title.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

from ...core.config import RebaseSettings

TagKind = Literal["untagged", "carry", "backport", "drop", "fixup"]

# The misspelling is deliberate: a typo in a merged subject stays in history for good.
_PREFIXES = ("upstream", "downstream", "usptream")
_WORDS: dict[str, TagKind] = {
    "carry": "carry",
    "carry-for-now": "carry",
    "drop": "drop",
    "squash": "fixup",
    "fixup": "fixup",
}

# What must follow a prefix, so that "Upstream servers are dialled lazily" has none.
_PREFIX_END = (
    r"(?: *:[:\s]*"  # UPSTREAM: ...
    r"| *(?=<)"  # UPSTREAM <carry>: ...
    r"| +(?=#?\d+:)"  # UPSTREAM 84123: ...
    r"| +(?=(?:carry|drop|squash|fixup) *:))"  # UPSTREAM carry: ...
)
_LEAD_IN = re.compile(
    r"(?:\[[^\]]*\]:?"  # [release-4.1]
    r"|(?i:bug) \d+:"  # Bug 123:
    r"|[^\s:\"<]+(?:, ?[A-Z]+-\d+)*:"  # kubelet: or OCPBUGS-1, OCPBUGS-2:
    r"|[A-Z]+-\d+(?= )"  # OCPBUGS-1
    r")\s*"
)

# "fixup! ", which git repeats for a fixup of a fixup.
_GIT_FIXUP = re.compile(r"(?:(?P<verb>fixup|squash|amend)!\s*)+", re.IGNORECASE)
# "<carry>: " or "<carry> ".
_BRACKETED_WORD = re.compile(r"< *(?P<word>[\w-]+) *>[:\s]*")
# "CARRY: ".
_BARE_WORD = re.compile(r"(?P<word>[\w-]+) *:[:\s]*")
_PULL_REQUESTS = re.compile(
    r"(?:(?P<repo>[\w.-]+(?:/[\w.-]+)+): *)?"  # owner/repo: if they are another repository's
    r"(?P<numbers>(?:#?\d{1,9} *[:,] *)*#?\d{1,9}) *:[:\s]*"  # 11: or #11: or 11, 12: or 11: 12:
)
# Fixups that have no punctuation. After a prefix, "squash " or "squash into " is enough.
_FIXUP_AFTER_PREFIX = re.compile(r"(?:squash|fixup)(?: +(?:to|into)\b)?(?: +|$)", re.IGNORECASE)
# Without a prefix, a target must follow: "fixup 1a2b3c4" or "FIXUP UPSTREAM: ...", but not "Fixup the test".
_FIXUP_BEFORE_TARGET = re.compile(r"(?i:fixup):? +(?=[0-9a-f]{7,64}\b)|FIXUP +(?=UPSTREAM|CARRY)")


@dataclass(frozen=True)
class Tag:
    """What a subject says about its commit."""

    kind: TagKind
    # The subject without its lead-ins and its tag, or all of it if it has no tag. In a fixup, this names the target.
    title: str
    # The numbers of upstream's pull requests that the patch is a backport of.
    prs: tuple[int, ...] = ()
    # For a fixup in git's own spelling: fixup, squash or amend.
    verb: str | None = None

    @property
    def says_revert(self) -> bool:
        """Whether the title starts with the word "revert"."""
        return re.match(r"revert\b", self.title, re.IGNORECASE) is not None

    @property
    def is_missing(self) -> bool:
        """Whether the subject lacks a tag that it needs. That of `git revert` needs none, also behind `[BRANCH]`."""
        return self.kind == "untagged" and not re.match(r"(?:\[[^\]]*\] *)*revert\b", self.title, re.IGNORECASE)

    @property
    def mentions_drop(self) -> bool:
        """Whether the title has a `<drop>` that may have been meant as the tag. A revert only quotes one."""
        is_revert = self.says_revert or (self.kind == "untagged" and not self.is_missing)
        return self.kind != "drop" and "<drop>" in self.title.lower() and not is_revert


class TagReader:
    """Reads tags in the built-in spellings, and in those that `[rebase.tags]` in kfork.toml adds."""

    def __init__(self, settings: RebaseSettings) -> None:
        configured = settings.tags
        self._configured_words: dict[str, TagKind] = {
            **{_normalise(word): "carry" for word in configured.carry},
            **{_normalise(word): "drop" for word in configured.drop},
            **{_normalise(word): "fixup" for word in configured.squash},
        }
        self._words = _WORDS | self._configured_words
        prefixes = (*_PREFIXES, settings.tag_prefix, *configured.prefixes)
        any_prefix = "|".join(re.escape(_normalise(prefix)) for prefix in prefixes)
        self._prefix = re.compile(f"(?:{any_prefix}){_PREFIX_END}", re.IGNORECASE)

    def read(self, subject: str) -> Tag:
        """Return the tag of a subject. Any text can be read: without a tag, its kind is "untagged"."""
        subject = subject.strip()
        rest = subject
        # "CARRY:" looks like a lead-in too, so a tag is looked for before each lead-in is skipped.
        tag = self._read_tag(rest, after_lead_in=False)
        while tag.kind == "untagged":
            lead_in = _LEAD_IN.match(rest)
            # In "Revert: UPSTREAM: 12: ...", the tag is that of the reverted commit.
            if lead_in is None or rest.lower().startswith("revert"):
                return Tag("untagged", subject)
            rest = rest[lead_in.end() :]
            tag = self._read_tag(rest, after_lead_in=True)
        return tag

    def _read_tag(self, text: str, *, after_lead_in: bool) -> Tag:
        """Take prefixes and markers off the front of the text, one at a time. What remains is the title."""
        tag = Tag("untagged", text)
        after_prefix = False
        # A drop or a fixup is final, since its title often quotes another commit's subject, tag and all.
        while tag.kind not in ("drop", "fixup"):
            if tag.kind != "backport" and (prefix := self._prefix.match(tag.title)):
                # A prefix alone means carry.
                tag = _consume(tag, prefix, "carry")
                after_prefix = True
            elif marked := self._read_marker(tag, after_prefix=after_prefix, after_lead_in=after_lead_in):
                tag = marked
                after_prefix = False
            else:
                break
        return tag

    def _read_marker(self, tag: Tag, *, after_prefix: bool, after_lead_in: bool) -> Tag | None:
        """Return the tag with one more marker taken off its title, or None if the title starts with none."""
        text = tag.title
        at_start = tag.kind == "untagged"
        if found := _GIT_FIXUP.match(text):
            return replace(_consume(tag, found, "fixup"), verb=found["verb"].lower())
        if (found := _BRACKETED_WORD.match(text)) and (kind := self._kind_of(found["word"])):
            return _consume(tag, found, kind)
        if after_prefix and (found := _PULL_REQUESTS.match(text)):
            numbers = _pull_request_numbers(found)
            return replace(_consume(tag, found, "backport" if numbers else "carry"), prs=numbers)
        found = _BARE_WORD.match(text)
        if found and (kind := self._kind_of(found["word"])):
            is_tag = after_prefix or (at_start and self._needs_no_prefix(found["word"], after_lead_in=after_lead_in))
            if is_tag:
                return _consume(tag, found, kind)
        if after_prefix and (found := _FIXUP_AFTER_PREFIX.match(text)):
            return _consume(tag, found, "fixup")
        if at_start and (found := _FIXUP_BEFORE_TARGET.match(text)):
            return _consume(tag, found, "fixup")
        return None

    def _kind_of(self, word: str) -> TagKind | None:
        return self._words.get(word.lower())

    def _needs_no_prefix(self, word: str, *, after_lead_in: bool) -> bool:
        """Return whether a known word with a colon is a tag by itself, without a prefix or angle brackets.

        In capitals it always is. But "drop: the old flag" and "cache: squash: duplicates" are titles in the style of
        conventional commits.
        """
        if word.isupper():
            return True
        if after_lead_in:
            return False
        return self._kind_of(word) != "drop" or word.lower() in self._configured_words


def _consume(tag: Tag, marker: re.Match[str], kind: TagKind) -> Tag:
    """Return the tag with a new kind, and with a match at the start of its title taken off."""
    # "UPSTREAM: 123: <carry>:" asks to carry the patch, whatever upstream did with the pull request.
    prs = () if kind == "carry" else tag.prs
    return replace(tag, kind=kind, title=tag.title[marker.end() :], prs=prs)


def _pull_request_numbers(marker: re.Match[str]) -> tuple[int, ...]:
    """Return the numbers in a match of _PULL_REQUESTS that can be looked for in upstream's log."""
    if marker["repo"]:
        return ()
    numbers = (int(digits) for digits in re.findall(r"\d+", marker["numbers"]))
    # "UPSTREAM: 00000:" is a placeholder for a pull request that does not exist yet.
    return tuple(number for number in numbers if number != 0)


def _normalise(word: str) -> str:
    """Return a configured word in lower case and without punctuation, so that "<Temp>:" and "temp" are the same."""
    return word.strip(" :<>").lower()
