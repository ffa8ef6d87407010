"""A three-way merge of a Go file's imports as a set. The rest of the file must merge by lines, without a conflict.

As in a rebase, "ours" is upstream and "theirs" is the patch. The result keeps upstream's groups and their order.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from tree_sitter import Node

from . import syntax as gosyntax
from .declarations import local_declaration
from .import_block import PLACEHOLDER, ImportSpec, SplitFile, join_imports, split_imports

# Imports by their key.
_Imports = dict[object, ImportSpec]
_SELECTORS = ("selector_expression", "qualified_type")
# These comments need their package imported, even if no code uses it.
_DIRECTIVES = {"embed": b"//go:embed", "unsafe": b"//go:linkname"}


def merge_go_file(
    base: bytes, ours: bytes, theirs: bytes, merge_text: Callable[[bytes, bytes, bytes], bytes | None]
) -> bytes | None:
    """Merge three versions of a Go file whose imports conflict. Return None if the file needs a person.

    `merge_text` merges all but the imports. It takes the versions in the same order, and returns None for a conflict.
    """
    base_file, our_file, their_file = map(split_imports, (base, ours, theirs))
    if not (base_file and our_file and their_file):
        return None
    rest = merge_text(base_file.rest, our_file.rest, their_file.rest)
    if rest is None or rest.count(PLACEHOLDER) != 1:
        return None
    imports = _merge_imports(base_file, our_file, their_file, rest)
    if imports is None:
        return None
    for source, file, other in ((ours, our_file, their_file), (theirs, their_file, our_file)):
        # If only one side has changed the imports, they keep its layout.
        if file.groups and imports == file.imports and other.groups == base_file.groups:
            above, _, below = file.rest.partition(PLACEHOLDER)
            return rest.replace(PLACEHOLDER, source.removeprefix(above).removesuffix(below))
    return join_imports(rest, _arrange(imports, our_file, their_file))


def repair_imports(base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> bytes | None:
    """Correct the imports of a file that git merged without a conflict. Return None if they are right, or if in doubt.

    A merge by lines repeats an import that both sides added in different places. It also lacks one that one side
    removed while the other added a use of it.
    """
    base_file, our_file, their_file, merged_file = map(split_imports, (base, ours, theirs, merged))
    if not (base_file and our_file and their_file and merged_file):
        return None
    imports = _merge_imports(base_file, our_file, their_file, merged_file.rest)
    if imports is None:
        return None
    actual = sorted(spec.sort_key for group in merged_file.groups for spec in group if spec.path)
    expected = sorted(spec.sort_key for spec in imports.values() if spec.path)
    if actual == expected:
        return None
    return join_imports(merged_file.rest, _arrange(imports, our_file, their_file))


def _merge_imports(base: SplitFile, ours: SplitFile, theirs: SplitFile, merged_rest: bytes) -> _Imports | None:
    """Return the imports that the merged file needs, or None if the two sides contradict each other."""
    in_base, in_ours, in_theirs = base.imports, ours.imports, theirs.imports
    if _may_revive(in_base, in_ours, in_theirs) or any(
        _undoes_swap(in_base, *sides) for sides in ((in_ours, in_theirs), (in_theirs, in_ours))
    ):
        return None
    merged: _Imports = {}
    # Each import that one side removed, with the side that still has it.
    removed: list[tuple[ImportSpec, SplitFile]] = []
    for key, spec in (in_ours | in_theirs).items():
        base_spec, our_spec, their_spec = in_base.get(key), in_ours.get(key), in_theirs.get(key)
        if our_spec == base_spec:
            result = their_spec
        elif their_spec in (base_spec, our_spec):
            result = our_spec
        else:
            return None
        if result:
            merged[key] = result
        else:
            removed.append((spec, ours if our_spec else theirs))
    if removed:
        merged |= _still_needed(removed, merged, base.rest, merged_rest)
    for key in _no_longer_needed(merged, ours, theirs, merged_rest):
        directive = _DIRECTIVES.get(merged.pop(key).path)
        if directive and directive in merged_rest:
            return None
    only_ours = [spec for key, spec in merged.items() if spec.path and key not in in_theirs]
    only_theirs = [spec for key, spec in merged.items() if spec.path and key not in in_ours]
    if any(_clash(our_spec, their_spec) for our_spec in only_ours for their_spec in only_theirs):
        return None
    return merged


def _may_revive(base: _Imports, ours: _Imports, theirs: _Imports) -> bool:
    """Return whether both sides removed a blank import, and one added another, which may be the same at a new path.

    No code refers to a blank import, so nothing shows whether the side that only removed it would want the new one.
    """
    old, our, their = ({spec.path for spec in side.values() if spec.alias == "_"} for side in (base, ours, theirs))
    return bool(old - our - their) and our - old != their - old


def _undoes_swap(base: _Imports, swapping: _Imports, other: _Imports) -> bool:
    """Return whether one side takes a name from another package, and the other side gives the old package a new name.

    The code then goes on using the old package, and the new import would be removed as unused.
    """
    new_names = {spec.likely_name for key, spec in swapping.items() if spec.path and key not in base} - {"_", "."}
    given_up = {spec.path for spec in base.values() if spec.likely_name in new_names}
    given_up -= {spec.path for spec in swapping.values()}
    return any(spec.path in given_up for key, spec in other.items() if spec.path and key not in base)


def _still_needed(
    removed: list[tuple[ImportSpec, SplitFile]], kept: _Imports, base_rest: bytes, merged_rest: bytes
) -> _Imports:
    """Return the imports that one side removed along with their last use, while the other side added a use.

    The name may now be that of a variable in another file of the package. So it is not enough that the merged file uses
    it: the side that kept the import must use it more often than the base did.
    """
    provided = {name for spec in kept.values() for name in spec.possible_names}
    return {
        spec.key: spec
        for spec, side in removed
        for name in spec.possible_names - provided
        if _count_uses(merged_rest, name) and _count_uses(side.rest, name) > _count_uses(base_rest, name)
    }


def _no_longer_needed(merged: _Imports, ours: SplitFile, theirs: SplitFile, merged_rest: bytes) -> list[object]:
    """Return the keys of the imports that one side uses, and of which the other side removed the last use."""

    def is_used(spec: ImportSpec, source: bytes) -> bool:
        return any(next(_uses(source, name), None) for name in spec.possible_names)

    unused = (spec for spec in merged.values() if spec.path and not is_used(spec, merged_rest))
    # A side's use shows that the package's name has been guessed rightly.
    sides = [(side.imports, side.rest) for side in (ours, theirs)]
    return [spec.key for spec in unused if any(spec.key in own and is_used(spec, rest) for own, rest in sides)]


def _count_uses(source: bytes, name: str) -> int:
    return sum(1 for _ in _uses(source, name))


def _uses(source: bytes, name: str) -> Iterator[Node]:
    """Yield each use of a name before a dot, as the `fmt` of `fmt.Println`, that no local declaration accounts for."""
    # Searching the text first is much faster than walking the tree.
    for found in re.finditer(re.escape(name.encode()) + rb"(?=\s*\.)", source):
        node = _parsed(source).named_descendant_for_byte_range(*found.span())
        parent = node.parent if node and node.byte_range == found.span() else None
        if node and parent and parent.type in _SELECTORS and parent.named_children[0] == node:
            yield from () if local_declaration(node) else (node,)


@lru_cache(maxsize=4)
def _parsed(source: bytes) -> Node:
    """Parse each version of a file once, however many of its imports are looked for."""
    return gosyntax.parse(source)


def _clash(first: ImportSpec, second: ImportSpec) -> bool:
    """Return whether two imports give one package two names, or two packages one name."""
    # Blank and dot imports declare no name.
    same_name = first.likely_name == second.likely_name and first.alias not in ("_", ".")
    return same_name or first.path == second.path


def _arrange(imports: _Imports, ours: SplitFile, theirs: SplitFile) -> list[list[ImportSpec]]:
    """Put the merged imports into upstream's groups. Those that only the patch has go where they belong best."""
    groups = [[imports[spec.key] for spec in group if spec.key in imports] for group in ours.groups]
    patch_only = imports.keys() - ours.imports.keys()
    for their_group in theirs.groups:
        added = [imports[spec.key] for spec in their_group if spec.key in patch_only]
        if not added:
            continue
        group = _best_group(groups, added, their_group)
        if group is None:
            groups.append(added)
            continue
        for spec in added:
            group.insert(_sorted_position(group, spec), spec)
    return groups


def _best_group(
    groups: list[list[ImportSpec]], added: list[ImportSpec], their_group: list[ImportSpec]
) -> list[ImportSpec] | None:
    """Choose the group for the imports that the patch added to one of its own groups. None means a new group.

    It is the group with the most of their neighbours in the patch, and after that, one with imports from their hosts.
    """
    neighbours = {spec.key for spec in their_group}
    hosts = {_host(spec) for spec in added}

    def score(group: list[ImportSpec]) -> tuple[int, bool]:
        shared = [spec for spec in group if spec.key in neighbours]
        return len(shared), hosts <= {_host(spec) for spec in group}

    related = [group for group in groups if score(group) > (0, False)]
    return max(related, key=score, default=None)


def _host(spec: ImportSpec) -> str:
    """Return the first element of an import's path, such as k8s.io, or "" for the standard library."""
    return spec.path.partition("/")[0] if "." in spec.path else ""


def _sorted_position(group: list[ImportSpec], spec: ImportSpec) -> int:
    """Return where gofmt would sort an import into a group. Comments that stand above no import come last."""
    if spec.path:
        for position, other in enumerate(group):
            if not other.path or other.sort_key > spec.sort_key:
                return position
    return len(group)
