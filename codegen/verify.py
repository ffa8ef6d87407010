"""Running the generators in a scratch copy, and comparing what they write with the user's tree."""

import os
import re
import stat
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..core.config import Generator, project_root, project_settings
from ..core.errors import KforkError, Refusal
from ..core.files import unified_diff, write_atomically
from ..core.findings import Checked, Finding
from ..core.git import Git
from ..core.sources import fits_glob
from ..core.steps import run_step
from .constraints.header import read_header
from .scratch import Scratch, scratch_copy

_HEADER_LINES = 30
_YEARS = re.compile(rb"\s*\b(?:19|20)\d\d(?:\s*[-,]\s*(?:19|20)\d\d)*\b,?")
_SAID = {
    "generated-stale": "It differs from what {} writes.",
    "generated-missing": "{} writes this file, but it is not there.",
    "generated-orphan": "{} no longer writes this file.",
}


class _Content(NamedTuple):
    # For a symlink, its target.
    data: bytes
    kind: str


class _Difference(NamedTuple):
    name: str
    generator: str
    ours: _Content | None
    generated: _Content | None

    @property
    def rule(self) -> str:
        return "generated-missing" if not self.ours else "generated-stale" if self.generated else "generated-orphan"


def verify(here: Path, names: Sequence[str], *, write: bool, progress: Callable[[str], None]) -> Checked:
    root = project_root(here)
    settings = project_settings(root).codegen
    generators = _chosen(settings.generator, names)
    others = [glob for generator in settings.generator if generator not in generators for glob in generator.outputs]
    with scratch_copy(root, settings.include_ignored) as scratch:
        # By path, the last generator that wrote or removed it.
        touched: dict[str, str] = {}
        for generator in generators:
            progress(f"Generating: {generator.name}")
            if failure := _generate(generator, scratch, touched, others):
                rule, said = failure
                path = os.path.relpath(root / "kfork.toml", here)
                return Checked([Finding(rule, "error", path, 1, said, {"generator": generator.name})])
        outputs, ignored = [glob for g in generators for glob in g.outputs], scratch.ignored(sorted(touched))
        # An ignored output is compared where the user has it. A clean checkout does not.
        compared = [n for n in sorted(touched) if n not in ignored or (_fits(n, outputs) and (root / n).exists())]
        differences = [found for name in compared if (found := _compare(name, touched[name], scratch))]
        return _conclude(differences, scratch, here, write, len(compared))


def _chosen(generators: Sequence[Generator], names: Sequence[str]) -> list[Generator]:
    known = [generator.name for generator in generators]
    if not known:
        raise KforkError("kfork.toml declares no generator", "Add a [[codegen.generator]]; see docs/codegen.md.")
    if unknown := [name for name in names if name not in known]:
        raise KforkError(f"kfork.toml has no generator `{unknown[0]}`", f"Its generators are: {', '.join(known)}.")
    return [generator for generator in generators if generator.name in names or not names]


def _fits(name: str, globs: Sequence[str]) -> bool:
    return any(fits_glob(name, glob) for glob in globs)


def _generate(
    generator: Generator, scratch: Scratch, touched: dict[str, str], others: Sequence[str]
) -> tuple[str, str] | None:
    """`others` are the outputs of generators that are not run. A failure is a rule and message."""
    before = scratch.stamps()
    old = [
        name for name in before if name not in touched and not _fits(name, others) and _owns(generator, name, scratch)
    ]
    # Those that it no longer writes then show.
    for name in () if generator.reads_outputs else old:
        (scratch.root / name).unlink()
        before[name] = None
    env: dict[str, str] = {}
    if (workspace := Path(os.environ.get("GOWORK", ""))).is_relative_to(scratch.original):
        env["GOWORK"] = str(scratch.root / workspace.relative_to(scratch.original))
    if failure := run_step(generator, scratch.root, env).failure:
        advice = "" if generator.reads_outputs or not old else " If it needs its old outputs, set `reads-outputs`."
        return "generator-failed", f"The generator `{generator.name}` {failure}. Nothing was compared.{advice}"
    after = scratch.stamps()
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    for name in (after.keys() & old) - changed:
        (scratch.root / name).unlink()
    touched |= dict.fromkeys((*old, *changed), generator.name)
    if silent := [glob for glob in generator.outputs if not any(fits_glob(n, glob) for n in changed & after.keys())]:
        said = f"The generator `{generator.name}` succeeded, but wrote nothing that fits {', '.join(silent)}."
        return "generator-silent", f"{said} Check where it writes."
    return None


def _owns(generator: Generator, name: str, scratch: Scratch) -> bool:
    """Whether this is an output that the generator must write again."""
    is_vendored = "vendor" in name.split("/")
    globs = [glob for glob in generator.outputs if not is_vendored or "vendor" in glob.split("/")]
    # client-gen and lister-gen write expansion files once, for people to fill in.
    if not _fits(name, globs) or _fits(name, generator.hand_written) or name.endswith("_expansion.go"):
        return False
    path = scratch.root / name
    if not name.endswith(".go") or path.is_symlink():
        return True
    return any("DO NOT EDIT" in line.text or line.producer for line in read_header(path.read_bytes()).lines)


def _content(path: Path) -> _Content | None:
    if path.is_symlink():
        return _Content(os.fsencode(path.readlink()), "symlink")
    if not path.is_file():
        return None
    return _Content(path.read_bytes(), "executable" if path.stat().st_mode & stat.S_IXUSR else "file")


def _compare(name: str, generator: str, scratch: Scratch) -> _Difference | None:
    ours, generated = _content(scratch.original / name), _content(scratch.root / name)
    if ours == generated or (ours and generated and _essence(ours) == _essence(generated)):
        return None
    return _Difference(name, generator, ours, generated)


def _essence(content: _Content) -> _Content:
    """Less the years of a copyright header, and the line ends that a checkout may have changed."""
    if b"\0" in content.data:
        return content
    lines = content.data.replace(b"\r\n", b"\n").split(b"\n", _HEADER_LINES)
    for number, line in enumerate(lines[:_HEADER_LINES]):
        if re.match(rb"[\s/*#;<!-]*(?:SPDX-File)?copyright", line, re.IGNORECASE):
            lines[number] = _YEARS.sub(b"", line)
    return content._replace(data=b"\n".join(lines))


def _conclude(differences: list[_Difference], scratch: Scratch, here: Path, write: bool, files: int) -> Checked:
    result = Checked(files=files)
    for found in differences if write else ():
        _require_writable(found.name, scratch)
    # A file may have to make way for a folder.
    for found in sorted(differences, key=lambda found: found.generated is not None):
        shown = os.path.relpath(scratch.original / found.name, here.resolve())
        old, new = (content and content.data for content in (found.ours, found.generated))
        result.diffs[shown] = unified_diff(shown, old, new)
        said = _SAID[found.rule].format(f"`{found.generator}`")
        if found.ours and found.generated and found.ours.kind != found.generated.kind:
            said += f" It should be a{'n' * (found.generated.kind == 'executable')} {found.generated.kind}."
        rule, details = found.rule, {"generator": found.generator}
        if write and _may_be_precious(found, scratch):
            said += " Git does not track it and it has no marker, so it stays. Delete it, or list it in `hand-written`."
        elif write:
            said = f"{said} {_take(found, scratch)}"
            result.findings.append(Finding("generated-written", "note", shown, 1, said, details))
            continue
        result.findings.append(Finding(rule, "error", shown, _first_changed_line(old, new), said, details))
    result.findings.sort(key=lambda finding: finding.path)
    return result


def _may_be_precious(found: _Difference, scratch: Scratch) -> bool:
    if found.generated or not found.ours:
        return False
    return not re.search(rb"DO NOT EDIT|Code generated", found.ours.data[:4000]) and not scratch.is_tracked(found.name)


def _first_changed_line(old: bytes | None, new: bytes | None) -> int:
    pairs = zip((old or b"").split(b"\n"), (new or b"").split(b"\n"), strict=False)
    return next((number for number, (ours, theirs) in enumerate(pairs, 1) if ours != theirs), 1)


def _require_writable(name: str, scratch: Scratch) -> None:
    path = scratch.original / name
    if not path.parent.resolve().is_relative_to(scratch.original):
        raise Refusal(f"{name} is behind a link that leaves the project", "Nothing was written. Remove the link.")
    if scratch.has_changed_since(name):
        raise Refusal(f"{name} changed while the generators ran", "Nothing was written. Run the command again.")


def _take(found: _Difference, scratch: Scratch) -> str:
    path, kept = scratch.original / found.name, ""
    if found.ours and scratch.is_checkout:
        # It may hold edits that were never committed.
        blob = Git(scratch.original).text("hash-object", "-w", "--stdin", stdin=found.ours.data)
        kept = f" `git show {blob[:12]}` has the old one."
    if found.ours and (not found.generated or "symlink" in (found.ours.kind, found.generated.kind)):
        path.unlink()
    if not found.generated:
        for folder in path.parents[: found.name.count("/")]:
            with suppress(OSError):
                folder.rmdir()
        return f"Removed it.{kept}"
    path.parent.mkdir(parents=True, exist_ok=True)
    if found.generated.kind == "symlink":
        path.symlink_to(os.fsdecode(found.generated.data))
    else:
        write_atomically(path, found.generated.data)
        path.chmod(stat.S_IMODE((scratch.root / found.name).stat().st_mode))
    return f"Wrote it.{kept}"
