"""go.mod and go.work are merged directive by directive, and tidied at the end."""

from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename

from ....core.git import Stages
from ....core.go.derived import MODULE_FILES, is_derived
from ....core.go.mod_merge import ModMergeError, merge_directives
from ....core.notes import NoteTemplate
from ..resolver import Decision, Declined, Deferred, PartlyResolved, Pick

NAME: str = "go-mod"

MERGED = NoteTemplate("go-mod-merged", "merged by directive, to be tidied")
NOT_MERGED = NoteTemplate("go-mod-not-merged", "{path} is not merged by directive: {reason}.")
PARTLY_MERGED = NoteTemplate("go-mod-partly-merged", "merged by directive, with only the disputed ones marked")
DISPUTED = NoteTemplate("go-mod-disputed", "In {path}, {reasons:list}.")
GO_LINE_KEPT = NoteTemplate(
    "go-mod-go-line-kept", "It lowers the `go` line of {path} to {version}. Upstream has raised it, and that is kept."
)


def resolve(pick: Pick) -> Iterator[Decision]:
    """Merge each conflicted module file, leaving its disputed directives to a person."""
    yield from _aligned_families(pick)
    for path, stages in pick.edited_files():
        if basename(path) not in MODULE_FILES:
            continue
        if stages.ours is None:
            yield Declined(path)
            continue
        old_upstream = pick.repo.objects.read_file(pick.plan.fork_point, path) if pick.plan.fork else None
        try:
            merged = merge_directives(*pick.read(stages), old_upstream)
        except ModMergeError as error:
            yield Declined(path, NOT_MERGED(path=path, reason=error.reason))
            continue
        if merged.overruled_go:
            yield GO_LINE_KEPT(path=path, version=merged.overruled_go)
        if merged.disputes:
            yield PartlyResolved(path, pick.write(stages, merged.text), PARTLY_MERGED())
            yield DISPUTED(path=path, reasons=merged.disputes)
        else:
            yield Deferred(path, pick.write(stages, merged.text), MERGED(), "tidying")


def _aligned_families(pick: Pick) -> Iterator[Decision]:
    """Merge by directive a file that git merged cleanly, if that left one Kubernetes module at an older release."""
    for path in pick.merge.interleaved:
        if basename(path) not in MODULE_FILES or path in pick.merge.conflicts or path not in pick.changes:
            continue
        base, theirs = pick.changes[path]
        stages = Stages(base, pick.repo.objects.file(pick.ours, path), theirs)
        with suppress(ModMergeError):
            merged = merge_directives(*pick.read(stages))
            if merged.is_aligned and not merged.disputes and not is_derived(path):
                yield Deferred(path, pick.write(stages, merged.text), MERGED(), "tidying")
