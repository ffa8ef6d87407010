"""The steps of a bump. Each changes files in the worktree, and the engine makes a commit of what it changed."""

from collections.abc import Callable
from functools import partial
from posixpath import dirname
from typing import NamedTuple

from ..core.config import Generator, Settings
from ..core.files import write_atomically
from ..core.findings import Finding
from ..core.notes import Note
from . import messages
from .go_api.moves import follow_moves
from .model import Record
from .orphans import is_unfilled, orphaned_expansions
from .pins.declared import move_declared
from .workspace import Workspace

PIN_MODULES = "pin Go modules"
PIN_OTHERS = "move the declared pins"
_TIDY = "tidy Go modules"


class Outcome(NamedTuple):
    """What a step has to say, and how it failed if it did."""

    findings: list[Finding]
    failure: Note | None = None
    # False if it failed in a way that does not stop the bump.
    is_complete: bool = True


class Step(NamedTuple):
    """A step by its name, which is also the title of its commit."""

    name: str
    run: Callable[[Workspace], Outcome]
    # The command that it runs, if that is the project's own.
    command: str | tuple[str, ...] | None = None


def plan_steps(record: Record, settings: Settings) -> list[Step]:
    """Return the steps in order. Tidying is last, since it can't pass while clients of removed kinds are there."""
    codegen, regenerates = settings.codegen, record.request.regenerate
    steps = [Step(PIN_MODULES, _pin_modules)]
    if settings.bump.pin or settings.lifecycle.target:
        steps.append(Step(PIN_OTHERS, _pin_others))
    if regenerates and codegen.copy:
        steps.append(Step("sync copies", _sync_copies))
    steps.append(Step("follow moved packages", _follow_moves))
    if regenerates and settings.check.constraints:
        steps.append(Step("fix build constraints", _fix_constraints))
    for generator in codegen.generator if regenerates else ():
        steps.append(Step(f"generate {' '.join(generator.name.split())}", partial(_generate, generator), generator.run))
    steps.append(Step(_TIDY, _tidy))
    # A person's fix may import something new.
    return steps + [Step(f"{_TIDY} after fix {number + 1}", _tidy) for number in range(record.fixes)]


def _pin_modules(space: Workspace) -> Outcome:
    space.modules.pin()
    return Outcome([])


def _pin_others(space: Workspace) -> Outcome:
    root = space.root
    paths = [
        path
        for path in space.repo.objects.paths(space.tip)
        if (root / path).is_file() and not (root / path).is_symlink()
    ]
    changes = move_declared(
        space.settings, space.target, paths, lambda path: (root / path).read_bytes(), is_new_minor=space.is_new_minor
    )
    for path, data in changes.files.items():
        write_atomically(root / path, data)
    space.record.text_pins = tuple(dict.fromkeys((*space.record.text_pins, *changes.pins)))
    return Outcome(changes.findings)


def _sync_copies(space: Workspace) -> Outcome:
    from ..codegen.internal import CopySync

    findings = CopySync(space.root, (), write=True, settings=space.settings).run().findings
    problems = [f"{each.path} ({each.message})" for each in findings if each.severity == "error"]
    shown = [finding for finding in findings if finding.rule != "copy-edited"]
    return Outcome(shown, messages.COPIES_FAILED(problems=problems) if problems else None)


def _follow_moves(space: Workspace) -> Outcome:
    moves = [
        move for folder in space.modules.folders for move in follow_moves(space.root / folder, space.change_in(folder))
    ]
    if moves:
        # The generators need a go.mod that has the new packages' modules.
        space.modules.tidy(strict=False)
    notes = ((move.file.relative_to(space.root), messages.PACKAGE_MOVED(old=move.old, new=move.new)) for move in moves)
    return Outcome([Finding("package-moved", "note", str(path), None, str(note)) for path, note in notes])


def _fix_constraints(space: Workspace) -> Outcome:
    from ..codegen.internal import ConstraintCheck

    result = ConstraintCheck(space.root, space.settings).run((".",), fix=True, dry_run=False)
    findings = [finding for finding in result.findings if finding.severity != "note"]
    if result.diffs:
        note = messages.CONSTRAINTS_FIXED(files=len(result.diffs))
        findings.append(Finding("constraints-fixed", "note", ".", None, str(note)))
    return Outcome(findings)


def _generate(generator: Generator, space: Workspace) -> Outcome:
    from ..codegen.internal import verify

    result = verify(space.root, [generator.name], write=True, progress=lambda _: None, project=space.settings)
    if errors := [finding for finding in result.findings if finding.severity == "error"]:
        return Outcome([], messages.STEP_FAILED(cause=errors[0].message.removesuffix(".")))
    removed = [path for path in result.diffs if not (space.root / path).exists()]
    written = len(result.diffs) - len(removed)
    findings: list[Finding] = []
    for path in orphaned_expansions(space.root, removed):
        if is_unfilled((space.root / path).read_bytes()):
            (space.root / path).unlink()
            removed.append(path)
        else:
            findings.append(Finding("orphan-kept", "warning", path, None, str(messages.EXPANSION_KEPT())))
    if result.diffs:
        summary = messages.GENERATED(name=generator.name, written=written, removed=len(removed))
        findings.append(Finding("generated", "note", ".", None, str(summary)))
    for folder in sorted(set(map(dirname, removed))):
        names = [path.rpartition("/")[2] for path in removed if dirname(path) == folder]
        note = messages.ORPHANS_REMOVED(paths=names, name=generator.name)
        findings.append(Finding("orphan-removed", "note", folder or ".", None, str(note)))
    return Outcome(findings)


def _tidy(space: Workspace) -> Outcome:
    # This step has the last word on whether the modules are tidy.
    for name in [name for name in space.record.findings if name.startswith(_TIDY)]:
        del space.record.findings[name]
    findings = space.modules.tidy(strict=True)
    return Outcome(findings, is_complete=not findings)
