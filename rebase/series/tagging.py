"""Choosing the tag for a commit that kfork adds to a branch, so that it passes the series check as the others do."""

from itertools import accumulate

from ...core.config import Settings
from ...core.git import Repository
from .merge_changes import MERGE_CHANGES_TITLE
from .subject_tags import TagReader

# How many of a commit's newest ancestors are read.
_MAX_READ = 1000


class Tagger:
    """Gives the tags for new commits on `tip`. Each ends in a space, or is empty if the project does not tag."""

    def __init__(self, repo: Repository, settings: Settings, tip: str) -> None:
        self._repo = repo
        self._reader = TagReader(settings.rebase)
        self._prefix = settings.rebase.tag_prefix
        # A fork's patches are its newest commits. One stray tag further down makes no convention.
        leads = accumulate(1 if is_tagged else -1 for is_tagged in self._which_are_tagged(tip))
        self._has_series = any(lead >= 0 for lead in leads)
        self._is_wanted = self._has_series or bool(settings.check.series)

    def tag(self, marker: str) -> str:
        """Return the tag with this marker, such as `<carry>`."""
        return f"{self._prefix}: {marker}: " if self._is_wanted else ""

    def tag_for_copy(self, commit: str, subject: str, pull_request: int | None) -> str:
        """Return the tag to add to a commit's copy, which would have this subject. One that has a tag needs none."""
        if not self._is_wanted or not self._reader.read(subject).is_missing:
            return ""
        # A rebase drops the patch when upstream merges that number, so it must not be one of the fork's own.
        is_upstreams = pull_request and self._has_series and not any(self._which_are_tagged(commit))
        return self.tag(str(pull_request) if is_upstreams else "<carry>")

    def _which_are_tagged(self, tip: str) -> list[bool]:
        """Return whether each recent commit is tagged, newest first.

        Fixups are left out, and so is what a rebase tags on any fork.
        """
        entries = self._repo.history.log(f"--max-count={_MAX_READ}", "--no-merges", tip)
        tags = (self._reader.read(entry.subject) for entry in entries)
        telling = (tag for tag in tags if tag.kind not in ("drop", "fixup") and tag.title != MERGE_CHANGES_TITLE)
        return [tag.kind != "untagged" for tag in telling]
