"""Directives of go.mod that are still there, but have lost their effect through a `replace` or a requirement."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from posixpath import basename, dirname, join
from typing import NamedTuple

from ...core.go import mod as gomod
from ...core.go.derived import is_derived
from .claim import Claim
from .decided import recorded_files
from .ledger import Ledger
from .lines import is_module_file


class _Modules(NamedTuple):
    """The directives that decide which modules one version of a go.mod builds with."""

    # The version, by module.
    required: dict[bytes, bytes]
    # The directive, by the words before its arrow: a module, and perhaps a version.
    replacements: dict[tuple[bytes, ...], bytes]
    # All `replace` directives, also those of the go.mod that its workspace overrides.
    written: set[bytes]

    def replacement(self, module: bytes) -> bytes | None:
        """Return the `replace` that applies to a required module, if one does."""
        version = self.required.get(module)
        return version and (self.replacements.get((module, version)) or self.replacements.get((module,)))


def dead_replacements(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, bytes]]:
    """Yield each go.mod of the result with each directive of one side that the other side's have made useless."""
    changed = (path for path in ledger.expected.changed if is_module_file(path) and not is_derived(path))
    paths = sorted({join(dirname(path), "go.mod") for path in changed})
    for before, after in ledger.expected.merged if paths else ():
        for path in paths:
            trees = (before, after, claim.plan.onto.commit, claim.result)
            old, fork, upstream, result = (_read(ledger, tree, path) for tree in trees)
            dead = (*_defeated(old, fork, upstream, result), *_ended_replacements(old, upstream, result))
            yield from ((path, line) for line in dict.fromkeys(dead))
    for edit in claim.edits:
        for path, record in recorded_files(ledger, edit.patches):
            if basename(path) == "go.mod" and not is_derived(path):
                old, resolved = (_read(ledger, record, f"{side}/{path}") for side in ("before", "after"))
                upstream, *results = (_read(ledger, tree, path) for tree in (edit.before, edit.after, claim.result))
                # What a later patch does to the directive is the fork's own choice.
                at_once, in_the_end = ({*_defeated(old, resolved, upstream, result)} for result in results)
                yield from ((path, line) for line in sorted(at_once & in_the_end))


def _defeated(old: _Modules, fork: _Modules, upstream: _Modules, result: _Modules) -> Iterator[bytes]:
    """Yield each directive of the fork's that upstream's make useless, or that holds back one of upstream's."""
    yield from _ended_replacements(old, fork, result)
    yield from _outdated_upgrades(old, fork, result)
    yield from _overridden_requirements(old, fork, upstream, result)


def _ended_replacements(old: _Modules, side: _Modules, result: _Modules) -> Iterator[bytes]:
    """Yield each `replace` that a side added, and that the result has although another one, or none, applies."""
    for module in side.required:
        line = side.replacement(module)
        if line is None or line in old.replacements.values() or line not in result.written:
            continue
        # A new major version has a path of its own.
        successors = (name for name in result.required.keys() - side.required.keys() if _stem(name) == _stem(module))
        if module in result.required:
            has_ended = _target(result.replacement(module)) != _target(line)
        else:
            has_ended = any(_target(result.replacement(name))[:1] != _target(line)[:1] for name in successors)
        if has_ended:
            yield line


def _overridden_requirements(old: _Modules, fork: _Modules, upstream: _Modules, result: _Modules) -> Iterator[bytes]:
    """Yield each requirement that only the fork raised, and that a `replace` of upstream's holds below that."""
    for module, version in fork.required.items():
        line = result.replacement(module)
        if (
            line is None
            or fork.replacement(module)
            or module not in old.required
            or upstream.required.get(module) == version
        ):
            continue
        target = _target(line)
        before, wanted, found = (_order(text) for text in (old.required[module], version, target[-1]))
        if before < wanted and (target[0] != module or found < wanted) and result.required[module] == version:
            yield b"require %s %s" % (module, version)


def _outdated_upgrades(old: _Modules, fork: _Modules, result: _Modules) -> Iterator[bytes]:
    """Yield each `replace` by which the fork raised a module, and which now holds it below what is required."""
    for module, version in old.required.items():
        line = fork.replacement(module)
        if line is None or old.replacement(module) or result.replacement(module) != line:
            continue
        target = _target(line)
        if target[0] == module and _order(version) < _order(target[-1]) < _order(result.required[module]):
            yield line


def _target(replacement: bytes | None) -> list[bytes]:
    """Return the words after the arrow of a `replace`: a folder, or a module and its version."""
    return (replacement or b"").partition(b" => ")[2].split()


def _read(ledger: Ledger, tree: str, path: str) -> _Modules:
    """Read a go.mod, with the replacements of its workspace."""
    workspaces = (ledger.reader.at(tree, str(folder / "go.work")) for folder in PurePosixPath(path).parents)
    modules = _Modules({}, {}, set())
    for line in (*ledger.reader.at(tree, path), *next(filter(None, workspaces), ())):
        match line.partition(b" => ")[0].split():
            case [b"require", module, version]:
                modules.required[module] = version
            case [b"replace", *words] if b" => " in line:
                modules.replacements[tuple(words)] = line
                modules.written.add(line)
            case _:
                pass
    return modules


def _stem(module: bytes) -> bytes:
    """Return a module's path without its major version."""
    last = basename(module)
    return dirname(module) if last.startswith(b"v") and last[1:].isdigit() else module


def _order(version: bytes) -> gomod.Order:
    return gomod.order(version.decode(errors="replace")) or ()
