"""Checking that each commit of a range says, in its subject, what a rebase should do with it."""

from collections.abc import Iterator

from ...core.config import RebaseSettings
from ...core.findings import Finding, Severity
from ...core.git import Repository
from ...core.text import short
from .subject_tags import Tag, TagReader


def lint_commits(
    repo: Repository, name: str, revisions: list[str], settings: RebaseSettings
) -> tuple[list[Finding], int]:
    """The findings, and how many commits were read."""
    entries = repo.history.log(*revisions, "--no-merges")[::-1]
    if not entries:
        said = "It holds no commit but merges, so nothing was checked. Are its ends the right way round?"
        return [Finding("range-empty", "error", name, None, said, {"commit": None, "subject": None})], 0
    reader = TagReader(settings)
    findings = [
        Finding(
            rule,
            severity,
            short(entry.id),
            None,
            f"`{entry.subject}` {said}",
            {"commit": entry.id, "subject": entry.subject},
        )
        for entry in entries
        for rule, severity, said in _problems(reader.read(entry.subject), settings.tag_prefix)
    ]
    return findings, len(entries)


def _problems(tag: Tag, prefix: str) -> Iterator[tuple[str, Severity, str]]:
    if tag.kind == "untagged" and not tag.says_revert:
        yield (
            "tag-missing",
            "error",
            f"has no tag. Start it with `{prefix}: <carry>:`, `{prefix}: <drop>:` or `{prefix}: PR:`.",
        )
    elif tag.mentions_drop:
        yield "drop-misplaced", "error", "mentions <drop>, but not as its tag, so a rebase would carry it."
    elif tag.kind == "carry" and tag.title.startswith("<"):
        yield "tag-unknown", "error", "has a tag that kfork does not know. Correct it, or add it to [rebase.tags]."
    elif tag.kind != "fixup" and not tag.title.strip():
        yield "title-missing", "warning", "has a tag and no title."
