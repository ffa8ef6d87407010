"""Finding the lines that still spell a version from which a bump has moved."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from ...core.findings import Finding
from ...core.git import Repository
from ...core.go.derived import MODULE_FILES, has_generated_marker, is_derived
from ...core.go.kubernetes_version import version_of
from ...core.versions import require_version
from .. import messages
from ..model import Pin, Target
from .family import is_known_member
from .queries import pinned_commit

# Changelogs tell of the past, and drawings are full of numbers.
_SKIPPED = re.compile(
    r"(?:^|/)(?:changelog|changes|release-?notes|releases|news)(?:(?:[-_./].*)?\.(?:md|rst|txt))?$|\.svg$",
    re.IGNORECASE,
)
_MAX_SHOWN = 160


def find_leftovers(
    repo: Repository, tree: str, old_release: str | None, target: Target, pins: Sequence[Pin]
) -> Iterator[Finding]:
    """Yield a finding for each line of a tree that spells the old Kubernetes, the old Go, or an old pinned commit."""
    spellings = dict(_old_spellings(old_release, target, pins))
    if not spellings:
        return
    # Git only picks the files, since its regular expressions can't look behind.
    signs = [word for sign in {sign for _, sign in spellings.values()} for word in ("-e", sign)]
    listed = repo.git.run("grep", "-I", "-l", "-z", "-F", *signs, tree, "--", ok=(0, 1))
    for path in (name.partition(":")[2] for name in listed.decode(errors="surrogateescape").split("\0") if name):
        data = repo.objects.read_file(tree, path)
        if (
            is_derived(path)
            or basename(path) in MODULE_FILES
            or _SKIPPED.search(path)
            or has_generated_marker(path, data)
        ):
            continue
        for number, line in enumerate(data.decode(errors="replace").split("\n"), 1):
            if what := next((what for pattern, (what, _) in spellings.items() if re.search(pattern, line)), None):
                note = messages.OLD_VERSION(what=what, line=line.strip()[:_MAX_SHOWN])
                # In code and documents, a version is mostly a true statement about the past.
                severity = "note" if path.endswith((".go", ".md", ".rst")) else "warning"
                yield Finding("old-version", severity, path, number, str(note))


def _old_spellings(
    old_release: str | None, target: Target, pins: Sequence[Pin]
) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield a regular expression for each old version, with its name and a text that any match holds."""
    start, end = r"(?<![\d.])", r"(?!\d)"
    # A module for tools may have been on another release.
    others = (version_of(pin.old or "") for pin in pins if pin.kind == "require" and is_known_member(pin.name, target))
    for release in sorted(set(filter(None, (old_release, *others))) - {target.release}):
        old = require_version(release)
        if old.minor != target.minor:
            yield rf"{start}(?:(?:1|v0)\.{old.minor}|0\.{old.minor}\.\d+){end}", ("Kubernetes", f".{old.minor}")
        else:
            yield rf"{start}[01]\.{old.minor}\.{old.patch}{end}", ("Kubernetes", f".{old.minor}.{old.patch}")
    for pin in (pin for pin in pins if pin.old and pin.new):
        before, after = (".".join((version or "").split(".")[:2]) for version in (pin.old, pin.new))
        if pin.name == "go" and before != after:
            # Go's releases have no `v`, unlike the Kubernetes of the same number.
            yield rf"(?<![\d.v]){re.escape(before)}{end}", ("Go", before)
        elif pin.name in target.others and not pinned_commit(pin.old or ""):
            yield rf"{start}{re.escape(pin.old or '')}{end}", (f"version of {pin.name}", pin.old or "")
        elif (pin.name in target.others or pin.kind == "replace") and (commit := pinned_commit(pin.old or "")):
            yield commit[:7], ("revision", commit[:7])
