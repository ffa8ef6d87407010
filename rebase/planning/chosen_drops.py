"""Telling which patches a person has chosen to drop, whatever the new base is."""

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Repository
from ..model import Patch
from ..series.subject_tags import TagReader
from .fixups import fold_fixups
from .overrides import forced_action


def chosen_drops(repo: Repository, settings: RebaseSettings, patches: list[Patch]) -> set[str]:
    """Return the patches of a series that a tag or an override drops, and the fixups that go with them."""
    reader = TagReader(settings)
    tags = {patch.commit: reader.read(patch.subject) for patch in patches if patch.action != "drop"}

    def decided(patch: Patch) -> Patch:
        if action := forced_action(settings.override, patch):
            return patch.dropped("requested") if action == "drop" else replace(patch, forced=True)
        return patch.dropped("tagged") if tags[patch.commit].kind == "drop" else patch

    live = [decided(patch) for patch in patches if patch.commit in tags]
    if all(patch.action != "drop" for patch in live):
        return set()
    return {patch.commit for patch in fold_fixups(repo, live, tags) if patch.action == "drop"}
