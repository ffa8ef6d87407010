"""What is left for a person beside Go's errors: uses of what the release removes, old versions, and stale code."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .. import lifecycle
from ..core.checkout import checked_out
from ..core.config import FILE_NAME
from ..core.errors import KforkError
from ..core.findings import Finding
from ..core.go.derived import CLIENT_PRODUCERS, has_generated_marker, is_go_source, producer_of
from ..core.progress import quiet
from ..core.versions import require_version
from ..lifecycle.internal import Scanner, load_target
from . import messages
from .model import Pin
from .pins import family
from .pins.leftovers import find_leftovers
from .pins.module_files import ModuleFiles, changed_pins, module_paths, parse, read_module_files
from .workspace import Workspace

_KUBERNETES_PRODUCERS = (
    *CLIENT_PRODUCERS,
    "controller-gen",
    "deepcopy-gen",
    "conversion-gen",
    "defaulter-gen",
    "openapi-gen",
)


def review(space: Workspace) -> list[Finding]:
    """Return the findings on the files of the workspace's tip."""
    old, new = (read_module_files(space.repo, tree) for tree in (space.start, space.tip))
    pins = list(changed_pins(old, new, space.target))
    leftovers = find_leftovers(space.repo, space.tip, space.record.old_release, space.target, pins)
    unmoved = [*_left_out(space, new), *_still_old(space, new), *_test_data(space, new, pins)]
    return [*unmoved, *_scan(space), *_copies(space), *_not_regenerated(space), *leftovers]


def news(old_release: str | None, release: str, folder: Path) -> dict[str, list[str]]:
    """Return the kinds, gates, flags, plugins and configuration that change between two releases, under headings."""
    unknown = str(messages.NEWS_UNKNOWN())
    if old_release is None:
        return {unknown: [str(messages.OLD_RELEASE_UNKNOWN())]}
    if require_version(old_release).minor == require_version(release).minor:
        return {}
    try:
        diff = lifecycle.diff(old_release, release, folder=folder)
    except KforkError as error:
        return {unknown: [error.cause]}
    switched_on = [kind for kind in diff.switched if kind.is_default]
    kinds = {
        "removed": diff.removed,
        "deprecated": diff.deprecated,
        "added": diff.added,
        "now on by default": switched_on,
        "now off by default": [kind for kind in diff.switched if kind not in switched_on],
    }
    found = {
        str(messages.NEW_KINDS(change=change)): [f"{kind.api_version} {kind.kind}" for kind in listed]
        for change, listed in kinds.items()
    }
    found |= diff.components.by_heading() | {unknown: list(diff.components.unknown)}
    return {heading: names for heading, names in found.items() if names}


def _scan(space: Workspace) -> list[Finding]:
    """Scan for the target, and leave out what is just as wrong for the old release."""
    space.progress("Scanning")
    # A generated client wraps every version. If it is stale, Go says so.
    settings = replace(space.settings, lifecycle=replace(space.settings.lifecycle, exclude_generated_clients=True))

    def scan(release: str) -> list[Finding]:
        return (
            Scanner(space.root, load_target(release, None, space.root), settings=settings)
            .scan((".",), None)[0]
            .findings
        )

    def key(finding: Finding) -> object:
        return finding.rule, finding.severity, finding.path, finding.line, *map(finding.details.get, ("kind", "name"))

    try:
        found = scan(space.target.release)
    except KforkError as error:
        note = messages.NOT_SCANNED(release=space.target.release, cause=error.cause)
        return [Finding("not-scanned", "error", ".", None, str(note))]
    old_release = space.record.old_release
    try:
        known = (
            set(map(key, scan(old_release) if space.is_new_minor else found))
            if old_release and found
            else set[object]()
        )
    except KforkError:
        return found
    new = [finding for finding in found if key(finding) not in known]
    note = messages.OLD_FINDINGS(number=len(found) - len(new), old=old_release)
    return new if new == found else [*new, Finding("old-findings", "note", ".", None, str(note))]


def _left_out(space: Workspace, files: ModuleFiles) -> Iterator[Finding]:
    """Yield a note for each module that stays as it is on purpose."""
    for path in space.left_out:
        release = family.release_of(files[path]) if path in files and path in space.record.unrelated else None
        note = messages.UNRELATED(release=release) if release else messages.EXCLUDED()
        yield Finding("module-left", "note", path, None, str(note))


def _still_old(space: Workspace, files: ModuleFiles) -> Iterator[Finding]:
    """Yield an error for each module that is still on an older release, whatever the steps have said."""
    for path, file in files.items():
        release = None if path in space.left_out else family.release_of(file)
        if release and family.sort_key(release) < family.sort_key(space.target.release):
            yield Finding("pin-not-moved", "error", path, None, str(messages.STILL_OLD(release=release)))


def _test_data(space: Workspace, files: ModuleFiles, pins: list[Pin]) -> Iterator[Finding]:
    """Yield a warning for each module that was left alone as test data, but that the bump concerns."""
    moved = {files[pin.path].module for pin in pins}
    for path in (path for path in module_paths(space.repo, space.tip) if path not in (*files, *space.left_out)):
        try:
            file = parse(space.repo.objects.read_file(space.tip, path), path)
        except KforkError:
            # Test data may be no go.mod at all, on purpose.
            continue
        release = family.release_of(file)
        taken = [old.path for old, new in family.replacements(file) if old.path in moved and not new.version]
        if release and release != space.target.release:
            yield Finding("pin-not-moved", "warning", path, None, str(messages.TEST_DATA_OLD(release=release)))
        elif taken:
            yield Finding("pin-not-moved", "warning", path, None, str(messages.TEST_DATA_NOT_TIDIED(module=taken[0])))


def _copies(space: Workspace) -> list[Finding]:
    """Return the upstream changes that copies lack. For a patch release, those are only its own."""
    from ..codegen.internal import review_copies

    try:
        found = review_copies(space.root, space.settings, family.is_known_member, space.progress)
        with checked_out(space.repo, space.start, with_siblings=True) as old_root:
            before = review_copies(old_root, space.settings, family.is_known_member, quiet)
    except KforkError as error:
        return [Finding("copies-unchecked", "warning", ".", None, str(messages.COPIES_NOT_REVIEWED(cause=error.cause)))]
    was, now = ({each.path: each for each in side if each.rule == "copy-found"} for side in (before, found))
    changed = (path for path in was if path not in now or now[path].details["from"] != was[path].details["from"])
    lost = (was[path] for path in changed if (space.root / path).exists())
    notes = (
        (each.path, messages.COPY_SOURCE_GONE(source=each.details["from"], module=each.details["module"]))
        for each in lost
    )
    known = set[object]() if space.is_new_minor else {(each.rule, each.path, each.message) for each in before}
    new = [each for each in found if (each.rule, each.path, each.message) not in known]
    return new + [Finding("copy-source-gone", "warning", path, None, str(note)) for path, note in notes]


def _not_regenerated(space: Workspace) -> Iterator[Finding]:
    codegen = space.settings.codegen
    if not space.record.request.regenerate and (codegen.generator or codegen.copy):
        yield Finding("not-regenerated", "warning", FILE_NAME, None, str(messages.NOT_REGENERATED()))
    elif not codegen.generator and space.is_new_minor:
        objects = space.repo.objects
        heads = ((path, objects.peek(space.tip, path)) for path in objects.paths(space.tip) if is_go_source(path))
        marked = ((path, head) for path, head in heads if has_generated_marker(path, head))
        if paths := [path for path, head in marked if producer_of(head).endswith(_KUBERNETES_PRODUCERS)]:
            yield Finding("not-regenerated", "warning", paths[0], None, str(messages.NO_GENERATOR(files=len(paths))))
