"""Working out a copy's declaration: which part of upstream's file it takes, and the transforms that adapted it."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from msgspec.structs import replace
from tree_sitter import Node

from ....core.config import Copy, Transform
from ....core.go import syntax
from ..comparing.base import Lineage, Trial
from ..comparing.fit import Fit
from ..comparing.outline import Declaration, Outline
from ..go_tree import descendants, local_names, package_clause, package_level_uses, package_name, selected_names
from ..packages import Packages, declared_in
from ..transforms import apply_transform
from ..upstream import take_part


def with_part(copy: Copy, fit: Fit, *, may_omit: bool) -> Copy:
    """Add `only` or `omit` to the declaration of a copy that leaves something out, whichever is shorter."""
    kept = [declaration for declaration in fit.upstream if declaration in fit.pairs]
    # A name such as `_` may be that of several declarations, which can only be taken or left together.
    kept_names = {name for declaration in kept for name in declaration.names}
    left = [declaration for declaration in fit.left_out if set(declaration.names) - kept_names]
    if not kept or not left:
        return copy
    only, omit = _shortest_names(kept, left), _shortest_names(left, kept)
    if not only or (may_omit and len("".join(omit)) <= len("".join(only))):
        return replace(copy, omit=omit)
    return replace(copy, only=only)


def _shortest_names(chosen: Sequence[Declaration], others: Sequence[Declaration]) -> tuple[str, ...]:
    """Name each of the chosen declarations and none of the others, with `Type.*` for all the methods of a type."""
    other_names = {name for declaration in others for name in declaration.names}
    split_types = {name.partition(".")[0] for name in other_names if "." in name}
    names = [name for each in chosen for name in [name for name in each.names if name not in other_names][:1]]
    methods = Counter(name.partition(".")[0] for name in names if "." in name)
    whole_types = {receiver for receiver, count in methods.items() if count > 1} - split_types
    parts = (name.partition(".") for name in names)
    return tuple(dict.fromkeys(f"{a}.*" if dot and a in whole_types else a + dot + b for a, dot, b in parts))


def with_transforms(copy: Copy, local: bytes, base: Trial, lineage: Lineage, packages: Packages) -> Copy:
    """Add the transforms that bring upstream's text closer to the file `local`.

    A transform must find something in both the base and the required version, or the next sync would refuse it. And it
    must not undo a change of upstream's, or no sync would ever bring that in.
    """
    ends = (base, lineage.trials[0])
    texts = [take_part(each.release.origin.read(each.source), copy).data or b"" for each in ends]
    left = [packages.left_upstream(each.release.origin, each.source, copy.to) for each in ends]
    own, theirs = syntax.parse(local), syntax.parse(texts[0])
    undeclared = packages.upstream(base.release.origin, base.source).keys() - declared_in(texts[0])
    upstream_package = posixpath.join(copy.module or "", posixpath.dirname(base.source)).rstrip("/")
    proposals = [
        *_imports(own, theirs),
        *_renames(own, base.fit),
        *_qualifiers(own, theirs, undeclared, left[0], upstream_package),
    ]
    # The copy stays in its package, also if upstream's has been renamed since the base.
    kept = [each for text in texts for each in _package(own, syntax.parse(text))][:1]
    versions = [each.fit.upstream for each in (*lineage.trials, lineage.closest)]
    for proposal in proposals:
        if any(_restores(proposal, version, base.fit.upstream) for version in versions):
            continue
        results = [
            apply_transform(text, proposal, is_go=True, left_upstream=names)
            for text, names in zip(texts, left, strict=True)
        ]
        is_matched = all(result.matched >= set(proposal.subjects) for result in results)
        if is_matched and _difference(results[0].source, local) < _difference(texts[0], local):
            kept.append(proposal)
            texts = [result.source for result in results]
    return replace(copy, transforms=tuple(kept))


def _restores(transform: Transform, version: Outline, base: Outline) -> bool:
    """Return whether a transform would give upstream's `base` a name or an import that it has in another version."""
    if transform.rename:
        then, now = ({name.rpartition(".")[2] for each in file for name in each.names} for file in (version, base))
        return transform.to in then - now and transform.rename not in then
    before, after = ({use for each in file for use in each.uses} for file in (version, base))
    dropped = {use.name for use in before - after if use.path == transform.to}
    if transform.import_path:
        return any(use.path == transform.import_path and use.name in dropped for use in after - before)
    return bool(dropped) and dropped >= set(transform.qualify)


def _difference(first: bytes, second: bytes) -> int:
    """Count the lines and the words that only one of two files has. Words show a gain where a line needs two edits."""
    one, other = (
        Counter([*text.split(), *(tuple(line.split()) for line in text.splitlines())]) for text in (first, second)
    )
    return (one - other).total() + (other - one).total()


def _package(own: Node, theirs: Node) -> Iterator[Transform]:
    name, old = ("".join(map(syntax.text, syntax.parts(package_clause(root)))) for root in (own, theirs))
    # No transform can take the `_test` from an external test package.
    if name and old not in (name, f"{name}_test"):
        yield Transform(package=name.removesuffix("_test") if old.endswith("_test") else name)


def _used_imports(root: Node) -> dict[str, tuple[str, set[str]]]:
    """Return, by the path of each import that a file uses, its local name and what the file takes from it."""
    selected = selected_names(root)
    named = (
        (path, min(local_names(spec, path) & selected.keys(), default="")) for _, path, spec in syntax.imports(root)
    )
    return {path: (name, selected[name]) for path, name in named if name}


def _imports(own: Node, theirs: Node) -> Iterator[Transform]:
    """Propose, for each import that the copy lacks or calls otherwise, the one from which it takes the same names."""
    ours, upstreams = _used_imports(own), _used_imports(theirs)
    new = {path: taken for path, (_, taken) in ours.items() if path not in upstreams}
    for path, (name, taken) in upstreams.items():
        target = path if path in ours else max(new, key=lambda other: len(new[other] & taken), default=None)
        if target is None or (target != path and 2 * len(new[target] & taken) < len(taken)):
            continue
        new.pop(target, None)
        alias = ours[target][0]
        if target != path or alias != name:
            yield Transform(import_path=path, to=target, alias=None if alias == name else alias)


def _renames(own: Node, fit: Fit) -> Iterator[Transform]:
    """Propose the new name of each declaration whose old name is nowhere in the copy."""
    spelled = {syntax.text(node) for node in descendants(own) if node.type.endswith("identifier")}
    renames: dict[str, str] = {}
    for theirs, ours in fit.pairs.items():
        if len(theirs.names) == len(ours.names) == 1:
            old, new = (declaration.names[0].rpartition(".")[2] for declaration in (theirs, ours))
            if old not in spelled and old.isidentifier() and new not in renames.values():
                renames.setdefault(old, new)
    return (Transform(rename=old, to=new) for old, new in renames.items())


def _qualifiers(own: Node, theirs: Node, undeclared: Set[str], left: Set[str], upstream: str) -> Iterator[Transform]:
    """Propose to qualify the names that upstream's text takes from its package, and the copy takes from an import.

    `undeclared` are the names of that package, `upstream`, which the text does not declare. `*` would stand for `left`.
    """
    bare = set(map(syntax.text, package_level_uses(theirs, undeclared)))
    shared_imports = _used_imports(theirs)
    taken = {
        path: (name, (names & bare) - shared_imports.get(path, ("", set[str]()))[1])
        for path, (name, names) in _used_imports(own).items()
    }
    # The package for `*` comes last, and so gets only what the others have left.
    paths = sorted((path for path in taken if taken[path][1]), key=lambda path: (path == upstream, len(taken[path][1])))
    for path in paths:
        name, names = taken[path]
        if path == paths[-1] and (path == upstream or names >= bare & set(left)) and not names.isdisjoint(left):
            yield Transform(qualify=("*",), to=path, alias=None if name == package_name(path) else name)
        else:
            yield Transform(qualify=tuple(sorted(names)), to=path, alias=name)
