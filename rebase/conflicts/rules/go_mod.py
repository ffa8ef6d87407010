"""go.mod and go.work are merged directive by directive, and tidied at the end."""

from collections.abc import Iterator
from posixpath import basename

from ....core.go.derived import MODULE_FILES
from ....core.go.mod_merge import ModMergeError, merge_module_file
from ....core.notes import NoteTemplate
from ..resolver import Decision, Declined, Deferred, Pick

NAME: str = "go-mod"

MERGED = NoteTemplate("go-mod-merged", "merged by directive, to be tidied")
NOT_MERGED = NoteTemplate("go-mod-not-merged", "{path} is not merged by directive: {reason}.")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Merge each conflicted module file, or decline it if upstream deleted it or a directive is disputed."""
    for path, stages in pick.edited_files():
        if basename(path) not in MODULE_FILES:
            continue
        if stages.ours is None:
            yield Declined(path)
            continue
        try:
            merged = merge_module_file(*pick.read(stages))
        except ModMergeError as error:
            yield Declined(path, NOT_MERGED(path=path, reason=error.reason))
        else:
            yield Deferred(path, pick.write(stages, merged), MERGED(), "tidying")
