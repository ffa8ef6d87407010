"""The edits of `replace` lines that `go mod edit` can't make without losing a comment or the layout."""

from ...core.go.mod import GoMod
from ...core.go.mod_edit import GoModEditor
from ..model import Target
from . import family


def for_any_version(file: GoMod, target: Target) -> bytes:
    """Return a file whose replacements of Kubernetes' modules do not depend on the version that is about to change."""
    members = family.members(file, target)
    editor = GoModEditor(file)
    for line in file.of("replace"):
        module, version = line.words[:2]
        if module in members and version == file.requires.get(module) != "v0.0.0":
            editor.replace(
                line, line._replace(spelling=" ".join((module, "=>", line.spelling.partition("=>")[2].strip())))
            )
    return editor.render()


def with_new_lines_in_block(old: GoMod, new: GoMod) -> bytes:
    """Return a file with the `replace` lines that Go has appended in a block: the one that it has, or a new one."""
    known = {line.key[:2] for line in old.of("replace")}
    added = [line for line in new.of("replace") if line.block is None and line.key[:2] not in known]
    has_block = any(line.block is not None for line in new.of("replace"))
    editor = GoModEditor(new)
    for line in added if has_block or added[1:] else ():
        editor.remove(line)
        if has_block:
            editor.add(line)
    if added[1:] and not has_block:
        editor.append(["replace (", *(f"\t{line.spelling}" for line in added), ")"])
    return editor.render()
