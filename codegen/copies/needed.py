"""Naming the upstream files that a copy needs, and that were not copied with it."""

from ...core.findings import Finding
from ...core.go import syntax
from . import messages
from .go_tree import package_level_uses
from .lock import UpstreamFile
from .merging import first_marker_line
from .origins import Origin
from .packages import Packages, declared_in


def needed_files(
    name: str, shown: str, content: bytes, new: UpstreamFile, origin: Origin, packages: Packages
) -> list[Finding]:
    """Return a warning at `shown` for each upstream file with names that a copy uses and its own package lacks.

    `content` is the text of the copy `name` once upstream's text `new` has been merged into it.
    """
    root = syntax.parse(content)
    local_names = {local for local, _, _ in syntax.imports(root)}
    if "." in local_names:
        # There is no telling which names come from a dot import.
        return []
    files = packages.upstream(origin, new.source)
    lacking = files.keys() - packages.own(name) - declared_in(content) - local_names
    if first_marker_line(content):
        # Markers break the syntax, so a name counts only if upstream's own text has the same need.
        uses = package_level_uses(syntax.parse(new.data), lacking - declared_in(new.data))
        lacking = set(map(syntax.text, uses))
    lines: dict[str, dict[str, int]] = {}
    for use in package_level_uses(root, lacking):
        lines.setdefault(files[syntax.text(use)], {}).setdefault(syntax.text(use), use.start_point.row + 1)
    findings: list[Finding] = []
    for source, line_of in lines.items():
        names = list(line_of)
        if source == new.source:
            note = messages.NEEDS_PART(names=names, source=source)
        else:
            note = messages.NEEDS_FILE(names=names, source=source, revision=new.revision)
        details = {"needs": source, "names": names}
        findings.append(Finding("copy-needs-file", "warning", shown, min(line_of.values()), str(note), details))
    return findings
